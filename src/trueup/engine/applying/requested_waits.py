"""The waits that a plan's reviews asked for, between its steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from trueup.engine.applying.steps import SoftEdge, Step
from trueup.engine.graph.cycles import components, reachable
from trueup.engine.plans.model import Plan
from trueup.providers.changes import Join, Point, Wait


class RequestedWaits:
    def __init__(self, plan: Plan, steps_of: Callable[[Point], list[Step]]) -> None:
        self._joins: dict[Join, Step] = defaultdict(Step)
        self._steps_of = steps_of
        self._asked: dict[Step, list[tuple[Step, Wait]]] = defaultdict(list)  # before any join is bypassed
        self._edges: set[tuple[Step, Step]] = set()
        self.awaited: set[Step] = set()
        for waits, strength in (
            (plan.after, SoftEdge.ASKED),
            (plan.after_for_safety, SoftEdge.SAFER),
            (plan.after_if_possible, SoftEdge.PREFERRED),
        ):
            for wait in waits:
                for later, earlier in product(*map(self._of, wait)):
                    self._add(later, earlier, strength)
                    self._asked[later].append((earlier, wait))

    def _of(self, point: Point) -> list[Step]:
        return [self._joins[point]] if isinstance(point, Join) else self._steps_of(point)

    def _add(self, later: Step, earlier: Step, strength: SoftEdge) -> None:
        later.wait([earlier], strength)
        self.awaited.add(earlier)
        self._edges.add((later, earlier))

    def bypass_joins_in_cycles(self, starts: Iterable[Step]) -> None:
        """A step then loses only the waits that close a cycle, and not all else that a join stands for."""
        joins = set(self._joins.values())
        for cycle in list(components(starts, Step.wanted)) if joins else ():
            inner = joins.intersection(cycle) if len(cycle) > 1 else set()
            if inner:
                for step in cycle:
                    if step not in joins:
                        self._bypass(step, inner)

    def _bypass(self, step: Step, inner: set[Step]) -> None:
        """Each join is looked through once, as a batch may wait for every link of a long chain."""
        through = [edge for edge in step.soft_edges if edge[1] in inner]
        step.soft_edges = [edge for edge in step.soft_edges if edge[1] not in inner]
        seen: set[tuple[SoftEdge, Step]] = set()
        for edge in reversed(through):
            for strength, earlier in _beyond(edge, inner, seen):
                self._add(step, earlier, strength)

    def has(self, later: Step, earlier: Step) -> bool:
        return (later, earlier) in self._edges

    def among(self, edges: Iterable[tuple[Step, Step]]) -> list[Wait]:
        """The waits that these edges stand for."""
        joins, ends = set(self._joins.values()), defaultdict(list)
        for later, earlier in edges:
            if later not in joins and self.has(later, earlier):
                ends[later].append(earlier)
        return [wait for later, earlier in ends.items() for wait in self._between(later, earlier, joins)]

    def _between(self, later: Step, ends: Sequence[Step], joins: set[Step]) -> Iterator[Wait]:
        """The waits on each way from a step to those others, through joins."""
        passed = reachable([later], lambda step: [to for to, _ in self._asked[step] if to in joins])
        into: dict[Step, list[tuple[Step, Wait]]] = defaultdict(list)
        for step in passed:
            for earlier, wait in self._asked[step]:
                into[earlier].append((step, wait))
        for step in reachable(ends, lambda step: [other for other, _ in into[step] if other in joins]):
            yield from (wait for _, wait in into[step])


def _beyond(
    edge: tuple[SoftEdge, Step], inner: set[Step], seen: set[tuple[SoftEdge, Step]]
) -> Iterator[tuple[SoftEdge, Step]]:
    """What an edge leads to through the `inner` joins. It adds to `seen`, and passes over what is there."""
    waiting = [edge]
    while waiting:
        strength, step = current = waiting.pop()
        if current in seen:
            continue
        seen.add(current)
        if step in inner:
            waiting += ((max(strength, own_strength), other) for own_strength, other in step.soft_edges)
        else:
            yield current
