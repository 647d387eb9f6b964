"""The data sources `aws_route53_zone` and `aws_route53_zones`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from trueup.aws.auth.provider_settings import optional
from trueup.aws.route53.handlers.base import DataHandler, HandlerContext
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.schemas import NAME_SERVERS, computed, native_schema
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.spelling import bare_id
from trueup.diagnostics import Diagnostic, Error
from trueup.dns import names
from trueup.environment import Environment
from trueup.values.model import Object
from trueup.values.types import BOOL, NUMBER, STRING, ListType, MapType

if TYPE_CHECKING:
    from trueup.aws.route53.api.zone_cache import LiveZone


class ZoneData(DataHandler):
    schema = native_schema(
        optional(STRING, "vpc_id")
        | optional(BOOL, "enable_accelerated_recovery private_zone")
        | computed(STRING, "id name zone_id", settable=True)
        | computed(MapType(STRING), "tags", settable=True)
        | computed(STRING, "arn caller_reference comment primary_name_server")
        | computed(STRING, "linked_service_description linked_service_principal")
        | computed(NUMBER, "resource_record_set_count")
        | NAME_SERVERS
    )

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        if all(isinstance(config[name], str) and config[name] for name in ("name", "zone_id")):
            yield Diagnostic("Conflicting arguments", "Give name or zone_id, not both.", path=("zone_id",))

    def read(self, context: HandlerContext, config: Object) -> dict[str, Any]:
        account = context.client.account
        zone = _choose(config, context, account.environment)
        return _attributes(zone, context.tagging, account.partition)


class ZonesData(DataHandler):
    schema = native_schema(computed(STRING, "id") | computed(ListType(STRING), "ids"))

    def read(self, context: HandlerContext, config: Object) -> dict[str, Any]:
        ids = [bare_id(zone["Id"]) for zone in context.live.listing()]
        return {"id": context.client.account.region, "ids": ids}


def _choose(config: Object, context: HandlerContext, environment: Environment) -> LiveZone:
    live = context.live
    if config["zone_id"]:
        return live.need(config["zone_id"])
    name = names.canonical(config["name"]) if config["name"] else None
    named = [zone for zone in live.listing() if name in (None, names.canonical(zone["Name"]))]
    private = bool(config["private_zone"] or config["vpc_id"])
    candidates = (live.find(zone["Id"]) for zone in named if _is_private(zone) == private)
    matches = [
        zone
        for zone in candidates
        if zone
        and (not config["vpc_id"] or any(vpc["vpc_id"] == config["vpc_id"] for vpc in zones.vpcs(zone)))
        and (not config["tags"] or config["tags"].items() <= zone.tags.items())
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = ", ".join(f"{zone.id} ({zone.name[:-1]})" for zone in matches)
        raise Error(
            "Several hosted zones match", f"These match: {listed}.\nChoose one by zone_id, vpc_id or tags."
        )
    sought = f"{'private' if private else 'public'} zone" + (f" named {name[:-1]}" if name else "")
    others = ", ".join(
        f"{bare_id(zone['Id'])} ({'private' if _is_private(zone) else 'public'})" for zone in named[:10]
    )
    creators = [address for address, planned in context.planned_zone_names.copy().items() if planned == name]
    if creators and not named:
        hint = f"{creators[0]} has yet to create it. Refer to that resource, or name it in depends_on."
    elif named:
        hint = f"Check private_zone, vpc_id and tags against: {others}."
    elif environment.rehearsed_state:
        hint = "A rehearsal has only the zones that the configuration used when it began. Start it again."
    elif environment.sandbox:
        hint = "The sandbox starts empty. Start it with -from-live to copy the zone from your account."
    else:
        hint = "Check the name and the credentials. If this configuration creates it, refer to that resource."
    raise Error("No hosted zone matches", f"This account has no {sought} that matches.\n{hint}")


def _is_private(listed: Any) -> bool:
    return bool(listed.get("Config", {}).get("PrivateZone"))


def _attributes(zone: LiveZone, tagging: Tagging, partition: str) -> dict[str, Any]:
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
