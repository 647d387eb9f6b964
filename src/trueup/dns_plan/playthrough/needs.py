"""The steps that Route 53 accepts only while one of several things is there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trueup.dns.changes import ZoneChange
from trueup.dns.recordset import RecordSet
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.apply_graph import Graph
from trueup.dns_plan.playthrough.clashes import Clash
from trueup.dns_plan.playthrough.midway import Midway
from trueup.dns_plan.playthrough.orders import IsDone, Orders, Span
from trueup.providers.changes import Half


class Need(NamedTuple):
    step: Half
    spans: Sequence[Span]  # in any of which it is accepted
    reason: str
    zone: ZoneChange
    rrset: RecordSet | None = None  # what the step writes

    def is_unmet(self, is_done: IsDone) -> bool:
        return not any(span.holds(is_done) for span in self.spans)


def needs(steps: PlanSteps, midway: Midway) -> Iterator[Need]:
    for id, zone in steps.zones.items():
        yield from _of_aliases(zone, midway)
        for step, spans in midway.signers.key_removals(id):
            yield Need(step, spans, "a zone that signs needs an active key", zone)


def _of_aliases(zone: ZoneChange, midway: Midway) -> Iterator[Need]:
    """A target that never exists is a fault in where the plan ends, which Route 53's own rules report."""
    records = midway.records[zone.before.id]
    for at_name in records.lifetimes.values():
        for rrset, step, _ in at_name:
            if step and (target := zone.before.alias_target(rrset)):
                there = (each for group in records.groups(target) for each in group)
                spans = [Span(each.comes, each.goes) for each in there if each.rrset.type == rrset.type]
                if spans and Span() not in spans:
                    yield Need(step, spans, "an alias needs its target", zone, rrset)


def accepted_orders(graph: Graph, clashes: Iterable[Clash], all_needs: Sequence[Need]) -> Orders:
    """Those of Terraform's orders that Route 53 accepts. Each one that is ruled out can rule out more."""
    prerequisites = defaultdict(list)
    for clash in clashes:
        if not clash.overwrites:
            prerequisites[clash.step].append(clash.prerequisite)
    while True:
        orders, still_open, choices = Orders(graph, prerequisites), [], {}
        starts = [_starts(need, orders) for need in all_needs]
        for need, firsts in zip(all_needs, starts, strict=True):
            awaited = [step for step in firsts if step]
            if None in firsts:
                still_open.append(need)
            elif len(awaited) > 1:
                still_open.append(need)
                choices[need.step] = awaited
            else:
                # With nothing to wait for it waits for itself, and so never succeeds.
                prerequisites[need.step] += awaited or [need.step]
        if len(still_open) == len(all_needs):
            return Orders(graph, prerequisites, choices)
        all_needs = still_open


def _starts(need: Need, orders: Orders) -> list[Half | None]:
    """Of the spans in which the step can be sent."""
    return [
        start
        for start, end in need.spans
        if (not start or orders.can_precede(start, need.step))
        and (not end or orders.can_precede(need.step, end))
    ]
