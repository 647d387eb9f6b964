"""Corrects a given order of requests, such as an undo's, where it would leave a name with no answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from trueup.dns.recordset import RecordKey
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.ordering.answers import AnswerOrder
from trueup.dns_plan.ordering.queries import queries_to_keep
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Timeline
from trueup.dns_plan.ordering.waits import Waits
from trueup.engine.graph.cycles import components, reachable
from trueup.providers.changes import Join, Point

Request: TypeAlias = Sequence[tuple[str, RecordKey]]  # sets of one zone, each with that zone's id
_Node: TypeAlias = int | Join  # a request goes by its position in the given order


class CorrectedOrder:
    def __init__(self, requests: Sequence[Request], steps: PlanSteps) -> None:
        self._requests, self._waits = requests, Waits()
        AnswerOrder(steps, Timeline(steps), self._waits, []).order(queries_to_keep(steps))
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

        self.batches: list[list[int]] = []  # the positions of the requests that are sent as one
        self._left_in_cycles: set[_Node] = set()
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
            for zone_id, (name, _, _) in request:
                by_name[zone_id, name].append(position)
        for positions in by_name.values():
            yield from ((later, earlier) for earlier, later in pairwise(positions))

    def _place(self, group: Sequence[_Node]) -> None:
        """Requests that each have to come before the other are joined, if they are to one zone."""
        positions = sorted(node for node in group if not isinstance(node, Join))
        zones = {zone_id for position in positions for zone_id, _ in self._requests[position]}
        if len(zones) == 1:
            self.batches.append(positions)
        elif zones:
            self.batches += ([position] for position in positions)
            self._left_in_cycles.update(group)

    def _is_broken(self, later: _Node, earlier: _Node) -> bool:
        if not {later, earlier} <= self._left_in_cycles:
            return False
        return max(self._nearest(earlier, self._earlier)) > min(self._nearest(later, self._later))

    def _nearest(self, start: _Node, edges: Mapping[_Node, Sequence[_Node]]) -> Iterator[int]:
        """The request itself, or those of its cycle that a join stands for."""
        nodes = reachable([start], lambda node: edges[node] if isinstance(node, Join) else ())
        return (node for node in nodes & self._left_in_cycles if not isinstance(node, Join))
