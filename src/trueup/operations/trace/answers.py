"""The records that answer for a name, from the internet and from every VPC."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from trueup.dns.lookup import Match, look_up
from trueup.dns.pointers import ADDRESSES
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.references import Reference
from trueup.dns.resolver import Query, Resolver, Status
from trueup.dns.zone import Zone
from trueup.operations.trace.steps import End, EndStatus, Record

_UNKNOWN_VPC = "?"
_WITHOUT_SETS: dict[Match, EndStatus] = {Match.NO_NAME: "no_name", Match.UNKNOWN: "unread"}


class Answer(NamedTuple):
    records: list[Record]
    ends: list[End]  # for the clients that get none of those


class Answers:
    def __init__(self, zones: Iterable[Zone]) -> None:
        self._zones = {zone.id: zone for zone in zones}
        # A zone's own NS record names its servers, and asking Route 53 would cost a request for each.
        self._resolver = Resolver(
            replace(zone, servers=frozenset, vpcs=zone.vpcs or {_UNKNOWN_VPC})
            for zone in self._zones.values()
        )

    def at(self, name: str) -> Answer:
        """Those of every type."""
        return self._answer(name, None, None)

    def unreached(self, name: str) -> list[Record]:
        """Those of that name in zones which no query for it gets to, and the delegations to its zone."""
        answering = set(self.at(name).records)
        zones = (self._zones[zone.id] for zone in self._resolver.holding(name))
        records = (Record(zone, rrset) for zone in zones for rrset in zone.at(name))
        return [record for record in records if record not in answering]

    def is_reached(self, record: Record) -> bool:
        """Whether a query for its name gets to it, or passes through it."""
        return record.is_delegation or record in self.at(record.rrset.name).records

    def following(self, record: Record, reference: Reference, types: tuple[str, ...]) -> Answer:
        """`types` are those that the client asks for. With none, addresses are taken if there are any."""
        zone, rrset = record
        name = reference.target
        if not isinstance(name, str) or (rrset.alias and not zone.alias_target(rrset)):
            return Answer([], [End(name, "outside")])
        if rrset.alias:
            records = [Record(zone, each) for each in of_type(zone.at(name), rrset.type)]
            end = End(name, "no_data" if zone.has_name(name) else "no_name", zone)
            return Answer(records, [] if records else [end])
        return self._answer(name, types, zone)

    def _answer(self, name: str, types: tuple[str, ...] | None, asker: Zone | None) -> Answer:
        records: list[Record] = []
        ends: list[End] = []
        for zone in self._asked(name, asker):
            match, sets = look_up(zone, name)
            if match is not Match.DELEGATION and types is not None:
                sets = _usable(sets, types)
            records += (Record(zone, rrset) for rrset in sets)
            if not sets:
                ends.append(End(name, _WITHOUT_SETS.get(match, "no_data"), zone))
        return Answer(records, ends if records or ends else [End(name, "outside")])

    def _asked(self, name: str, asker: Zone | None) -> list[Zone]:
        """The last zone that is asked, for each client who can have got the record of `asker`."""
        holding = self._resolver.holding(name)
        vpcs = {"", *(vpc for zone in holding if zone.is_private for vpc in zone.vpcs or ())}
        if asker and asker.is_private and asker.vpcs:
            vpcs = {*asker.vpcs, *(vpcs & {_UNKNOWN_VPC})}
        ids: list[str] = []
        for vpc in sorted(vpcs):
            step = self._resolver.step(Query(name, "A", vpc))
            if step.status is Status.UNKNOWN:
                ids += (zone.id for zone in _rivals(holding, vpc))
            elif step.zone:
                ids.append(step.zone.id)
        return [self._zones[id] for id in dict.fromkeys(ids)]


def _usable(sets: Sequence[RecordSet], types: tuple[str, ...]) -> Sequence[RecordSet]:
    return of_type(sets, "CNAME", *(types or ADDRESSES)) or (() if types else sets)


def _rivals(holding: Sequence[Zone], vpc: str) -> list[Zone]:
    """Where several zones have one name, or one above them cannot be read, any of the closest may answer."""
    private = [zone for zone in holding if zone.is_private and vpc in (zone.vpcs or ())]
    zones = private or [zone for zone in holding if not zone.is_private]
    return [zone for zone in zones if zone.name == zones[0].name]
