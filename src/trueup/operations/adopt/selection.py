"""The records that are not to be adopted: those that the user excludes, and those of external-dns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from trueup.aws.route53.spelling import stored_name
from trueup.diagnostics import Diagnostic, warning
from trueup.dns import names
from trueup.dns.recordset import RecordKey, RecordSet

_HERITAGE = '"heritage=external-dns,'
_TYPED = re.compile(r"(?:[^.]*[-_.])??(a|aaaa|cname|mx|ns|srv|txt)-\.?(.+)").fullmatch
_ADDRESSES = ("A", "AAAA", "CNAME")


def is_excluded(name: str, zone_name: str, patterns: Sequence[str]) -> bool:
    """A pattern is matched against the full name, and against the name within the zone."""
    full = names.to_text(name)
    short = "@" if name == zone_name else full.removesuffix(f".{names.to_text(zone_name)}")
    return any(fnmatchcase(each, stored_name(pattern)) for pattern in patterns for each in (full, short))


def owned_by_external_dns(sets: Sequence[RecordSet], zone_name: str) -> set[RecordKey]:
    """Its TXT registry, and the records that the registry marks as its own."""
    types = defaultdict[tuple[str, str], set[str]](set)
    for rrset in sets:
        types[rrset.name, rrset.set_id].add(rrset.type)
    owned = set()
    for marker in sets:
        if marker.type == "TXT" and any(value.startswith(_HERITAGE) for value in marker.values):
            marked = (
                [(name, type, marker.set_id) for type in wanted if type in types[name, marker.set_id]]
                for name, wanted in _candidates(marker.name, zone_name)
            )
            owned |= {marker.key, *next(filter(None, marked), ())}
    return owned


def external_dns_notice(sets: Sequence[RecordSet], owned: set[RecordKey]) -> list[Diagnostic]:
    listed = "".join(f"\n  {rrset}" for rrset in sets if rrset.key in owned)
    detail = f"It would undo any edit of these, so they stay with it:{listed}"
    return [warning("Records of external-dns are left out", detail)] if owned else []


def _candidates(marker: str, zone_name: str) -> Iterator[tuple[str, Sequence[str]]]:
    """A marker has its record's name, after an optional prefix and an optional type. The likeliest first."""
    yield marker, _ADDRESSES
    if typed := _TYPED(marker):
        # An alias is marked as a CNAME, and "txt-" is the usual prefix.
        yield typed[2], _ADDRESSES if typed[1] in ("cname", "txt") else (typed[1].upper(),)
    else:
        rests = (marker[match.end() :] for match in re.finditer("[-_.]", marker))
        yield from ((rest, _ADDRESSES) for rest in rests if rest != zone_name)
