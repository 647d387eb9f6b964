"""One pass: which records may be followed, which of those have fallen behind, and writing them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.types import HEALTH_CHECK, RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Error, interrupted
from trueup.dns.recordset import RecordKey
from trueup.engine.engine import Engine, Options, Plan
from trueup.operations.native import reach, stored_of
from trueup.operations.watch.addresses import (
    delegates,
    differ_only_in_addresses,
    holds_address,
    is_address_record,
)
from trueup.operations.watch.events import Event, about, errors, of_recovery, run_warnings, with_values
from trueup.operations.watch.sources import edited_data, read_by, sources_of
from trueup.operations.watch.stale_readers import stale_readers
from trueup.providers.changes import Action, Change
from trueup.state.backend import Backend
from trueup.state.model import State, Stored
from trueup.values.model import Object
from trueup.values.ops import equal, is_known, is_null, same

_TYPES = (RECORD, HEALTH_CHECK)  # a health check goes by the same rules as a record
_FOLLOWED = ("records", "alias")
_PROBED = ("ip_address", "fqdn")
DEFAULT_SHARE, DEFAULT_FLOOR = 25, 5  # one host with a few names must not trip the limit of a small zone


class WatchOptions(NamedTuple):
    write: bool
    max_share: int | None  # in percent

    def allowance(self, size: int) -> int:
        if self.max_share is None:
            return max(DEFAULT_FLOOR, size * DEFAULT_SHARE // 100)
        return size * self.max_share // 100


class Pass:
    """Run it under the lock. `events` has what it did, even where `run` raises."""

    def __init__(self, engine: Engine, backend: Backend, rules: WatchOptions) -> None:
        self._engine, self._backend, self._rules = engine, backend, rules
        self._stored = State()
        self._written: dict[Address, Stored] = {}
        self.events: list[Event] = []
        self.faltered = False  # a call failed, which a provider that starts afresh may get through

    def run(self) -> None:
        engine = self._engine
        engine.expire()
        stored, recovered = engine.recover(self._backend)
        self._stored = stored
        self.events += of_recovery(recovered)
        if self._rules.write:
            self.events += of_recovery(engine.store_recovered(self._backend))
        promises = {address for address in engine.promised(stored) if address.type in _TYPES}
        candidates = (address for type in _TYPES for address in stored_of(stored, type))
        records = {a for a in candidates if not a.deposed and self._may_move(a)}
        edited = self._edited(records)
        trusted = self._trusted(records | (promises - stored.objects.keys()), promises)
        sources = sources_of(engine, stored, trusted)
        fresh = self._refreshed(sources)
        if fresh.objects != stored.objects or promises:
            self._follow(fresh, trusted, edited)
        fresh.objects |= self._written
        self._report_stale(fresh, sources, records)

    def _follow(self, fresh: State, trusted: set[Address], edited: set[Address]) -> None:
        engine, stored = self._engine, self._stored
        changes = {change.address: change for change in self._plan_those_that_pass(fresh, trusted).changes}
        due = {a for a, change in changes.items() if a not in edited and self._is_due(change)}
        if not due:
            return
        # What no written record reads stays as it is stored, and so does what is gone.
        state = stored.copy()
        state.objects |= {a: fresh.objects[a] for a in sources_of(engine, fresh, due)}
        # The new state does not reproduce those that are behind, and a later pass must still trust them.
        behind = {a for a in trusted if a not in changes or not _is_true(changes[a])}
        engine.promise(state, behind)
        held = {a for a, change in changes.items() if change.held and change.action is Action.NO_OP} - edited
        plan = self._plan_those_that_pass(state, due | held)
        if plan.errored:
            return
        writes = [change for change in plan.changes if change.action is not Action.NO_OP]
        if writes and all(map(self._is_due, writes)):
            if self._is_within_limit(writes) and self._rules.write:
                self._write(plan, writes)
            else:
                self.events += [with_values("pending", change) for change in writes]

    def _may_move(self, address: Address) -> bool:
        """Other types count only where they read something, so that a watch reads no zone in vain."""
        record, blocks = self._stored.objects[address].attributes or {}, self._engine.blocks
        reads = read_by(self._engine, address.resource) if address.resource in blocks else ()
        if address.type == HEALTH_CHECK:
            return any(record.get(name) for name in _PROBED) and any(
                r.type not in (ZONE, RECORD) for r in reads
            )
        return is_address_record(record) or (holds_address(record) and any(r.type != ZONE for r in reads))

    def _report_stale(self, fresh: State, sources: set[Address], followed: set[Address]) -> None:
        stale = stale_readers(self._engine, fresh, sources, followed)
        if self._engine.interrupted:
            raise interrupted()
        message = 'An address that it reads has moved, and a watch may not change it. Run "trueup apply".'
        self.events += [Event("blocked", message, str(address)) for address in stale]

    def _plan(self, state: State, addresses: Iterable[Address], options: Options) -> Plan:
        plan = self._engine.plan(state, options._replace(exactly=frozenset(addresses)))
        if self._engine.interrupted:
            raise interrupted()
        return plan

    def _plan_those_that_pass(self, state: State, addresses: set[Address]) -> Plan:
        """One record's error must not keep the others from following."""
        while True:
            plan = self._plan(state, addresses, Options(refresh=False))
            self.events += errors(plan.diagnostics)
            blamed = {d.address for d in plan.diagnostics if d.is_error}
            rest = {address for address in addresses if str(address) not in blamed}
            if rest == addresses:
                return plan
            addresses = rest

    def _edited(self, records: Collection[Address]) -> set[Address]:
        plan = self._plan(self._stored, records, Options("refresh-only"))
        if plan.errored:
            raise Error.of(plan.diagnostics)
        for change in plan.drift:
            done = "deleted" if change.action is Action.DELETE else "changed"
            self.events.append(
                with_values("edited", change, f"It was {done} outside this state, and is left alone.")
            )
        return {change.address for change in plan.drift}

    def _trusted(self, records: set[Address], promises: set[Address]) -> set[Address]:
        """The records that the configuration, evaluated on the stored state, reproduces."""
        plan = self._plan(self._stored, records, Options(refresh=False))
        self.events += errors(d for d in plan.diagnostics if not d.address)
        changes = {change.address: change for change in plan.changes}
        trusted = promises & records
        message = "The configuration and the state do not agree on it. It is not followed until they do."
        for address in sorted(records - trusted, key=lambda address: address.order):
            change = changes.get(address)
            if change and _is_true(change) and self._reads_what_was_applied(address):
                trusted.add(address)
            else:
                event = about("unapplied", change) if change else Event("unapplied", address=str(address))
                self.events.append(event._replace(message=message))
        return trusted

    def _reads_what_was_applied(self, address: Address) -> bool:
        """A record that was pinned to its instance's address has the same value, but must not follow."""
        read = {str(other) for other in read_by(self._engine, address.resource) if other.type != ZONE}
        return read <= set(self._stored.objects[address].dependencies)

    def _refreshed(self, sources: set[Address]) -> State:
        """A source that cannot be read stays as it is stored."""
        edited = edited_data(self._engine, self._stored, sources)
        message = "Its arguments are not those that were applied, so it is not read."
        self.events += [Event("unapplied", message, str(a)) for a in sorted(edited, key=lambda a: a.order)]
        plan = self._plan(self._stored, sources - edited, Options("refresh-only"))
        self.events += errors(plan.diagnostics)
        self.faltered |= plan.errored
        return plan.prior

    def _is_due(self, change: Change) -> bool:
        """Whether it is for a watch to write. Any other difference is reported."""
        before, after = change.before, change.after
        if change.held:
            if change.action is Action.NO_OP:
                self.events.append(about("held", change, f"{change.held}."))
            return change.action is Action.DELETE and not delegates(before or {})
        if change.action is Action.NO_OP:
            return False
        if change.writes and not is_known(after):
            why = "What it reads is gone."
        elif change.address.type == HEALTH_CHECK:
            if change.action is Action.UPDATE and before and after and _agree(before, after, _PROBED):
                return True
            why = "More than its address would change."
        elif delegates(before or after or {}):
            why = "It names a zone's servers."
        elif after and not before and change.import_id is None:
            zone, key = self._place(change)
            if not zone.get(key):
                return True
            self.events.append(
                about("edited", change, "It was created outside this state, and is left alone.")
            )
            return False
        elif change.action is Action.UPDATE and before and after and _only_moves(before, after):
            return True
        else:
            why = "More than its address would change."
        self.events.append(about("blocked", change, f'{why} Run "trueup apply".'))
        return False

    def _place(self, change: Change) -> tuple[LiveZone, RecordKey]:
        record = change.before or change.after
        assert record is not None
        zone = reach(self._engine, self._stored, change.provider).zones.need(record["zone_id"])
        return zone, to_set(record, zone.name).key

    def _is_within_limit(self, writes: Iterable[Change]) -> bool:
        keys: dict[str, set[RecordKey]] = defaultdict(set)
        zones = {}
        for zone, key in (self._place(change) for change in writes if change.address.type == RECORD):
            zones[zone.id] = zone
            keys[zone.id].add(key)
        within = True
        for id, zone in zones.items():
            # Counting what is to come back keeps a removal and its return under the same limit.
            size = zone.count + sum(not zone.get(key) for key in keys[id])
            if len(keys[id]) > (allowed := self._rules.allowance(size)):
                within = False
                message = (
                    f"This pass would change {len(keys[id])} of the {size} record sets in {zone.name[:-1]}, "
                    f'and the limit is {allowed}, so it writes nothing. Check them, then run "trueup apply" '
                    "or raise -max-share."
                )
                self.events.append(Event("limit", message, name=zone.name[:-1]))
        return within

    def _write(self, plan: Plan, writes: Iterable[Change]) -> None:
        plan.outputs = []
        outcome = self._engine.apply(plan, self._backend)
        warnings = {d.address: d.title for d in outcome.diagnostics if not d.is_error}
        for change in writes:
            if outcome.state.objects.get(change.address) != plan.prior.objects.get(change.address):
                note = change.held or warnings.get(str(change.address), "")
                self.events.append(with_values("changed", change, note and f"{note}."))
            if written := outcome.state.objects.get(change.address):
                self._written[change.address] = written
        self.events += [*run_warnings(outcome.diagnostics), *errors(outcome.diagnostics)]
        self.faltered |= outcome.errored
        if not self._engine.interrupted:
            self._update_outputs(outcome.state)

    def _update_outputs(self, state: State) -> None:
        """By the rule for records: only those that the configuration reproduced before."""
        before, after = self._engine.known_outputs(self._stored), self._engine.known_outputs(state)
        for name, stored in self._stored.outputs.items():
            if name in before and name in after and same(before[name], stored.value):
                if is_null(after[name]):
                    del state.outputs[name]
                elif not same(after[name], stored.value):
                    state.outputs[name] = stored._replace(value=after[name])
        self._backend.write(state)


def _is_true(change: Change) -> bool:
    return change.action is Action.NO_OP and not change.held


def _agree(before: Object, after: Object, but_for: Collection[str]) -> bool:
    return all(equal(before[name], after[name]) for name in after if name not in but_for)


def _only_moves(before: Object, after: Object) -> bool:
    if not _agree(before, after, _FOLLOWED):
        return False
    return is_address_record(before) or differ_only_in_addresses(before["records"], after["records"] or ())
