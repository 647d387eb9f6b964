"""Changes to one zone that no order suits, and that are therefore made in one step."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from trueup.aws.route53 import batching
from trueup.aws.route53.types import RECORD
from trueup.dns.changes import ZoneChange
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.waits import Waits
from trueup.providers.changes import Half, Point, Review


def group_batches(steps: PlanSteps, waits: Waits, review: Review) -> None:
    if not waits.reasons:
        return
    atomic = [group for zone in steps.changes.zones for group in _atomic_groups(steps, zone, review.apart)]
    if not (cycles := list(waits.cycles(atomic))):
        return
    zone_of: dict[Point, str] = {
        half: zone.before.id
        for zone, change in steps.changes.records()
        if (half := steps.of_record(change)).address.type == RECORD
    }
    # Records that each have to change before the other can still do so at once.
    for cycle in cycles:
        if len(zones := {zone_of.get(point) for point in cycle}) == 1 and None not in zones:
            addresses = {point.address for point in cycle if isinstance(point, Half)}
            review.together_if_possible.append(sorted(addresses, key=lambda address: address.order))


def _atomic_groups(steps: PlanSteps, zone: ZoneChange, apart: Set[Half]) -> Iterator[list[Half]]:
    """The halves of a replacement go together, as do the edits that Route 53 takes only so."""
    halves, edits = defaultdict(list), []
    at_name = Counter(change.rrset.name for change in zone.records)
    of_owner = Counter(change.owner for change in zone.records)
    for change in zone.records:
        if at_name[change.rrset.name] == of_owner[change.owner] == 1:
            continue  # as most are, it is bound to no other
        if (half := steps.of_record(change)).address.type == RECORD and half not in apart:
            halves[half.address].append(half)
            edits.append(batching.Edit(half.address, (change.before,) if change.before else (), change.after))
    for unit in batching.units(edits):
        if len(unit) > 1:
            yield [half for address in dict.fromkeys(edit.owner for edit in unit) for half in halves[address]]
