"""Whether a record is at the name that was meant, and whether resolvers will look for it there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.rules.table import meaning as rules
from trueup.aws.route53.rules.zone_states import Dns, Zone, is_pending
from trueup.diagnostics import Diagnostic
from trueup.values.text import go_quote

_STRAY = re.compile(r"[\s\"',:;]|.\*|\*.").search


def check(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    own, shown = found.name.removesuffix(zone.name), names.shown(found.name)
    # A zone of one label, such as "internal", is too easily met by chance.
    other = next((each for each in dns.holding(own) if each.name.count(".") > 1), None)
    if names.within(own, zone.name) and zone.name.count(".") > 1:
        detail = f"The record's full name is {shown}.\nIf you mean {names.shown(own)}, give the zone's once."
        yield rules.ZONE_DOUBLED.broken(detail, "name")
    elif other:
        detail = (
            f"{names.shown(own)} belongs to the zone {other.name[:-1]}, but zone_id is that of "
            f"{zone.name[:-1]}, so the record is {shown}.\nCorrect zone_id or the name."
        )
        yield rules.WRONG_ZONE.broken(detail, "zone_id")
    if label := _stray_label(own):
        detail = f"{shown} has the label {go_quote(label)}, which clients are unlikely to ask for."
        yield rules.STRAY_CHARACTER.broken(detail, "name")
    if cut := _hider(dns, zone, found):
        detail = (
            f"Resolvers will not look for {found} here, as {names.shown(cut.name)} is delegated.\n"
            "Put it in that zone, or delete it."
        )
        yield rules.BELOW_DELEGATION.broken(detail, "name")


def check_new_delegation(before: Dns, after: Dns, zone: Zone, cut: RecordSet) -> Iterator[Diagnostic]:
    below = (found for found in zone.untouched if names.within(found.name, cut.name))
    if hidden := [f for f in below if _hider(after, zone, f) and not _hider(before, zone, f)]:
        listed = ", ".join(map(str, hidden[:5])) + (f" and {len(hidden) - 5} more" if hidden[5:] else "")
        detail = (
            f"Once {names.shown(cut.name)} is delegated, {zone.name[:-1]} no longer serves {listed}.\n"
            "Move them to the child zone."
        )
        yield rules.BELOW_DELEGATION.broken(detail, "name", title="The delegation hides records")


def _hider(dns: Dns, zone: Zone, found: RecordSet) -> RecordSet | None:
    cut = dns.delegation(zone, found.name)
    if not cut or (found.name == cut.name and found.type in ("NS", "DS")):
        return None
    is_glue = found.type in ("A", "AAAA") and (is_pending(cut) or found.name in zone.name_servers)
    return None if is_glue else cut


def _stray_label(name: str) -> str:
    for position, spelled in enumerate(name.split(".") if "\\" in name or "xn--" in name else ()):
        label = names.unescape(spelled).decode(errors="replace")
        with suppress(UnicodeError):
            label = label[4:].encode().decode("punycode") if label.startswith("xn--") else label
        # The two joiners are invisible, but some scripts need them.
        invisible = not re.sub("[\u200c\u200d]", "", label).isprintable()
        if invisible or _STRAY(label) or (label == "*" and position):
            return label
    return ""
