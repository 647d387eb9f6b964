"""The steps that change no answer which is meant to stay, and so need not wait for each other's INSYNC."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueup.aws.route53.types import RECORD
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.pointers import ADDRESSES
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Roles, is_adrift
from trueup.providers.changes import Action, CacheTime, Half, write_of


def unseen_steps(steps: PlanSteps, switched: Iterable[Roles], cache_times: Iterable[CacheTime]) -> set[Half]:
    """They build or tear down a path that is not in use, or bring or take a whole name."""
    seen = {half for roles in switched for switch in roles.switches for half in switch.halves}
    seen.update(cache_time.step for cache_time in cache_times)  # its clock starts at INSYNC
    unseen = set(_new_zones(steps))
    for zone, change in steps.changes.records():
        half = steps.of_record(change)
        (unseen if _only_comes_or_goes(steps, zone, change, half) else seen).add(half)
    return unseen - seen


def _new_zones(steps: PlanSteps) -> Iterator[Half]:
    """A private zone is asked at once. Another provider configuration may not find a zone before INSYNC."""
    for zone in steps.changes.zones:
        resource = steps.resource_of(zone) if zone.is_new and not zone.before.is_private else None
        if resource and resource.action is Action.CREATE:
            writers = (steps.resources.get(change.owner) for change in zone.records if change.owner)
            if all(writer and writer.provider.identity == resource.provider.identity for writer in writers):
                yield write_of(resource)


def _only_comes_or_goes(steps: PlanSteps, zone: ZoneChange, change: RecordChange, half: Half) -> bool:
    resource, rrset = steps.resources.get(half.address), change.rrset
    if not (resource and half.address.type == RECORD and resource.action in (Action.CREATE, Action.DELETE)):
        return False
    is_delegation = rrset.type in ("NS", "DS") and rrset.name != zone.before.name
    if is_delegation or not change.is_placed or is_adrift(zone):
        return False
    if zone.is_new or change.after is None:
        return True
    # A new MX or SPF record changes what is done with a name that answers already.
    return change.before is None and rrset.type in (*ADDRESSES, "CNAME")
