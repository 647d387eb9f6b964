"""Learns from Route 53 what became of the writes in a journal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.journal_entries import BatchEntry, OutcomeEntry, ZoneDeletionEntry, ZoneEntry
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.spelling import bare_id
from trueup.dns.recordset import RecordKey, RecordSet, same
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
            for journal_key, value, identity, private in deletes_first:
                made = value and ProviderObject(from_json(value, RECORD_SCHEMA.type), private, identity)
                yield Recovered(journal_key, made, is_undone=is_undone, remains=partial(_exists, live, value))


def outcome_of(live: LiveZones, entry: BatchEntry | ZoneEntry | ZoneDeletionEntry) -> OutcomeEntry:
    if isinstance(entry, ZoneEntry):
        exists = any(zone["CallerReference"] == entry.reference for zone in live.listing())
        return OutcomeEntry(entry.token, {}, zone=exists)
    zone = live.find(entry.zone_id)
    if isinstance(entry, ZoneDeletionEntry):
        if zone:
            zone.load(each.name for each in entry.sets)
        deleted = {each.key: not (zone and zone.get(each.key)) for each in entry.sets}
        return OutcomeEntry(entry.token, deleted, zone=zone is None)
    if zone is None:
        return OutcomeEntry(entry.token, {})
    written: dict[RecordKey, bool] = {}
    for unit in entry.units:
        before = {each.key: each for each in unit.replaces}
        if all(same(zone.get(key), new) for key, new in unit.leaves.items()):
            written |= dict.fromkeys(unit.leaves, True)
        elif all(same(zone.get(key), before.get(key)) for key in unit.leaves):
            written |= dict.fromkeys(unit.leaves, False)
    return OutcomeEntry(entry.token, written)


def _exists(live: LiveZones, attributes: Mapping[str, Any]) -> bool:
    zone = live.find(attributes["zone_id"])
    return bool(zone and zone.get(_set(attributes, zone.name).key))


def _is_undone(
    live: LiveZones, zone_id: str, leaves: Mapping[RecordKey, RecordSet | None], attributes: Mapping[str, Any]
) -> bool:
    zone = live.find(zone_id)
    if zone is None or bare_id(attributes["zone_id"]) != zone.id:
        return False
    old = _set(attributes, zone.name)
    return old.key in leaves and not same(leaves[old.key], old) and same(zone.get(old.key), old)


def _set(attributes: Mapping[str, Any], zone_name: str) -> RecordSet:
    known = {name: attributes.get(name) for name in RECORD_SCHEMA.fields}
    return to_set(from_json(known, RECORD_SCHEMA.type), zone_name)
