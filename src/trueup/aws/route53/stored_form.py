"""A record set as journals and saved plans store it: a JSON list, whose order must never change."""

from __future__ import annotations

from typing import Any

from trueup.dns.recordset import Alias, RecordSet


def to_json(rrset: RecordSet) -> list[Any]:
    alias = rrset.alias
    return [
        rrset.name,
        rrset.type,
        rrset.set_id,
        rrset.ttl,
        list(rrset.values),
        [alias.name, alias.zone_id, alias.evaluate_target_health] if alias else None,
        rrset.policy,
        list(rrset.routing),
        rrset.health_check,
        rrset.traffic_policy,
        *([rrset.verbatim] if rrset.verbatim else []),  # 0.2.0 reads a list without it
    ]


def from_json(data: list[Any]) -> RecordSet:
    name, type, set_id, ttl, values, alias, policy, routing, health_check, traffic_policy, *rest = data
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
        verbatim=rest[0] if rest else "",
    )
