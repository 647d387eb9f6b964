"""Which parts of the zones and records in a history are sensitive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordKey
from trueup.dns.secrets import secret_names
from trueup.dns.zone import RecordPart, Zone, ZonePart
from trueup.dns_plan.sensitivity import ends_in_zone, record_parts, zone_parts
from trueup.operations.history.runs import DnsRun
from trueup.operations.native import key_of
from trueup.secrets import Secrets
from trueup.state.model import State, Stored
from trueup.values.model import Path


class Sensitivity:
    """What the state marks now, or marked in any run, is sensitive in every run.

    A value may have been marked after it was written, or deleted by a run that had no resource for it.
    """

    def __init__(
        self, state: State, runs: Sequence[DnsRun], marks: Mapping[Address, Sequence[Path]] | None = None
    ) -> None:
        """`marks` are those of the configuration, which the state may not have yet."""
        self._marks = marks or {}
        self._zone_names = {zone.before.id: zone.before.name for run in runs for zone in run.changes.zones}
        self._hidden_ids: set[str] = set()
        self._hidden_names: set[str] = set()
        self._parts: dict[Address, set[RecordPart]] = defaultdict(set)
        self._records: dict[str, list[tuple[Address, Mapping[str, Any]]]] = defaultdict(list)  # by zone id
        self._by_key: dict[str, dict[RecordKey, set[RecordPart]]] = {}  # by zone id
        self._with_resource: set[str] = set()  # the ids of zones that the state has had
        for objects in (state.objects.items(), *(run.objects for run in runs)):
            for address, stored in objects:
                if address.type in (RECORD, ZONE) and stored.attributes:
                    self._note(address, stored, stored.attributes)
        for id in self._zone_names.keys() - self._with_resource:
            name, records = self._zone_names[id], self._records[id]
            if any("name" in self._parts[a] and ends_in_zone(record, name) for a, record in records):
                self._hidden_names.add(name)

    def _note(self, address: Address, stored: Stored, attributes: Mapping[str, Any]) -> None:
        zone_id, paths = (
            bare_id(attributes.get("zone_id") or ""),
            (*stored.sensitive_paths, *self._marks.get(address, ())),
        )
        if zone_id and "id" in zone_parts(paths):
            self._hidden_ids.add(zone_id)
        if address.type == RECORD:
            self._parts[address] |= record_parts(paths)
            self._records[zone_id].append((address, attributes))
            return
        name = names.canonical(attributes.get("name") or "")
        if zone_id:
            self._zone_names[zone_id] = name
            self._with_resource.add(zone_id)
        if "name" in zone_parts(paths):
            self._hidden_names.add(name)

    @cached_property
    def zones(self) -> list[Zone]:
        """Those with any sensitive part. A record of another zone may point at them."""
        without_id = self._hidden_names.difference(self._zone_names.values())
        zones = [
            *(Zone(id, name) for id, name in self._zone_names.items()),
            *(Zone("", name) for name in without_id),
        ]
        return [zone for zone in map(self.mark, zones) if zone.sensitive or zone.sensitive_records]

    @cached_property
    def secret_names(self) -> Secrets:
        return Secrets(secret_names(self.zones))

    def mark_run(self, run: DnsRun) -> DnsRun:
        zones = [replace(zone, before=self.mark(zone.before)) for zone in run.changes.zones]
        changes = ChangeSet(zones, all_secret_names=self.secret_names)
        return replace(run, changes=changes, created_zones=list(map(self.mark, run.created_zones)))

    def mark(self, zone: Zone) -> Zone:
        parts: set[ZonePart] = set()
        if zone.id in self._hidden_ids:
            parts.add("id")
        if zone.name in self._hidden_names:
            parts.add("name")
        return replace(zone, sensitive=parts, sensitive_records=self._records_of(zone))

    def _records_of(self, zone: Zone) -> Mapping[RecordKey, set[RecordPart]]:
        """A resource's marks count for every key that it has had. All runs share the result."""
        if zone.id not in self._by_key:
            by_key = self._by_key[zone.id] = {}
            for address, attributes in self._records[zone.id]:
                if parts := self._parts[address]:
                    by_key.setdefault(key_of(attributes, zone.name), set()).update(parts)
        return self._by_key[zone.id]
