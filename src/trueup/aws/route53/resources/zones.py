"""A live hosted zone as the value of an `aws_route53_zone`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from trueup.aws.route53.resources.schemas import ZONE_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.spelling import bare_id, stored_domain
from trueup.providers.protocol import ProviderObject
from trueup.values.json import from_json
from trueup.values.model import Object, Set
from trueup.values.ops import make_set

if TYPE_CHECKING:
    from trueup.aws.route53.api.zone_cache import LiveZone


def servers(zone: LiveZone) -> list[str]:
    """In AWS's order. A private zone has no delegation set, so the provider gives its apex NS record."""
    if not zone.private:
        return zone.assigned
    apex = zone.get((zone.name, "NS", ""))
    return sorted(apex.values) if apex else []


def common(zone: LiveZone, partition: str, known_servers: Sequence[str] = ()) -> dict[str, Any]:
    """The attributes that the resource and the data source share, as JSON."""
    hosted, name_servers = zone.hosted, list(known_servers) or servers(zone)
    return {
        "arn": f"arn:{partition}:route53:::hostedzone/{zone.id}",
        "comment": hosted.get("Config", {}).get("Comment", ""),
        "enable_accelerated_recovery": hosted.get("Features", {}).get("AcceleratedRecoveryStatus")
        == "ENABLED",
        "id": zone.id,
        "name": stored_domain(zone.name),
        "name_servers": name_servers,
        "primary_name_server": name_servers[0] if name_servers else "",
        "zone_id": zone.id,
    }


def vpcs(zone: LiveZone) -> list[dict[str, str]]:
    return [{"vpc_id": v["VPCId"], "vpc_region": v["VPCRegion"]} for v in zone.description.get("VPCs", ())]


def _assigned(stored: Object) -> list[str]:
    """The primary first. Nothing if that is not stored, as by a provider before 4.36."""
    first, name_servers = stored["primary_name_server"], stored["name_servers"] or ()
    return sorted(name_servers, key=lambda server: server != first) if first in name_servers else []


def describe(zone: LiveZone, stored: Object | None, tagging: Tagging, partition: str) -> Object:
    # A listing lacks a public zone's servers and delegation set, but those never change.
    if zone.is_listed and not zone.private and stored and (assigned := _assigned(stored)):
        data = common(zone, partition, assigned)
        data |= {"delegation_set_id": bare_id(stored["delegation_set_id"] or ""), "vpc": []}
    else:
        data = common(zone, partition)
        set_id = zone.description.get("DelegationSet", {}).get("Id", "")
        data |= {"delegation_set_id": bare_id(set_id), "vpc": vpcs(zone)}
    data |= {"force_destroy": False, "name_servers": sorted(data["name_servers"])}
    value: Object = from_json(data, ZONE_SCHEMA.type)
    kept = {name: stored[name] for name in ("force_destroy", "timeouts")} if stored else {}
    if stored and bare_id(stored["delegation_set_id"] or "") == value["delegation_set_id"]:
        kept["delegation_set_id"] = stored["delegation_set_id"]
    tags = {"tags": tagging.own(zone.tags, stored and stored["tags"]), "tags_all": tagging.visible(zone.tags)}
    return value.replace(kept | tags)


def with_vpcs(planned: Object, prior: Object, ids: Collection[str]) -> Object:
    """With those of these VPCs that the zone has and would lose."""
    blocks = planned["vpc"]
    if not isinstance(blocks, Set):
        return planned
    named = [block["vpc_id"] for block in blocks]
    kept = [block for block in prior["vpc"] or () if block["vpc_id"] in ids and block["vpc_id"] not in named]
    return planned.replace({"vpc": make_set([*blocks, *kept], blocks.element)}) if kept else planned


def live(value: Object, account_id: str) -> ProviderObject:
    return ProviderObject(
        value, identity={"account_id": account_id, "zone_id": value["zone_id"]} if account_id else None
    )
