"""The native types' schemas, as version 6.46 of the AWS provider has them."""

from __future__ import annotations

from trueup.aws.auth.provider_settings import optional
from trueup.aws.route53.types import DELEGATION_SET, RECORD, RECORDS, ZONE, ZONES
from trueup.config.addresses import Mode
from trueup.config.schema import Field, Nested, Schema
from trueup.values.types import BOOL, NUMBER, STRING, ListType, MapType, ObjectType, SetType, Type


def _required(type: Type, names: str) -> dict[str, Field]:
    return dict.fromkeys(names.split(), Field(type, required=True))


def _computed(type: Type, names: str, settable: bool = False) -> dict[str, Field]:
    return dict.fromkeys(names.split(), Field(type, optional=settable, computed=True))


def _one(fields: dict[str, Field], **blocks: Nested) -> Nested:
    return Nested(Schema(fields, blocks), "list", max_items=1)


def _object(strings: str, **others: Type) -> ObjectType:
    return ObjectType(dict(sorted((dict.fromkeys(strings.split(), STRING) | others).items())))


_TIMEOUTS = Nested(Schema(optional(STRING, "create delete update")), "single")
_NAME_SERVERS = _computed(ListType(STRING), "name_servers")

ZONE_SCHEMA = Schema(
    _required(STRING, "name")
    | optional(STRING, "comment delegation_set_id")
    | optional(BOOL, "force_destroy")
    | optional(MapType(STRING), "tags")
    | _computed(STRING, "id", settable=True)
    | _computed(BOOL, "enable_accelerated_recovery", settable=True)
    | _computed(MapType(STRING), "tags_all", settable=True)
    | _computed(STRING, "arn primary_name_server zone_id")
    | _NAME_SERVERS,
    {
        "timeouts": _TIMEOUTS,
        "vpc": Nested(
            Schema(_required(STRING, "vpc_id") | _computed(STRING, "vpc_region", settable=True)), "set"
        ),
    },
)

RECORD_SCHEMA = Schema(
    _required(STRING, "name type zone_id")
    | optional(STRING, "health_check_id set_identifier")
    | optional(BOOL, "multivalue_answer_routing_policy")
    | optional(SetType(STRING), "records")
    | optional(NUMBER, "ttl")
    | _computed(STRING, "id", settable=True)
    | _computed(BOOL, "allow_overwrite", settable=True)
    | _computed(STRING, "fqdn"),
    {
        "alias": _one(_required(STRING, "name zone_id") | _required(BOOL, "evaluate_target_health")),
        "cidr_routing_policy": _one(_required(STRING, "collection_id location_name")),
        "failover_routing_policy": _one(_required(STRING, "type")),
        "geolocation_routing_policy": _one(optional(STRING, "continent country subdivision")),
        "geoproximity_routing_policy": _one(
            optional(STRING, "aws_region local_zone_group") | optional(NUMBER, "bias"),
            coordinates=Nested(Schema(_required(STRING, "latitude longitude")), "set"),
        ),
        "latency_routing_policy": _one(_required(STRING, "region")),
        "weighted_routing_policy": _one(_required(NUMBER, "weight")),
        "timeouts": _TIMEOUTS,
    },
    version=2,
)

DELEGATION_SET_SCHEMA = Schema(
    optional(STRING, "reference_name")
    | _computed(STRING, "id", settable=True)
    | _computed(STRING, "arn")
    | _NAME_SERVERS
)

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

SCHEMAS: dict[tuple[Mode, str], Schema] = {
    ("managed", ZONE): ZONE_SCHEMA,
    ("managed", RECORD): RECORD_SCHEMA,
    ("managed", DELEGATION_SET): DELEGATION_SET_SCHEMA,
    ("data", ZONE): Schema(
        optional(STRING, "vpc_id")
        | optional(BOOL, "enable_accelerated_recovery private_zone")
        | _computed(STRING, "id name zone_id", settable=True)
        | _computed(MapType(STRING), "tags", settable=True)
        | _computed(STRING, "arn caller_reference comment primary_name_server")
        | _computed(STRING, "linked_service_description linked_service_principal")
        | _computed(NUMBER, "resource_record_set_count")
        | _NAME_SERVERS
    ),
    ("data", ZONES): Schema(_computed(STRING, "id") | _computed(ListType(STRING), "ids")),
    ("data", RECORDS): Schema(
        _required(STRING, "zone_id")
        | optional(STRING, "name_regex")
        | _computed(ListType(_LISTED_RECORD), "resource_record_sets")
    ),
    ("data", DELEGATION_SET): Schema(
        _required(STRING, "id") | _computed(STRING, "arn caller_reference") | _NAME_SERVERS
    ),
}
