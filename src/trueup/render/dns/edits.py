"""Changes as DNS sees them: by record set, whichever resources make them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import PENDING, RecordKey, RecordSet, same
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.review.claims import target_zone, zone_key, zone_name
from trueup.aws.route53.types import RECORD, ZONE
from trueup.engine.runtime.secrets import Secrets
from trueup.providers.changes import Action, Change
from trueup.values.model import Object
from trueup.values.ops import find
from trueup.values.paths import at


class Edit(NamedTuple):
    """Text that is known only after apply is `PENDING` in the sets."""

    zone: str  # the heading that it is listed under
    old: RecordSet | None
    new: RecordSet | None
    overwrites: bool = False  # nobody here manages the old set
    remark: str = ""
    secrets: tuple[str, ...] = ()  # texts to hide


def is_record(change: Change) -> bool:
    return change.address.type == RECORD and change.address.mode == "managed"


def edits_of(changes: Sequence[Change]) -> list[Edit]:
    """`changes` are all those of a plan. One that only renames, imports or respells gives no edit."""
    zones = _zones(changes)
    edits: dict[tuple[str, RecordKey], Edit] = {}
    for change in filter(is_record, changes):
        for key, half in _halves(change, zones):
            found = half.new or half.old
            assert found is not None
            is_placed = key and PENDING not in "".join(found.key)
            place = key, found.key if is_placed else (str(change.address), "", "")
            edits[place] = _joined(edits[place], half) if place in edits else half
    return [edit for edit in edits.values() if _is_felt(edit)]


def _zones(changes: Iterable[Change]) -> dict[str, Change]:
    """By `zone_key`. A managed zone wins over a data source."""
    zones = sorted((c for c in changes if c.address.type == ZONE), key=lambda change: change.address.mode)
    return {
        names.bare_id(value["zone_id"]) if isinstance(value["zone_id"], str) else str(zone.address): zone
        for zone in zones
        for value in filter(None, (zone.before, zone.after))
    }


def _halves(change: Change, zones: Mapping[str, Change]) -> Iterator[tuple[str, Edit]]:
    """What the resource gives up and what it writes, each with the key of its zone."""
    if not (change.writes or change.deletes):
        return
    note, secrets = RecordNote.of(change.note), _secrets(change)
    if change.before:
        key = zone_key(change.before["zone_id"])
        if old := note.gives_up if note.old_set_reviewed else _as_set(change.before, key, zones):
            remark = change.held and f"until it has a value: {change.held}"
            yield key, Edit(_heading(key, zones), old, None, remark=remark, secrets=secrets)
    if change.writes and change.after:
        key = zone_key(target_zone(change))
        new, remark = _as_set(change.after, key, zones), "; ".join(f"because {r}" for r in change.follows)
        yield key, Edit(_heading(key, zones), note.takes_over, new, bool(note.takes_over), remark, secrets)


def _joined(first: Edit, second: Edit) -> Edit:
    # A set that one resource gives up and another takes is managed here.
    is_ours = any(half.old and not half.overwrites for half in (first, second))
    return Edit(
        first.zone,
        first.old or second.old,
        first.new or second.new,
        (first.overwrites or second.overwrites) and not is_ours,
        first.remark or second.remark,
        first.secrets + second.secrets,
    )


def _is_felt(edit: Edit) -> bool:
    return not same(edit.old, edit.new)


def _as_set(value: Object, key: str, zones: Mapping[str, Change]) -> RecordSet:
    name, type, fqdn = value["name"], value["type"], value["fqdn"]
    zone = zone_name(key, zones[key]) if key in zones else None
    if isinstance(fqdn, str) and fqdn:
        whole = names.canonical(fqdn)
    elif isinstance(name, str):
        whole = names.expand(name, zone) if zone else names.canonical(name)
    else:
        whole = f"{PENDING}.{zone or ''}"
    placed = value.replace({"name": "", "type": type if isinstance(type, str) else PENDING})
    return to_set(placed, ".")._replace(name=whole)


def _heading(key: str, zones: Mapping[str, Change]) -> str:
    if key not in zones:
        return f"Zone {key}" if key.isalnum() else "A zone that is known after apply"
    zone = zones[key]
    is_new = key == str(zone.address)
    name = names.shown(zone_name(key, zone) or f"{PENDING}.")
    if is_new:
        status = "read during apply" if zone.action is Action.READ else "a new zone"
    else:
        status = f"{key}, which is destroyed" if zone.deletes and not zone.keep_old else key
    return Secrets(_secrets(zone), shortest=1).hide(name) + f" ({status})"


def _secrets(change: Change) -> tuple[str, ...]:
    paths = (*change.sensitive_before, *change.sensitive_after)
    values = [at(value, path) for value in filter(None, (change.before, change.after)) for path in paths]
    numbers = (number for value in values for number in find(value, int) if not isinstance(number, bool))
    return (*(text for value in values for text in find(value, str) if text), *map(str, numbers))
