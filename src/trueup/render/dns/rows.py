"""A line for each edit, by zone and name: the dangerous first, and like ones folded into one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from trueup.aws.route53.dns import names, rdata
from trueup.aws.route53.dns.recordset import PENDING, POLICIES, RecordSet
from trueup.engine.runtime.secrets import Secrets
from trueup.render.dns.edits import Edit
from trueup.render.style import counted
from trueup.values.text import go_quote, one_line

_NAMED = 3  # of the records in a folded line. It takes more than these to fold.
_UNKNOWN = "(known after apply)"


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
    caching: str  # for how long resolvers may give the old answers; nothing if there were none


def by_zone(edits: Iterable[Edit]) -> list[ZoneRows]:
    grouped: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        grouped[edit.zone].append(edit)
    zones = [ZoneRows(_safe(heading), _rows(found), _caching(found)) for heading, found in grouped.items()]
    return sorted(zones, key=lambda zone: (min(row.risk for row in zone.rows), zone.heading))


def _rows(edits: Sequence[Edit]) -> list[Row]:
    # Mail and delegations come before the other records of their risk, and then the apex.
    edits = sorted(edits, key=lambda e: (_set(e).type not in ("NS", "DS", "MX"), names.order(_set(e).name)))
    at_name: dict[str, list[Row]] = defaultdict(list)
    for row in _folded([_row(edit) for edit in edits]):
        at_name[row.name].append(row)
    groups = sorted(map(sorted, at_name.values()), key=lambda group: group[0].risk)
    return [row for group in groups for row in group]


def _set(edit: Edit) -> RecordSet:
    found = edit.new or edit.old
    assert found is not None
    return found


def _row(edit: Edit) -> Row:
    old, new, found = edit.old, edit.new, _set(edit)
    if old and new:
        is_ttl = old._replace(ttl=new.ttl, values=new.values) == new and not _values_change(old, new)
        risk = Risk.OVERWRITE if edit.overwrites else Risk.TTL if is_ttl else Risk.CHANGE
        detail = _difference(old, new)
    else:
        risk = Risk.DELETE if old else Risk.CREATE
        detail = "; ".join([_answer(found), *(f"{name} {text}" for name, text in _settings(found).items())])
    remarks = ["overwrites a record that is not managed here"] * edit.overwrites + [edit.remark]
    detail += "".join(f" ({remark})" for remark in remarks if remark)
    set_id = PENDING if PENDING in found.set_id else found.set_id and go_quote(found.set_id)
    type = f"{found.type} {set_id}".rstrip()
    cells = names.shown(found.name), type, detail
    return Row(risk, *(_safe(Secrets(edit.secrets, shortest=1).hide(cell)) for cell in cells))


def _difference(old: RecordSet, new: RecordSet) -> str:
    before, after = _settings(old), _settings(new)
    parts = [
        f"{name} {before.get(name, 'none')} -> {after.get(name, 'none')}"
        for name in before | after
        if before.get(name) != after.get(name) and not (name == "TTL" and (old.alias or new.alias))
    ]
    return "; ".join(filter(None, [_values_change(old, new), *parts])) or "is written again"


def _values_change(old: RecordSet, new: RecordSet) -> str:
    if old.alias or new.alias:
        return f"{_answer(old)} -> {_answer(new)}" if _answer(old) != _answer(new) else ""
    before, after = ({rdata.comparable(s.type, value): value for value in s.values} for s in (old, new))
    going = ", ".join(value for meaning, value in before.items() if meaning not in after)
    coming = ", ".join(value for meaning, value in after.items() if meaning not in before)
    if not (going or coming):
        return ""
    text = f"{going} -> {coming}" if going and coming else f"drops {going}" if going else f"adds {coming}"
    staying = len(before.keys() & after.keys())
    return f"{text}, and keeps {counted(staying, 'other value')}" if staying else text


def _answer(found: RecordSet) -> str:
    return f"alias to {found.alias.name.removesuffix('.')}" if found.alias else ", ".join(found.values)


def _settings(found: RecordSet) -> dict[str, str]:
    """Those that are set."""
    arguments = zip(POLICIES.get(found.policy, ()), found.routing, strict=False)
    routing = [f"{name}={value}" for name, value in arguments if value or name == "weight"]
    settings = {
        "TTL": "" if found.alias else PENDING if found.ttl is None else str(found.ttl),
        "target zone": found.alias.zone_id if found.alias else "",
        "target health": "evaluated" if found.alias and found.alias.evaluate_target_health else "",
        "routing": " ".join([found.policy, *routing]),
        "health check": found.health_check,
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


def _caching(edits: Iterable[Edit]) -> str:
    olds = [(edit.old, edit.secrets) for edit in edits if edit.old]
    if not olds:
        return ""
    ttls = [old.ttl for old, secrets in olds if old.ttl is not None and str(old.ttl) not in secrets]
    spans = [f"up to {duration(max(ttls))}"] if ttls else []
    spans += ["an alias target's own TTL"] if any(old.alias for old, _ in olds) else []
    return f"Old answers may be cached for {', or for '.join(spans)}." if spans else ""


def duration(seconds: int) -> str:
    """In the largest unit that gives it exactly."""
    units = {"day": 86400, "hour": 3600, "minute": 60}
    unit = next((name for name, size in units.items() if seconds and not seconds % size), "second")
    return counted(seconds // units.get(unit, 1), unit)


def _safe(text: str) -> str:
    return one_line(text.replace(PENDING, _UNKNOWN))
