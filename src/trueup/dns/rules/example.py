"""The smallest configuration that breaks a rule. The manual shows each, and each is a test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

Arguments: TypeAlias = Mapping[str, Any]  # of a record resource, as JSON

ZONE_NAME = "example.com"  # of the zone that every example is in
ZONE_ID = "aws_route53_zone.main.zone_id"  # stands for its id
IP = "192.0.2.1"


class Example(NamedTuple):
    records: Sequence[Arguments] = ()  # the configuration that breaks the rule
    applied: Sequence[Arguments] = ()  # the configuration that was applied before it
    live: Sequence[Arguments] = ()  # written to the zone by someone else, after that
    # Further blocks, for a rule that records alone cannot break. Such an example is no change batch.
    blocks: str = ""
    applied_blocks: str = ""
    deleted_zones: Sequence[str] = ()  # the names of those that someone else deleted after that
    flags: Sequence[str] = ()  # that the plan must be given


def record(name: str, type: str, *values: str, **more: Any) -> Arguments:
    data = {"ttl": 300, "records": list(values)} if values else {}
    return {"zone_id": ZONE_ID, "name": name, "type": type, **data, **more}


def alias(name: str, type: str, target: str, zone_id: str = ZONE_ID, **more: Any) -> Arguments:
    block = {"name": target, "zone_id": zone_id, "evaluate_target_health": False}
    return record(name, type, alias=[block], **more)


def routed(set_id: str, policy: str, **block: Any) -> dict[str, Any]:
    return {"set_identifier": set_id, f"{policy}_routing_policy": [block]}
