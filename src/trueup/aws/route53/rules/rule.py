"""A rule, and its smallest example."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from trueup.diagnostics import Diagnostic

Grade: TypeAlias = Literal["error", "warning", "off"]
Arguments: TypeAlias = Mapping[str, Any]  # of an aws_route53_record, as JSON

ZONE_NAME = "example.com"  # of the zone that every example is in
ZONE_ID = "aws_route53_zone.main.zone_id"  # stands for its id


class Example(NamedTuple):
    """`review.examples` turns one into HCL, and into a change batch."""

    records: Sequence[Arguments] = ()  # the configuration that breaks the rule
    applied: Sequence[Arguments] = ()  # the configuration that was applied before it
    live: Sequence[Arguments] = ()  # in the zone, and in no configuration
    # Further blocks, for a rule that records alone cannot break. Such an example is no change batch.
    blocks: str = ""
    applied_blocks: str = ""


class Rule(NamedTuple):
    id: str  # users write it in their files, so it never changes
    grade: Literal["error", "warning"]
    title: str
    reason: str
    example: Example
    evidence: str = ""  # that the change is refused or loses data. Every error has some
    is_refusal: bool = True  # for an error: whether it is Route 53 that refuses the example
    fixed: bool = False  # trueup could not go on, so the grade cannot be lowered

    def broken(self, detail: str, *path: str | int, title: str = "") -> Diagnostic:
        """With the default grade, which `Settings.graded` then adjusts."""
        return Diagnostic(title or self.title, detail, severity=self.grade, path=path, rule=self.id)


def record(name: str, type: str, *values: str, **more: Any) -> Arguments:
    data = {"ttl": 300, "records": list(values)} if values else {}
    return {"zone_id": ZONE_ID, "name": name, "type": type, **data, **more}


def alias(name: str, type: str, target: str, zone_id: str = ZONE_ID, **more: Any) -> Arguments:
    block = {"name": target, "zone_id": zone_id, "evaluate_target_health": False}
    return record(name, type, alias=[block], **more)


def routed(set_id: str, policy: str, **block: Any) -> dict[str, Any]:
    return {"set_identifier": set_id, f"{policy}_routing_policy": [block]}
