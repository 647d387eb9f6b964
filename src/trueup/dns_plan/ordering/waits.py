"""The waits that the order asks for, and their way into the plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from trueup.dns.rules.rule import Finding
from trueup.dns_plan.ordering.timeline import Event
from trueup.engine.graph.cycles import components, reachable
from trueup.providers.changes import Half, Join, Point, Review, Wait

Harm: TypeAlias = Callable[[], Finding]  # what happens if a wait cannot be kept


class Reason(NamedTuple):
    harm: Harm | None = None
    may_yield: bool = False  # in a cycle it gives way to the others


class Waits:
    def __init__(self) -> None:
        self.reasons: dict[Wait, list[Reason]] = {}  # several names may rest on one wait
        self._earlier: dict[Point, list[Point]] = defaultdict(list)
        self._numbers = count()
        self._starts: dict[Event, Point] = {}
        self._ends: dict[Event, Point] = {}

    def join(self) -> Join:
        return Join(next(self._numbers))

    def add(self, later: Point, earlier: Point, reason: Reason | None = None) -> None:
        if later == earlier:
            return
        if (later, earlier) not in self.reasons:
            self._earlier[later].append(earlier)
        self.reasons.setdefault((later, earlier), []).append(reason or Reason())

    def start(self, event: Event) -> Point:
        """What waits here holds up all of the event's steps."""
        if len(event.halves) == 1:
            return event.halves[0]
        if event not in self._starts:
            self._starts[event] = self.join()
            for half in event.halves:
                self.add(half, self._starts[event])
        return self._starts[event]

    def end(self, event: Event) -> Point:
        if len(event.halves) == 1:
            return event.halves[0]
        if event not in self._ends:
            self._ends[event] = self.join()
            points: Sequence[Point] = event.halves or [self.start(event)]
            for point in points:
                self.add(self._ends[event], point)
        return self._ends[event]

    def after_writes(self) -> set[Half]:
        """The deletes that wait for a write, if only through others."""
        points = self._leading_to(lambda point: not (isinstance(point, Join | Half) and _is_no_write(point)))
        return {point for point in points if isinstance(point, Half) and point.deletes}

    def enter(self, review: Review) -> None:
        real = self._leading_to(lambda point: not isinstance(point, Join))
        for wait, reasons in self.reasons.items():
            if wait[1] in real:
                firm = [reason for reason in reasons if not reason.may_yield]
                if not firm:
                    review.after_if_possible.append(wait)
                elif all(reason.harm for reason in firm):
                    review.after_for_safety.append(wait)
                else:
                    review.after.append(wait)

    def _leading_to(self, is_wanted: Callable[[Point], bool]) -> set[Point]:
        waiters: dict[Point, list[Point]] = defaultdict(list)
        for later, earlier in self.reasons:
            waiters[earlier].append(later)
        wanted = filter(is_wanted, {*waiters, *self._earlier})
        return set(reachable(wanted, lambda point: waiters.get(point, [])))

    def _waited_for(self, point: Point) -> list[Point]:
        return self._earlier.get(point, [])

    def cycles(self, atomic: Iterable[Sequence[Half]]) -> Iterator[list[Point]]:
        """The steps that each have to come before the other, where each of the `atomic` groups is one."""
        beside: dict[Point, list[Point]] = defaultdict(list)
        for first, *rest in atomic:
            beside[first] += rest
            for other in rest:
                beside[other].append(first)

        def edges(point: Point) -> list[Point]:
            return [*self._waited_for(point), *beside.get(point, ())]

        for group in components(list(self._earlier), edges):
            if len(points := [point for point in group if not isinstance(point, Join)]) > 1:
                yield list(points)


def _is_no_write(point: Join | Half) -> bool:
    return isinstance(point, Join) or point.deletes
