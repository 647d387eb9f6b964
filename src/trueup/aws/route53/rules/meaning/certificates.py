"""CAA records, by RFC 8659."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.aws.route53.dns import rdata
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.rules.table import meaning as rules
from trueup.aws.route53.rules.zone_states import Dns, Zone
from trueup.diagnostics import Diagnostic, did_you_mean
from trueup.values.text import go_quote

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


def check(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    for value in found.values:
        parts = rdata.comparable("CAA", value)
        if isinstance(parts, tuple) and (fault := _fault(*parts)):
            yield rules.INVALID_CAA.broken(f"{found} has {go_quote(value)}. {fault}", "records")


def _fault(flags: int, tag: str, content: bytes) -> str:
    if tag not in _TAGS:
        effect = "issue no certificate" if flags & _CRITICAL else "skip it"
        return f"Authorities do not know that tag, and so {effect}.{did_you_mean(tag, _TAGS)}"
    form, expected = _TAGS[tag]
    if not re.fullmatch(form, content.decode(errors="replace"), re.IGNORECASE):
        return f"{tag} takes {expected}."
    return ""
