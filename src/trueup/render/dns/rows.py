"""A line for each edit, by zone and name: the dangerous first, and like ones folded into one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from trueup.dns import names, rdata
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.recordset import PENDING, POLICIES, RecordSet
from trueup.dns.zone import RecordPart
from trueup.dns_plan.cutover import Cutover, is_ttl_only
from trueup.render.dns.differences import all_marked, marked
from trueup.render.dns.parts import Parts, heading, safe
from trueup.render.dns.timeline import caching_lines
from trueup.render.style import counted
from trueup.secrets import Secrets
from trueup.values.text import go_quote

_NAMED = 3  # of the records in a folded line. It takes more than these to fold.
_PARTS: Mapping[str, RecordPart] = {
    "TTL": "ttl",
    "target zone": "alias",
    "target health": "alias",
    "routing": "routing",
    "health check": "health_check",
}


class Risk(IntEnum):
    """The most dangerous first."""

    OVERWRITE = 0
    DELETE = 1
    CHANGE = 2
    CREATE = 3
    TTL = 4


_SIGNS = {Risk.OVERWRITE: "!", Risk.DELETE: "-", Risk.CHANGE: "~", Risk.CREATE: "+", Risk.TTL: "~"}


class Row(NamedTuple):
    risk: Risk
    name: str
    type: str
    detail: str

    @property
    def sign(self) -> str:
        return _SIGNS[self.risk]


class ZoneRows(NamedTuple):
    heading: str
    rows: list[Row]
    caching: list[str]  # for how long resolvers may give the old answers


def by_zone(cutover: Cutover) -> list[ZoneRows]:
    changes = cutover.changes
    secrets = changes.secret_names
    zones = [
        ZoneRows(safe(heading(zone, secrets)), _rows(zone, secrets), list(caching_lines(cutover, zone)))
        for zone in changes.zones
        if zone.records
    ]
    return sorted(zones, key=lambda zone: (min(row.risk for row in zone.rows), zone.heading))


def _rows(zone: ZoneChange, secrets: Secrets) -> list[Row]:
    # Mail and delegations come before the other records of their risk, and then the apex.
    changes = sorted(
        zone.records, key=lambda c: (c.rrset.type not in ("NS", "DS", "MX"), names.order(c.rrset.name))
    )
    at_name: dict[str, list[Row]] = defaultdict(list)
    for row in _folded([_row(change, Parts(zone.before, change.key, secrets)) for change in changes]):
        at_name[row.name].append(row)
    groups = sorted(map(sorted, at_name.values()), key=lambda group: group[0].risk)
    return [row for group in groups for row in group]


def _row(change: RecordChange, parts: Parts) -> Row:
    old, new, rrset = change.before, change.after, change.rrset
    if old and new:
        detail = _difference(old, new, parts)
    else:
        settings = (f"{name} {parts.shown(_PARTS[name], text)}" for name, text in _settings(rrset).items())
        detail = "; ".join([_answer(rrset, parts), *settings])
    detail += "".join(f" ({parts.secrets.hide(remark)})" for remark in _remarks(change))
    set_id = PENDING if PENDING in rrset.set_id else rrset.set_id and go_quote(rrset.set_id)
    type = f"{parts.shown('type', rrset.type)} {parts.shown('set_id', set_id)}".rstrip()
    return Row(_risk(change), *map(safe, (parts.name(rrset.name), type, detail)))


def set_text(rrset: RecordSet, parts: Parts) -> str:
    """A set as it stands, on one line."""
    row = _row(RecordChange(None, rrset), parts)
    return f"{row.name} {row.type} {row.detail}"


def _risk(change: RecordChange) -> Risk:
    old, new = change.before, change.after
    if not (old and new):
        return Risk.DELETE if old else Risk.CREATE
    if change.is_unmanaged or change.reverts_edit:
        return Risk.OVERWRITE
    return Risk.TTL if is_ttl_only(change) else Risk.CHANGE


def _remarks(change: RecordChange) -> Iterator[str]:
    if change.is_unmanaged:
        yield "overwrites a record that is not managed here" if change.after else "not managed here"
    if change.reverts_edit:
        yield "reverts an edit made outside"
    if change.remark:
        yield change.remark


def _difference(old: RecordSet, new: RecordSet, parts: Parts) -> str:
    before, after = _settings(old), _settings(new)
    differences = [_values_change(old, new, parts)]
    for name in before | after:
        if before.get(name) != after.get(name) and not (name == "TTL" and (old.alias or new.alias)):
            texts = (
                parts.shown(_PARTS[name], settings.get(name, "")) or "none" for settings in (before, after)
            )
            differences.append(f"{name} {' -> '.join(texts)}")
    return "; ".join(filter(None, differences)) or "is written again"


def _values_change(old: RecordSet, new: RecordSet, parts: Parts) -> str:
    if old.alias or new.alias:
        is_same = old.alias and new.alias and old.alias.name == new.alias.name
        return "" if is_same else " -> ".join(marked(_answer(old, parts), _answer(new, parts)))
    before, after = ({rdata.comparable(s.type, value): value for value in s.values} for s in (old, new))
    going, coming = _side_by_side(
        [value for meaning, value in before.items() if meaning not in after],
        [value for meaning, value in after.items() if meaning not in before],
        parts,
    )
    if not (going or coming):
        return ""
    text = f"{going} -> {coming}" if going and coming else f"drops {going}" if going else f"adds {coming}"
    staying = len(before.keys() & after.keys())
    return f"{text}, and keeps {counted(staying, 'other value')}" if staying else text


def _side_by_side(going: list[str], coming: list[str], parts: Parts) -> tuple[str, str]:
    """They are compared as they are shown, so that the marks tell nothing of a secret."""
    if "values" in parts.sensitive:
        return parts.values(going), parts.values(coming)
    shown = ([parts.values([value]) for value in values] for values in (going, coming))
    olds, news = all_marked(*shown)
    return ", ".join(olds), ", ".join(news)


def _answer(rrset: RecordSet, parts: Parts) -> str:
    if rrset.alias:
        target = PENDING if rrset.alias.name == PENDING else names.to_text(rrset.alias.name)
        return f"alias to {parts.shown('alias', target)}"
    return parts.values(rrset.values)


def _settings(rrset: RecordSet) -> dict[str, str]:
    """Those that are set."""
    arguments = zip(POLICIES.get(rrset.policy, ()), rrset.routing, strict=False)
    routing = [f"{name}={value}" for name, value in arguments if value or name == "weight"]
    alias = rrset.alias
    settings = {
        "TTL": "" if alias else PENDING if rrset.ttl is None else str(rrset.ttl),
        # A zone that has no id yet goes by its address.
        "target zone": "" if not alias else PENDING if "." in alias.zone_id else alias.zone_id,
        "target health": "evaluated" if alias and alias.evaluate_target_health else "",
        "routing": " ".join([rrset.policy, *routing]),
        "health check": rrset.health_check,
    }
    return {name: text for name, text in settings.items() if text}


def _folded(rows: Sequence[Row]) -> Iterator[Row]:
    """What goes and what comes is never folded, as the name is then the news."""
    alike: dict[object, list[Row]] = defaultdict(list)
    for index, row in enumerate(rows):
        alike[row.detail if row.risk in (Risk.CHANGE, Risk.TTL) else index].append(row)
    for group in alike.values():
        if len(group) <= _NAMED:
            yield from group
            continue
        first, types = group[0], {row.type for row in group}
        some = f"{', '.join(row.name for row in group[:_NAMED])} and {len(group) - _NAMED} more"
        type = first.type if len(types) == 1 else ""
        yield Row(first.risk, f"{len(group)} records", type, f"{first.detail} ({some})")
