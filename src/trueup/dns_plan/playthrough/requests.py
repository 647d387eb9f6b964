"""What each of Terraform's requests does to the zones.

Each resource sends its own. An update is one request, even where it changes the type or the set identifier,
and a replacement is two.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from trueup.aws.route53.review.claims import target_zone, zone_key
from trueup.aws.route53.types import RECORD
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.record_types import set_of, wanted_set
from trueup.providers.changes import Action, Change, Half


class Lifetime(NamedTuple):
    """A set, with the step that writes it and the one that takes it away. It has at most one of them."""

    rrset: RecordSet
    comes: Half | None = None
    goes: Half | None = None


def as_requests(steps: PlanSteps) -> PlanSteps:
    """The same plan, but what one request deletes and another writes are two changes, even if alike."""
    by_zone: dict[str, list[RecordChange]] = defaultdict(list)
    for resource in steps.of_type(RECORD):
        for zone, change in _requests(resource, steps):
            by_zone[zone.before.id].append(change)
    for zone, change in steps.changes.records():
        if change.owner and change.owner.type != RECORD:
            by_zone[zone.before.id].append(change)
    zones = [
        replace(zone, records=sorted(by_zone[id], key=lambda change: change.after is not None))
        for id, zone in steps.zones.items()
    ]
    return PlanSteps(ChangeSet(zones), list(steps.resources.values()))


def _requests(resource: Change, steps: PlanSteps) -> Iterator[tuple[ZoneChange, RecordChange]]:
    old = new = None
    if resource.writes and resource.after:
        new_zone = steps.zones[zone_key(target_zone(resource))]
        new = wanted_set(resource, new_zone.before)
    if resource.before and (resource.writes or resource.deletes):
        zone = steps.zones[zone_key(resource.before["zone_id"])]
        old = set_of(resource.before, zone.before.name)
        if new and resource.action is Action.UPDATE and old.key == new.key:
            yield zone, RecordChange(old, new, resource.address)
            return
        if not is_apex_ns_or_soa(old, zone.before.name):
            yield zone, RecordChange(old, None, resource.address)
    if new:
        yield new_zone, RecordChange(_overwritten(resource, new_zone, new, steps), new, resource.address)


def _overwritten(resource: Change, zone: ZoneChange, new: RecordSet, steps: PlanSteps) -> RecordSet | None:
    """The live set that a create takes over, unless its holder deletes it."""
    if not overwrites(resource) or not RecordChange(None, new).is_placed:
        return None
    is_deleted = any(holder.deletes for holder in steps.holders(zone, new.key))
    return None if is_deleted else zone.before.get(new.key)


def overwrites(resource: Change) -> bool:
    return bool(resource.after and resource.after.get("allow_overwrite"))


def lifetimes(steps: PlanSteps, zone: ZoneChange) -> dict[str, list[Lifetime]]:
    """By name, those of the sets that a request of `as_requests` touches."""
    by_name: dict[str, list[Lifetime]] = defaultdict(list)
    for change in zone.records:
        step = steps.of_record(change)
        if change.is_placed and change.before:
            by_name[change.rrset.name].append(Lifetime(change.before, goes=step))
        if change.is_placed and change.after:
            by_name[change.rrset.name].append(Lifetime(change.after, comes=step))
    return dict(by_name)


def in_words(step: Half, steps: PlanSteps) -> str:
    """It follows "Terraform", as in "deletes aws_eip.blue"."""
    action = steps.resources[step.address].action
    if action is Action.REPLACE:
        return f"deletes the old {step.address}" if step.deletes else f"creates the new {step.address}"
    return f"{action.value}s {step.address}"
