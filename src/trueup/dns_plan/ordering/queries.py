"""The queries whose answer depends on the order of a plan's steps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from trueup.dns.changes import RecordChange, ZoneChange, vpcs_after, vpcs_before
from trueup.dns.pointers import pointers
from trueup.dns.queries import affected
from trueup.dns.resolver import Query
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.providers.changes import Half


def queries_to_keep(steps: PlanSteps) -> Iterator[Query]:
    changes = steps.changes
    records = [(zone, change) for zone, change in changes.records() if not _stands_alone(steps, zone, change)]
    handed_over = [
        zone.before.name
        for zone in changes.zones
        if len(changes.after.public_zones(zone.before.name)) > 1 and steps.registrations(zone)
    ]
    return affected(changes, records, handed_over, partial(_vpc_steps, steps))


def _vpc_steps(steps: PlanSteps, zone: ZoneChange, vpc: str) -> tuple[Half, ...]:
    was, will_be = vpc in vpcs_before(zone), vpc in vpcs_after(zone)
    return () if was == will_be else tuple(steps.of_vpc(zone, vpc, joins=will_be))


def _stands_alone(steps: PlanSteps, zone: ZoneChange, change: RecordChange) -> bool:
    """Whether it only gives a set other values, and neither those nor the old ones name a known zone."""
    if not (change.before and change.after) or change.after.type == "NS":
        return False
    if steps.pending_hosts(zone.before.id, change.after):
        return False
    changes = steps.changes
    hosts = (
        pointer.name for rrset in (change.before, change.after) for pointer in pointers(zone.before, rrset)
    )
    return not any(changes.before.holding(host) or changes.after.holding(host) for host in hosts)
