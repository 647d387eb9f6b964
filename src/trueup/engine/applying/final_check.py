"""The check that ends an apply: it reads again whatever the writes may have moved unannounced."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error, warning
from trueup.engine.applying.rereads import Rereads
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.evaluation.effect_links import by_reader, provider_instance_of, readers
from trueup.engine.evaluation.settling_sources import settles, settling_readers, sources
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.graph.targeting import Targeting
from trueup.engine.runtime.error_context import as_warnings, placed
from trueup.providers.changes import Action, Change
from trueup.providers.consistency import alike
from trueup.values.ops import equal, is_known

_NAMED = 10  # of the blocks that could not be checked


class FinalCheck:
    def __init__(self, walk: WriteWalk, rereads: Rereads) -> None:
        self._walk, self._rereads = walk, rereads
        self.unsettled: set[ResourceAddress] = set()  # they read a value that has moved
        self.is_incomplete = False  # something that a record is computed from could not be read

    @cached_property
    def _selection(self) -> Targeting:
        return Targeting(self._walk.graph, self._walk.plan.prior, self._walk.plan.options)

    def run(self) -> None:
        walk = self._walk
        self._compare_results()
        self._reread_all({*self._near_writes(), *self._behind_records()})
        if walk.written:
            self._compare_standing_effects()

    def read_sources(self) -> None:
        """For an apply that failed, which goes on only to learn what it has done to the records."""
        with self._walk.scheduler.contained():
            self._reread_all(set(self._behind_records()))

    def _reread_all(self, addresses: set[Address]) -> None:
        for address in sorted(addresses, key=lambda address: address.order):
            self._walk.scheduler.spawn(self._reread(address))
        self._walk.run()

    def _is_final(self, change: Change) -> bool:
        return provider_instance_of(self._walk.pool, change).provider.results_are_final

    def _compare_results(self) -> None:
        """Some providers may return other values than they planned, and readers were planned on those."""
        walk = self._walk
        for change in walk.written:
            planned, result = change.after, walk.results.get(change.address)
            if planned and result and not self._is_final(change):
                awaited = {
                    name for link in self._rereads.links.get(change.address, ()) for name in link.moves
                }
                moved = [n for n in planned if is_known(planned[n]) and not equal(planned[n], result[n])]
                # An old provider gives an empty value for a null one, and that has not moved.
                self._unsettle(change.address, {n for n in moved if planned[n] or result[n]} - awaited)

    def _unsettle(self, address: Address, moved: Iterable[str]) -> None:
        if moved := list(moved):
            self.unsettled.update(
                block.address for block in readers(self._walk.graph, address.resource, moved)
            )

    def _near_writes(self) -> Iterable[Address]:
        """What was written, and what that refers to, where it has readers."""
        walk, blocks, targets = self._walk, self._walk.graph.blocks, self._rereads.links
        written = [change.address for change in walk.written if not self._is_final(change)]
        referred = {
            need.address for a in written if a.resource in blocks for need in blocks[a.resource].needs
        }
        names = {
            name for a in written if (old := walk.plan.prior.objects.get(a)) for name in old.dependencies
        }
        referred |= {address for address, block in blocks.items() if block.name in names} if names else set()
        if walk.written:  # a further round plans a check's data source as no read of its own
            unread = {c.address.resource for c in walk.plan.changes if c.action is Action.NO_OP}
            referred |= {address for address in unread & blocks.keys() if blocks[address].resource.check}
        planned = (
            {change.address for change in walk.plan.changes if change.after} if referred or written else set()
        )
        for address in {*written, *targets, *(a for a in planned if a.resource in referred)}:
            block = blocks.get(address.resource)
            if block and block.watchers and (address in planned or address in targets):
                is_final = walk.pool.of(block).provider_instance.provider.results_are_final
                if not is_final or block.resource.check:
                    yield address

    def _behind_records(self) -> Iterable[Address]:
        """Any change beyond DNS may have moved anything, so all that a record is computed from is suspect."""
        walk = self._walk
        if not any(map(self._reaches_beyond, walk.written)):
            return
        covered = (block for block in walk.graph.blocks.values() if self._selection.covers(block.address))
        behind = {block.address: block for block in sources(b for b in covered if settles(walk.pool, b))}
        for address in walk.state.objects:
            if (block := behind.get(address.resource)) and not address.deposed:
                provider = walk.pool.of(block).provider_instance.provider
                if provider.results_are_final and address.mode == "data":
                    provider.expire()
                if address.mode == "data" or not (provider.results_are_final or settles(walk.pool, block)):
                    yield address

    def _reaches_beyond(self, change: Change) -> bool:
        provider = provider_instance_of(self._walk.pool, change).provider
        block = self._walk.graph.blocks.get(change.address.resource)
        is_dns = provider.results_are_final or provider.traits(change.address.type).settles
        return not is_dns or bool(block and block.resource.provisioners)

    async def _reread(self, address: Address) -> None:
        walk, block = self._walk, self._walk.graph.blocks[address.resource]
        try:
            found = await self._rereads.read(block, address)
        except Error as error:
            walk.diagnostics += as_warnings(placed(error, block, address))
            self._report_unchecked(block, f"{address} could not be read again")
            return
        if found and found.is_missing and address not in walk.results:
            self._report_unchecked(block, f"{address} is gone")
        elif found and (moved := [n for n in found.after if not equal(found.before[n], found.after[n])]):
            walk.value_store.put(block, address, found.after, found.paths)
            self._unsettle(address, moved)

    def _report_unchecked(self, block: ResourceNode, cause: str) -> None:
        direct = (node for node in block.watchers if isinstance(node, ResourceNode))
        found = settling_readers(self._walk.pool, direct)
        if names := sorted(each.name for each in found if self._selection.covers(each.address)):
            self.is_incomplete = True
            more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
            detail = (
                f"{cause} after this apply, so these may be out of date: {', '.join(names[:_NAMED])}{more}.\n"
                'Run "trueup apply" again.'
            )
            self._walk.diagnostics.append(warning("The result could not be checked", detail))

    def _compare_standing_effects(self) -> None:
        walk = self._walk
        links = self._rereads.standing_links(lambda address: True)
        walk.value_store.overlay(links)
        expected = {(link.writer, link.target): link for link in walk.plan.links}
        unforeseen = (
            link
            for link in links
            if (planned := expected.get((link.writer, link.target))) is None
            or (is_known(planned.attributes) and not alike(planned.attributes, link.attributes))
        )
        self.unsettled.update(block.address for block in by_reader(walk.graph, unforeseen))
