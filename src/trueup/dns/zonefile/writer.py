"""Record sets as a zone file."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import dns.exception

from trueup.dns import names
from trueup.dns.recordset import RecordSet, same, sendable
from trueup.dns.zonefile import spelling

_NOTE = (
    '; The comments that begin with "trueup" are records too, of kinds that a zone file cannot hold.\n'
    '; "trueup adopt -from" reads them. Other programs leave them out.'
)


def zone_file_text(zone_name: str, sets: Iterable[RecordSet], to_comment: Callable[[RecordSet], str]) -> str:
    """`zone_name` is canonical. Every name is written in full, and what BIND cannot hold as a comment."""
    lines: list[str] = []
    for rrset in sorted(sets, key=lambda rrset: (rrset.type != "SOA", names.order(rrset.name), rrset.key)):
        escaped = sendable(rrset)  # a configuration would normalize other text
        lines += sorted(_lines(escaped)) or [
            to_comment(escaped._replace(values=tuple(sorted(escaped.values))))
        ]
    note = [_NOTE] if any(line.startswith(";") for line in lines) else []
    return "\n".join([*note, f"$ORIGIN {spelling.to_name(zone_name)}", *lines, ""])


def _lines(rrset: RecordSet) -> list[str]:
    """Nothing, unless they would be read back as the same set."""
    try:
        name = spelling.to_name(rrset.name)
        parsed = [spelling.to_rdata(rrset.type, value) for value in rrset.values]
    except (dns.exception.DNSException, ValueError):
        return []
    plain = RecordSet(rrset.name, rrset.type, ttl=rrset.ttl, values=tuple(map(spelling.from_rdata, parsed)))
    if not same(plain, rrset):
        return []
    return [f"{name}\t{rrset.ttl}\tIN\t{rrset.type}\t{spelling.rdata_text(rdata)}" for rdata in parsed]
