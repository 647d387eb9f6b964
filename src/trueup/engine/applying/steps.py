"""The steps of an apply, and the waits between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import chain

from trueup.diagnostics import Error
from trueup.engine.graph.cycles import components
from trueup.engine.plans.model import Link
from trueup.providers.changes import Change, Half, delete_of, write_of


class SoftEdge(IntEnum):
    """Why one step should wait for another though it need not. In a cycle the later ones yield first."""

    FOLLOW = 1  # its configuration reads an effect
    SEE = 2  # it may read an effect
    ASKED = 3  # a provider's review
    SAFER = 4  # the same, where the step would succeed without it
    PREFERRED = 5  # the same, if possible
    CONFIGURE = 6  # its provider is configured from the other
    LOOSELY = 7  # Terraform would wait
    RELEASE = 8  # an object should outlive its users
    OUTLIVE = 9  # what an object depended on should outlive it


class Step:
    """One call to a provider, or a reread of an effect's target. With neither, it only joins others."""

    __slots__ = ("deletes", "link", "postponed", "soft_edges", "waits", "writes")

    def __init__(
        self, writes: Sequence[Change] = (), deletes: Sequence[Change] = (), link: Link | None = None
    ) -> None:
        self.writes = writes  # data reads too, and no-ops that have something to evaluate
        self.deletes = deletes
        self.link = link
        self.postponed = False
        self.waits: list[Step] = []
        self.soft_edges: list[tuple[SoftEdge, Step]] = []

    @property
    def halves(self) -> list[Half]:
        return [*map(write_of, self.writes), *map(delete_of, self.deletes)]

    @property
    def is_join(self) -> bool:
        return not (self.writes or self.deletes or self.link)

    def wait(self, others: Iterable[Step], soft_edge: SoftEdge | None = None) -> None:
        for other in others:
            if other is not self:
                self.soft_edges.append((soft_edge, other)) if soft_edge else self.waits.append(other)

    def wanted(self) -> list[Step]:
        return [*self.waits, *(step for _, step in self.soft_edges)] if self.soft_edges else self.waits


def add_soft_edges(starts: Iterable[Step]) -> tuple[list[Step], list[tuple[Step, Step]]]:
    """Makes a wait of each soft edge that closes no cycle.

    Gives all steps, each after what it waits for, and the edges that were dropped.
    """
    dropped = []
    groups = list(components(starts, Step.wanted))
    for group in groups:
        members = set(group)
        contested: list[tuple[SoftEdge, Step, Step]] = []
        for step in group:
            for soft_edge, other in step.soft_edges:
                contested.append((soft_edge, step, other)) if other in members else step.waits.append(other)
            step.soft_edges = []
        for _, step, other in sorted(contested, key=lambda each: each[0]):
            if _leads_to(other, step, members):
                dropped.append((step, other))
            else:
                step.waits.append(other)
    ordered = []
    for group in components(chain.from_iterable(groups), lambda step: step.waits):
        if len(group) > 1:
            names = sorted(
                {str(change.address) for step in group for change in (*step.writes, *step.deletes)}
            )
            detail = (
                f"Each of these changes has to wait for another: {', '.join(names)}. "
                "Apply some of them first with -target, or set create_before_destroy."
            )
            raise Error("Cycle", detail)
        ordered += group
    return ordered, dropped


def _leads_to(start: Step, end: Step, within: set[Step]) -> bool:
    seen, stack = {start}, [start]
    while stack:
        for other in stack.pop().waits:
            if other is end:
                return True
            if other in within and other not in seen:
                seen.add(other)
                stack.append(other)
    return False
