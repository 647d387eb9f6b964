"""The names that a record set points at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from trueup.dns import names
from trueup.dns.recordset import PENDING, RecordSet
from trueup.dns.zone import Zone

_HOST_FIELD = {"CNAME": 0, "HTTPS": 1, "MX": 1, "NS": 0, "SRV": 3, "SVCB": 1}
ADDRESSES = ("A", "AAAA")
# What a host must have. Where none is listed, any record will do.
_NEEDS = {"MX": ADDRESSES, "NS": ADDRESSES, "SRV": ADDRESSES}
_NO_HOST = re.compile(r"[:/\"]|^[0-9.]+$").search  # `target-not-a-host` has these, and "." means none
is_spf_policy = re.compile(r"v=spf1(?: |\Z)", re.IGNORECASE).match


class Pointer(NamedTuple):
    written: str
    name: str  # canonical
    needs: tuple[str, ...]


def pointers(zone: Zone, rrset: RecordSet) -> Iterator[Pointer]:
    if target := zone.alias_target(rrset):
        yield Pointer(names.to_text(target), target, (rrset.type,))
    elif rrset.type == "TXT":
        yield from (Pointer(host, names.canonical(host), ("TXT",)) for host in _included(rrset))
    elif (index := _HOST_FIELD.get(rrset.type)) is not None:
        for fields in (value.split() for value in rrset.values if value != PENDING):
            if index < len(fields) and not _NO_HOST(fields[index]):
                yield Pointer(fields[index], names.canonical(fields[index]), _NEEDS.get(rrset.type, ()))


def _included(rrset: RecordSet) -> Iterator[str]:
    """The names whose policies an SPF policy takes in."""
    for text in filter(is_spf_policy, rrset.texts()):
        yield from re.findall(
            r" (?:[-+~?]?include:|redirect=)([\w.-]+\.[\w.-]+)(?![^ ])", text, re.IGNORECASE
        )
