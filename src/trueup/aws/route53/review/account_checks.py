"""The plan's checks that concern whole zones, or other things in the account."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import is_apex_ns_or_soa
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.review.claims import Claim, target_zone, zone_key
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.rules.table import zones as rules
from trueup.aws.route53.types import ZONE
from trueup.concurrency import map_or_errors
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.providers.changes import Action, Change, PlanView
from trueup.values.model import Object

_LEAST_QUOTA = 10_000  # of record sets in a zone
_Faults: TypeAlias = Iterator[tuple[Address, Diagnostic]]


def quota(client: Client, plan: PlannedZone) -> _Faults:
    zone = plan.live
    writes = [claim.change.address for claim in plan.acting if claim.mine and claim.after]
    if not (zone and writes and plan.growth > 0 and zone.count + plan.growth > _LEAST_QUOTA):
        return
    try:
        reply = client.call(
            "get_hosted_zone_limit", "read a quota", Type="MAX_RRSETS_BY_ZONE", HostedZoneId=zone.id
        )
    except Refused:  # Terraform never asks this, so a policy may not allow it
        return
    count, limit = zone.count + plan.growth, reply["Limit"]["Value"]
    if count > limit:
        detail = f"It would hold {count} record sets, and its quota is {limit}. Ask AWS to raise that."
        yield max(writes, key=lambda a: a.order), rules.ZONE_QUOTA.broken(detail)


def health_checks(client: Client, writes: Sequence[Change], plan_view: PlanView) -> _Faults:
    """Those that a record starts to use should exist. As with the quota, a denied call proves nothing."""
    users: dict[str, list[Address]] = defaultdict(list)
    for change in writes:
        old, new = (value and value["health_check_id"] for value in (change.before, change.after))
        if isinstance(new, str) and new and new != old:
            users[new].append(change.address)
    for change in plan_view.changes if users else ():
        if change.address.type == "aws_route53_health_check" and change.before:
            users.pop(change.before["id"], None)

    def fetch(id: str) -> None:
        client.call("get_health_check", f"read health check {id}", HealthCheckId=id)

    fault = rules.UNKNOWN_HEALTH_CHECK.broken(
        "This account has none with that id. Correct it, unless it is another account's.", "health_check_id"
    )
    for addresses, result in zip(users.values(), map_or_errors(fetch, users), strict=True):
        if isinstance(result, Refused) and result.code == "NoSuchHealthCheck":
            yield from ((address, fault) for address in addresses)


def alias_zones(writes: Sequence[Change], zones: Mapping[str, Change]) -> _Faults:
    for change in writes:
        blocks = change.config and change.config["alias"]
        if not (isinstance(blocks, tuple) and blocks and isinstance(blocks[0], dict)):
            continue
        zone_id = target_zone(change)
        own, other = zones.get(zone_key(zone_id)), zones.get(zone_key(blocks[0]["zone_id"]))
        decided = (own or isinstance(zone_id, str)) and not any(
            z and z.action is Action.READ for z in (own, other)
        )
        if other and decided and zone_key(zone_id) != zone_key(blocks[0]["zone_id"]):
            detail = "An alias to a record belongs in that record's zone. Use a CNAME to cross zones."
            yield change.address, rules.ALIAS_ACROSS_ZONES.broken(detail, "alias", 0, "zone_id")


def emptiness(change: Change, live: LiveZones, claims: Mapping[str, Sequence[Claim]]) -> _Faults:
    """For a zone that is to be deleted."""
    assert change.before is not None
    zone = live.find(change.before["id"])
    if zone is None or change.before["force_destroy"]:
        return
    here = claims.get(zone.id, ())
    going = {to_set(c.before, zone.name).key for c in here if c.before and c.acts and not c.after}
    going -= {(zone.name, type, "") for type in ("NS", "SOA")}
    if zone.count <= 2 + len(going):
        return
    if left := [s for s in zone.everything() if s.key not in going and not is_apex_ns_or_soa(s, zone.name)]:
        listed = ", ".join(map(str, left[:5])) + (f" and {len(left) - 5} more" if len(left) > 5 else "")
        detail = (
            f"{zone.name[:-1]} would still hold {listed}.\n"
            "Delete those records, or apply force_destroy = true to the zone first."
        )
        yield change.address, rules.ZONE_NOT_EMPTY.broken(detail)


def conflicts(mine: Sequence[Change], zones: Mapping[str, Change]) -> _Faults:
    """Two zones cannot share name servers if one holds the other, nor a VPC if they have one name."""
    coming = {c for c in mine if c.address.type == ZONE and c.action in (Action.CREATE, Action.REPLACE)}
    staying = {c for c in zones.values() if c.address.mode == "managed" and c.action is not Action.DELETE}
    sharers: dict[tuple[str, str], list[tuple[str, Change]]] = defaultdict(list)
    for zone in sorted(staying, key=lambda c: (c in coming, c.address.order)) if coming else ():
        value = zone.config or zone.after
        if not value or not isinstance(value["name"], str):
            continue
        name = names.canonical(value["name"])
        for argument, id in _shared(value):
            for other_name, other in sharers[argument, id] if zone in coming else ():
                nested = names.within(name, other_name) or names.within(other_name, name)
                if name == other_name or (nested and argument != "vpc"):
                    shared = "a VPC" if argument == "vpc" else "a delegation set"
                    detail = f"{name[:-1]} cannot share {shared} with {other_name[:-1]}, of {other.address}."
                    yield zone.address, rules.ZONE_CONFLICT.broken(detail, argument)
            sharers[argument, id].append((name, zone))


def _shared(zone: Object) -> list[tuple[str, str]]:
    """Its delegation set and VPCs. Like a zone, one that has no id yet goes by its address."""
    blocks = zone["vpc"] if isinstance(zone["vpc"], tuple) else ()
    ids = [("delegation_set_id", zone["delegation_set_id"])]
    ids += [("vpc", block["vpc_id"]) for block in blocks if isinstance(block, dict)]
    return [(argument, key) for argument, id in ids if (key := zone_key(id))]
