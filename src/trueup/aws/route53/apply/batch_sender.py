"""Sends record changes: packed into batches, journalled, and waited for."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from trueup.aws.auth.errors import DENIED
from trueup.aws.route53 import batching
from trueup.aws.route53.api.client import Client, Crowded, Refused, Unanswered
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.apply import preflight
from trueup.aws.route53.apply.owners import Owners, Writer
from trueup.aws.route53.apply.preflight import CheckedUnit, Preflight, ZoneProgress
from trueup.aws.route53.apply.record_write import RecordWrite, timeout
from trueup.aws.route53.journal_entries import BatchEntry, BatchUnit, RecordObject, ResultEntry
from trueup.aws.route53.resources import absent_values
from trueup.aws.route53.rules.conflicts import names_needed
from trueup.concurrency import Jobs
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.dns.recordset import is_apex_ns_or_soa
from trueup.dns.rules.settings import Settings
from trueup.logs import Log
from trueup.providers.protocol import Accepted, Applied, Apply
from trueup.values.json import plain_json

Results: TypeAlias = Mapping[int, Applied | Accepted | Error]

_log = Log("trueup.route53")

# Refusals that one change can cause, so that the others may pass without it.
_ONE_CHANGE = frozenset(
    {
        "InvalidChangeBatch",
        "InvalidInput",
        "NoSuchCidrCollectionException",
        "NoSuchCidrLocationException",
        "NoSuchHealthCheck",
    }
)
_UPSERTED = warning(
    "The record was written with UPSERT",
    "IAM denied CREATE or DELETE, so trueup read the record again and then overwrote it, as Terraform does. "
    "An edit by someone else between those two requests is lost unnoticed.\n"
    "To rule that out, allow all three in route53:ChangeResourceRecordSetsActions.",
)
_ALLOW_WHOLE = "To have them made in one step, let one of those configurations change all of these records."
_SENT_APART = warning(
    "The changes were sent apart",
    "This one belongs in one batch with changes of another provider configuration. IAM denied that batch to "
    "each, so each sent its own part, as in Terraform. A name may have had no answer in between.\n"
    f"{_ALLOW_WHOLE}",
)
_PART_FAILED = Diagnostic("The change was not sent", "It must go together with another, which was not made.")


class _RefusedBatch(NamedTuple):
    refusal: Refused
    batch: list[CheckedUnit]  # as it was last checked
    maybe_sent: bool


@dataclass
class BatchSender:
    """For the requests of one call, in one zone."""

    owners: Owners
    zone: LiveZone
    progress: ZoneProgress
    on_empty: absent_values.OnEmpty
    rules: Settings
    jobs: Jobs[Results]
    _answered: set[int] = field(default_factory=set)
    _unsent: set[int] = field(default_factory=set)  # of those, the ones that failed or were held
    _needs_upserts: set[Writer] = field(default_factory=set)  # IAM allowed one where it denied the exact form

    _most_units: int = batching.MAX_ELEMENTS  # in one batch; fewer while others use up the rate limit

    def run(self, requests: Mapping[int, Apply]) -> None:
        try:
            writes = [
                RecordWrite(index, request, self.zone, self.on_empty) for index, request in requests.items()
            ]
            with self.zone.writing:
                if any(is_apex_ns_or_soa(s, self.zone.name) for write in writes for s in write.sets):
                    self.zone.stop_assuming()
                else:
                    self.zone.assume_empty_if_new()
                self.zone.load(self._needs(writes))
                checks = self._check(preflight.units(writes, self.zone), maybe_sent=False)
                if any(isinstance(answer, Error) for answer in checks.answers.values()):
                    # What the plan read may be out of date, as another configuration writes here too.
                    self.zone.reload(self._needs(writes))
                    checks = self._check(preflight.units(writes, self.zone), maybe_sent=False)
                self._answer(checks.answers)
                self._send_all(checks.to_send, maybe_sent=False)
        except Error as error:
            self._answer({index: error for index in requests if index not in self._answered})

    def _needs(self, writes: Iterable[RecordWrite]) -> list[str]:
        zone = self.zone.as_zone()
        return [name for write in writes for rrset in write.sets for name in names_needed(zone, rrset)]

    def _answer(self, results: Results) -> None:
        if results:
            self._answered.update(results)
            self._unsent.update(results)
            self.jobs.emit(results)

    def _check(self, units: Iterable[Sequence[RecordWrite]], maybe_sent: bool) -> Preflight:
        checks = Preflight(
            self.zone,
            self.progress,
            self.rules,
            keep_answering=self.on_empty in ("auto", "hold"),
            maybe_sent=maybe_sent,
        )
        for unit in units:
            checks.check(unit)
        return checks

    def _check_again(self, batch: list[CheckedUnit], maybe_sent: bool) -> list[CheckedUnit]:
        self.zone.reload(self._needs(_writes(batch)))
        checks = self._check([unit.writes for unit in batch], maybe_sent)
        self._answer(checks.answers)
        return checks.to_send

    def _send_all(self, units: list[CheckedUnit], maybe_sent: bool) -> None:
        for rest in batching.pack(units, lambda unit: unit.edits):
            while rest:
                batch = rest[: self._most_units]
                try:
                    self._send(batch, maybe_sent)
                except Crowded:
                    self._most_units = max(1, len(batch) // 4)
                    rest = [unit for unit in rest if unit.writes[0].index not in self._answered]
                else:
                    self._most_units += -(-self._most_units // 8)
                    rest = rest[len(batch) :]

    def _send(self, batch: list[CheckedUnit], maybe_sent: bool, halving: bool = False) -> None:
        for writer in self.owners.may_send(batch):
            if (refused := self._offer(writer, batch, maybe_sent, halving)) is None:
                return
            refusal, batch, maybe_sent = refused
            if refusal.code in _ONE_CHANGE:
                self._isolate(batch, refusal, maybe_sent, halving)
                return
        # A policy can allow some names and types, and not others.
        shared = [unit for unit in batch if self.owners.is_shared(unit)]
        if shared and len(shared) < len(batch):
            self._send(shared, maybe_sent)
            self._send([unit for unit in batch if not self.owners.is_shared(unit)], maybe_sent)
        elif len(batch) == 1 and len(parts := self.owners.parts(batch[0])) > 1:
            self._send_apart(parts, maybe_sent)
        else:
            self._halve(batch, refusal.diagnostics[0], maybe_sent)

    def _send_apart(self, parts: dict[Writer, CheckedUnit], maybe_sent: bool) -> None:
        """A part that writes goes first if it can. If another is in its way, it has at least passed IAM."""
        for part in parts.values():
            for write in part.writes:
                write.warnings = [*write.warnings, _SENT_APART]
        blocked: dict[Writer, Refused] = {}  # since the last part that went through
        while writer := next((each for each in parts if each not in blocked), None):
            if refused := self._offer(writer, [parts[writer]], maybe_sent, is_part=True):
                if refused.refusal.code != "InvalidChangeBatch":
                    self._fail_parts(parts, writer, refused.refusal.diagnostics[0])
                    return
                blocked[writer] = refused.refusal
            elif any(write.index in self._unsent for write in parts.pop(writer).writes):
                self._fail_parts(parts, None, _PART_FAILED)
                return
            else:
                blocked.clear()
        if blocked:
            writer, refusal = next(iter(blocked.items()))
            self._fail_parts(parts, writer, _not_taken_apart(refusal))

    def _fail_parts(
        self, parts: Mapping[Writer, CheckedUnit], culprit: Writer | None, fault: Diagnostic
    ) -> None:
        if writes := _writes(parts.values()):
            at_fault = parts[culprit].writes if culprit else writes
            self._answer(preflight.failed(writes, {write.index: fault for write in at_fault}))

    def _offer(
        self,
        writer: Writer,
        batch: list[CheckedUnit],
        maybe_sent: bool,
        halving: bool = False,
        *,
        upsert: bool = False,
        is_part: bool = False,
    ) -> _RefusedBatch | None:
        """Gives back what IAM denied, or what Route 53 refused for one of its changes."""
        client = writer.client
        upsert = upsert or writer in self._needs_upserts
        if upsert and not is_part:  # a part need not pass by itself, and its whole has just been checked
            batch = self._check_again(batch, maybe_sent)  # Route 53 will compare nothing
        token, change, attempts, run = uuid.uuid4().hex, None, client.attempts(), ""
        if units := [_journalled(client, unit) for unit in batch if _matters(unit)]:
            run = writer.journal(BatchEntry(token, self.zone.id, units, self.zone.name))
        while steps := batching.steps(edit for unit in batch for edit in unit.edits):
            _log.info("Sending a batch", batch=token, changes=len(steps))
            for write in _writes(batch):
                _log.trace("In the batch", batch=token, address=write.request.address)
            try:
                sent = batching.as_upserts(steps) if upsert else steps
                # After a lost reply only this call knows to look first, so it does not hand the batch back.
                change = client.change(self.zone.id, sent, run, can_shrink=len(batch) > 1 and not maybe_sent)
                break
            except Unanswered:
                if not next(attempts, False):
                    raise
                batch, maybe_sent = self._check_again(batch, True), True
            except Refused as refusal:
                if not maybe_sent:
                    _conclude(writer, ResultEntry(token, sent=False))
                if refusal.code in _ONE_CHANGE:
                    return _RefusedBatch(refusal, batch, maybe_sent)
                if refusal.code not in DENIED:
                    raise
                if not upsert and steps[-1][0] == "CREATE" and (len(batch) == 1 or not halving):
                    return self._offer(writer, batch, maybe_sent, halving, upsert=True, is_part=is_part)
                return _RefusedBatch(refusal, batch, maybe_sent)
        if change and not maybe_sent:
            _conclude(writer, ResultEntry(token, sent=True, change_id=change["Id"]))
        writes = _writes(batch)
        if upsert and change:
            self._needs_upserts.add(writer)
            for write in (write for unit in batch if unit.edits for write in unit.writes):
                write.warnings = [*write.warnings, _UPSERTED]
        self.zone.record(steps)
        self.progress.written.update(preflight.claimed(writes))
        self._answered.update(write.index for write in writes)
        if change and (awaited := [write for write in writes if write.request.wants_acceptance]):
            self.jobs.emit({write.index: Accepted(write.value) for write in awaited})
        self.jobs.start(partial(self._finish, client, writes, change))
        return None

    def _isolate(self, batch: list[CheckedUnit], refusal: Refused, maybe_sent: bool, halving: bool) -> None:
        """Route 53 does not say which change it refused. The zone may tell; if not, halving will."""
        again = batch if halving and len(batch) > 1 else self._check_again(batch, maybe_sent)
        if again != batch:
            self._send_all(again, maybe_sent)
        else:
            fault = Diagnostic("Route 53 refused the change", f"{refusal.reason}\nThe record is as it was.")
            self._halve(batch, fault, maybe_sent)

    def _halve(self, batch: list[CheckedUnit], fault: Diagnostic, maybe_sent: bool) -> None:
        if len(batch) > 1:
            self._send(batch[: len(batch) // 2], maybe_sent, halving=True)
            self._send(batch[len(batch) // 2 :], maybe_sent, halving=True)
        else:
            writes = _writes(batch)
            self._answer(preflight.failed(writes, {write.index: fault for write in writes}))

    async def _finish(self, client: Client, writes: Sequence[RecordWrite], change: Any) -> None:
        try:
            if change:
                await client.wait(change, min(timeout(write.request) for write in writes))
        except Error as error:
            # An object given with an error would be tainted. The journal enters it as it is.
            self.jobs.emit({write.index: error for write in writes})
        else:
            self.jobs.emit({write.index: write.done(client) for write in writes})


def _conclude(writer: Writer, result: ResultEntry) -> None:
    with suppress(Error):  # without this entry, recovery asks the zone
        writer.journal(result)


def _not_taken_apart(refusal: Refused) -> Diagnostic:
    return Diagnostic(
        "Route 53 refused the change",
        f"{refusal.reason}\nIAM denied its whole batch to each provider configuration, so it was sent by "
        f"itself.\n{_ALLOW_WHOLE}",
    )


def _writes(batch: Iterable[CheckedUnit]) -> list[RecordWrite]:
    return [write for unit in batch for write in unit.writes]


def _matters(unit: CheckedUnit) -> bool:
    """Whether it changes a set, or who has one."""
    return bool(unit.edits) or any(write.request.prior is None for write in unit.writes)


def _journalled(client: Client, unit: CheckedUnit) -> BatchUnit:
    objects = [
        RecordObject(w.request.journal_key(), plain_json(w.value), w.identity(client), w.private)
        for w in unit.writes
    ]
    if not unit.edits:
        # The sets only change hands. Their old owners may next be journalled with other sets.
        kept = [write.new for write in unit.writes if write.new]
        return BatchUnit({rrset.key: rrset for rrset in kept}, objects, kept)
    leaves = {edit.owner: edit.new for edit in unit.edits}
    return BatchUnit(leaves, objects, [old for edit in unit.edits for old in edit.old])
