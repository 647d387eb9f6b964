"""Corrects a given order of requests, such as an undo's, where it would leave a name with no answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import NamedTuple, TypeAlias

from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordKey
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.ordering.answers import AnswerOrder
from trueup.dns_plan.ordering.outages import undo_outage
from trueup.dns_plan.ordering.queries import queries_to_keep
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Timeline
from trueup.dns_plan.ordering.waits import Waits
from trueup.engine.graph.cycles import components, reachable
from trueup.providers.changes import Join, Point

Request: TypeAlias = Sequence[tuple[str, RecordKey]]  # sets of one zone, each with that zone's id
_Node: TypeAlias = int | Join  # a request goes by its position in the given order


class Batch(NamedTuple):
    positions: list[int]  # of the requests that are sent as one
    follows: int  # the last of the earlier batches that it waits for, or -1
    is_atomic: bool  # some of its sets wait for others of them


class CorrectedOrder:
    def __init__(
        self, requests: Sequence[Request], changes: ChangeSet, may_join: Callable[[list[int]], bool]
    ) -> None:
        self._requests, self._may_join, self._waits = requests, may_join, Waits()
        steps = _a_step_for_each_set(changes)
        AnswerOrder(steps, Timeline(steps), self._waits, [], undo_outage).order(queries_to_keep(steps))
        positions = {place: position for position, request in enumerate(requests) for place in request}
        self._positions: dict[Point, int] = {
            steps.of_record(change): positions[zone.before.id, change.key]
            for zone, change in steps.changes.records()
        }
        self._earlier: dict[_Node, list[_Node]] = defaultdict(list)
        self._later: dict[_Node, list[_Node]] = defaultdict(list)
        for later, earlier in (
            *self._at_one_name(),
            *(map(self._node, wait) for wait in self._waits.reasons),
        ):
            self._earlier[later].append(earlier)
            self._later[earlier].append(later)

        self.batches: list[Batch] = []
        self.left_in_cycles: set[_Node] = set()
        self._done_after: dict[_Node, int] = {}  # the batch that each is in, or that a join last waits for
        nodes: Sequence[_Node] = range(len(requests))
        for group in components(nodes, self._earlier.__getitem__):
            self._place(group)

    def outages(self) -> list[Finding]:
        """Of the names that no order keeps answering."""
        harms = (
            reason.harm()
            for (later, earlier), reasons in self._waits.reasons.items()
            if self._is_broken(self._node(later), self._node(earlier))
            for reason in reasons
            if reason.harm
        )
        return list({harm.detail: harm for harm in harms}.values())

    def _node(self, point: Point) -> _Node:
        return point if isinstance(point, Join) else self._positions[point]

    def _at_one_name(self) -> Iterator[tuple[int, int]]:
        """These keep their order, as Route 53 may take no other: a DS needs its NS."""
        by_name = defaultdict(list)
        for position, request in enumerate(self._requests):
            for place in dict.fromkeys((zone_id, name) for zone_id, (name, _, _) in request):
                by_name[place].append(position)
        for positions in by_name.values():
            yield from ((later, earlier) for earlier, later in pairwise(positions))

    def _place(self, group: Sequence[_Node]) -> None:
        """Requests that each have to come before the other are joined, if they are to one zone."""
        positions = sorted(node for node in group if not isinstance(node, Join))
        zones = {zone_id for position in positions for zone_id, _ in self._requests[position]}
        awaited = [earlier for node in group for earlier in self._earlier[node]]
        follows = max((self._done_after.get(earlier, -1) for earlier in awaited), default=-1)
        self._done_after |= dict.fromkeys(group, len(self.batches) if zones else follows)
        if len(zones) == 1 and (len(positions) == 1 or self._may_join(positions)):
            self.batches.append(Batch(positions, follows, is_atomic=positions[0] in awaited))
        elif zones:
            for position in positions:
                self._done_after[position] = len(self.batches)
                self.batches.append(Batch([position], len(self.batches) - 1, is_atomic=True))
            self._done_after |= {node: len(self.batches) - 1 for node in group if isinstance(node, Join)}
            self.left_in_cycles.update(group)

    def _is_broken(self, later: _Node, earlier: _Node) -> bool:
        if not {later, earlier} <= self.left_in_cycles:
            return False
        return max(self._nearest(earlier, self._earlier)) > min(self._nearest(later, self._later))

    def _nearest(self, start: _Node, edges: Mapping[_Node, Sequence[_Node]]) -> Iterator[int]:
        """The batch of the request itself, or of those in a cycle that a join stands for."""
        nodes = reachable([start], lambda node: edges[node] if isinstance(node, Join) else ())
        return (self._done_after[node] for node in nodes & self.left_in_cycles if not isinstance(node, Join))


def _a_step_for_each_set(changes: ChangeSet) -> PlanSteps:
    """The real owners would not tell the sets apart, as one may have several, and some have none."""
    owners = (Address((), "managed", RECORD, "set", number) for number in count())
    zones = [
        replace(zone, records=[change._replace(owner=next(owners)) for change in zone.records])
        for zone in changes.zones
    ]
    return PlanSteps(replace(changes, zones=zones), [])
