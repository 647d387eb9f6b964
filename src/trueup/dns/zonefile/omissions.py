"""What a zone file holds that only its old host has a use for, and the words for leaving it out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from trueup.diagnostics import Diagnostic, Range, warning


class Reason(NamedTuple):
    text: str
    warning_title: str = ""  # if the user has something to do about it


OLD_SERVERS = Reason("The new zone gets its own SOA and NS.")
REPEATED = Reason("An earlier line has the same value.")
AGING = Reason("Route 53 keeps a record until it is deleted, also one that a machine had registered itself.")
_TRANSFER = Reason("They sign the transfer, and are not part of the zone.")
_SIGNING = Reason(
    "They belong to the old host's DNSSEC signing. Remove the parent's DS before you switch.",
    "The records of signing are left out",
)
_WINS = Reason(
    "Route 53 cannot ask a WINS server. Add records for the names that only WINS knows.",
    "WINS lookups are left out",
)
# BIND keeps the state of its signing in TYPE65534, and Windows sends WINS and WINSR as 65281 and 65282.
BY_TYPE = {
    "SOA": OLD_SERVERS,
    "TSIG": _TRANSFER,
    **dict.fromkeys(("RRSIG", "NSEC", "NSEC3", "NSEC3PARAM", "DNSKEY", "CDS", "CDNSKEY"), _SIGNING),
    **dict.fromkeys(("ZONEMD", "TYPE65534"), _SIGNING),
    **dict.fromkeys(("WINS", "WINSR", "TYPE65281", "TYPE65282"), _WINS),
}


class Omissions:
    """Each reason is given once, as a signed zone has more signatures than records."""

    def __init__(self) -> None:
        self._counts: dict[Reason, Counter[str]] = {}
        self._first_places: dict[Reason, Range] = {}

    def add(self, reason: Reason, kind: str, place: Range) -> None:
        self._counts.setdefault(reason, Counter())[kind] += 1
        self._first_places.setdefault(reason, place)

    def warnings(self) -> Iterator[Diagnostic]:
        for reason, place in self._first_places.items():
            if reason.warning_title:
                yield warning(reason.warning_title, self._sentences(reason), place)

    def notes(self) -> list[str]:
        return [self._sentences(reason) for reason in self._counts if not reason.warning_title]

    def _sentences(self, reason: Reason) -> str:
        counts = ", ".join(f"{kind} ({count:,})" for kind, count in self._counts[reason].items())
        return f"Left out: {counts}. {reason.text}"
