"""The data source `aws_route53_records`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from trueup.aws.auth.provider_settings import optional
from trueup.aws.route53.handlers.base import DataHandler, HandlerContext
from trueup.aws.route53.resources.schemas import computed, native_schema, required
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.recordset import POLICIES, RecordSet
from trueup.values.model import Object
from trueup.values.types import BOOL, NUMBER, STRING, ListType, ObjectType, Type


def _object(strings: str, **others: Type) -> ObjectType:
    return ObjectType(dict(sorted((dict.fromkeys(strings.split(), STRING) | others).items())))


_LISTED_RECORD = _object(
    "failover health_check_id name region set_identifier traffic_policy_instance_id type",
    alias_target=_object("dns_name hosted_zone_id", evaluate_target_health=BOOL),
    cidr_routing_config=_object("collection_id location_name"),
    geolocation=_object("continent_code country_code subdivision_code"),
    geoproximity_location=_object(
        "aws_region local_zone_group", bias=NUMBER, coordinates=_object("latitude longitude")
    ),
    multi_value_answer=BOOL,
    resource_records=ListType(_object("value")),
    ttl=NUMBER,
    weight=NUMBER,
)


class RecordsData(DataHandler):
    schema = native_schema(
        required(STRING, "zone_id")
        | optional(STRING, "name_regex")
        | computed(ListType(_LISTED_RECORD), "resource_record_sets")
    )

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        if isinstance(config["name_regex"], str):
            try:
                _name_pattern(config["name_regex"])
            except Error as error:
                yield from error.diagnostics

    def read(self, context: HandlerContext, config: Object) -> dict[str, Any]:
        matches = _name_pattern(config["name_regex"] or "").search
        sets = context.live.need(config["zone_id"]).everything()
        return {"resource_record_sets": [_listed(rrset) for rrset in sets if matches(rrset.name)]}


def _name_pattern(source: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error:
        raise Error(
            "Invalid name_regex", "It is not a valid regular expression.", path=("name_regex",)
        ) from None


def _listed(rrset: RecordSet) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": rrset.name,
        "type": rrset.type,
        "ttl": rrset.ttl,
        "set_identifier": rrset.set_id or None,
        "health_check_id": rrset.health_check or None,
        "traffic_policy_instance_id": rrset.traffic_policy or None,
        "resource_records": [{"value": value} for value in rrset.values] or None,
    }
    if rrset.alias:
        parts = ("dns_name", "hosted_zone_id", "evaluate_target_health")
        data["alias_target"] = dict(zip(parts, rrset.alias, strict=True))
    given = {n: v for n, v in zip(POLICIES.get(rrset.policy, ()), rrset.routing, strict=True) if v != ""}
    match rrset.policy:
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
