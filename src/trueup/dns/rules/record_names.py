"""Whether a record is at the name that was meant, and whether resolvers will look for it there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.lookup import delegation
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.values.text import go_quote

_DELEGATION = record("sub", "NS", "ns.example.net")

BELOW_DELEGATION = Rule(
    "below-delegation",
    "warning",
    "The record is below a delegation",
    "At and below a delegation, a zone serves only the NS, the DS and the addresses of name servers.",
    Example([_DELEGATION, record("www.sub", "A", IP)]),
    needs="zone",
)
ZONE_DOUBLED = Rule(
    "zone-doubled",
    "warning",
    "The name has its zone twice",
    "The zone's name was probably added to a name that already had it.",
    Example([record("www.example.com.example.com", "A", IP)]),
    needs="zone",
)
WRONG_ZONE = Rule(
    "wrong-zone",
    "warning",
    "The name belongs to another zone",
    "The name is a full one in another known zone, and this zone's name is added to it.",
    Example(
        [record("www.example.org", "A", IP)],
        blocks='resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n',
    ),
    needs="zone",
)
STRAY_CHARACTER = Rule(
    "stray-character",
    "warning",
    "The name has a stray character",
    "White space, an invisible character, a quote or a separator in a name is usually left over from a "
    "file. A `*` is a wildcard only as the whole first label.",
    Example([record(" www", "A", IP)]),
    needs="zone",
)

_STRAY = re.compile(r"[\s\"',:;]|.\*|\*.").search


def check(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    own, shown = rrset.name.removesuffix(zone.name), names.to_text(rrset.name)
    # A zone of one label, such as "internal", is too easily met by chance.
    other = next((each for each in resolver.holding(own) if each.name.count(".") > 1), None)
    if names.within(own, zone.name) and zone.name.count(".") > 1:
        detail = (
            f"The record's full name is {shown}.\nIf you mean {names.to_text(own)}, give the zone's once."
        )
        yield ZONE_DOUBLED.finding(detail, "name")
    elif other:
        detail = (
            f"{names.to_text(own)} belongs to the zone {names.to_text(other.name)}, but zone_id is that of "
            f"{names.to_text(zone.name)}, so the record is {shown}.\nCorrect zone_id or the name."
        )
        yield WRONG_ZONE.finding(detail, "zone_id")
    if label := _stray_label(own):
        detail = f"{shown} has the label {go_quote(label)}, which clients are unlikely to ask for."
        yield STRAY_CHARACTER.finding(detail, "name")
    if cut := _hider(zone, rrset):
        detail = (
            f"Resolvers will not look for {rrset} here, as {names.to_text(cut.name)} is delegated.\n"
            "Put it in that zone, or delete it."
        )
        yield BELOW_DELEGATION.finding(detail, "name")


def check_new_delegation(change: ZoneChange, cut: RecordSet) -> Iterator[Finding]:
    below = (rrset for rrset in change.untouched if names.within(rrset.name, cut.name))
    hidden = [rrset for rrset in below if _hider(change.after, rrset) and not _hider(change.before, rrset)]
    if hidden:
        detail = (
            f"Once {names.to_text(cut.name)} is delegated, {names.to_text(change.after.name)} no longer "
            f"serves {change.after.listed(hidden)}.\nMove them to the child zone."
        )
        yield BELOW_DELEGATION.finding(detail, "name", title="The delegation hides records")


def _hider(zone: Zone, rrset: RecordSet) -> RecordSet | None:
    """The delegation that keeps resolvers from the set."""
    cut = delegation(zone, rrset.name)
    if not cut or (rrset.name == cut.name and rrset.type in ("NS", "DS")):
        return None
    is_glue = rrset.type in ("A", "AAAA") and (cut.is_pending or rrset.name in zone.delegated_hosts)
    return None if is_glue else cut


def _stray_label(name: str) -> str:
    if "\\" not in name and "xn--" not in name:
        return ""
    for position, spelled in enumerate(name.split(".")):
        label = names.unescape(spelled).decode(errors="replace")
        with suppress(UnicodeError):
            label = label[4:].encode().decode("punycode") if label.startswith("xn--") else label
        # The two joiners are invisible, but some scripts need them.
        invisible = not re.sub("[\u200c\u200d]", "", label).isprintable()
        if invisible or _STRAY(label) or (label == "*" and position):
            return label
    return ""
