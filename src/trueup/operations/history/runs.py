"""A past run's journal, read as a change set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from trueup.aws.route53 import journal_entries
from trueup.aws.route53.journal_entries import (
    BatchEntry,
    Entry,
    OutcomeEntry,
    ResultEntry,
    ZoneDeletionEntry,
    ZoneEntry,
)
from trueup.aws.route53.spelling import bare_id
from trueup.config.addresses import Address, ProviderAddress
from trueup.config.parse_address import parse_provider_address
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordKey, RecordSet, same
from trueup.dns.zone import Zone
from trueup.engine.engine import StateUpdate
from trueup.operations.native import key_of
from trueup.state.journal_lines import RunStamp
from trueup.state.model import Stored
from trueup.state.past_runs import PastRun

Place: TypeAlias = tuple[str, RecordKey]  # a zone's id, and a key in that zone

UNCONFIRMED = "unconfirmed"  # the remark on a change whose reply was lost, so that it may not have happened


class Write(NamedTuple):
    """A run's last write to a place."""

    request: int  # its position among the run's requests
    provider: ProviderAddress


@dataclass
class DnsRun:
    stamp: RunStamp
    is_finished: bool
    # Each change goes from before the run's first write to a key, to after its last.
    changes: ChangeSet = field(default_factory=ChangeSet)
    created_zones: list[Zone] = field(default_factory=list)  # without ids, which the journal does not keep
    unconfirmed_zones: list[str] = field(default_factory=list)  # the names of those whose fate is not known
    change_ids: list[str] = field(default_factory=list)

    finishes: list[RunStamp] = field(default_factory=list)  # the earlier runs whose changes it includes
    faults: list[Diagnostic] = field(default_factory=list)  # about what could not be read
    left_out: list[Diagnostic] = field(default_factory=list)  # about a run that may belong with it

    writes: dict[Place, Write] = field(default_factory=dict)
    providers: dict[str, ProviderAddress] = field(default_factory=dict)  # by zone id, one that reached it
    # The sets that it left as they were, though it may have given them to other resources.
    handovers: list[Place] = field(default_factory=list)
    # Of each record resource that it wrote: from what the state had before, to what it had after.
    updates: dict[Address, StateUpdate] = field(default_factory=dict)
    # Every record and zone resource, as the state had it at any point of the run.
    objects: list[tuple[Address, Stored]] = field(default_factory=list)

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.stamp.id, "%Y%m%d-%H%M%S-%f").replace(tzinfo=UTC)

    @property
    def deleted_zones(self) -> list[Zone]:
        return [zone.before for zone in self.changes.zones if zone.is_deleted]

    @property
    def changes_records(self) -> bool:
        return any(self.changes.records())

    def changes_name(self, name: str) -> bool:
        return any(change.rrset.name == name for _, change in self.changes.records())

    @property
    def is_empty(self) -> bool:
        return not (self.changes_records or self.created_zones or self.deleted_zones)


def destroyed_zone(run: DnsRun, name_or_id: str) -> tuple[Zone, list[RecordSet]]:
    """With the sets that it had when the run began."""
    name, id = names.canonical(name_or_id), bare_id(name_or_id)
    matches = [zone for zone in run.deleted_zones if zone.id == id or zone.name == name]
    if len(matches) != 1:
        detail = f'Name one by its id. "trueup history {run.stamp.id}" lists those that the run destroyed.'
        raise Error("No such destroyed zone", detail)
    changes = (change for zone, change in run.changes.records() if zone.before is matches[0])
    sets = (change.before for change in changes if change.before)
    return matches[0], sorted(sets, key=lambda rrset: (names.order(rrset.name), rrset.key))


def read_runs(parts: Sequence[PastRun]) -> DnsRun:
    """As one change, which bears the last one's stamp."""
    reader = _Reader(DnsRun(parts[-1].stamp, parts[-1].is_finished))
    for part in parts:
        reader.read(part)
    return reader.result()


class _Outcomes:
    """Whether each write happened, or None where nobody knows."""

    def __init__(self, entries: Sequence[Entry], *, are_noted: bool) -> None:
        self.results = {entry.token: entry for entry in entries if isinstance(entry, ResultEntry)}
        self._looks: dict[str, OutcomeEntry] = {}
        for entry in entries:
            if isinstance(entry, OutcomeEntry):
                earlier = self._looks.get(entry.token, entry)  # emptying a zone may take several tries
                self._looks[entry.token] = entry._replace(sets={**earlier.sets, **entry.sets})
        self._otherwise = True if are_noted else None

    def of(self, token: str, key: RecordKey | None = None) -> bool | None:
        """With no key, of the zone itself."""
        if result := self.results.get(token):
            return result.sent
        if look := self._looks.get(token):
            return look.sets.get(key) if key else look.zone
        return self._otherwise


class _Reader:
    def __init__(self, run: DnsRun) -> None:
        self._run = run
        self._requests = 0
        self._zone_names: dict[str, str] = {}  # by id
        self._deleted: set[str] = set()
        self._changes: dict[Place, RecordChange] = {}
        self._dismissed: dict[Place, RecordChange] = {}
        self._claimed: dict[Place, ProviderAddress] = {}

    def read(self, past: PastRun) -> None:
        writes = [_parsed(entry) for entry in past.entries if "write" in entry]
        readable = list(filter(None, writes))
        self._run.faults += past.faults
        if len(readable) < len(writes):
            detail = f"Some entries of run {past.stamp.id} cannot be read, so it may have changed more."
            self._run.faults.append(warning("The history is damaged", detail))
        are_noted = past.has_outcomes and len(readable) == len(writes)
        outcomes = _Outcomes([entry for _, entry in readable], are_noted=are_noted)
        self._run.change_ids += (bare_id(r.change_id) for r in outcomes.results.values() if r.change_id)
        for provider, entry in readable:
            self._requests += 1
            write = Write(self._requests, provider)
            match entry:
                case ZoneEntry():
                    self._read_creation(entry, outcomes.of(entry.token))
                case ZoneDeletionEntry():
                    self._read_deletion(entry, write, outcomes)
                case BatchEntry() if outcomes.of(entry.token) is not False:
                    self._read_batch(entry, write, outcomes)

    def result(self) -> DnsRun:
        run = self._run
        changed = {place: c for place, c in self._changes.items() if not same(c.before, c.after)}
        by_zone = defaultdict(list)
        for (zone_id, _), change in changed.items():
            by_zone[zone_id].append(change)
        run.changes = ChangeSet(
            [
                ZoneChange(Zone(id, name), by_zone[id], is_deleted=id in self._deleted)
                for id, name in self._zone_names.items()
            ]
        )
        run.handovers = [place for place in self._claimed if place not in changed]
        run.writes |= {place: Write(0, self._claimed[place]) for place in run.handovers}
        return run

    def _read_creation(self, entry: ZoneEntry, happened: bool | None) -> None:
        name = names.canonical(entry.attributes["name"])
        self._note_objects(StateUpdate.from_journal_key(entry.journal_key), entry.attributes)
        if happened is not False:
            self._run.created_zones.append(Zone("", name))
        if happened is None:
            self._run.unconfirmed_zones.append(name)

    def _read_deletion(self, entry: ZoneDeletionEntry, write: Write, outcomes: _Outcomes) -> None:
        self._note_zone(entry, write)
        if entry.journal_key:
            self._note_objects(StateUpdate.from_journal_key(entry.journal_key), None)
        for old in entry.sets:
            happened = outcomes.of(entry.token, old.key)
            self._note_change((entry.zone_id, old.key), RecordChange(old, None), write, happened)
        happened = outcomes.of(entry.token)
        if happened is False:
            return
        if entry.zone_id in self._deleted:  # an earlier try, whose fate was not known
            self._confirm(entry.zone_name)
        self._deleted.add(entry.zone_id)
        if happened is None:
            self._run.unconfirmed_zones.append(entry.zone_name)

    def _read_batch(self, entry: BatchEntry, write: Write, outcomes: _Outcomes) -> None:
        self._note_zone(entry, write)
        self._confirm(entry.zone_name)  # it was there to be written to
        for unit in entry.units:
            happened = outcomes.of(entry.token, next(iter(unit.leaves), None))
            before = {old.key: old for old in unit.replaces}
            for key, after in unit.leaves.items():
                self._note_change((entry.zone_id, key), RecordChange(before.get(key), after), write, happened)
            for journal_key, attributes, *_ in unit.objects:
                update = StateUpdate.from_journal_key(journal_key)
                self._note_objects(update, attributes)
                if happened is False:
                    continue
                _note_update(self._run.updates, update, attributes)
                if attributes:
                    self._claimed[entry.zone_id, key_of(attributes, entry.zone_name)] = write.provider

    def _note_zone(self, entry: BatchEntry | ZoneDeletionEntry, write: Write) -> None:
        self._zone_names[entry.zone_id] = entry.zone_name
        self._run.providers[entry.zone_id] = write.provider

    def _confirm(self, zone_name: str) -> None:
        if zone_name in self._run.unconfirmed_zones:
            self._run.unconfirmed_zones.remove(zone_name)

    def _note_objects(self, update: StateUpdate, attributes: Any) -> None:
        new = update.new and update.new._replace(attributes=attributes)
        self._run.objects += ((update.address, stored) for stored in (update.old, new) if stored)

    def _note_change(self, place: Place, change: RecordChange, write: Write, happened: bool | None) -> None:
        if happened is False:
            self._dismissed[place] = change
            return
        # A write looks as if it never happened where a later one put the set back.
        dismissed = self._dismissed.pop(place, None)
        if dismissed and same(dismissed.after, change.before):
            change = change._replace(before=dismissed.before)
        first = self._changes.get(place, change)
        self._changes[place] = change._replace(before=first.before, remark="" if happened else UNCONFIRMED)
        self._run.writes[place] = write


def _parsed(entry: Mapping[str, Any]) -> tuple[ProviderAddress, Entry] | None:
    """None if any part that the reader needs is damaged."""
    try:
        write = journal_entries.from_json(entry["write"])
        if isinstance(write, ZoneEntry):
            names.canonical(write.attributes["name"])
            StateUpdate.from_journal_key(write.journal_key)
        elif isinstance(write, ZoneDeletionEntry) and write.journal_key:
            StateUpdate.from_journal_key(write.journal_key)
        elif isinstance(write, BatchEntry):
            for journal_key, attributes, *_ in (each for unit in write.units for each in unit.objects):
                StateUpdate.from_journal_key(journal_key)
                if attributes:
                    key_of(attributes, write.zone_name)
        return parse_provider_address(entry["provider"]), write
    except (AttributeError, Error, KeyError, TypeError, ValueError):
        return None


def _note_update(updates: dict[Address, StateUpdate], update: StateUpdate, attributes: Any) -> None:
    new = update.new and update.new._replace(attributes=attributes)
    if earlier := updates.get(update.address):
        # A replacement's delete may come after its create.
        updates[update.address] = earlier._replace(new=new or (earlier.new if update.aside else None))
    elif update.address._replace(deposed="") in updates:
        return  # or even in the next run, which knows the old object as a deposed one
    elif update.old or new:
        updates[update.address] = StateUpdate(update.address, update.old, new)
