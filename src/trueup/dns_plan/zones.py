"""The zones that a plan speaks of, as they are before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol, get_args

from trueup.aws.route53.review.claims import target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.types import ASSOCIATION, EXCLUSIVE, RECORD
from trueup.config.addresses import Address, ProviderAddress
from trueup.dns import names
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordKey
from trueup.dns.zone import RecordPart, Signing, Zone, ZonePart, initial_sets
from trueup.dns_plan import exclusive, sensitivity
from trueup.dns_plan.record_types import emptied_zone, key_of, set_of
from trueup.providers.changes import Action, Change
from trueup.values.model import Object
from trueup.values.ops import is_known


class ZoneSource(Protocol):
    """Adds to what a plan itself says of an existing zone."""

    def name_of(self, id: str, provider: ProviderAddress) -> str | None: ...

    def completed(self, zone: Zone, provider: ProviderAddress) -> Zone: ...


class PlanOnly:
    """Of a zone, only the records that the plan has are known."""

    def name_of(self, id: str, provider: ProviderAddress) -> str | None:
        return None

    def completed(self, zone: Zone, provider: ProviderAddress) -> Zone:
        return zone


class PlanZones:
    """By `zone_key`. Records whose zone cannot be told are under the empty key."""

    def __init__(self, changes: Sequence[Change], source: ZoneSource) -> None:
        self._source = source
        self.resources = zones_of(changes)
        self._stored: dict[str, list[Change]] = defaultdict(list)
        self._wanted: dict[str, list[Change]] = defaultdict(list)
        self._associations: dict[str, list[Change]] = defaultdict(list)
        self._exclusives: dict[str, list[Change]] = defaultdict(list)
        self._providers: dict[str, ProviderAddress] = {}
        for change in changes:
            self._note(change)
        self._providers = {key: change.provider for key, change in self.resources.items()} | self._providers
        self.before = {key: self._zone(key) for key in sorted(self._providers)}

    def _note(self, change: Change) -> None:
        if change.address.mode != "managed":
            return
        if change.address.type == RECORD:
            if change.before:
                self._stored[key := zone_key(change.before["zone_id"])].append(change)
                self._providers.setdefault(key, change.provider)
            if change.after and change.after is not change.before and change.action is not Action.DELETE:
                self._wanted[key := zone_key(target_zone(change))].append(change)
                self._providers.setdefault(key, change.provider)
        elif change.address.type == ASSOCIATION:
            values = filter(None, (change.before, change.config))
            for key in {zone_key(value["zone_id"]) for value in values}:
                self._associations[key].append(change)
        elif change.address.type == EXCLUSIVE and change.writes and change.config:
            self._exclusives[key := zone_key(change.config["zone_id"])].append(change)
            self._providers.setdefault(key, change.provider)
        elif key := emptied_zone(change):
            self._providers.setdefault(key, change.provider)

    def is_new(self, key: str) -> bool:
        resource = self.resources.get(key)
        return bool(resource and key == str(resource.address) and resource.address.mode == "managed")

    def is_deleted(self, key: str) -> bool:
        resource = self.resources.get(key)
        return bool(resource and resource.deletes and not resource.keep_old and not self.is_new(key))

    def new_vpcs(self, key: str) -> set[str] | None:
        """None if they stay as they are."""
        resource, old = self.resources.get(key), self.before[key].vpcs
        if old is None or resource is None or self.is_deleted(key):
            return None
        vpcs = set(_vpcs(resource.after) or old) if resource.writes and resource.after else set(old)
        for association in self._associations[key]:
            if association.deletes and association.before and zone_key(association.before["zone_id"]) == key:
                vpcs.discard(association.before["vpc_id"])
        for association in self._associations[key]:
            if association.writes and association.config and zone_key(association.config["zone_id"]) == key:
                vpcs.add(zone_key(association.config["vpc_id"]))
        return None if vpcs == old else vpcs

    def _zone(self, key: str) -> Zone:
        resource, provider = self.resources.get(key), self._providers[key]
        has_id = bool(key) and not (resource and key == str(resource.address))
        name = resource and zone_name(key, resource)
        name = (
            name
            or (has_id and (self._source.name_of(key, provider) or self._implied_name(key)))
            or names.ROOT
        )
        zone = self._with_resources(Zone(key, name), resource)
        if self.is_new(key):
            unsigned = Signing(is_on=False, keys=frozenset())
            return replace(zone, records=ListedRecords(initial_sets(name)), signing=lambda: unsigned)
        stored = (set_of(change.before, name) for change in self._stored[key] if change.before)
        zone = replace(zone, records=ListedRecords(stored, is_partial=True))
        return self._source.completed(zone, provider) if has_id else zone

    def _implied_name(self, key: str) -> str | None:
        """A zone's name is what the `fqdn` of a stored record adds to its `name`."""
        for record in (change.before for change in self._stored[key]):
            if record and record["fqdn"]:
                own = names.canonical(record["name"]) if record["name"] else ""
                whole = names.canonical(record["fqdn"])
                if whole != own and whole.startswith(own):
                    return whole.removeprefix(own)
        return None

    def _with_resources(self, zone: Zone, resource: Change | None) -> Zone:
        owners: dict[RecordKey, Address] = {}
        sensitive: set[ZonePart] = set()
        sensitive_records: dict[RecordKey, set[RecordPart]] = {}
        for change, key in self._keys(zone):
            owners[key] = change.address
            if paths := (*change.sensitive_before, *change.sensitive_after):
                sensitive |= sensitivity.zone_parts(paths) & {"id"}
                if parts := sensitivity.record_parts(paths):
                    sensitive_records.setdefault(key, set()).update(parts)
                is_in_full = any(
                    sensitivity.ends_in_zone(r, zone.name) for r in (change.before, change.after)
                )
                if "name" in parts and is_in_full and resource is None:
                    sensitive.add("name")
        for change in self._exclusives[zone.id]:
            sensitive |= sensitivity.zone_parts((*change.sensitive_before, *change.sensitive_after)) & {"id"}
            for key in exclusive.sensitive_keys(change):
                sensitive_records[key] = set(get_args(RecordPart))
        zone = replace(zone, owners=owners, sensitive=sensitive, sensitive_records=sensitive_records)
        if resource is None:
            return zone
        is_before = resource.before and resource.before["zone_id"] == zone.id
        value = resource.before if is_before else resource.after
        assert value is not None
        servers = value["name_servers"] if is_known(value["name_servers"]) else ()
        assigned = frozenset(map(names.canonical, servers or ()))
        return replace(
            zone,
            address=resource.address,
            is_private=bool(value.get("vpc")) or value.get("private_zone") is True,
            vpcs=_vpcs((resource.config if self.is_new(zone.id) else None) or value),
            servers=lambda: assigned,
            sensitive=sensitive
            | sensitivity.zone_parts((*resource.sensitive_before, *resource.sensitive_after)),
        )

    def _keys(self, zone: Zone) -> Iterator[tuple[Change, RecordKey]]:
        """Those who want a key come last, so that they count as its owners."""
        for change in self._stored[zone.id]:
            assert change.before is not None
            yield change, key_of(change.before, zone.name)
        for change in self._wanted[zone.id]:
            assert change.after is not None
            yield change, key_of(change.after, zone.name)


def _vpcs(zone: Object) -> frozenset[str] | None:
    """Like a zone, a VPC that has no id yet goes by its address."""
    blocks = zone.get("vpc")
    if not (blocks and isinstance(blocks, tuple) and all(isinstance(block, dict) for block in blocks)):
        return None
    return frozenset(zone_key(block["vpc_id"]) for block in blocks)
