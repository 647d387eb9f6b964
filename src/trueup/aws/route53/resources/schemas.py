"""The schemas of zones and records, and parts for others. All follow version 6.46 of the AWS provider."""

from __future__ import annotations

from functools import partial

from trueup.aws.auth.provider_settings import optional
from trueup.config.schema import Field, Nested, Schema
from trueup.values.types import BOOL, NUMBER, STRING, ListType, MapType, SetType, Type

RELEASE = (6, 46)
native_schema = partial(Schema, follows="version {}.{} of the AWS provider".format(*RELEASE))


def required(type: Type, names: str) -> dict[str, Field]:
    return dict.fromkeys(names.split(), Field(type, required=True))


def computed(type: Type, names: str, settable: bool = False) -> dict[str, Field]:
    return dict.fromkeys(names.split(), Field(type, optional=settable, computed=True))


def _one(fields: dict[str, Field], **blocks: Nested) -> Nested:
    return Nested(native_schema(fields, blocks), "list", max_items=1)


_TIMEOUTS = Nested(native_schema(optional(STRING, "create delete update")), "single")
NAME_SERVERS = computed(ListType(STRING), "name_servers")

ZONE_SCHEMA = native_schema(
    required(STRING, "name")
    | optional(STRING, "comment delegation_set_id")
    | optional(BOOL, "force_destroy")
    | optional(MapType(STRING), "tags")
    | computed(STRING, "id", settable=True)
    | computed(BOOL, "enable_accelerated_recovery", settable=True)
    | computed(MapType(STRING), "tags_all", settable=True)
    | computed(STRING, "arn primary_name_server zone_id")
    | NAME_SERVERS,
    {
        "timeouts": _TIMEOUTS,
        "vpc": Nested(
            native_schema(required(STRING, "vpc_id") | computed(STRING, "vpc_region", settable=True)), "set"
        ),
    },
)

RECORD_SCHEMA = native_schema(
    required(STRING, "name type zone_id")
    | optional(STRING, "health_check_id set_identifier")
    | optional(BOOL, "multivalue_answer_routing_policy")
    | optional(SetType(STRING), "records")
    | optional(NUMBER, "ttl")
    | computed(STRING, "id", settable=True)
    | computed(BOOL, "allow_overwrite", settable=True)
    | computed(STRING, "fqdn"),
    {
        "alias": _one(required(STRING, "name zone_id") | required(BOOL, "evaluate_target_health")),
        "cidr_routing_policy": _one(required(STRING, "collection_id location_name")),
        "failover_routing_policy": _one(required(STRING, "type")),
        "geolocation_routing_policy": _one(optional(STRING, "continent country subdivision")),
        "geoproximity_routing_policy": _one(
            optional(STRING, "aws_region local_zone_group") | optional(NUMBER, "bias"),
            coordinates=Nested(native_schema(required(STRING, "latitude longitude")), "set"),
        ),
        "latency_routing_policy": _one(required(STRING, "region")),
        "weighted_routing_policy": _one(required(NUMBER, "weight")),
        "timeouts": _TIMEOUTS,
    },
    version=2,
)
