"""Whether the names that a record points at will answer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import PENDING, RecordSet
from trueup.aws.route53.rules.meaning import spf
from trueup.aws.route53.rules.table import loss
from trueup.aws.route53.rules.table import meaning as rules
from trueup.aws.route53.rules.zone_states import Dns, Zone, of_type
from trueup.diagnostics import Diagnostic
from trueup.values.text import go_quote

_HOST_FIELD = {"CNAME": 0, "HTTPS": 1, "MX": 1, "NS": 0, "SRV": 3, "SVCB": 1}
_ADDRESSES = ("A", "AAAA")
# What a host must have. Where none is listed, any record will do.
_NEEDS = {"MX": _ADDRESSES, "NS": _ADDRESSES, "SRV": _ADDRESSES}
_NO_HOST = re.compile(r"[:/\"]|^[0-9.]+$").search  # `target-not-a-host` has these, and "." means none
_LONGEST_CHAIN = 16  # resolvers give up at about this many


class Pointer(NamedTuple):
    written: str
    name: str  # canonical
    needs: tuple[str, ...]


def pointers(zone: Zone, found: RecordSet) -> Iterator[Pointer]:
    if found.alias and found.alias.zone_id == zone.id and found.alias.name != PENDING:
        yield Pointer(names.shown(found.alias.name), found.alias.name, (found.type,))
    elif found.type == "TXT":
        yield from (Pointer(host, names.canonical(host), ("TXT",)) for host in spf.included(found))
    elif (index := _HOST_FIELD.get(found.type)) is not None:
        for fields in (value.split() for value in found.values if value != PENDING):
            if index < len(fields) and not _NO_HOST(fields[index]):
                yield Pointer(fields[index], names.canonical(fields[index]), _NEEDS.get(found.type, ()))


def check(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    """Route 53 itself judges an alias that is written, and `conflicts` foretells that."""
    for pointer in () if found.alias else pointers(zone, found):
        target, full = go_quote(pointer.written), pointer.name + zone.name
        if _is_relative(dns, zone, found, pointer):
            meant = zone.name if pointer.written == "@" else full
            detail = (
                f"{found} points at {target}. Route 53 adds no zone name to a target.\n"
                f"If you mean {names.shown(meant)}, write that."
            )
            yield rules.RELATIVE_TARGET.broken(detail, "records")
        elif _is_missing(dns, zone, found, pointer):
            detail = (
                f"{found} points at {target}, which has no {_lacking(pointer)}.\n"
                "Create that record, or correct the target."
            )
            yield rules.TARGET_MISSING.broken(detail, "records")
        elif _is_cname(dns, zone, found, pointer):
            yield _to_cname(found, pointer)
        elif found.type == "CNAME" and _loops(dns, zone, found.name, pointer.name):
            detail = f"Following {target} leads back to {names.shown(found.name)}. End the chain at a host."
            yield rules.CNAME_LOOP.broken(detail, "records")


def check_bystander(
    before: Dns, after: Dns, zone: Zone, found: RecordSet, pointer: Pointer
) -> Diagnostic | None:
    """For a record that stays as it is, while its target changes."""
    if _is_missing(after, zone, found, pointer) and not _is_missing(before, zone, found, pointer):
        detail = (
            f"{found} points at {names.shown(pointer.name)}, and this plan leaves no {_lacking(pointer)} "
            "there.\nKeep the target, or change or delete this record too."
        )
        if found.alias:
            return loss.TARGET_REMOVED.broken(detail, "alias", 0, "name", title="An alias loses its target")
        return loss.TARGET_REMOVED.broken(detail, "records")
    if _is_cname(after, zone, found, pointer) and not _is_cname(before, zone, found, pointer):
        return _to_cname(found, pointer)
    return None


def _is_relative(dns: Dns, zone: Zone, found: RecordSet, pointer: Pointer) -> bool:
    if pointer.name.count(".") == 1:
        return pointer.name != "localhost."
    # Looking further would cost a request for each target elsewhere, so only what is at hand counts.
    full = pointer.name + zone.name
    is_open = not (pointer.written.endswith(".") or dns.holding(pointer.name))
    return is_open and full != found.name and full in zone.known_names


def _is_missing(dns: Dns, zone: Zone, found: RecordSet, pointer: Pointer) -> bool:
    if found.alias:
        return not (zone.is_partial or of_type(dns.at(zone, pointer.name), found.type))
    sets = dns.answer(zone, pointer.name)
    return sets is not None and not (of_type(sets, "CNAME", *pointer.needs) if pointer.needs else sets)


def _lacking(pointer: Pointer) -> str:
    return f"{' or '.join(pointer.needs)} record".lstrip()


def _is_cname(dns: Dns, zone: Zone, found: RecordSet, pointer: Pointer) -> bool:
    sets = dns.answer(zone, pointer.name) if pointer.needs == _ADDRESSES else None
    return bool(of_type(sets, "CNAME")) and not of_type(sets, *_ADDRESSES)


def _to_cname(found: RecordSet, pointer: Pointer) -> Diagnostic:
    detail = (
        f"{found} points at {go_quote(pointer.written)}, which is a CNAME. Not every client follows that.\n"
        "Name the CNAME's own target, or make it an alias of type A."
    )
    return rules.TARGET_IS_CNAME.broken(detail, "records")


def _loops(dns: Dns, zone: Zone, start: str, target: str) -> bool:
    ahead = {target}
    for _ in range(_LONGEST_CHAIN):
        sets = [found for name in ahead for found in of_type(dns.answer(zone, name), "CNAME")]
        if any(found.name == start for found in sets):
            return True
        ahead = {pointer.name for found in sets for pointer in pointers(zone, found)}
    return False
