"""Record sets as a zone file."""

from __future__ import annotations

from collections.abc import Iterable

import dns.exception

from trueup.aws.route53.dns.recordset import RecordSet, same, sendable
from trueup.aws.route53.zone_files import spelling
from trueup.aws.route53.zone_files.comments import to_comment

_NOTE = (
    '; The comments that begin with "trueup" are records too, of kinds that a zone file cannot hold.\n'
    '; "trueup adopt -from" reads them. Other programs leave them out.'
)


def zone_file_text(zone_name: str, zone_id: str, sets: Iterable[RecordSet]) -> str:
    """`zone_name` is canonical. Every name is written in full."""
    lines: list[str] = []
    for found in sorted(sets, key=lambda found: found.type != "SOA"):
        escaped = sendable(found)  # a configuration would normalize other text
        lines += _lines(escaped) or [to_comment(escaped, zone_id)]
    note = [_NOTE] if any(line.startswith(";") for line in lines) else []
    return "\n".join([*note, f"$ORIGIN {spelling.to_name(zone_name)}", *lines, ""])


def _lines(found: RecordSet) -> list[str]:
    """Nothing, unless they would be read back as the same set."""
    try:
        name = spelling.to_name(found.name)
        parsed = [spelling.to_rdata(found.type, value) for value in found.values]
    except (dns.exception.DNSException, ValueError):
        return []
    plain = RecordSet(found.name, found.type, ttl=found.ttl, values=tuple(map(spelling.from_rdata, parsed)))
    if not same(plain, found):
        return []
    return [f"{name}\t{found.ttl}\tIN\t{found.type}\t{spelling.rdata_text(rdata)}" for rdata in parsed]
