"""Learns from Route 53 what became of a batch of records in a journal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.journal_entries import BatchEntry
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.providers.protocol import ProviderObject, Recovered
from trueup.values.json import from_json


def recover_batch(live: LiveZones, entry: BatchEntry, sent: bool | None) -> Iterator[Recovered]:
    """`sent` is the journalled result, if the run lived to write one."""
    zone = live.find(entry.zone_id) if sent is None else None
    if zone:
        zone.load(name for unit in entry.units for name, _, _ in unit.leaves)
    for unit in entry.units:
        if sent or (zone and all(same(zone.get(key), new) for key, new in unit.leaves.items())):
            is_undone = partial(_is_undone, live, entry.zone_id, unit.leaves)
            deletes_first = sorted(unit.objects, key=lambda each: each.attributes is not None)
            for journal_key, value, identity in deletes_first:
                made = value and ProviderObject(from_json(value, RECORD_SCHEMA.type), identity=identity)
                yield Recovered(journal_key, made, is_undone=is_undone, remains=partial(_exists, live, value))


def _exists(live: LiveZones, attributes: Mapping[str, Any]) -> bool:
    zone = live.find(attributes["zone_id"])
    return bool(zone and zone.get(_set(attributes, zone.name).key))


def _is_undone(
    live: LiveZones, zone_id: str, leaves: Mapping[RecordKey, RecordSet | None], attributes: Mapping[str, Any]
) -> bool:
    zone = live.find(zone_id)
    if zone is None or names.bare_id(attributes["zone_id"]) != zone.id:
        return False
    old = _set(attributes, zone.name)
    return old.key in leaves and not same(leaves[old.key], old) and same(zone.get(old.key), old)


def _set(attributes: Mapping[str, Any], zone_name: str) -> RecordSet:
    known = {name: attributes.get(name) for name in RECORD_SCHEMA.fields}
    return to_set(from_json(known, RECORD_SCHEMA.type), zone_name)
