"""The last check before sending: against the zone as it is now, with every value known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.apply.record_write import RecordWrite
from trueup.aws.route53.dns import batching
from trueup.aws.route53.dns.batching import Edit
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.rules import conflicts
from trueup.aws.route53.rules.conflicts import ZoneDraft
from trueup.aws.route53.rules.settings import Settings
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.protocol import Applied


class CheckedUnit(NamedTuple):
    """Writes that stand or fall together, and what is left to send for them."""

    writes: Sequence[RecordWrite]
    edits: list[Edit]  # one for each key, which is its owner


@dataclass
class ZoneProgress:
    """What this apply has done so far in one zone."""

    written: dict[RecordKey, RecordWrite] = field(default_factory=dict)
    held: dict[tuple[str, str], str] = field(default_factory=dict)  # why a name and type was not written


def units(writes: Sequence[RecordWrite], zone: LiveZone) -> list[Sequence[RecordWrite]]:
    """The atomic groups, in the order to send them."""
    by_address: dict[Address, list[RecordWrite]] = defaultdict(list)
    edits = []
    for write in writes:
        by_address[write.request.address].append(write)
        there = zone.get(write.new.key) if write.new else None
        edits.append(Edit(write.request.address, (*write.old, there) if there else write.old, write.new))
    return [
        [write for address in dict.fromkeys(edit.owner for edit in unit) for write in by_address[address]]
        for unit in batching.ordered(batching.units(edits))
    ]


class Preflight:
    """Checks units. Those that pass are in `to_send`, and the rest have their `answers`."""

    def __init__(
        self,
        zone: LiveZone,
        progress: ZoneProgress,
        rules: Settings,
        *,
        keep_answering: bool,
        maybe_sent: bool,
    ) -> None:
        """With `maybe_sent`, a request for these units went unanswered, so their results may be there."""
        self.to_send: list[CheckedUnit] = []
        self.answers: dict[int, Applied | Error] = {}
        self._draft = ZoneDraft(zone.id, zone.name, zone.at)
        self._progress, self._keep_answering, self._maybe_sent = progress, keep_answering, maybe_sent
        self._rules = rules
        self._passed: dict[RecordKey, RecordWrite] = {}

    def check(self, unit: Sequence[RecordWrite]) -> None:
        if why := next((write.absent for write in unit if write.absent), ""):
            self._hold(unit, why)
            return
        faults: dict[int, Diagnostic] = {}
        edits = list(self._edits(unit, faults))
        deletes, creates = batching.net(edits)
        trial = ZoneDraft(self._draft.id, self._draft.name, self._draft.at)
        trial.change(deletes, creates.values())
        for write in () if faults else unit:
            if not write.new or write.new.key not in creates:
                continue
            for problem in conflicts.problems(write.new, trial, lambda _: ""):
                if why := self._progress.held.get((problem.lacks, write.new.type), ""):
                    self._hold(unit, why)
                    return
                for diagnostic in self._rules.graded([problem.diagnostic], write.request.address):
                    if diagnostic.is_error:
                        faults[write.index] = diagnostic
                    elif write.note.warn_at_apply:
                        write.warnings = [diagnostic]
        if not faults and (fault := conflicts.too_large(edits)):
            faults[unit[0].index] = fault
        if faults:
            self.answers |= failed(unit, faults)
            return
        self._draft.change(deletes, creates.values())
        self._passed.update(claimed(unit))
        self.to_send.append(CheckedUnit(unit, edits))

    def _hold(self, unit: Sequence[RecordWrite], why: str) -> None:
        deletes = [] if self._keep_answering else [write for write in unit if not write.request.planned.value]
        self._progress.held.update(((name, type), why) for name, type, _ in claimed(unit))
        self.answers |= {write.index: write.held(why) for write in unit if write not in deletes}
        if deletes:
            self.check(deletes)

    def _claimant(self, key: RecordKey) -> RecordWrite | None:
        return self._passed.get(key) or self._progress.written.get(key)

    def _edits(self, unit: Sequence[RecordWrite], faults: dict[int, Diagnostic]) -> Iterable[Edit]:
        """Compares what the plan saw with what is there."""
        wanted: dict[RecordKey, RecordWrite] = {}
        for write in unit:
            if write.new and not write.restores:
                key = write.new.key
                if fault := write.clash(wanted.get(key) or self._claimant(key)):
                    faults[write.index] = fault
                wanted[key] = write
        # A set that another resource has written during this apply is no longer anyone's to delete.
        seen = {
            old.key: (write, old)
            for write in unit
            for old in write.old
            if old.key in wanted or not self._claimant(old.key)
        }
        for key in {**seen, **wanted}:
            present, writer = self._draft.get(key), wanted.get(key)
            leaver, old = seen.get(key, (None, None))
            new = writer.new if writer else leaver.new if leaver and leaver.restores else None
            if same(present, new) and (leaver or self._maybe_sent or (writer and writer.overwrites)):
                continue
            if leaver and old and not same(present, old):
                faults[leaver.index] = _edited(old, present)
            elif not leaver and present and writer and not writer.overwrites:
                faults.setdefault(writer.index, conflicts.not_ours(present, self._draft.id))
            yield Edit(key, (present,) if present else (), new)


def claimed(writes: Iterable[RecordWrite]) -> dict[RecordKey, RecordWrite]:
    return {write.new.key: write for write in writes if write.new and not write.restores}


def _edited(seen: RecordSet, present: RecordSet | None) -> Diagnostic:
    return Diagnostic(
        "The record was changed by someone else",
        f"{seen} was {'edited' if present else 'deleted'} after the plan was made, so trueup left it alone.\n"
        "Plan again to see the difference.",
    )


def failed(unit: Sequence[RecordWrite], faults: Mapping[int, Diagnostic]) -> dict[int, Applied | Error]:
    culprit = next(write for write in unit if write.index in faults).request.address
    others = Diagnostic(
        "The change was not sent", f"It must go together with that of {culprit}, which failed."
    )
    own = {write.request.address: faults[write.index] for write in unit if write.index in faults}
    return {write.index: Error.of([own.get(write.request.address, others)]) for write in unit}
