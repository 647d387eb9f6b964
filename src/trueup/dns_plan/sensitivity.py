"""Which parts of a record or a zone are sensitive, by the attributes of its resource that are."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from trueup.aws.route53.spelling import BLOCKS, MULTIVALUE
from trueup.dns import names
from trueup.dns.zone import RecordPart, ZonePart
from trueup.values.model import Path

_RECORD_PARTS: Mapping[str, RecordPart] = {
    "name": "name",
    "type": "type",
    "set_identifier": "set_id",
    "ttl": "ttl",
    "records": "values",
    "alias": "alias",
    "health_check_id": "health_check",
    **dict.fromkeys((*BLOCKS.values(), MULTIVALUE), "routing"),
}
_ZONE_PARTS: Mapping[str, ZonePart] = {"name": "name", "zone_id": "id"}


def record_parts(paths: Iterable[Path]) -> set[RecordPart]:
    return {part for path in paths for name, part in _RECORD_PARTS.items() if path[:1] in ((), (name,))}


def zone_parts(paths: Iterable[Path]) -> set[ZonePart]:
    return {part for path in paths for name, part in _ZONE_PARTS.items() if path[:1] in ((), (name,))}


def ends_in_zone(record: Mapping[str, Any] | None, zone_name: str) -> bool:
    """Whether a record's `name` is written in full.

    If that is sensitive, the zone's name may be the very secret. It counts as one unless a resource shows it.
    """
    name = record.get("name") if record else None
    return (
        isinstance(name, str) and zone_name != names.ROOT and names.within(names.canonical(name), zone_name)
    )
