"""Reads the target of an effect again during an apply, before its readers go."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error, warning
from trueup.engine.applying.order import Order
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.evaluation.effect_links import by_reader, find_links, stored_view
from trueup.engine.evaluation.stored_objects import provider_object, with_provider_object
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.planning.data import store_data
from trueup.engine.plans.model import Link
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.environment import whole_seconds
from trueup.providers.changes import Change
from trueup.providers.protocol import Refresh
from trueup.values.model import Object, Path
from trueup.values.ops import is_known

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 4  # seconds between two reads
_UNSURE_SHARE = 0.1  # of the limit, for a lag that may be none


class Reread(NamedTuple):
    before: Object  # what readers had
    after: Object
    paths: tuple[Path, ...]  # the sensitive ones
    is_missing: bool = False  # `after` is then what the state has


class Rereads:
    def __init__(self, walk: WriteWalk, order: Order) -> None:
        self._walk, self._order = walk, order
        self.unsettled: set[ResourceAddress] = set()  # they may have read a value that has moved since
        self.gave_up = False  # a read never came to agree with what was written
        self.links: dict[Address, list[Link]] = {}  # by target, the effects that are filled by a read
        for step in order.steps:
            if step.link and step.link.attributes and not step.link.standing:
                self.links.setdefault(step.link.target, []).append(step.link)
        self._followed: Counter[Address] = Counter()
        self._limit = whole_seconds("TRUEUP_EFFECT_TIMEOUT", walk.context.environment.effect_timeout or "120")
        # A standing effect whose value is still unknown comes into force when its writer has run.
        self._standing = [link for link in walk.plan.links if link.standing and is_known(link.attributes)]
        self._writers = {link.writer for link in walk.plan.links if link.standing}
        self._asked_at = -1
        self._latest: dict[Address, Pending[None]] = {}
        self._foreseen = [link for link in walk.plan.links if link.is_foreseen]
        walk.value_store.overlay([*self._standing, *self._foreseen])

    def end(self) -> None:
        """From now on, expressions read what did happen."""
        if self._foreseen:
            self._foreseen, self._asked_at = [], -1
            self._ask_again()

    async def follow(self, link: Link) -> None:
        if link.standing:
            self._ask_again()
        elif link.attributes:
            self._followed[link.target] += 1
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
            found = await self.read(block, link.target, patient=True)
        except Error as error:
            walk.diagnostics += placed(error, block, link.target)
            raise Blocked from None
        if found:
            # Readers were planned on the other attributes as they were, so those wait for the end.
            moves = {name for each in self.links[link.target] for name in each.moves}
            value = found.before.replace({name: found.after[name] for name in moves})
            walk.value_store.put(block, link.target, value, found.paths)

    def _ask_again(self) -> None:
        walk = self._walk
        if (
            self._asked_at != walk.value_store.version
        ):  # one answer serves all the writers that ended together
            self._asked_at = walk.value_store.version
            types = {link.target.type for link in walk.plan.links if link.standing}
            fresh = self.standing_links(lambda address: address in self._writers or address.type in types)
            # What the plan showed holds until its writer has run, too.
            known = {(link.writer, link.target) for link in self._standing}
            walk.value_store.overlay(
                [*(k for k in fresh if (k.writer, k.target) not in known), *self._standing, *self._foreseen]
            )

    def standing_links(self, wanted: Callable[[Address], bool]) -> list[Link]:
        walk = self._walk
        found = find_links(walk.graph, walk.pool, stored_view(walk.value_store, walk.state, wanted))
        return [link for link, _ in found if link.standing and link.attributes and is_known(link.attributes)]

    async def read(self, block: ResourceNode, address: Address, *, patient: bool = False) -> Reread | None:
        """Reads until the object shows the effects on it. Only if `patient` does an unsure lag count."""
        walk, began, pause = self._walk, time.monotonic(), _FIRST_PAUSE
        provider = walk.pool.of(block).provider_instance.provider
        writes = list(self._awaited_writes(block, address))
        while True:
            found = await self._read_once(block, address)
            lag = provider.lag(address, found.after, writes) if found and writes else None
            if lag is None or not (lag.is_sure or patient):
                return found
            left = began + self._limit * (1 if lag.is_sure else _UNSURE_SHARE) - time.monotonic()
            if left > 0:
                await walk.scheduler.offload(partial(time.sleep, min(pause, left)))
                pause = min(pause * 2, _LONGEST_PAUSE)
            elif lag.is_sure:
                self._give_up(block, address, lag.reason)
                raise Blocked
            else:
                return found

    def _awaited_writes(self, block: ResourceNode, address: Address) -> Iterable[Change]:
        """None while a writer is still to run, as that may undo what another did."""
        walk, links = self._walk, self.links.get(address, ())
        is_read = any(node.reads_any(block, link.moves) for link in links for node in block.watchers)
        if is_read and self._followed[address] == len(links) and walk.plan.options.mode == "normal":
            writers = {link.writer for link in links}
            for change in dict.fromkeys(c for c in walk.written if c.address in writers):
                yield replace(change, after=walk.results.get(change.address))

    def _give_up(self, block: ResourceNode, address: Address, reason: str) -> None:
        self.gave_up = True
        detail = (
            f"After {self._limit} seconds, {address} does not show what this apply did: {reason}. "
            "What reads it is left as it is, and may be out of date.\n"
            'Run "trueup apply" again, or raise TRUEUP_EFFECT_TIMEOUT.'
        )
        self._walk.diagnostics += placed([warning("A change does not show yet", detail)], block, address)

    async def _read_once(self, block: ResourceNode, address: Address) -> Reread | None:
        """Stores the object as it is now."""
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
            return Reread(had[0], value, paths)
        provider = await walk.ready(provider_instance)
        found = await walk.scheduler.request(provider.read, Refresh(address, stored, meta=walk.meta(block)))
        # What was only just made can still read as missing. The next refresh will tell.
        live = found.current or provider_object(stored, found.upgraded.value)
        if walk.state.objects.get(address) is stored:
            walk.state.objects[address] = with_provider_object(stored, live, schema)
        return Reread(had[0], live.value, tuple(had[1]), is_missing=found.current is None)
