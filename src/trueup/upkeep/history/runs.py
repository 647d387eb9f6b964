"""A past run's journal, read as what became of each record set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from trueup.aws.route53 import journal_entries
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.journal_entries import BatchEntry, ResultEntry, ZoneDeletionEntry, ZoneEntry
from trueup.config.addresses import Address, ProviderAddress
from trueup.config.parse_address import parse_provider_address
from trueup.diagnostics import Error
from trueup.engine.engine import StateUpdate, stored_secrets
from trueup.state.journal import PastRun, RunStamp, StampedJournal
from trueup.state.model import State
from trueup.upkeep.native import key_of


class PastZone(NamedTuple):
    id: str
    name: str  # canonical
    provider: ProviderAddress


class SetChange(NamedTuple):
    """From before the run's first write to a key, to after its last."""

    zone: PastZone
    key: RecordKey
    before: RecordSet | None
    after: RecordSet | None
    request: int  # the position of that last write among the run's requests
    is_confirmed: bool  # or else Route 53's answer was lost, and it may not have happened


@dataclass
class DnsRun:
    stamp: RunStamp
    is_finished: bool
    changes: list[SetChange] = field(default_factory=list)
    # The places of the sets that it left as they were, though it may have given them to other resources.
    handovers: list[tuple[PastZone, RecordKey]] = field(default_factory=list)
    change_ids: list[str] = field(default_factory=list)
    created_zones: list[str] = field(default_factory=list)  # their names
    deleted_zones: list[PastZone] = field(default_factory=list)  # or about to be, when the run ended
    # Of each record resource that it wrote: from what the state had before, to what it had after.
    updates: dict[Address, StateUpdate] = field(default_factory=dict)

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.stamp.id, "%Y%m%d-%H%M%S-%f").replace(tzinfo=UTC)

    def secrets(self) -> Iterator[str]:
        for address, update in self.updates.items():
            for stored in filter(None, (update.old, update.new)):
                yield from stored_secrets(State(objects={address: stored}))


def all_runs(journal: StampedJournal) -> list[DnsRun]:
    """Oldest first, and without those that changed nothing."""
    runs = [_read(fetch()) for fetch in journal.past_runs().values()]
    return [run for run in runs if run.changes or run.created_zones or run.deleted_zones]


def find_run(journal: StampedJournal, id: str | None) -> DnsRun:
    """With no id, the last that changed a record or deleted a zone."""
    past = journal.past_runs()
    if id is not None and id not in past:
        raise Error("No such run", f'The history has no run "{id}". "trueup history" lists the runs.')
    for each in reversed(past) if id is None else [id]:
        run = _read(past[each]())
        if id or run.changes or run.deleted_zones:
            return run
    raise Error("The history is empty", "No run of trueup 0.2 or later has changed a record with this state.")


def destroyed_zone(run: DnsRun, name_or_id: str) -> tuple[PastZone, list[RecordSet]]:
    """With the sets that it had when the run began."""
    name, id = names.canonical(name_or_id), names.bare_id(name_or_id)
    found = [zone for zone in run.deleted_zones if zone.id == id or zone.name == name]
    if len(found) != 1:
        listed = ", ".join(f"{zone.name[:-1]} ({zone.id})" for zone in run.deleted_zones) or "none"
        raise Error("No such destroyed zone", f"Name one by its id. Run {run.stamp.id} destroyed: {listed}.")
    sets = (change.before for change in run.changes if change.zone.id == found[0].id and change.before)
    return found[0], sorted(sets, key=lambda each: (names.order(each.name), each.key))


def at_or_below(name: str, changes: Iterable[SetChange]) -> list[SetChange]:
    return [change for change in changes if names.within(change.key[0], names.canonical(name))]


def _read(past: PastRun) -> DnsRun:
    run = DnsRun(past.stamp, past.is_finished)
    writes = [
        (parse_provider_address(entry["provider"]), journal_entries.from_json(entry["write"]))
        for entry in past.entries
        if "write" in entry
    ]
    results = {entry.token: entry for _, entry in writes if isinstance(entry, ResultEntry)}
    run.change_ids = [names.bare_id(result.change_id) for result in results.values() if result.change_id]
    changes: dict[tuple[str, RecordKey], SetChange] = {}
    claimed: list[tuple[PastZone, RecordKey]] = []
    for number, (provider, entry) in enumerate(writes):
        if isinstance(entry, ZoneEntry):
            run.created_zones.append(names.canonical(entry.attributes["name"]))
        if not isinstance(entry, BatchEntry | ZoneDeletionEntry):
            continue
        result, zone = results.get(entry.token), PastZone(entry.zone_id, entry.zone_name, provider)
        if result and not result.sent:
            continue
        for key, before, after in _sets(entry):
            earlier = changes.get((zone.id, key))
            before = earlier.before if earlier else before
            changes[zone.id, key] = SetChange(zone, key, before, after, number, bool(result))
        if isinstance(entry, BatchEntry):
            _note_updates(run.updates, entry)
            values = (each.attributes for unit in entry.units for each in unit.objects)
            claimed += ((zone, key_of(value, zone.name)) for value in values if value)
        elif zone not in run.deleted_zones:
            run.deleted_zones.append(zone)
    run.changes = [change for change in changes.values() if not same(change.before, change.after)]
    changed = {(change.zone.id, change.key) for change in run.changes}
    run.handovers = [(zone, key) for zone, key in dict.fromkeys(claimed) if (zone.id, key) not in changed]
    return run


def _sets(
    entry: BatchEntry | ZoneDeletionEntry,
) -> Iterator[tuple[RecordKey, RecordSet | None, RecordSet | None]]:
    if isinstance(entry, ZoneDeletionEntry):
        yield from ((found.key, found, None) for found in entry.sets)
        return
    for unit in entry.units:
        before = {found.key: found for found in unit.replaces}
        yield from ((key, before.get(key), after) for key, after in unit.leaves.items())


def _note_updates(updates: dict[Address, StateUpdate], entry: BatchEntry) -> None:
    objects: Sequence[journal_entries.RecordObject] = [each for unit in entry.units for each in unit.objects]
    for key, attributes, _ in objects:
        update = StateUpdate.from_journal_key(key)
        new = update.new and update.new._replace(attributes=attributes)
        if earlier := updates.get(update.address):
            # A replacement's delete may come after its create.
            updates[update.address] = earlier._replace(new=new or (earlier.new if update.aside else None))
        elif update.old or new:
            updates[update.address] = StateUpdate(update.address, update.old, new)
