"""The last check before sending: against the zone as it is now, with every value known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.aws.route53 import batching
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.apply.record_write import RecordWrite
from trueup.aws.route53.batching import Edit
from trueup.aws.route53.resources import takeover
from trueup.aws.route53.rules import aliases, conflicts, limits, ownership, stale_plan
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.records import EditedRecords
from trueup.dns.recordset import RecordKey, same, with_unknown_fields
from trueup.dns.rules import loss
from trueup.dns.rules.report import as_diagnostics
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone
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
        for unit in batching.ordered(batching.units(edits, zone.refuses_occlusion))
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
        self._records = EditedRecords(zone)  # with the units that have passed
        self._draft = Zone(zone.id, zone.name, self._records)
        self._progress, self._keep_answering, self._maybe_sent = progress, keep_answering, maybe_sent
        self._rules = rules
        self._chains = aliases.AliasChains()
        self._passed: dict[RecordKey, RecordWrite] = {}

    def check(self, unit: Sequence[RecordWrite]) -> None:
        if why := next((write.absent for write in unit if write.absent), ""):
            self._hold(unit, why)
            return
        faults: dict[int, Diagnostic] = {}
        edits = list(self._edits(unit, faults))
        deletes, creates = batching.net(edits)
        result = dict.fromkeys(deletes) | creates
        trial = self._draft.edited(result)
        self._chains.forget(creates)
        for write in () if faults else unit:
            if not write.new or write.new.key not in creates:
                continue
            for problem in conflicts.problems(write.new, self._draft, trial, chains=self._chains):
                if why := self._progress.held.get((problem.lacks, write.new.type), ""):
                    self._hold(unit, why)
                    return
                for diagnostic in self._graded(problem.finding, write):
                    if diagnostic.is_error:
                        faults[write.index] = diagnostic
                    elif write.note.warn_at_apply:
                        write.warnings = [diagnostic]
        if not faults and (fault := limits.too_large(edits)):
            faults[unit[0].index] = self._refusal(fault, unit[0])
        if faults:
            self.answers |= failed(unit, faults)
            return
        if not self._maybe_sent:  # or else what is there may be its own work
            for write in unit:
                self._note_takeover(write)
        self._records.edit(result)
        self._passed.update(claimed(unit))
        self.to_send.append(CheckedUnit(unit, edits))

    def _note_takeover(self, write: RecordWrite) -> None:
        """Only now is every name known, such as that of a certificate's validation."""
        present = self._draft.get(write.new.key) if write.new else None
        if not (write.new and present and write.finds(present, self._draft.name)):
            return
        if claimant := self._claimant(present.key):
            write.taken_over = claimant.taken_over
            return
        write.taken_over = takeover.digests(present)
        if not write.note.takes_over and (finding := loss.overwritten(present, write.new)):
            write.warnings = [each._replace(severity="warning") for each in self._graded(finding, write)]

    def _graded(self, finding: Finding, write: RecordWrite) -> list[Diagnostic]:
        return as_diagnostics([finding], self._rules, write.request.address, write.request.sensitive)

    def _refusal(self, finding: Finding, write: RecordWrite) -> Diagnostic:
        """For a rule that cannot be lowered or ignored."""
        [diagnostic] = self._graded(finding, write)
        return diagnostic

    def _hold(self, unit: Sequence[RecordWrite], why: str) -> None:
        deletes = [] if self._keep_answering else [write for write in unit if not write.request.planned.value]
        self._progress.held.update(((name, type), why) for name, type, _ in claimed(unit))
        self.answers |= {write.index: write.held(why, self._rules) for write in unit if write not in deletes}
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
                    faults[write.index] = self._refusal(fault, write)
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
                faults[leaver.index] = self._refusal(stale_plan.edited(old, present), leaver)
            elif not leaver and present and writer and not writer.overwrites:
                faults.setdefault(
                    writer.index, self._refusal(ownership.not_ours(present, self._draft.id), writer)
                )
            if new:
                # An update that changes the set identifier finds nothing at the new key.
                former = self._draft.get(writer.old[0].key) if writer and writer.old else None
                new = with_unknown_fields(new, present or former)
            yield Edit(key, (present,) if present else (), new)


def claimed(writes: Iterable[RecordWrite]) -> dict[RecordKey, RecordWrite]:
    return {write.new.key: write for write in writes if write.new and not write.restores}


def failed(unit: Sequence[RecordWrite], faults: Mapping[int, Diagnostic]) -> dict[int, Applied | Error]:
    culprit = next(write for write in unit if write.index in faults).request.address
    others = Diagnostic(
        "The change was not sent", f"It must go together with that of {culprit}, which failed."
    )
    own = {write.request.address: faults[write.index] for write in unit if write.index in faults}
    return {write.index: Error.of([own.get(write.request.address, others)]) for write in unit}
