"""What one zone's servers say about a name, by RFC 1034, 4.3.2, and RFC 4592."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.zone import Zone


class Match(Enum):
    NAME = "name"  # it exists, if only through the names below it
    WILDCARD = "wildcard"
    DELEGATION = "delegation"
    NO_NAME = "no name"
    UNKNOWN = "unknown"  # the zone has sets that cannot be seen


class Lookup(NamedTuple):
    match: Match
    sets: Sequence[RecordSet] = ()  # of every type, at the name or its wildcard; for a delegation, its NS


def look_up(zone: Zone, name: str, type: str = "") -> Lookup:
    """The name must be within the zone. The type matters only for DS, which the parent answers for."""
    if cut := delegation(zone, names.parent(name) if type == "DS" and name != zone.name else name):
        return Lookup(Match.DELEGATION, [cut])
    if sets := zone.at(name):
        return Lookup(Match.NAME, sets)
    encloser = closest_encloser(zone, name)
    if encloser == name and not zone.records.is_partial:
        return Lookup(Match.NAME)
    return _from_wildcard(zone, encloser)


def look_up_below(zone: Zone, parent: str) -> Lookup:
    """For any name right below `parent` that does not exist."""
    if cut := delegation(zone, parent):
        return Lookup(Match.DELEGATION, [cut])
    return _from_wildcard(zone, closest_encloser(zone, parent))


def closest_encloser(zone: Zone, name: str) -> str:
    """The name if it exists, or else the closest one above it that does."""
    return next(filter(zone.has_name, names.ancestors(name, zone.name)), zone.name)


def _from_wildcard(zone: Zone, encloser: str) -> Lookup:
    if zone.records.is_partial:
        return Lookup(Match.UNKNOWN)
    wildcard = names.WILDCARD + encloser
    return Lookup(Match.WILDCARD, zone.at(wildcard)) if zone.has_name(wildcard) else Lookup(Match.NO_NAME)


def delegation(zone: Zone, name: str) -> RecordSet | None:
    """The highest NS at or above the name, other than the zone's own."""
    highest = None
    for above in names.ancestors(name, zone.name):
        for rrset in zone.records.at(above):
            if rrset.type == "NS":
                highest = rrset
    return highest
