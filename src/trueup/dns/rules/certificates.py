"""CAA records, by RFC 8659."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.diagnostics import did_you_mean
from trueup.dns import rdata
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.values.text import go_quote

INVALID_CAA = Rule(
    "invalid-caa",
    "warning",
    "The CAA value is not valid",
    "A misspelled tag restricts nothing, and a malformed issuer allows no authority.",
    Example([record("", "CAA", '0 isue "ca.example.net"')]),
    needs="record",
)

_CRITICAL = 128
_ISSUER = r"\s*(?:[a-z0-9-]+(?:\.[a-z0-9-]+)+)?\s*(?:;.*)?", 'an authority\'s domain, or ";" for none'
# The form of each tag's value, and how to say it.
_TAGS = {
    "contactemail": (r"[^\s@:]+@\S+", "a mail address"),
    "contactphone": (".+", "a telephone number"),
    "iodef": (r"mailto:\S+@\S+|https?://\S+", "a mailto: or https: URL"),
    "issue": _ISSUER,
    "issuemail": _ISSUER,
    "issuevmc": _ISSUER,
    "issuewild": _ISSUER,
}


def check(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    for value in rrset.values:
        parts = rdata.comparable("CAA", value)
        if isinstance(parts, tuple) and (fault := _fault(*parts)):
            yield INVALID_CAA.finding(f"{rrset} has {go_quote(value)}. {fault}", "records")


def _fault(flags: int, tag: str, content: bytes) -> str:
    if tag not in _TAGS:
        effect = "issue no certificate" if flags & _CRITICAL else "skip it"
        return f"Authorities do not know that tag, and so {effect}.{did_you_mean(tag, _TAGS)}"
    form, expected = _TAGS[tag]
    if not re.fullmatch(form, content.decode(errors="replace"), re.IGNORECASE):
        return f"{tag} takes {expected}."
    return ""
