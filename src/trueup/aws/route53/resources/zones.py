"""`aws_route53_zone`: its values, rules and plan."""

from __future__ import annotations

from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns import names
from trueup.aws.route53.resources import validation
from trueup.aws.route53.resources.schemas import ZONE_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.diagnostics import Error
from trueup.providers.protocol import Planned, Propose, ProviderObject
from trueup.values.json import from_json
from trueup.values.model import Object, Path, Set, Unknown, Value
from trueup.values.ops import equal, make_set

_COMMENT = "Managed by Terraform"
_COMPUTED = ("arn", "id", "name_servers", "primary_name_server", "zone_id")


def servers(zone: LiveZone) -> list[str]:
    """In AWS's order. A private zone has no delegation set, so the provider gives its apex NS record."""
    if not zone.private:
        return zone.assigned
    apex = zone.get((zone.name, "NS", ""))
    return sorted(apex.values) if apex else []


def common(zone: LiveZone, partition: str) -> dict[str, Any]:
    """The attributes that the resource and the data source share, as JSON."""
    hosted, found = zone.description["HostedZone"], servers(zone)
    return {
        "arn": f"arn:{partition}:route53:::hostedzone/{zone.id}",
        "comment": hosted.get("Config", {}).get("Comment", ""),
        "enable_accelerated_recovery": hosted.get("Features", {}).get("AcceleratedRecoveryStatus")
        == "ENABLED",
        "id": zone.id,
        "name": names.stored_domain(zone.name),
        "name_servers": found,
        "primary_name_server": found[0] if found else "",
        "zone_id": zone.id,
    }


def vpcs(zone: LiveZone) -> list[dict[str, str]]:
    return [{"vpc_id": v["VPCId"], "vpc_region": v["VPCRegion"]} for v in zone.description.get("VPCs", ())]


def describe(zone: LiveZone, stored: Object | None, tagging: Tagging, partition: str) -> Object:
    data = common(zone, partition)
    data |= {
        "delegation_set_id": names.bare_id(zone.description.get("DelegationSet", {}).get("Id", "")),
        "force_destroy": False,
        "name_servers": sorted(data["name_servers"]),
        "vpc": vpcs(zone),
    }
    value: Object = from_json(data, ZONE_SCHEMA.type)
    kept = {name: stored[name] for name in ("force_destroy", "timeouts")} if stored else {}
    if stored and names.bare_id(stored["delegation_set_id"] or "") == value["delegation_set_id"]:
        kept["delegation_set_id"] = stored["delegation_set_id"]
    tags = {"tags": tagging.own(zone.tags, stored and stored["tags"]), "tags_all": tagging.visible(zone.tags)}
    return value.replace(kept | tags)


def live(value: Object, account_id: str) -> ProviderObject:
    return ProviderObject(
        value, identity={"account_id": account_id, "zone_id": value["zone_id"]} if account_id else None
    )


def plan(request: Propose, tagging: Tagging, region: str) -> Planned:
    config, prior = request.config, request.prior and request.prior.value
    assert config is not None
    if faults := validation.check(request.address, request.written or config):
        raise Error.of(faults)
    name, tags_all = config["name"], tagging.merged(config["tags"])
    changes: dict[str, Value] = {
        "name": names.stored_domain(name) if isinstance(name, str) else name,
        "comment": _COMMENT if config["comment"] is None else config["comment"],
        "force_destroy": config["force_destroy"] or False,
        "enable_accelerated_recovery": config["enable_accelerated_recovery"] or False,
        "tags_all": tags_all,
        "vpc": _with_regions(config["vpc"], prior, region),
    }
    if not prior:
        unknowns = {name: Unknown(ZONE_SCHEMA.fields[name].type, not_null=True) for name in _COMPUTED}
        return Planned(config.replace(changes | unknowns))

    value = config.replace(changes | {name: prior[name] for name in _COMPUTED})
    value.update(
        {
            name: prior[name]
            for name in (*changes, "delegation_set_id", "tags")
            if not value[name] and not prior[name]
        }
    )
    if config["enable_accelerated_recovery"] is None:
        value["enable_accelerated_recovery"] = prior["enable_accelerated_recovery"]
    respelled = [name for name in ("name", "delegation_set_id") if _respells(name, prior[name], value[name])]
    paths: list[Path] = [
        (name,)
        for name in ("name", "delegation_set_id")
        if name not in respelled and value[name] != prior[name]
    ]
    if not paths and not isinstance(value["vpc"], Unknown) and bool(value["vpc"]) != bool(prior["vpc"]):
        # Replacing it unasked could publish a private zone's records.
        raise Error(
            "A zone cannot go between public and private",
            f"Put its `vpc` blocks back as they were, or replace the zone: trueup taint '{request.address}'",
            path=("vpc",),
        )
    equivalent = bool(respelled) and all(equal(value[n], prior[n]) for n in value if n not in respelled)
    assert request.prior is not None
    return Planned(value, replace_paths=paths, identity=request.prior.identity, equivalent=equivalent)


def _respells(argument: str, old: Value, new: Value) -> bool:
    plain = names.canonical if argument == "name" else names.bare_id
    return isinstance(old, str) and isinstance(new, str) and old != new and plain(old) == plain(new)


def _with_regions(blocks: Value, prior: Object | None, region: str) -> Value:
    if not isinstance(blocks, Set):
        return blocks
    had = {block["vpc_id"]: block["vpc_region"] for block in (prior and prior["vpc"]) or ()}

    def complete(block: Value) -> Value:
        if not isinstance(block, Object) or block["vpc_region"]:
            return block
        id = block["vpc_id"]
        return block.replace(
            {
                "vpc_region": Unknown(block.type.attributes["vpc_id"])
                if had and isinstance(id, Unknown)
                else had.get(id, region)
            }
        )

    return make_set(map(complete, blocks), blocks.element)
