"""Gathers from the plan and the account what the rules for whole zones and health checks need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.review.claims import Claim, has_sensitive_name, target_zone, zone_key
from trueup.aws.route53.rules import aliases, limits
from trueup.aws.route53.rules import zones as zone_rules
from trueup.aws.route53.rules.health_checks import unknown_health_check
from trueup.aws.route53.types import ASSOCIATION, ZONE
from trueup.concurrency import map_or_errors
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.recordset import is_apex_ns_or_soa
from trueup.dns.rules.rule import Finding
from trueup.providers.changes import Action, Change, PlanView
from trueup.values.model import Object

if TYPE_CHECKING:
    from trueup.aws.route53.review.planned_zone import PlannedZone

_Findings: TypeAlias = Iterator[tuple[Address, Finding]]
_OLD_ZONE = "the zone that create_before_destroy keeps until then"


def quota(client: Client, plan: PlannedZone) -> _Findings:
    zone = plan.live
    writes = [claim.change.address for claim in plan.acting if claim.mine and claim.after]
    if not (zone and writes and plan.growth > 0 and zone.count + plan.growth > limits.LEAST_QUOTA):
        return
    try:
        reply = client.call(
            "get_hosted_zone_limit", "read a quota", Type="MAX_RRSETS_BY_ZONE", HostedZoneId=zone.id
        )
    except Refused:  # Terraform never asks this, so a policy may not allow it
        return
    for finding in limits.check_quota(zone.count + plan.growth, reply["Limit"]["Value"]):
        yield max(writes, key=lambda address: address.order), finding


def health_checks(client: Client, writes: Sequence[Change], plan_view: PlanView) -> _Findings:
    """Those that a record starts to use should exist."""
    users: dict[str, list[Address]] = defaultdict(list)
    for change in writes:
        old, new = (value and value["health_check_id"] for value in (change.before, change.after))
        if isinstance(new, str) and new and new != old:
            users[new].append(change.address)
    if not users:
        return
    for change in plan_view.changes:
        if change.address.type == "aws_route53_health_check" and change.before:
            users.pop(change.before["id"], None)
    for id in missing_health_checks(client, list(users)):
        yield from ((address, unknown_health_check()) for address in users[id])


def missing_health_checks(client: Client, ids: Sequence[str]) -> Iterator[str]:
    """As with the quota, a denied call proves nothing."""

    def fetch(id: str) -> None:
        client.call("get_health_check", f"read health check {id}", HealthCheckId=id)

    for id, result in zip(ids, map_or_errors(fetch, ids), strict=True):
        if isinstance(result, Refused) and result.code == "NoSuchHealthCheck":
            yield id


def alias_zones(writes: Sequence[Change], zones: Mapping[str, Change]) -> _Findings:
    for change in writes:
        blocks = change.config and change.config["alias"]
        if not (isinstance(blocks, tuple) and blocks and isinstance(blocks[0], dict)):
            continue
        zone_id = target_zone(change)
        own, other = zones.get(zone_key(zone_id)), zones.get(zone_key(blocks[0]["zone_id"]))
        decided = (own or isinstance(zone_id, str)) and not any(
            z and z.action is Action.READ for z in (own, other)
        )
        if other and decided:
            for finding in aliases.check_zones(zone_key(zone_id), zone_key(blocks[0]["zone_id"])):
                yield change.address, finding


def emptiness(change: Change, live: LiveZones, claims: Mapping[str, Sequence[Claim]]) -> _Findings:
    """For a zone that is to be deleted."""
    assert change.before is not None
    zone = live.find(change.before["id"])
    if zone is None or change.before["force_destroy"]:
        return
    here = claims.get(zone.id, ())
    going = {to_set(c.before, zone.name).key for c in here if c.before and c.acts and not c.after}
    going -= {(zone.name, type, "") for type in ("NS", "SOA")}
    if zone.count <= 2 + len(going) and not zone.is_partial:
        return
    left = [s for s in zone.everything() if s.key not in going and not is_apex_ns_or_soa(s, zone.name)]
    is_sensitive = has_sensitive_name(change) or any(claim.is_sensitive() for claim in here if claim.after)
    for finding in zone_rules.check_empty(zone.name, left):
        yield change.address, finding.sensitive_if(is_sensitive)


def conflicts(mine: Sequence[Change], zones: Mapping[str, Change], changes: Sequence[Change]) -> _Findings:
    """Two zones cannot share name servers if one holds the other, nor a VPC if they have one name."""
    coming = {c for c in mine if c.address.type == ZONE and c.action in (Action.CREATE, Action.REPLACE)}
    if not coming:
        return
    staying = {c for c in zones.values() if c.address.mode == "managed" and c.action is not Action.DELETE}
    # Under ignore_changes a zone still shows the VPC of an association that is about to go.
    parted = {
        (zone_key(change.before["zone_id"]), zone_key(change.before["vpc_id"]))
        for change in changes
        if change.address.type == ASSOCIATION and change.deletes and change.before
    }
    sharers: dict[tuple[str, str], list[tuple[str, Change]]] = defaultdict(list)
    for zone in sorted(staying, key=lambda c: (c in coming, c.address.order)):
        value = zone.config or zone.after
        if not value or not isinstance(value["name"], str):
            continue
        name = names.canonical(value["name"])
        for argument, id in _shared(value):
            if zone in coming:
                for other_name, other in (*sharers[argument, id], *_predecessor(zone, argument, id)):
                    is_sensitive = has_sensitive_name(zone) or has_sensitive_name(other)
                    owner = _OLD_ZONE if other is zone else str(other.address)
                    for finding in zone_rules.check_shared(argument, name, other_name, owner):
                        yield zone.address, finding.sensitive_if(is_sensitive)
            if not (zone.before and (zone_key(zone.before["zone_id"]), id) in parted):
                sharers[argument, id].append((name, zone))


def _predecessor(zone: Change, argument: str, id: str) -> list[tuple[str, Change]]:
    if zone.before and zone.create_before_destroy and (argument, id) in _shared(zone.before):
        return [(names.canonical(zone.before["name"]), zone)]
    return []


def _shared(zone: Object) -> list[tuple[str, str]]:
    """Its delegation set and VPCs. Like a zone, one that has no id yet goes by its address."""
    blocks = zone["vpc"] if isinstance(zone["vpc"], tuple) else ()
    ids = [("delegation_set_id", zone["delegation_set_id"])]
    ids += [("vpc", block["vpc_id"]) for block in blocks if isinstance(block, dict)]
    return [(argument, key) for argument, id in ids if (key := zone_key(id))]
