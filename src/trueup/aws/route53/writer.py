"""Sends record changes: checked once more, packed into batches, journalled, and waited for."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from trueup.aws.route53 import absence, batching, zone_rules
from trueup.aws.route53.batching import Edit
from trueup.aws.route53.client import Client, Refused, Unanswered
from trueup.aws.route53.jobs import Jobs
from trueup.aws.route53.live import LiveZone, LiveZones
from trueup.aws.route53.recordset import Key, RecordSet, same
from trueup.aws.route53.schemas import RECORD_SCHEMA
from trueup.aws.route53.write import Write, timeout
from trueup.aws.route53.zone_rules import Draft
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.protocol import Applied, Apply, Live
from trueup.values.json import from_json, plain_json

Results = Mapping[int, Applied | Error]
_Unit = list[Write]


class Memory:
    """What earlier calls of this apply did in one zone."""

    def __init__(self) -> None:
        self.written: dict[Key, Write] = {}
        self.held: dict[tuple[str, str], str] = {}  # why a name and type was not created


class Writer:
    """For the requests of one call, in one zone."""

    def __init__(
        self,
        client: Client,
        zone: LiveZone,
        memory: Memory,
        journal: Callable[[Any], None],
        jobs: Jobs[Results],
    ) -> None:
        self._client, self._zone, self._memory = client, zone, memory
        self._journal, self._jobs = journal, jobs
        self._answered: set[int] = set()

    def run(self, requests: Mapping[int, Apply], on_empty: absence.OnEmpty) -> None:
        zone = self._zone
        try:
            writes = [Write(index, request, zone, on_empty) for index, request in requests.items()]
            with zone.writing:
                zone.load(self._needs(writes))
                self._keeps_name = on_empty == "hold"
                self._send_all(self._check(_units(writes, zone)))
        except Error as error:
            self._jobs.emit({index: error for index in requests if index not in self._answered})

    def _draft(self) -> Draft:
        return Draft(self._zone.id, self._zone.name, self._zone.at)

    def _needs(self, writes: Iterable[Write]) -> list[str]:
        draft = self._draft()
        return [name for write in writes for found in write.sets for name in draft.needs(found)]

    def _emit(self, results: Results) -> None:
        if results:
            self._answered.update(results)
            self._jobs.emit(results)

    def _check(self, units: Iterable[_Unit], maybe_sent: bool = False) -> list[tuple[_Unit, list[Edit]]]:
        """Each unit that can go, with what it has to send as the zone now is. The others are answered."""
        draft, passed = self._draft(), []
        results: dict[int, Applied | Error] = {}
        for unit in units:
            trial = Draft(draft.id, draft.name, draft.at)
            why = next((write.absent for write in unit if write.absent), "")
            edits, faults = ([], {}) if why else self._resolve(unit, trial, maybe_sent)
            for write in unit if not (why or faults) else ():
                for problem in zone_rules.problems(write.new, trial, lambda _: "") if write.new else ():
                    assert write.new
                    why = why or self._memory.held.get((problem.lacks, write.new.type), "")
                    if problem.diagnostic.is_error:
                        faults[write.index] = problem.diagnostic
                    elif write.note.get("unjudged"):
                        write.warnings = [problem.diagnostic]
            if not faults and (fault := zone_rules.too_large(edits)):
                faults[unit[0].index] = fault
            if why and not self._keeps_name and (deletes := [write for write in unit if not write.new]):
                results |= self._hold([write for write in unit if write.new], why)
                passed += self._check([deletes], maybe_sent)
            elif why:
                results |= self._hold(unit, why)
            elif faults:
                results |= _failed(unit, faults)
            else:
                deletes_, creates = batching.net(edits)
                draft.change(deletes_, creates.values())
                self._memory.written.update((write.new.key, write) for write in unit if write.new)
                passed.append((unit, edits))
        self._emit(results)
        return passed

    def _hold(self, unit: _Unit, why: str) -> dict[int, Applied]:
        self._memory.held.update((write.new[:2], why) for write in unit if write.new)
        return {write.index: write.held(why) for write in unit}

    def _resolve(
        self, unit: _Unit, trial: Draft, maybe_sent: bool
    ) -> tuple[list[Edit], dict[int, Diagnostic]]:
        """Compares what the plan saw with what is there. Leaves `trial` as the unit would."""
        faults: dict[int, Diagnostic] = {}
        seen = {old.key: (write, old) for write in unit for old in write.old if not self._taken(write, old)}
        wanted: dict[Key, Write] = {}
        for write in unit:
            if write.new and not write.restores:
                earlier = wanted.get(write.new.key) or self._memory.written.get(write.new.key)
                if fault := write.clash(earlier):
                    faults[write.index] = fault
                wanted[write.new.key] = write
        for write in unit:
            if write.new and write.restores:
                wanted.setdefault(write.new.key, write)
        edits = []
        for key in {**seen, **wanted}:
            present, writer = trial.get(key), wanted.get(key)
            new = writer.new if writer else None
            if same(present, new) and (key in seen or maybe_sent or (writer and writer.overwrites)):
                continue
            if key in seen and not same(present, seen[key][1]):
                faults[seen[key][0].index] = _edited(seen[key][1], present)
            elif key not in seen and present and writer and not writer.overwrites:
                faults.setdefault(writer.index, zone_rules.not_ours(present, trial.id))
            edits.append(Edit(key, (present,) if present else (), new))
        deletes, creates = batching.net(edits)
        trial.change(deletes, creates.values())
        return edits, faults

    def _taken(self, write: Write, old: RecordSet) -> bool:
        """Whether a set that this one leaves has become another resource's during this apply."""
        heir = self._memory.written.get(old.key)
        return heir is not None and heir is not write and not (write.new and write.new.key == old.key)

    def _send_all(self, checked: list[tuple[_Unit, list[Edit]]]) -> None:
        self._emit({w.index: w.done(self._client) for unit, edits in checked if not edits for w in unit})
        units = {id(edits): unit for unit, edits in checked}
        for batch in batching.pack(edits for _, edits in checked if edits):
            self._send([(units[id(edits)], edits) for edits in batch])

    def _send(self, batch: list[tuple[_Unit, list[Edit]]]) -> None:
        writes = [write for unit, _ in batch for write in unit]
        token = uuid.uuid4().hex
        self._journal(_intent(token, self._zone.id, batch))
        attempts, maybe_sent = self._client.attempts(), False
        while True:
            steps = batching.steps(edit for _, edits in batch for edit in edits)
            try:
                change = self._client.change(self._zone.id, steps) if steps else None
                break
            except Unanswered:
                if not next(attempts, False):
                    raise
                maybe_sent = True
                batch = self._look_again(batch, maybe_sent)
                writes = [write for unit, _ in batch for write in unit]
            except Refused as refusal:
                if not maybe_sent:
                    self._conclude(token, sent=False)
                if refusal.code not in ("InvalidChangeBatch", "InvalidInput"):
                    raise
                self._isolate(batch, refusal, maybe_sent)
                return
        self._zone.record(steps)
        if not maybe_sent:
            self._conclude(token, sent=True)
        self._answered.update(write.index for write in writes)
        self._jobs.start(partial(self._finish, writes, change))

    def _conclude(self, token: str, sent: bool) -> None:
        with suppress(Error):  # without this entry, recovery asks the zone
            self._journal({"kind": "result", "token": token, "sent": sent})

    def _look_again(
        self, batch: list[tuple[_Unit, list[Edit]]], maybe_sent: bool
    ) -> list[tuple[_Unit, list[Edit]]]:
        self._zone.reload(self._needs(write for unit, _ in batch for write in unit))
        return self._check([unit for unit, _ in batch], maybe_sent)

    def _isolate(self, batch: list[tuple[_Unit, list[Edit]]], refusal: Refused, maybe_sent: bool) -> None:
        """Route 53 does not say which change it refused. The zone may tell; if not, halving will."""
        again = self._look_again(batch, maybe_sent)
        if again != batch:
            self._send_all(again)
            return
        if len(batch) > 1:
            self._send(batch[: len(batch) // 2])
            self._send(batch[len(batch) // 2 :])
            return
        ((unit, _),) = batch
        fault = Diagnostic(
            "Route 53 refused the change", f"{refusal.reason}\nThis record was left as it was."
        )
        self._emit(_failed(unit, dict.fromkeys((write.index for write in unit), fault)))

    def _finish(self, writes: Sequence[Write], change: Any) -> None:
        faults: Sequence[Diagnostic] = ()
        try:
            if change:
                self._client.wait(change, min(timeout(write.request) for write in writes))
        except Error as error:
            faults = error.diagnostics
        self._jobs.emit({write.index: write.done(self._client, faults) for write in writes})


def _units(writes: Sequence[Write], zone: LiveZone) -> list[_Unit]:
    by_owner: dict[Any, list[Write]] = defaultdict(list)
    for write in writes:
        by_owner[write.request.address].append(write)
    edits = []
    for write in writes:
        taken = zone.get(write.new.key) if write.new else None
        edits.append(Edit(write.request.address, (*write.old, *filter(None, [taken])), write.new))
    return [
        [write for owner in dict.fromkeys(edit.owner for edit in unit) for write in by_owner[owner]]
        for unit in batching.ordered(batching.units(edits))
    ]


def _edited(seen: RecordSet, present: RecordSet | None) -> Diagnostic:
    return Diagnostic(
        "The record was changed by someone else",
        f"{seen} was {'edited' if present else 'deleted'} after the plan was made, so trueup left it alone.\n"
        "Plan again to see the difference.",
    )


def _failed(unit: _Unit, faults: Mapping[int, Diagnostic]) -> dict[int, Error]:
    culprit = next(write for write in unit if write.index in faults).request.address
    bystander = Diagnostic(
        "The change was not sent", f"It must go together with that of {culprit}, which failed."
    )
    return {write.index: Error.of([faults.get(write.index, bystander)]) for write in unit}


def _intent(token: str, zone_id: str, batch: list[tuple[_Unit, list[Edit]]]) -> dict[str, Any]:
    units = [
        {
            "leaves": [[edit.owner, edit.new] for edit in edits],
            "objects": [[write.request.ticket(), plain_json(write.request.planned.value)] for write in unit],
        }
        for unit, edits in batch
    ]
    return {"kind": "batch", "token": token, "zone": zone_id, "units": units}


def recover(zones: LiveZones, entry: Any, sent: bool | None) -> Iterator[tuple[Any, Live | None]]:
    """`sent` is the journalled result, if the run lived to write one."""
    zone = zones.find(entry["zone"]) if sent is None else None
    if zone:
        zone.load(key[0] for unit in entry["units"] for key, _ in unit["leaves"])
    for unit in entry["units"]:
        leaves = ((tuple(key), RecordSet.from_json(new)) for key, new in unit["leaves"])
        if sent or (zone and all(same(zone.get(key), new) for key, new in leaves)):
            for ticket, value in sorted(unit["objects"], key=lambda pair: pair[1] is not None):
                yield ticket, value and Live(from_json(value, RECORD_SCHEMA.type))
