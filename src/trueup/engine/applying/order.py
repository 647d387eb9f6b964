"""The order of an apply. It follows from the plan alone, so a saved plan has the same one.

Steps wait for each other through one join for each resource, so N instances and M instances cost N + M.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from trueup.config.addresses import Address
from trueup.engine.applying.requested_waits import RequestedWaits
from trueup.engine.applying.steps import SoftEdge, Step, add_soft_edges
from trueup.engine.evaluation.effect_links import Views, by_reader
from trueup.engine.evaluation.value_store import View
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.plans.model import Link, Plan
from trueup.providers.changes import Action, Change, Drain, Half, Point, Wait, write_of
from trueup.values.ops import is_known


class _Joins:
    """Points that an apply passes, each by the name of a resource. Deletes and writes meet through them.

    A delete is early, before the writes, unless it is create_before_destroy. Then it is late.
    """

    def __init__(self) -> None:
        # Everything that depended on the resource is deleted, so it may be deleted too.
        self.dependents_deleted = defaultdict[str, Step](Step)
        # The early deletes among those are done, so it may be written.
        self.dependents_deleted_early = defaultdict[str, Step](Step)
        # It is written, so the late deletes of what depended on it may follow.
        self.written = defaultdict[str, Step](Step)
        # Its own early deletes are done, so what depends on it may be written.
        self.deleted_early = defaultdict[str, Step](Step)
        # What depends on it is written, and has let go of it, so its own late deletes may follow.
        self.dependents_written = defaultdict[str, Step](Step)


class Order:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph, self._plan = graph, plan
        self._writes: dict[Address, Step] = {}
        self._deletes: dict[Address, Step] = {}
        self._in_block: dict[ResourceNode, list[tuple[Change, Step]]] = defaultdict(list)
        self._grouped: set[Step] = set()  # each sends changes that must go in one call
        self._rereads: dict[tuple[Address, Address], Step] = {}  # by an effect's writer and target
        self._effects_ready: dict[tuple[ResourceNode, View], Step] = {}  # joins the rereads for a reader
        self._start: dict[ResourceNode, Step] = {}
        self.done: dict[ResourceNode, Step] = {}
        self._later_round: dict[object, Step] = {}  # by the address of a deferred block
        self.steps: list[Step] = []
        self.dropped: list[Wait | Drain] = []  # asked for by a review, but the order has no room for them
        if not self._make_steps():
            return
        self._by_configuration()
        self._stand_in_for_deferred_blocks()
        self._requested = RequestedWaits(plan, self._of)
        self._by_state()
        self._by_effects()
        starts = [
            *self._writes.values(),
            *self._deletes.values(),
            *self._rereads.values(),
            *self.done.values(),
        ]
        self._requested.bypass_joins_in_cycles(starts)
        self.steps, dropped = add_soft_edges(starts)
        self.dropped = [*self._requested.among(dropped), *self._drains_in_the_way()]

    def _drains_in_the_way(self) -> list[Drain]:
        """No write may have to wait for a cache, but one that is itself drained."""
        drained = {drain.step for drain in self._plan.drains}
        writing = [
            step
            for step in (self.steps if drained else ())
            if any(change.writes and write_of(change) not in drained for change in step.writes)
        ]
        needed = reachable(writing, lambda step: step.waits)
        return [drain for drain in self._plan.drains if not needed.isdisjoint(self._of(drain.step))]

    def waited_for(self, block: ResourceNode, link: Link) -> bool:
        """Whether each instance of a reader was evaluated after the link's target was read again."""
        reread, views = self._rereads.get((link.writer, link.target)), self._views
        joins = (
            self._effects_ready.get((block, views.of(block, c.address)))
            for c, _ in self._in_block.get(block, ())
        )
        return block in self._in_block and all(join and reread in join.waits for join in joins)

    def was_asked_to_wait(self, step: Step, other: Step) -> bool:
        return self._requested.has(step, other)

    def read_checks_last(self) -> None:
        """A check's data source waits for every step that does not wait for one.

        Call it once `steps` is final, or a delete that `-target` leaves out would be waited for.
        """
        checked = {address for address, block in self._graph.blocks.items() if block.resource.check}
        reads = [step for step in self.steps if any(c.address.resource in checked for c in step.writes)]
        # A delete that is drained may be left to a later apply.
        later = {*reads, *(step for drain in self._plan.drains for step in self._of(drain.step))}
        for step in self.steps if reads else ():
            if not later.isdisjoint(step.waits):
                later.add(step)
        for read in reads:
            read.wait(step for step in self.steps if step not in later)

    def _of(self, point: Point) -> list[Step]:
        if isinstance(point, Half):
            step = (self._deletes if point.deletes else self._writes).get(point.address)
            return [step] if step else self._of(point.address.resource) if point.deletes else []
        if isinstance(point, Address):
            return [step for steps in (self._writes, self._deletes) if (step := steps.get(point))]
        return [self._later_round[point]] if point in self._later_round else []

    def _stand_in_for_deferred_blocks(self) -> None:
        """What waits for one is left to a further round, unless the block needs it first."""
        for deferred in self._plan.deferred:
            step = self._later_round[deferred.resource] = Step()
            step.postponed = True
            if not deferred.planned:
                step.wait(self._done(self._graph.blocks[deferred.resource].needs))

    def _make_steps(self) -> bool:
        changes = {
            change.address: change for change in self._plan.changes if change.action is not Action.NO_OP
        }
        if not changes:
            return False
        apart = set(self._plan.apart)
        for group in self._plan.together:
            writes = [changes[a] for a in group if _is_write(changes[a]) and Half(a, False) not in apart]
            deletes = [changes[a] for a in group if _is_removal(changes[a]) and Half(a, True) not in apart]
            self._grouped.add(self._add(sorted(writes, key=self._depth), deletes))
        for address, change in changes.items():
            write, delete = self._writes.get(address), self._deletes.get(address)
            soft_edge = SoftEdge.LOOSELY if write or delete else None  # a group has its own place
            write = write or (self._add([change], ()) if _is_write(change) else None)
            delete = delete or (self._add((), [change]) if _is_removal(change) else None)
            if write and delete:
                first, second = (write, delete) if change.create_before_destroy else (delete, write)
                second.wait([first], soft_edge)
        for change in self._plan.changes if self._plan.options.mode == "normal" else ():
            if change.action is Action.NO_OP and change.config is not None and self._needs_evaluating(change):
                self._add([change], ())
        return True

    def _needs_evaluating(self, change: Change) -> bool:
        lifecycle = self._graph.blocks[change.address.resource].resource.lifecycle
        return bool(
            lifecycle.preconditions
            or lifecycle.postconditions
            or (change.held and not is_known(change.after))
        )

    def _depth(self, change: Change) -> int:
        return len(self._graph.ancestors(self._graph.blocks[change.address.resource].needs))

    def _add(self, writes: Iterable[Change], deletes: Iterable[Change]) -> Step:
        step = Step(list(writes), list(deletes))
        for change in step.writes:
            self._writes[change.address] = step
            self._in_block[self._graph.blocks[change.address.resource]].append((change, step))
        for change in step.deletes:
            self._deletes[change.address] = step
        return step

    def _by_configuration(self) -> None:
        followers = defaultdict[ResourceNode, list[ResourceNode]](list)
        for block in self._graph.blocks.values():
            for other in block.loosely:
                followers[other].append(block)
        blocks = reachable(self._in_block, lambda block: [*block.dependents, *followers[block]])
        self._start, self.done = {block: Step() for block in blocks}, {block: Step() for block in blocks}
        for block in blocks:
            self._start[block].wait(self._done(block.needs))
            self._start[block].wait(self._done(block.loosely), SoftEdge.LOOSELY)
            self.done[block].wait([self._start[block], *(step for _, step in self._in_block.get(block, ()))])
        for step in set(self._writes.values()):
            own = {self._graph.blocks[change.address.resource] for change in step.writes}
            if len(own) > 1 and any(not own.isdisjoint(self._graph.ancestors(block.needs)) for block in own):
                self._wait_around(step, own)
            else:
                step.wait(self._start[block] for block in own)

    def _done(self, blocks: Iterable[ResourceNode]) -> list[Step]:
        return [self.done[block] for block in blocks if block in self.done]

    def _wait_around(self, step: Step, own: set[ResourceNode]) -> None:
        """A group whose members depend on each other cannot wait for their blocks to finish."""
        behind = self._graph.ancestors(frozenset(need for block in own for need in block.needs))
        inside = own | (behind & self._graph.with_dependents(own))
        step.wait(self._done({need for block in inside for need in block.needs} - inside))
        step.wait(
            (other for block in inside & behind for _, other in self._in_block.get(block, ())),
            SoftEdge.FOLLOW,
        )

    def _by_state(self) -> None:
        """Deletes go by the dependencies that the state has, as their blocks may be gone."""
        if not self._deletes:
            return
        joins = _Joins()
        self._order_deletes(joins)
        self._order_writes_around_deletes(joins)

    def _order_deletes(self, joins: _Joins) -> None:
        objects, asked_last = self._plan.prior.objects, set(self._plan.delete_last)
        deferred = set(self._plan.unexpanded)
        used_by_deferred = {
            name for a, s in objects.items() if deferred and a.resource in deferred for name in s.dependencies
        }
        for address, step in self._deletes.items():
            [change] = (change for change in step.deletes if change.address == address)
            if change.action is Action.FORGET and step not in self._grouped:
                # It stays in the state for as long as an object that depends on it cannot be deleted.
                step.wait([joins.dependents_deleted[str(address.resource)]], SoftEdge.OUTLIVE)
            if change.action is Action.FORGET or change.keep_old:
                continue  # no remote object goes
            if step in self._grouped and step.writes:
                # It goes at its writes' place in the order.
                for other in objects[address].dependencies:
                    joins.dependents_deleted[other].wait([step], SoftEdge.OUTLIVE)
                continue
            # As in Terraform, its provider is configured first, even from a replacement that it depends on.
            configuring = self._configuring(change)
            step.wait(configuring, SoftEdge.CONFIGURE)
            # These waits may contradict the state's dependencies, which then give way.
            soft = address in asked_last or step in self._grouped or bool(configuring)
            self._delete_dependents_first(joins, address, step, soft=soft)
            if change.create_before_destroy:
                self._delete_late(joins, address, step, soft=soft or step in self._requested.awaited)
                step.postponed = str(address.resource) in used_by_deferred  # they have yet to let go of it
            else:
                self._delete_early(joins, address, step, soft=soft)

    def _delete_dependents_first(self, joins: _Joins, address: Address, step: Step, *, soft: bool) -> None:
        deleted, name = joins.dependents_deleted, str(address.resource)
        step.wait([deleted[name]], SoftEdge.ASKED if step in self._grouped else None)
        refreshed = self._refreshed_dependencies(address)
        for other in refreshed or ():
            deleted[other].wait([step], SoftEdge.OUTLIVE if soft else None)
        for other in self._plan.prior.objects[address].dependencies:
            # A reference that was turned round leaves both ways in the state. A review's order then decides.
            is_mutual = step in self._requested.awaited and (other, name) in self._deleted_dependencies
            may_yield = soft or is_mutual or refreshed is not None
            deleted[other].wait([step], SoftEdge.OUTLIVE if may_yield else None)

    @cached_property
    def _deleted_dependencies(self) -> set[tuple[str, str]]:
        objects = self._plan.prior.objects
        return {(str(a.resource), other) for a in self._deletes for other in objects[a].dependencies}

    def _delete_early(self, joins: _Joins, address: Address, step: Step, *, soft: bool) -> None:
        edge = SoftEdge.LOOSELY if soft else None
        for other in self._plan.prior.objects[address].dependencies:
            joins.dependents_deleted_early[other].wait([step], edge)
        joins.deleted_early[str(address.resource)].wait([step], edge)

    def _delete_late(self, joins: _Joins, address: Address, step: Step, *, soft: bool) -> None:
        for other in self._plan.prior.objects[address].dependencies:
            step.wait([joins.written[other]], SoftEdge.LOOSELY if soft else None)
        step.wait([joins.dependents_written[str(address.resource)]], SoftEdge.RELEASE if soft else None)
        if address.deposed and (successor := self._writes.get(address._replace(deposed=""))):
            step.wait([successor], SoftEdge.LOOSELY)

    def _order_writes_around_deletes(self, joins: _Joins) -> None:
        """Only the joins that a delete has made are used, so writes far from any delete cost nothing."""
        objects, deleted = self._plan.prior.objects, joins.deleted_early
        blockless = {address.resource for address in self._deletes} - self._graph.blocks.keys()
        for block, members in self._in_block.items():
            leaving = [str(r) for r in blockless if block.waits_for(r.module)] if block.modules else ()
            configured = (*self._graph.dependencies(block.needs, block.loosely), *leaving)
            for change, step in members:
                if not _is_write(change):
                    continue
                # What a review has others wait for may go ahead of the deletes of what it used.
                may_yield = step in self._grouped or step in self._requested.awaited or not change.writes
                edge = SoftEdge.LOOSELY if may_yield else None
                stored = objects[change.address].dependencies if change.address in objects else ()
                if block.name in joins.dependents_deleted_early:
                    step.wait([joins.dependents_deleted_early[block.name]], edge)
                step.wait((deleted[other] for other in stored if other in deleted), edge)
                step.wait((deleted[other] for other in deleted.keys() & configured), SoftEdge.LOOSELY)
                if block.name in joins.written:
                    joins.written[block.name].wait([step])
                for other in joins.dependents_written.keys() & {*stored, *configured}:
                    joins.dependents_written[other].wait(
                        [step], None if other in stored else SoftEdge.RELEASE
                    )

    def _refreshed_dependencies(self, address: Address) -> tuple[str, ...] | None:
        """A destroy first learns what the configuration says today. That then outweighs the state."""
        block, options = self._graph.blocks.get(address.resource), self._plan.options
        if block and options.mode == "destroy" and options.refresh and not address.deposed:
            return self._graph.dependencies(block.needs, block.loosely)
        return None

    def _configuring(self, change: Change) -> list[Step]:
        provider = self._graph.providers.get(change.provider.identity)
        return self._done(provider[0].needs) if provider else []

    def _by_effects(self) -> None:
        self._views = Views(self._graph, self._plan.links)
        links = []
        for link in self._plan.links:
            if before := [*self._of(link.writer), *filter(None, [self._writes.get(link.target)])]:
                reread = self._rereads[link.writer, link.target] = Step(link=link)
                reread.wait(before)
                links.append(link)
        for block, read in by_reader(self._graph, links).items():
            members = self._in_block.get(block, ())
            soft_edge = SoftEdge.FOLLOW if any(change.follows for change, _ in members) else SoftEdge.SEE
            for change, step in members:
                view = self._views.of(block, change.address)
                if step in self._requested.awaited and any(link.is_foreseen for link in read):
                    # Such as a pool that drops an address before its instance stops.
                    unknown = (k for k in read if not k.is_foreseen and k.writer.resource not in view)
                    step.wait((self._rereads[k.writer, k.target] for k in unknown), soft_edge)
                    continue
                if (block, view) not in self._effects_ready:
                    seen = (self._rereads[k.writer, k.target] for k in read if k.writer.resource not in view)
                    self._effects_ready.setdefault((block, view), Step()).wait(seen, soft_edge)
                step.wait([self._effects_ready[block, view]])
            if members:
                self._outlive_readers(block, read)

    def _outlive_readers(self, reader: ResourceNode, links: list[Link]) -> None:
        """Until its readers have let go of a withdrawn value, what that value named must stay."""
        objects = self._plan.prior.objects
        named = {
            name
            for k in links
            if k.writer in objects and not k.attributes
            for name in objects[k.writer].dependencies
        }
        for address, step in self._deletes.items() if named else ():
            if str(address.resource) in named:
                step.wait([self.done[reader]], SoftEdge.RELEASE)


def _is_write(change: Change) -> bool:
    return change.writes or change.action is Action.READ


def _is_removal(change: Change) -> bool:
    return change.deletes or change.action is Action.FORGET
