"""The requests that Route 53 refuses on the way, though it has nothing against where the plan ends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from trueup.aws.route53.rules import routed_groups
from trueup.dns import names
from trueup.dns.changes import ZoneChange, vpcs_after, vpcs_before
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordSet
from trueup.dns.rules import placement
from trueup.dns.rules.rule import Rule
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.midway import Midway
from trueup.dns_plan.playthrough.requests import Lifetime, overwrites
from trueup.providers.changes import Half, write_of

_REASONS = {
    placement.CNAME_CONFLICT.id: "a CNAME cannot share its name",
    routed_groups.MIXED_ROUTING.id: "one name and type takes one routing policy",
    routed_groups.WEIGHTED_TTL.id: "weighted records must share one TTL",
    routed_groups.DUPLICATE_ROUTE.id: "no two records may have one region or failover type",
    routed_groups.DUPLICATE_LOCATION.id: "no two records may have one location",
}


class Clash(NamedTuple):
    """A step that goes wrong unless another is done first."""

    step: Half
    prerequisite: Half
    reason: str
    zone: ZoneChange
    rrset: RecordSet | None = None  # what the step writes
    other: RecordSet | None = None  # what is in its way
    overwrites: bool = False  # it is accepted, and the other step then deletes what it wrote

    @property
    def is_of_one_key(self) -> bool:
        return bool(self.rrset and self.other and self.rrset.key == self.other.key)


def clashes(steps: PlanSteps, midway: Midway) -> Iterator[Clash]:
    for id, zone in steps.zones.items():
        for at_name in midway.records[id].lifetimes.values():
            yield from _at_one_name(steps, zone, at_name)
        yield from _of_zone(steps, zone)
    yield from _of_vpcs(steps)


def _at_one_name(steps: PlanSteps, zone: ZoneChange, at_name: Sequence[Lifetime]) -> Iterator[Clash]:
    going = [(old, goes, _shape(old, "old")) for old, _, goes in at_name if goes]
    for new, comes in ((rrset, comes) for rrset, comes, _ in at_name if comes):
        others = [each for each in going if each[1] != comes]
        shape = _shape(new, "new") if others else new
        for old, goes, old_shape in others:
            if old.key == new.key:
                is_accepted = overwrites(steps.resources[comes.address])
                if goes.deletes or not is_accepted:
                    yield Clash(comes, goes, "the record still exists", zone, new, old, is_accepted)
            elif rule := _rule_against(shape, old_shape):
                yield Clash(comes, goes, _REASONS[rule.id], zone, new, old)


def _shape(rrset: RecordSet, set_id: str) -> RecordSet:
    """What decides whether two sets can stand side by side."""
    return RecordSet(names.ROOT, rrset.type, set_id, rrset.ttl, policy=rrset.policy, routing=rrset.routing)


@lru_cache(maxsize=4096)
def _rule_against(new: RecordSet, old: RecordSet) -> Rule | None:
    zone = Zone("", names.ROOT, ListedRecords([old]))
    problem = placement.cname_conflict(new, zone, lambda _: "")
    problem = problem or next(routed_groups.check(new, zone, lambda _: ""), None)
    return problem.finding.rule if problem and problem.finding.rule.id in _REASONS else None


def _of_zone(steps: PlanSteps, zone: ZoneChange) -> Iterator[Clash]:
    for delete in steps.deletes_of(zone) if zone.is_deleted else ():
        before = steps.resources[delete.address].before
        if before and not before["force_destroy"]:
            for change in zone.records:
                yield Clash(delete, steps.of_record(change), "the zone still has records", zone)
        for rival in steps.rivals(zone):
            if resource := steps.resource_of(rival):
                reason = "the two zones would share a delegation set or a VPC"
                yield Clash(write_of(resource), delete, reason, rival)


def _of_vpcs(steps: PlanSteps) -> Iterator[Clash]:
    private = [zone for zone in steps.changes.zones if zone.before.is_private]
    leaves: dict[tuple[str, str], list[Half]] = defaultdict(list)
    for zone in private:
        for vpc in {*vpcs_before(zone)} - {*vpcs_after(zone)}:
            leaves[zone.before.name, vpc] += steps.of_vpc(zone, vpc, joins=False)
    for zone in private:
        for vpc in sorted({*vpcs_after(zone)} - {*vpcs_before(zone)}):
            for leave in leaves[zone.before.name, vpc]:
                for join in steps.of_vpc(zone, vpc, joins=True):
                    yield Clash(join, leave, "no VPC may see two private zones of one name", zone)
