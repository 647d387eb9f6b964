"""A record set as journals and saved plans store it: a JSON list, whose order must never change."""

from __future__ import annotations

from typing import Any

from trueup.aws.route53.dns.recordset import Alias, RecordSet


def to_json(found: RecordSet) -> list[Any]:
    alias = found.alias
    return [
        found.name,
        found.type,
        found.set_id,
        found.ttl,
        list(found.values),
        [alias.name, alias.zone_id, alias.evaluate_target_health] if alias else None,
        found.policy,
        list(found.routing),
        found.health_check,
        found.traffic_policy,
    ]


def from_json(data: list[Any]) -> RecordSet:
    name, type, set_id, ttl, values, alias, policy, routing, health_check, traffic_policy = data
    if alias:
        target, zone_id, evaluate = alias
        alias = Alias(name=target, zone_id=zone_id, evaluate_target_health=evaluate)
    return RecordSet(
        name=name,
        type=type,
        set_id=set_id,
        ttl=ttl,
        values=tuple(values),
        alias=alias,
        policy=policy,
        routing=tuple(routing),
        health_check=health_check,
        traffic_policy=traffic_policy,
    )
