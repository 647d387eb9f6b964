"""Whether the names that a record points at will answer."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet, ZoneChange
from trueup.dns.pointers import ADDRESSES, Pointer, pointers
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import IP, Example, alias, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.values.text import go_quote

RELATIVE_TARGET = Rule(
    "relative-target",
    "warning",
    "The target is not a full name",
    "Unlike a zone file, Route 53 takes every target as a full name, and `@` means nothing to it.",
    Example([record("", "MX", "10 mail")]),
    needs="zone",
)
TARGET_MISSING = Rule(
    "target-missing",
    "warning",
    "The target does not exist",
    "A record, or an SPF policy's `include`, points into a known zone, where no record or wildcard answers. "
    "The host of an MX, NS or SRV needs an address.",
    Example([record("", "MX", "10 mail.example.com")]),
    needs="zone",
)
TARGET_IS_CNAME = Rule(
    "target-is-cname",
    "warning",
    "The target is a CNAME",
    "The host of an MX, NS or SRV must have an address of its own (RFC 2181 and RFC 2782).",
    Example([record("", "MX", "10 mail.example.com"), record("mail", "CNAME", "mail.example.net")]),
    needs="zone",
)
CNAME_LOOP = Rule(
    "cname-loop",
    "warning",
    "The CNAME makes a loop",
    "A chain of CNAMEs that comes back to its start has no answer. Route 53 refuses some such loops.",
    Example([record("a", "CNAME", "b.example.com"), record("b", "CNAME", "a.example.com")]),
    needs="zone",
)
TARGET_REMOVED = Rule(
    "target-removed",
    "warning",
    "A record loses its target",
    "The plan deletes what another record points at, which then leads nowhere.",
    Example(
        [alias("www", "A", "host.example.com")],
        applied=[record("host", "A", IP), alias("www", "A", "host.example.com")],
    ),
)

_LONGEST_CHAIN = 16  # resolvers give up at about this many


def check(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    """Route 53 itself judges an alias that is written, and `conflicts` foretells that."""
    if rrset.alias:
        return
    for pointer in pointers(zone, rrset):
        target, full = go_quote(pointer.written), pointer.name + zone.name
        if _is_relative(resolver, zone, rrset, pointer):
            meant = zone.name if pointer.written == "@" else full
            detail = (
                f"{rrset} points at {target}. Route 53 adds no zone name to a target.\n"
                f"If you mean {names.to_text(meant)}, write that."
            )
            yield RELATIVE_TARGET.finding(detail, "records")
        elif _is_missing(resolver, zone, rrset, pointer):
            detail = (
                f"{rrset} points at {target}, which has no {_lacking(pointer)}.\n"
                "Create that record, or correct the target."
            )
            yield TARGET_MISSING.finding(detail, "records")
        elif _is_cname(resolver, zone, rrset, pointer):
            yield _to_cname(rrset, pointer)
        elif rrset.type == "CNAME" and _loops(resolver, zone, rrset.name, pointer.name):
            detail = f"Following {target} leads back to {names.to_text(rrset.name)}. End the chain at a host."
            yield CNAME_LOOP.finding(detail, "records")


def check_bystanders(changes: ChangeSet) -> Iterator[Finding]:
    """The records that stay as they are, while what they point at changes."""
    # By name, who makes a set appear or go there or below it.
    causes: dict[str, Address | None] = {}
    for zone, change in changes.records():
        if not (change.before and change.after):
            causes[change.rrset.name] = change.owner
            for name in names.ancestors(names.parent(change.rrset.name), zone.before.name):
                causes.setdefault(name, change.owner)
            if change.rrset.name.startswith(names.WILDCARD):
                causes[names.parent(change.rrset.name)] = change.owner
    if not causes:
        return
    for zone in changes.zones:
        if zone.is_deleted:
            continue
        for rrset in zone.untouched:
            for pointer in pointers(zone.after, rrset):
                touched = next((name for name in names.ancestors(pointer.name) if name in causes), None)
                if touched and (finding := _check_bystander(changes, zone, rrset, pointer)):
                    owner = zone.after.owners.get(rrset.key)
                    yield finding.about(zone.after, rrset.key, owner or causes[touched])


def _check_bystander(
    changes: ChangeSet, zone: ZoneChange, rrset: RecordSet, pointer: Pointer
) -> Finding | None:
    before, after = (changes.before, zone.before, rrset, pointer), (changes.after, zone.after, rrset, pointer)
    if _is_missing(*after) and not _is_missing(*before):
        detail = (
            f"{rrset} points at {names.to_text(pointer.name)}, and this plan leaves no {_lacking(pointer)} "
            "there.\nKeep the target, or change or delete this record too."
        )
        if rrset.alias:
            return TARGET_REMOVED.finding(detail, "alias", 0, "name", title="An alias loses its target")
        return TARGET_REMOVED.finding(detail, "records")
    if _is_cname(*after) and not _is_cname(*before):
        return _to_cname(rrset, pointer)
    return None


def _is_relative(resolver: Resolver, zone: Zone, rrset: RecordSet, pointer: Pointer) -> bool:
    if pointer.name.count(".") == 1:
        return pointer.name != "localhost."
    # Looking further would cost a request for each target elsewhere, so only what is at hand counts.
    full = pointer.name + zone.name
    is_open = not (pointer.written.endswith(".") or resolver.holding(pointer.name))
    return is_open and full != rrset.name and full in zone.names_at_hand


def _is_missing(resolver: Resolver, zone: Zone, rrset: RecordSet, pointer: Pointer) -> bool:
    if rrset.alias:
        return not (zone.records.is_partial or of_type(zone.at(pointer.name), rrset.type))
    sets = resolver.target_sets(zone, pointer.name)
    return sets is not None and not (of_type(sets, "CNAME", *pointer.needs) if pointer.needs else sets)


def _lacking(pointer: Pointer) -> str:
    return f"{' or '.join(pointer.needs)} record".lstrip()


def _is_cname(resolver: Resolver, zone: Zone, rrset: RecordSet, pointer: Pointer) -> bool:
    sets = resolver.target_sets(zone, pointer.name) if pointer.needs == ADDRESSES else None
    return sets is not None and bool(of_type(sets, "CNAME")) and not of_type(sets, *ADDRESSES)


def _to_cname(rrset: RecordSet, pointer: Pointer) -> Finding:
    detail = (
        f"{rrset} points at {go_quote(pointer.written)}, which is a CNAME. Not every client follows that.\n"
        "Name the CNAME's own target, or make it an alias of type A."
    )
    return TARGET_IS_CNAME.finding(detail, "records")


def _loops(resolver: Resolver, zone: Zone, start: str, target: str) -> bool:
    ahead = {target}
    for _ in range(_LONGEST_CHAIN):
        sets = [rrset for name in ahead for rrset in of_type(resolver.target_sets(zone, name) or (), "CNAME")]
        if any(rrset.name == start for rrset in sets):
            return True
        ahead = {pointer.name for rrset in sets for pointer in pointers(zone, rrset)}
    return False
