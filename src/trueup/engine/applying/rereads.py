"""Reads again during an apply: the target of an effect, and whatever a write may have moved unannounced."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error
from trueup.engine.applying.order import Order
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.evaluation.effect_links import (
    by_reader,
    find_links,
    provider_instance_of,
    readers,
    stored_view,
)
from trueup.engine.evaluation.stored_objects import provider_object, with_provider_object
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.planning.data import store_data
from trueup.engine.plans.model import Link
from trueup.engine.runtime.error_context import as_warnings, placed
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.providers.changes import Action
from trueup.providers.consistency import alike
from trueup.providers.protocol import Refresh
from trueup.values.model import Object, Path
from trueup.values.ops import equal, is_known


class Rereads:
    def __init__(self, walk: WriteWalk, order: Order) -> None:
        self._walk, self._order = walk, order
        self.unsettled: set[ResourceAddress] = set()  # they may have read a value that has moved since
        # A standing effect whose value is still unknown comes into force when its writer has run.
        self._standing = [link for link in walk.plan.links if link.standing and is_known(link.attributes)]
        self._writers = {link.writer for link in walk.plan.links if link.standing}
        self._asked_at = -1
        self._latest: dict[Address, Pending[None]] = {}
        walk.value_store.overlay(self._standing)

    async def follow(self, link: Link) -> None:
        if link.standing:
            self._ask_again()
        elif link.attributes:
            # Of two reads in flight, the older could return last.
            earlier = self._latest.get(link.target)
            self._latest[link.target] = reread = self._walk.scheduler.spawn(
                self._reread_target(link, earlier)
            )
            await reread
        for block in by_reader(self._walk.graph, [link]) if link.attributes else ():
            stable = link.standing and is_known(link.attributes)
            if not (stable or self._order.waited_for(block, link)):
                self.unsettled.add(block.address)

    async def _reread_target(self, link: Link, earlier: Pending[None] | None) -> None:
        walk, block = self._walk, self._walk.graph.blocks[link.target.resource]
        if earlier:
            await earlier
        try:
            found = await self._read(block, link.target)
        except Error as error:
            walk.diagnostics += placed(error, block, link.target)
            raise Blocked from None
        if found:
            # Readers were planned on the other attributes as they were, so those wait for the end.
            before, after, paths = found
            walk.value_store.put(
                block, link.target, before.replace({name: after[name] for name in link.moves}), paths
            )

    def _ask_again(self) -> None:
        walk = self._walk
        if (
            self._asked_at != walk.value_store.version
        ):  # one answer serves all the writers that ended together
            self._asked_at = walk.value_store.version
            types = {link.target.type for link in walk.plan.links if link.standing}
            fresh = self._standing_links(lambda address: address in self._writers or address.type in types)
            # What the plan showed holds until its writer has run, too.
            known = {(link.writer, link.target) for link in self._standing}
            walk.value_store.overlay(
                [*(k for k in fresh if (k.writer, k.target) not in known), *self._standing]
            )

    def _standing_links(self, wanted: Callable[[Address], bool]) -> list[Link]:
        walk = self._walk
        found = find_links(walk.graph, walk.pool, stored_view(walk.value_store, walk.state, wanted))
        return [link for link, _ in found if link.standing and link.attributes and is_known(link.attributes)]

    def conclude(self) -> None:
        """Reads again what was written and what that refers to, where it has readers."""
        walk = self._walk
        for address in self._suspects():
            walk.scheduler.spawn(self._reread_suspect(walk.graph.blocks[address.resource], address))
        walk.run()
        if walk.written:
            links = self._standing_links(lambda address: True)
            walk.value_store.overlay(links)
            expected = {(link.writer, link.target): link for link in walk.plan.links}
            unforeseen = (
                link
                for link in links
                if (planned := expected.get((link.writer, link.target))) is None
                or (is_known(planned.attributes) and not alike(planned.attributes, link.attributes))
            )
            self.unsettled.update(block.address for block in by_reader(walk.graph, unforeseen))

    def _suspects(self) -> Iterable[Address]:
        walk, blocks = self._walk, self._walk.graph.blocks
        written = [
            c.address
            for c in walk.written
            if not provider_instance_of(walk.pool, c).provider.results_are_final
        ]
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
        found = {*written, *self._latest, *(a for a in planned if a.resource in referred)}
        for address in sorted(found, key=lambda address: address.order):
            block = blocks.get(address.resource)
            if block and block.watchers and (address in planned or address in self._latest):
                yield address

    async def _reread_suspect(self, block: ResourceNode, address: Address) -> None:
        walk = self._walk
        try:
            is_final = (
                walk.pool.of(block).provider_instance.provider.results_are_final and not block.resource.check
            )
            found = None if is_final else await self._read(block, address)
        except Error as error:
            walk.diagnostics += as_warnings(placed(error, block, address))
            return
        if found:
            before, after, paths = found
            if moved := [name for name in after if not equal(before[name], after[name])]:
                walk.value_store.put(block, address, after, paths)
                self.unsettled.update(reader.address for reader in readers(walk.graph, block.address, moved))

    async def _read(
        self, block: ResourceNode, address: Address
    ) -> tuple[Object, Object, tuple[Path, ...]] | None:
        """Stores the object as it is now. Gives what readers had, that, and the sensitive paths."""
        walk = self._walk
        provider_instance, schema = walk.pool.of(block)
        stored, had = walk.state.objects.get(address), walk.value_store.peek(address, schema)
        if stored is None or had is None:
            return None
        if address.mode == "data":
            instance = walk.instance(block, address, [])
            config, marks = walk.configuration(instance)
            if not is_known(config):
                return None
            value, paths = await walk.query(instance, config, marks)
            store_data(walk.state, instance, value, paths)
            return had[0], value, paths
        provider = await walk.ready(provider_instance)
        found = await walk.scheduler.request(provider.read, Refresh(address, stored, meta=walk.meta(block)))
        # What was only just made can still read as missing. The next refresh will tell.
        live = found.current or provider_object(stored, found.upgraded.value)
        if walk.state.objects.get(address) is stored:
            walk.state.objects[address] = with_provider_object(stored, live, schema)
        return had[0], live.value, tuple(had[1])
