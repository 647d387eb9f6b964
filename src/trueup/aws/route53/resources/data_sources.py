"""The data sources."""

from __future__ import annotations

from typing import Any

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import POLICIES, RecordSet
from trueup.aws.route53.resources import delegation_sets, validation, zones
from trueup.aws.route53.resources.schemas import SCHEMAS
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.types import RECORDS, ZONE, ZONES
from trueup.diagnostics import Error
from trueup.providers.protocol import ReadData
from trueup.values.json import from_json, plain_json
from trueup.values.model import Object


def query(request: ReadData, client: Client, live: LiveZones, tagging: Tagging) -> Object:
    type, config = request.address.type, request.config
    if faults := validation.check(request.address, config):
        raise Error.of(faults)
    if type == ZONE:
        data = _zone(
            _choose(config, live, bool(client.account.environment.sandbox)),
            config,
            tagging,
            client.account.partition,
        )
    elif type == ZONES:
        data = {"id": client.account.region, "ids": [names.bare_id(zone["Id"]) for zone in live.listing()]}
    elif type == RECORDS:
        matches = validation.name_pattern(config["name_regex"] or "").search
        sets = live.need(config["zone_id"]).everything()
        data = {"resource_record_sets": [_listed(found) for found in sets if matches(found.name)]}
    else:
        data = delegation_sets.need(client, config["id"]) | {"id": config["id"]}
    value: Object = from_json(plain_json(config) | data, SCHEMAS["data", type].type)
    return value


def _choose(config: Object, live: LiveZones, in_sandbox: bool) -> LiveZone:
    if config["zone_id"]:
        return live.need(config["zone_id"])
    name = names.canonical(config["name"]) if config["name"] else None
    named = [zone for zone in live.listing() if name in (None, names.canonical(zone["Name"]))]
    private = bool(config["private_zone"] or config["vpc_id"])
    candidates = (live.find(zone["Id"]) for zone in named if _is_private(zone) == private)
    found = [
        zone
        for zone in candidates
        if zone
        and (not config["vpc_id"] or any(vpc["vpc_id"] == config["vpc_id"] for vpc in zones.vpcs(zone)))
        and (not config["tags"] or config["tags"].items() <= zone.tags.items())
    ]
    if len(found) == 1:
        return found[0]
    if found:
        listed = ", ".join(f"{zone.id} ({zone.name[:-1]})" for zone in found)
        raise Error(
            "Several hosted zones match", f"These match: {listed}.\nChoose one by zone_id, vpc_id or tags."
        )
    sought = f"{'private' if private else 'public'} zone" + (f" named {name[:-1]}" if name else "")
    others = ", ".join(
        f"{names.bare_id(zone['Id'])} ({'private' if _is_private(zone) else 'public'})" for zone in named[:10]
    )
    if named:
        hint = f"Check private_zone, vpc_id and tags against: {others}."
    elif in_sandbox:
        hint = "The sandbox starts empty. Create the zone in it first, from another folder or the AWS CLI."
    else:
        hint = "Check the name and the credentials."
    raise Error("No hosted zone matches", f"This account has no {sought} that matches.\n{hint}")


def _is_private(listed: Any) -> bool:
    return bool(listed.get("Config", {}).get("PrivateZone"))


def _zone(zone: LiveZone, config: Object, tagging: Tagging, partition: str) -> dict[str, Any]:
    hosted = zone.description["HostedZone"]
    service = hosted.get("LinkedService", {})
    return zones.common(zone, partition) | {
        "caller_reference": hosted["CallerReference"],
        "linked_service_description": service.get("Description"),
        "linked_service_principal": service.get("ServicePrincipal"),
        "private_zone": zone.private,
        "resource_record_set_count": zone.count,
        "tags": dict(tagging.visible(zone.tags)),
    }


def _listed(found: RecordSet) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": found.name,
        "type": found.type,
        "ttl": found.ttl,
        "set_identifier": found.set_id or None,
        "health_check_id": found.health_check or None,
        "traffic_policy_instance_id": found.traffic_policy or None,
        "resource_records": [{"value": value} for value in found.values] or None,
    }
    if found.alias:
        parts = ("dns_name", "hosted_zone_id", "evaluate_target_health")
        data["alias_target"] = dict(zip(parts, found.alias, strict=True))
    given = {n: v for n, v in zip(POLICIES.get(found.policy, ()), found.routing, strict=True) if v != ""}
    match found.policy:
        case "cidr":
            data["cidr_routing_config"] = given
        case "failover":
            data["failover"] = given["type"]
        case "geolocation":
            data["geolocation"] = {f"{name}_code": code for name, code in given.items()}
        case "geoproximity":
            data["geoproximity_location"] = given | {"coordinates": given if "latitude" in given else None}
        case "multivalue":
            data["multi_value_answer"] = True
        case "latency" | "weighted":
            data |= given
    return data
