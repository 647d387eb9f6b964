"""Finds the records that an undo would point at a target which is gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_address

from trueup.aws.auth.account import Account
from trueup.aws.inventory.hosts import AwsHost, address_in_name
from trueup.aws.inventory.inventory import Inventory
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import ZONE
from trueup.aws.target_types import TARGET_TYPES, values_at
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.delegation import lacks_key
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.undo import ADDRESS_RELEASED
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.targets import mentions
from trueup.engine.engine import Engine
from trueup.operations.history.runs import DnsRun, Place
from trueup.operations.native import key_of, reach
from trueup.state.model import State
from trueup.values.json import implied

# An address alone does not say whose it is, but what its record was computed from does.
_HOLDERS = {
    "aws_eip",
    "aws_eip_association",
    "aws_instance",
    "aws_instances",
    "aws_nat_gateway",
    "aws_network_interface",
}


class GoneTargets:
    def __init__(
        self, engine: Engine, state: State, run: DnsRun, history: Sequence[DnsRun], zones: Mapping[str, Zone]
    ) -> None:
        """`history` has every run, oldest first. `zones` are as they are now."""
        self._engine, self._state, self._run, self._zones = engine, state, run, zones
        ids = [past.stamp.id for past in history]
        self._later = history[ids.index(run.stamp.id) + 1 :] if run.stamp.id in ids else ()
        self._inventory = Inventory()
        self.doubts: dict[Place, Finding] = {}  # where EC2 did not say

    def why(self, place: Place, change: RecordChange) -> str:
        """Why the set cannot go back, or nothing."""
        if change.after is None:
            return ""
        return (
            self._destroyed_zone(change)
            or self._lost_key(change.after)
            or self._deleted_object(place, change)
            or self._released(place, change)
        )

    @cached_property
    def _sources(self) -> dict[Place, set[str]]:
        """The resources that each set was computed from, before the run."""
        sources: dict[Place, set[str]] = defaultdict(set)
        for update in self._run.updates.values():
            old = update.old
            if old and old.attributes and (zone := self._zones.get(bare_id(old.attributes["zone_id"]))):
                sources[zone.id, key_of(old.attributes, zone.name)].update(old.dependencies)
        return sources

    def _source_types(self, place: Place, *, with_data: bool) -> set[str]:
        parts = (name.split(".") for name in self._sources.get(place, ()))
        return {part[-2] for part in parts if with_data or part[-3:-2] != ["data"]}

    def _destroyed_zone(self, change: RecordChange) -> str:
        rrset = change.rrset
        for run, servers in self._destroyed.get(rrset.name, ()) if _new_values(change) else ():
            if rrset.type == "DS" or (rrset.type == "NS" and self._names_dead_servers(change, servers)):
                return f"It would point at the zone that run {run.stamp.id} destroyed."
        return ""

    def _lost_key(self, rrset: RecordSet) -> str:
        if rrset.type != "DS":
            return ""
        children = (zone for zone in self._zones.values() if zone.name == rrset.name and not zone.is_private)
        signings = [child.signing() for child in children]
        if signings and all(signing.is_on is False or lacks_key(signing, rrset) for signing in signings):
            return "The key that it vouched for no longer signs the zone."
        return ""

    def _names_dead_servers(self, change: RecordChange, servers: Set[str]) -> bool:
        """A successor in the same delegation set has the same servers. 0.2.0 did not keep them."""
        heirs = (zone for zone in self._zones.values() if zone.name == change.rrset.name)
        named = {names.canonical(value) for value in _new_values(change)}
        named.difference_update(*(zone.servers() for zone in heirs))
        return bool(named & servers) if servers else any(".awsdns-" in server for server in named)

    @cached_property
    def _destroyed(self) -> dict[str, list[tuple[DnsRun, Set[str]]]]:
        """By name, the zones that later runs destroyed, each with its servers."""
        destroyed: dict[str, list[tuple[DnsRun, Set[str]]]] = defaultdict(list)
        for run in self._later:
            stored = (
                kept.attributes for address, kept in run.objects if address.type == ZONE and kept.attributes
            )
            by_id = {attributes.get("zone_id"): attributes for attributes in stored}
            for zone in run.deleted_zones:
                attributes = by_id.get(zone.id, {})
                if zone.id not in self._zones and not attributes.get("vpc"):
                    servers = {names.canonical(server) for server in attributes.get("name_servers") or ()}
                    destroyed[zone.name].append((run, servers))
        return destroyed

    def _deleted_object(self, place: Place, change: RecordChange) -> str:
        """The set was computed from an object of this state, and none has that value now."""
        zone = ZoneChange(self._zones[place[0]])
        named = _named(change.after, zone) - _named(change.before, zone)
        for type in sorted(self._source_types(place, with_data=False) & TARGET_TYPES.keys()):
            row = TARGET_TYPES[type]
            marker = row.prefix or row.marker
            own = {value for value in named if marker and marker in value}
            if own and own.isdisjoint(self._stored_values):
                return f"The {row.noun} that it pointed at is no longer in the state."
        return ""

    @cached_property
    def _stored_values(self) -> set[str]:
        return {
            value
            for address, stored in self._state.objects.items()
            if (row := TARGET_TYPES.get(address.type)) and stored.attributes
            for value in values_at(row, implied(stored.attributes), row.attributes)
        }

    def _released(self, place: Place, change: RecordChange) -> str:
        if _HOLDERS.isdisjoint(self._source_types(place, with_data=True)):
            return ""
        for value in sorted(_new_values(change)):
            if address := _address(change.rrset.type, value):
                answer, regions = self._has(place, *address)
                risk = f"that address in {regions}, and AWS may have given it to someone else."
                if answer is False:
                    return f"It would go back to {value}. The account no longer has {risk}"
                if answer is None:
                    detail = (
                        f"{change.rrset} would go back to {value}. "
                        f"EC2 did not say whether the account still has {risk}"
                    )
                    self.doubts[place] = ADDRESS_RELEASED.finding(detail).about(
                        self._zones[place[0]], place[1]
                    )
        return ""

    def _has(self, place: Place, ip: str, its_region: str | None) -> tuple[bool | None, str]:
        """Whether one of the accounts has the address, if EC2 says, and the regions that were asked."""
        provider = self._engine.nearest_provider(self._run.writes[place].provider)
        own = reach(self._engine, self._state, provider).client.account
        asked = {(account, its_region or region) for account, region in ((own, own.region), *self._holders)}
        answers = [
            self._inventory.find(AwsHost("address", (ip,), region), account) for account, region in asked
        ]
        regions = ", ".join(sorted({region for _, region in asked}))
        is_held = any(isinstance(answer, str) for answer in answers)
        return (True if is_held else None if any(answers) else False), regions

    @cached_property
    def _holders(self) -> list[tuple[Account, str]]:
        return _holders(self._engine, self._state)


def _named(rrset: RecordSet | None, zone: ZoneChange) -> set[str]:
    return set(mentions(rrset, zone)) if rrset else set()


def _new_values(change: RecordChange) -> set[str]:
    present = change.before.values if change.before else ()
    return set(change.after.values).difference(present) if change.after else set()


def _address(type: str, value: str) -> tuple[str, str | None] | None:
    """With its region, where the value shows that."""
    if type == "CNAME":
        return address_in_name(names.canonical(value))
    with suppress(ValueError):
        return (str(ip_address(value)), None) if type in ("A", "AAAA") else None
    return None


def _holders(engine: Engine, state: State) -> list[tuple[Account, str]]:
    """The accounts and regions that have the state's addresses. A record's provider may have neither."""
    places = {
        (stored.provider, (stored.attributes or {}).get("region"))
        for address, stored in state.objects.items()
        if address.type in _HOLDERS
    }
    holders = []
    for provider, region in places:
        with suppress(Error):  # its block may be among what is broken
            account = reach(engine, state, engine.nearest_provider(provider)).client.account
            holders.append((account, region or account.region))
    return holders
