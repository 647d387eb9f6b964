"""The record sets that an `aws_route53_records_exclusive` lists. Its blocks are shaped as the API is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup.aws.route53.spelling import bare_id
from trueup.dns import names
from trueup.dns.recordset import PENDING, Alias, RecordKey, RecordSet
from trueup.providers.changes import Change
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import is_known

_BLOCKS = "resource_record_set"


def listed_sets(value: Object | None) -> list[RecordSet]:
    """Text that is not known yet is `PENDING`. A block that is unknown as a whole is left out."""
    blocks = value.get(_BLOCKS) if value else None
    if not isinstance(blocks, tuple):
        return []
    return [_to_set(block) for block in blocks if isinstance(block, dict)]


def are_keys_known(value: Object) -> bool:
    """If not, it cannot be told which records the resource deletes."""
    blocks = value.get(_BLOCKS) or ()
    if isinstance(blocks, Unknown):
        return False
    return all(
        isinstance(block, dict) and is_known((block["name"], block["type"], block.get("set_identifier")))
        for block in blocks
    )


def sensitive_keys(change: Change) -> set[RecordKey]:
    """The blocks form a set, so a mark in one of them counts for all."""
    paths = (*change.sensitive_before, *change.sensitive_after)
    if not any(path[:1] in ((), (_BLOCKS,)) for path in paths):
        return set()
    return {rrset.key for value in (change.before, change.config) for rrset in listed_sets(value)}


def _to_set(block: Mapping[str, Value]) -> RecordSet:
    ttl, alias = block.get("ttl"), _alias(block)
    policy, routing = _routing(block)
    return RecordSet(
        _name(block["name"]),
        _text(block["type"]),
        _text(block.get("set_identifier")),
        ttl if isinstance(ttl, int) and not alias else None,
        tuple(_text(record.get("value")) for record in _nested(block, "resource_records")),
        alias,
        policy,
        routing,
        _text(block.get("health_check_id")),
    )


def _alias(block: Mapping[str, Value]) -> Alias | None:
    for target in _nested(block, "alias_target"):
        zone_id = bare_id(_text(target.get("hosted_zone_id")))
        return Alias(_name(target.get("dns_name")), zone_id, target.get("evaluate_target_health") is True)
    return None


def _routing(block: Mapping[str, Value]) -> tuple[str, tuple[Any, ...]]:
    """The policy, and its arguments in the order of `recordset.POLICIES`."""
    if (weight := block.get("weight")) is not None:
        return "weighted", (_text(weight) or 0,)
    if block.get("failover"):
        return "failover", _texts(block, "failover")
    if block.get("region"):
        return "latency", _texts(block, "region")
    if cidr := _nested(block, "cidr_routing_config"):
        return "cidr", _texts(cidr[0], "collection_id", "location_name")
    if places := _nested(block, "geolocation"):
        return "geolocation", _texts(places[0], "continent_code", "country_code", "subdivision_code")
    if places := _nested(block, "geoproximity_location"):
        coordinates = _nested(places[0], "coordinates") or [{}]
        return "geoproximity", (
            *_texts(places[0], "aws_region", "local_zone_group"),
            _text(places[0].get("bias")) or 0,
            *_texts(coordinates[0], "latitude", "longitude"),
        )
    return "multivalue" if block.get("multi_value_answer") is True else "", ()


def _nested(block: Mapping[str, Value], name: str) -> list[Mapping[str, Value]]:
    """The blocks of one type. What is unknown gives one with the arguments that matter unknown."""
    unknown = dict.fromkeys(("value", "dns_name", "hosted_zone_id"), Unknown())
    blocks = block.get(name) or ()
    if isinstance(blocks, Unknown):
        return [unknown]
    return [unknown if isinstance(nested, Unknown) else nested for nested in blocks]


def _texts(block: Mapping[str, Value], *arguments: str) -> tuple[Any, ...]:
    return tuple(_text(block.get(argument)) for argument in arguments)


def _text(value: Value) -> Any:
    return PENDING if isinstance(value, Unknown) else value or ""


def _name(value: Value) -> str:
    return names.canonical(value) if isinstance(value, str) else PENDING
