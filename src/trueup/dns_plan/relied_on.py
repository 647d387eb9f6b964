"""Records of this state that others may rely on, as this state did not write all of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set

from trueup.aws.route53.resources import takeover
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import is_placed
from trueup.aws.route53.review.claims import target_zone, zone_key
from trueup.aws.route53.types import RECORD
from trueup.dns.changes import ChangeSet, RecordChange
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.loss import values_that_go
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.record_types import key_of, set_of
from trueup.providers.changes import Change, WholePlan
from trueup.state.model import State

RECORD_RELIED_ON = Rule(
    "record-relied-on",
    "warning",
    "Others may rely on this record",
    "The plan deletes a record that `allow_overwrite` found in place, or takes away live values that this "
    "state did not write. Another state may have the same record, as with the validation of a certificate.",
    Example(applied=[record("www", "A", IP)], live=[record("www", "A", IP, "192.0.2.2")]),
)
_FORGET = "To leave it in the zone, use a removed block with destroy = false."


def relied_on(changes: ChangeSet, plan: WholePlan, prior: State) -> Iterator[Finding]:
    if not any(change.before for _, change in changes.records()):
        return
    last_applied = {change.address: change.before for change in plan.drift}
    holders = _holders(changes, plan)
    for zone, change in changes.records():
        if not change.before:
            continue
        for holder in holders.get((zone.before.id, change.key), ()):
            if holder.held or (holder.writes and not _has_known_place(holder)):
                continue  # it may well come back
            applied = last_applied.get(holder.address)
            left = set_of(applied, zone.before.name) if applied else None
            if detail := _loss(change.before, change, _mark(prior, holder), left):
                yield RECORD_RELIED_ON.finding(detail).about(zone.before, change.key, holder.address)
                break


def note_own_sets(changes: ChangeSet, plan: WholePlan, prior: State) -> None:
    """Tells each write that may overwrite which sets this state made, as those are not found in place."""
    writes = [
        change
        for change in plan.changes
        if change.address.type == RECORD
        and change.writes
        and change.after
        and change.after["allow_overwrite"]
    ]
    if not writes:
        return
    made = {
        place: holders
        for place, holders in _holders(changes, plan).items()
        if all(_mark(prior, holder) is None for holder in holders)
    }
    leaving = [key for (_, key), holders in made.items() if not all(map(_stays, holders))]
    for change in writes:
        note = RecordNote.of(change.note)
        if not _has_known_place(change):
            note.own_keys = leaving
        elif note.takes_over and (zone_key(target_zone(change)), note.takes_over.key) in made:
            note.own_keys = [note.takes_over.key]
        if note.own_keys:
            change.note = note


def _loss(live: RecordSet, change: RecordChange, mark: Set[str] | None, left: RecordSet | None) -> str:
    """`left` is the set as the last apply left it, if someone has edited it since."""
    new = change.after
    if new is None and mark is not None:
        return (
            f"This state found {live} in place, and took it over with allow_overwrite. Whoever made it may "
            f"still need it.\n{_FORGET}"
        )
    if new is None and left and (added := values_that_go(live, left)):
        return f"Someone else has given {live} values that go with it: {added}\n{_FORGET}"
    if new and mark and not new.is_pending and mark & takeover.digests(live) - takeover.digests(new):
        return (
            f"This state found {live} in place, and this plan takes away values that it had then. These go: "
            f"{values_that_go(live, new)}\nCheck that whoever made it no longer needs them."
        )
    return ""


def _holders(changes: ChangeSet, plan: WholePlan) -> dict[tuple[str, RecordKey], list[Change]]:
    """The resources that have each set before the plan, by zone id and key."""
    records = (change for change in (*plan.changes, *plan.unplanned) if change.address.type == RECORD)
    zone_names = {zone.before.id: zone.before.name for zone in changes.zones}
    holders = defaultdict(list)
    for change in records:
        if change.before and (id := zone_key(change.before["zone_id"])) in zone_names:
            holders[id, key_of(change.before, zone_names[id])].append(change)
    return holders


def _mark(prior: State, holder: Change) -> Set[str] | None:
    stored = prior.objects.get(holder.address)
    return takeover.from_private(stored.private) if stored else None


def _stays(holder: Change) -> bool:
    return holder.after is not None and not holder.deletes


def _has_known_place(change: Change) -> bool:
    return bool(change.after and is_placed(change.after) and isinstance(change.after["zone_id"], str))
