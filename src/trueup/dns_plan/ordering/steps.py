"""Which step of the plan brings each change to DNS about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.types import ASSOCIATION, RECORD, ZONE
from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.resolver import name_servers
from trueup.dns_plan.record_types import key_of
from trueup.providers.changes import Action, Change, Half, delete_of, write_of
from trueup.values.model import Object
from trueup.values.ops import find, origins

_HOST_TYPES = ("CNAME", "HTTPS", "MX", "SRV", "SVCB")


class PlanSteps:
    def __init__(self, changes: ChangeSet, resources: Sequence[Change]) -> None:
        self.changes = changes
        self.resources = {change.address: change for change in resources}
        self._by_type: dict[str, list[Change]] = defaultdict(list)
        for change in resources:
            if change.address.mode == "managed":
                self._by_type[change.address.type].append(change)
        self.zones = {zone.before.id: zone for zone in changes.zones}

    def of_type(self, *types: str) -> list[Change]:
        return [change for type in types for change in self._by_type.get(type, ())]

    def of_record(self, change: RecordChange) -> Half:
        assert change.owner is not None
        resource = self.resources.get(change.owner)
        if resource is None:  # an undo changes records with no plan of resources
            return Half(change.owner, deletes=change.after is None)
        return Half(change.owner, deletes=resource.deletes and not (change.after and resource.writes))

    def resource_of(self, zone: ZoneChange) -> Change | None:
        return self.resources.get(zone.before.address) if zone.before.address else None

    def deletes_of(self, zone: ZoneChange) -> list[Half]:
        """A zone may be under several addresses, as while one is deposed."""
        return [delete_of(change) for change in self._zone_deleters.get(zone.before.id, ())]

    @cached_property
    def _zone_deleters(self) -> dict[str, list[Change]]:
        deleters = defaultdict(list)
        for change in self.of_type(ZONE):
            if change.deletes and change.before:
                deleters[zone_key(change.before["zone_id"])].append(change)
        return deleters

    def of_vpc(self, zone: ZoneChange, vpc: str, *, joins: bool) -> list[Half]:
        """What lets a VPC see a private zone, or ends that: an association, or else the zone's own change."""
        for change in self.of_type(ASSOCIATION):
            value = (
                change.config
                if joins and change.writes
                else change.before
                if change.deletes and not joins
                else None
            )
            if value and (zone_key(value["zone_id"]), zone_key(value["vpc_id"])) == (zone.before.id, vpc):
                return [Half(change.address, deletes=not joins)]
        if zone.is_deleted:
            return self.deletes_of(zone)
        resource = self.resource_of(zone)
        return [write_of(resource)] if resource and resource.writes else []

    def registrations(self, zone: ZoneChange) -> list[Half]:
        """The updates of what names the zone's servers outside Route 53's zones, as a registrar does."""
        if not self._dropped_hosts or zone.is_new or zone.before.is_private or not zone.before.address:
            return []
        servers = name_servers(zone.before) if zone.is_deleted else zone.before.servers()
        return [write_of(change) for change, dropped in self._dropped_hosts if servers & dropped]

    @cached_property
    def _dropped_hosts(self) -> list[tuple[Change, set[str]]]:
        return [
            (change, _hosts(change.before) - _hosts(change.after))
            for change in self.resources.values()
            if change.action is Action.UPDATE and change.address.type not in (RECORD, ZONE)
        ]

    def rivals(self, zone: ZoneChange) -> list[ZoneChange]:
        """The new zones that Route 53 refuses beside this one: they would share its servers, or a VPC."""
        resource = self.resource_of(zone)
        if not (zone.is_deleted and resource and resource.before):
            return []
        old, servers = zone.before, zone_key(resource.before["delegation_set_id"])
        rivals = []
        for new in self._new_zones:
            made = self.resource_of(new)
            is_nested = names.within(old.name, new.before.name) or names.within(new.before.name, old.name)
            shares_servers = (
                servers and made and made.after and zone_key(made.after["delegation_set_id"]) == servers
            )
            shares_vpc = old.name == new.before.name and (old.vpcs or set()) & (new.before.vpcs or set())
            if (shares_servers and is_nested) or shares_vpc:
                rivals.append(new)
        return rivals

    @cached_property
    def _new_zones(self) -> list[ZoneChange]:
        return [zone for zone in self.changes.zones if zone.is_new]

    @cached_property
    def going_first(self) -> set[str]:
        """The ids of the zones that must be deleted before what succeeds them can be made."""
        return {zone.before.id for zone in self.changes.zones if self.rivals(zone)}

    def pending_hosts(self, zone_id: str, rrset: RecordSet) -> Sequence[str]:
        """The names that it is to point at by the `fqdn` of a record, which a new zone leaves unknown."""
        return self._pending_hosts.get((zone_id, rrset.key), ()) if rrset.is_pending else ()

    @cached_property
    def _pending_hosts(self) -> dict[tuple[str, RecordKey], list[str]]:
        written = [(zone, c.owner, c.after) for zone, c in self.changes.records() if c.after and c.is_placed]
        by_owner = {str(owner): rrset.name for _, owner, rrset in written}
        hosts = {}
        for zone, owner, rrset in written:
            if (
                rrset.type in _HOST_TYPES
                and rrset.is_pending
                and owner
                and (config := self.resources[owner].config)
            ):
                sources = {origin.address for origin in origins(config.get("records"))}
                hosts[zone.before.id, rrset.key] = sorted(
                    by_owner[each] for each in sources & by_owner.keys()
                )
        return hosts

    def holders(self, zone: ZoneChange, key: RecordKey) -> list[Change]:
        """The resources that have a set before the plan."""
        return self._holders.get((zone.before.id, key), [])

    @cached_property
    def _holders(self) -> dict[tuple[str, RecordKey], list[Change]]:
        holders = defaultdict(list)
        for change in self.of_type(RECORD):
            if change.before and change.action is not Action.FORGET:
                zone = self.zones[zone_key(change.before["zone_id"])].before
                holders[zone.id, key_of(change.before, zone.name)].append(change)
        return holders


def _hosts(value: Object | None) -> set[str]:
    return {names.canonical(text) for text in find(value, str) if "." in text}
