"""Carries out the writes and deletes of one step. It fills in unknowns, and decides nothing new."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.engine.applying.stale import losses
from trueup.engine.applying.steps import Step
from trueup.engine.evaluation.effect_links import Views, provider_instance_of
from trueup.engine.evaluation.ignore_changes import ignored_marks
from trueup.engine.evaluation.provisioners import provision
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.settling_sources import provider_of, settles, sources
from trueup.engine.evaluation.stored_objects import hidden_paths, provider_object, reshape, with_marks
from trueup.engine.evaluation.walk import Instance, Walk
from trueup.engine.planning.data import read_data
from trueup.engine.planning.managed import differing
from trueup.engine.planning.orphans import destroy_provisioners
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import as_warnings, placed
from trueup.engine.runtime.events import Operation, shown_id
from trueup.engine.runtime.lost_values import LostValues
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.engine.stored.state_updates import StateUpdate, journal_entry
from trueup.lang.scope import Host
from trueup.providers.changes import Action, Change
from trueup.providers.consistency import incompatible
from trueup.providers.protocol import (
    Accepted,
    Applied,
    Apply,
    Owner,
    Planned,
    Provider,
    ProviderObject,
    Refresh,
    Replies,
)
from trueup.state.backend import Backend
from trueup.state.model import Stored
from trueup.values.absent import has_absent
from trueup.values.marks import mark
from trueup.values.model import Object, Path
from trueup.values.ops import equal, is_known, unknowns_to_null

_COUNTED: dict[Operation, str] = {"create": "added", "update": "changed", "delete": "destroyed"}


class Job(NamedTuple):
    """One request to a provider, with what is needed to enter its reply."""

    change: Change
    operation: Operation
    request: Apply
    update: StateUpdate
    instance: Instance | None = None  # None for a delete
    paths: tuple[Path, ...] = ()
    withdraws: bool = False  # a delete that the run can do without


class _FinalPlan(NamedTuple):
    """One change, planned again during apply with a configuration that is wholly known."""

    instance: Instance
    prior: ProviderObject | None  # None for a create or a replacement
    config: Object  # with ignore_changes applied
    planned: Planned
    value: Object  # `planned.value`, which a write always has
    paths: tuple[Path, ...]  # the sensitive ones


class WriteWalk(Walk):
    def __init__(self, context: RunContext, plan: Plan, backend: Backend) -> None:
        super().__init__(context, plan.prior, Host(applying=True, plan_time=plan.time))
        context.conceal_names(plan.secret_names())
        self.plan, self.backend = plan, backend
        self.state = plan.prior.copy()
        self.shape = self.pool.shape(plan.stored)
        self.views = Views(self.graph, plan.links)
        self.counts: Counter[str] = Counter()
        self.written: list[Change] = []  # those that reached their provider
        self.results: dict[Address, Object] = {}  # of the creates and updates among those
        self.held = {change.address for change in plan.changes if change.held}
        self.unwritten: set[Address] = set()  # the plan showed a new value for each, but it was held
        self.unmade = {change.address for change in plan.changes if change.is_unmade}
        self.refused: set[Address] = set()  # their provider gave an error
        self.is_unsaved = False  # whether a result is known to neither the stored state nor the journal
        self._senders: dict[Provider, Callable[[Sequence[Apply]], Replies[Applied | Accepted]]] = {}
        self._aside = os.urandom(4).hex()  # the deposed key of whatever this run replaces
        self._next_save = 0.0
        self._lost: tuple[int, LostValues] | None = None  # with the moment that it is of

    def save(self) -> None:
        self.is_unsaved, began = False, time.monotonic()
        reshape(self.state, self.shape)
        self.backend.write(self.state)
        # A large state must not spend the run being saved.
        self._next_save = began + 5 * (time.monotonic() - began)

    def idle(self) -> None:
        if self.is_unsaved and time.monotonic() >= self._next_save:
            try:
                self.save()
            except Error:
                self.scheduler.interrupted = True  # the last save tries again, and says what to do
        super().idle()

    async def carry_out(self, step: Step, on_accepted: Callable[[], None] | None = None) -> None:
        """`on_accepted` is called if all of its changes are made, and only their publication remains."""
        jobs: list[Job] = []
        change = None
        try:
            for change in step.writes:
                jobs += await self._prepare_write(change, alone=len(step.writes) + len(step.deletes) == 1)
            for change in step.deletes:
                jobs += await self._prepare_delete(change)
        except Error as error:
            assert change is not None
            self._report(change, error)
            raise Blocked from None
        if jobs:
            is_whole = not any(change.address in self.unwritten for change in step.writes)
            await self._send(jobs, on_accepted if is_whole else None)
        for change in step.deletes:
            if change.action is Action.FORGET:
                del self.state.objects[change.address]
                self.counts["forgotten"] += 1

    def _report(self, change: Change, found: Error | Sequence[Diagnostic]) -> None:
        block = self.graph.blocks.get(change.address.resource)
        self.diagnostics += placed(found, block, change.address)

    def _prior(self, change: Change) -> ProviderObject | None:
        return (
            provider_object(self.plan.prior.objects[change.address], change.before) if change.before else None
        )

    async def _prepare_write(self, change: Change, *, alone: bool) -> list[Job]:
        """Evaluates the configuration again, now that what it reads is written. `alone` is in its step."""
        block = self.graph.blocks[change.address.resource]
        if block.opens:
            await self.ephemerals.open(block.opens)
        instance = self.instance(block, change.address, self.diagnostics)
        written, marks = self.configuration(instance)
        if change.action is Action.NO_OP and (not change.held or is_known(change.after)):
            # It is here only for its conditions.
            assert change.after is not None
            self.publish(instance, change.after, change.sensitive_after)
            return []
        if not is_known(written):
            raise Blocked  # it reads something that was held or postponed; settling takes it up
        if change.action is Action.READ:
            self.publish(instance, *await read_data(self, self.state, instance, written, marks))
            return []
        if has_absent(written) and self._is_deprived(change, instance):
            self.deprived.add(change.address)
        final = await self._plan_again(change, instance, written, marks)
        if final.planned.is_unmade:
            self.unmade.add(change.address)
        if final.planned.held or change.action is Action.NO_OP:
            return await self._hold(change, final, alone=alone)
        self._check_final(change, final)
        if final.planned.is_partial:
            self.held.add(change.address)
            if not (is_known(change.config) or change.address in self.deprived):
                self.unwritten.add(change.address)
        return self._write(change, final, alone=alone)

    def _is_deprived(self, change: Change, instance: Instance) -> bool:
        """Whether it points at a target that the run has given up by now."""
        pointing = instance.service.provider_instance.provider.traits(change.address.type).pointing_arguments
        if not (pointing and change.before):
            return False
        moment = self.value_store.version + len(self.written)
        if self._lost is None or self._lost[0] != moment:
            self._lost = moment, losses(self.context, self.plan, self.state).targets
        return any(
            lost.named_by(change.before, pointing) for lost in (self._lost[1], self.context.lost_targets)
        )

    def _check_final(self, change: Change, final: _FinalPlan) -> None:
        planned, prior = final.planned, final.prior
        schema = change.schema
        replacing = differing(schema, planned.replace_paths, prior.value, planned.value) if prior else ()
        paths = replacing or tuple(incompatible(schema, change.after, planned.value))
        if not paths:
            return
        if self._follows(final.instance):
            provider = final.instance.service.provider_instance.provider
            pointing = provider.traits(change.address.type).pointing_arguments
            if replacing or not all(path and path[0] in pointing for path in paths):
                raise Blocked  # the review saw another change, so this one is for a further round
            return
        if replacing:
            detail = f"The plan was to update it, but {_names(paths)} now forces a replacement."
        else:
            detail = f"{_names(paths)} would now differ from what the plan showed."
        raise Error("Inconsistent final plan", f"{detail} It was left as it is. Apply again.", path=paths[0])

    def _follows(self, instance: Instance) -> bool:
        """Whether it may settle, and reads something that can move. An edited file is no such thing."""
        behind = (provider_of(self.pool, block) for block in sources([instance.block]))
        return settles(self.pool, instance.block) and not all(each.results_are_final for each in behind)

    async def _plan_again(
        self, change: Change, instance: Instance, written: Object, marks: tuple[Path, ...]
    ) -> _FinalPlan:
        prior = self._prior(change) if change.action in (Action.UPDATE, Action.NO_OP) else None
        planned, config = await self.propose(
            instance, prior, written, marks, change.note, planned_private=change.private
        )
        assert planned.value is not None
        if prior and config is not written:
            marks = ignored_marks(instance.block.resource.lifecycle, change.sensitive_before, marks)
        paths = hidden_paths(change.schema, planned.value, marks)
        return _FinalPlan(instance, prior, config, planned, planned.value, paths)

    async def _hold(self, change: Change, final: _FinalPlan, *, alone: bool) -> list[Job]:
        """Writes nothing to the object. The only job can be its withdrawal."""
        if not final.planned.held:
            raise Blocked  # the plan held it and showed no write, so that is for a further round
        if not alone or change.action is Action.REPLACE:
            raise Blocked  # the rest of its group or replacement relies on this write
        self.held.add(change.address)
        self.value_store.put(final.instance.block, change.address, unknowns_to_null(final.value), final.paths)
        if final.planned.withdraw and final.prior:
            return [job._replace(withdraws=True) for job in await self._prepare_delete(change)]
        if change.writes:
            self.unwritten.add(change.address)
        return []

    def _write(self, change: Change, final: _FinalPlan, *, alone: bool) -> list[Job]:
        """Gives no job where only the state changes."""
        instance, prior, config, planned, value, paths = final
        address, block = change.address, instance.block
        # The stored state may still hold an object that this run has deleted.
        old = self.state.objects.get(address) or self.plan.prior.objects.get(address)
        old = old and self.shape(address, old)
        if old and change.gains:  # an undo tells by its dependencies what the old value came from
            old = old._replace(dependencies=tuple(d for d in old.dependencies if d not in change.gains))
        update = StateUpdate(address, old, self._to_store(change, instance, value, paths))
        # In a group it is sent even so: another member may be about to delete what the two share.
        if prior and alone and (planned.equivalent or equal(prior.value, value)):
            update.enter(self.state, prior._replace(value=value), change.schema)
            self.counts["changed"] += set(paths) != set(change.sensitive_before)
            self.publish(instance, value, paths)
            return []
        if change.action is Action.REPLACE and not change.keep_old and address in self.state.objects:
            update = update._replace(aside=self._aside)
        self.value_store.put(block, address, value, paths)  # for the later members of its group
        request = Apply(address, prior, planned, config, change.note, update.journal_key, self.meta(block))
        return [Job(change, "update" if prior else "create", request, update, instance, paths)]

    def _to_store(self, change: Change, instance: Instance, value: Object, paths: tuple[Path, ...]) -> Stored:
        block, old = instance.block, self.plan.prior.objects.get(change.address)
        is_new = change.action is not Action.UPDATE
        stored = Stored(
            old.provider if old else change.provider,
            old.attributes if old and not is_new else None,  # for those that its schema lacks
            # Until its provisioners have run, so that a crash among them is not taken for success.
            tainted=is_new and any(p.when == "create" for p in block.resource.provisioners),
            dependencies=self.graph.dependencies(block.needs, block.loosely),
            create_before_destroy=block in self.create_first,
        )
        return with_marks(stored._replace(extra=old.extra) if old else stored, value, paths)

    async def _prepare_delete(self, change: Change) -> list[Job]:
        if change.action is Action.FORGET or change.keep_old:
            return []
        address, stored = change.address, self.plan.prior.objects[change.address]
        self.conceal(change.before, change.sensitive_before)
        module, provisioners = destroy_provisioners(self, change)
        if provisioners and not stored.tainted:
            connects = any(provisioner.connects for provisioner in provisioners)
            current = await self._read_again(change) if connects and self.written else change.before
            names = {**symbols(address.key, None), "self": mark(current, change.sensitive_before)}
            await provision(
                self.context, address, provisioners, self.value_store.scope(module, address.module), names
            )
        update = StateUpdate(
            address, self.shape(address, stored), None, self._aside if change.action is Action.REPLACE else ""
        )
        meta = self.meta(self.graph.blocks.get(address.resource))
        request = Apply(
            address, self._prior(change), Planned(None), None, change.note, update.journal_key, meta
        )
        return [
            Job(change, "delete", request, update, None, change.sensitive_before, withdraws=bool(change.held))
        ]

    async def _read_again(self, change: Change) -> Object | None:
        """An earlier step may have moved its address, as the delete of its Elastic IP does."""
        address = change.address
        provider = await self.ready(provider_instance_of(self.pool, change))
        meta = self.meta(self.graph.blocks.get(address.resource))
        try:
            refreshed = await self.scheduler.request(
                provider.read, Refresh(address, self.plan.prior.objects[address], meta=meta)
            )
        except Error:
            return change.before  # Terraform makes no such read, so its failure must not stop the delete
        return refreshed.current.value if refreshed.current else change.before

    async def _send(self, jobs: list[Job], on_accepted: Callable[[], None] | None) -> None:
        provider_instance = provider_instance_of(self.pool, jobs[0].change)
        provider = await self.ready(provider_instance)
        if any(job.change.provider != jobs[0].change.provider for job in jobs):
            jobs = [await self._with_owner(job) for job in jobs]
        if self.scheduler.interrupted:
            raise Blocked
        if provider not in self._senders:
            self._senders[provider] = partial(
                provider.apply, journal=partial(self._journal, provider_instance)
            )
        unaccepted = len(jobs)

        def accept(job: Job, accepted: Accepted) -> None:
            nonlocal unaccepted
            if job.instance and accepted.value:
                paths = hidden_paths(job.change.schema, accepted.value, job.paths)
                self.conceal(accepted.value, paths)
                self.publish(job.instance, accepted.value, paths)
            unaccepted -= 1
            if on_accepted and not unaccepted:
                on_accepted()

        replies: list[Pending[Applied]] = []
        for job in jobs:
            before = job.request.prior and job.request.prior.value
            id, request = (
                shown_id(before, job.change.sensitive_before, self.context.secret_names()),
                job.request._replace(sensitive=(*job.change.sensitive_before, *job.paths)),
            )
            announce = partial(self.observer.started, self._label(job), job.operation, id)
            if provider.queues:
                request = request._replace(begin=partial(self.scheduler.post, announce))
            else:
                announce()
            if on_accepted:
                request = request._replace(wants_acceptance=True)
            listener = partial(accept, job) if on_accepted else None
            replies.append(self.scheduler.request(self._senders[provider], request, listener))
        succeeded = 0
        for job, reply in zip(jobs, replies, strict=True):
            with self.scheduler.contained():  # the other replies are still to be entered
                succeeded += await self._receive(job, reply, provider)
        if succeeded < len(jobs):
            raise Blocked

    async def _with_owner(self, job: Job) -> Job:
        provider_instance = provider_instance_of(self.pool, job.change)
        owner = Owner(await self.ready(provider_instance), partial(self._journal, provider_instance))
        return job._replace(request=job.request._replace(owner=owner))

    def _journal(self, provider_instance: ProviderInstance, entry: Any) -> str:
        return self.backend.journal.append(journal_entry(provider_instance, entry))

    def _label(self, job: Job) -> Address:
        is_deposed = job.operation == "delete" and job.update.aside and job.change.create_before_destroy
        return job.change.address._replace(deposed=job.update.aside) if is_deposed else job.change.address

    async def _receive(self, job: Job, reply: Pending[Applied], provider: Provider) -> bool:
        change = job.change
        try:
            applied = await reply
            self._report(change, applied.diagnostics)
            if applied.held and applied.object and job.instance:
                self.held.add(change.address)
                self.value_store.put(
                    job.instance.block, change.address, unknowns_to_null(applied.object.value), job.paths
                )
            if applied.held:
                self.unwritten.add(change.address)
            else:
                self.is_unsaved |= not provider.journals_writes
                self.written.append(change)
                self._enter(job, applied)
            if applied.held or has_errors(applied.diagnostics):
                self.observer.failed(self._label(job), job.operation)
                return bool(applied.held) and change.action is not Action.REPLACE
            if job.instance and applied.object:
                await self._complete(job, job.instance, applied.object.value, legacy=applied.legacy)
        except (Error, Blocked) as error:
            self.observer.failed(self._label(job), job.operation)
            return isinstance(error, Error) and self._goes_on_after(job, error)
        self.counts[_COUNTED[job.operation]] += 1
        value = applied.object.value if job.instance and applied.object else None
        self.observer.finished(
            self._label(job), job.operation, shown_id(value, job.paths, self.context.secret_names())
        )
        return True

    def _goes_on_after(self, job: Job, error: Error) -> bool:
        """Terraform would not have withdrawn the record, so a refusal must not stop the rest."""
        self.refused.add(job.change.address)
        if job.withdraws and self.plan.options.exactly is None:
            self._report(job.change, as_warnings(error.diagnostics))
            self.unmade.add(job.change.address)
            return True
        self._report(job.change, error)
        return False

    def _enter(self, job: Job, applied: Applied) -> None:
        update = job.update
        if has_errors(applied.diagnostics):
            if update.new is None:
                return
            # What a failed create left is to be replaced. A failed update still uses what it used before.
            kept = update.old if job.operation == "update" else None
            if kept and job.change.gains:
                kept = kept._replace(dependencies=tuple(sorted({*kept.dependencies, *job.change.gains})))
            update = update._replace(new=kept or update.new._replace(tainted=True))
        update.enter(self.state, applied.object, job.change.schema)

    async def _complete(self, job: Job, instance: Instance, value: Object, *, legacy: bool) -> None:
        address, paths = instance.address, hidden_paths(job.change.schema, value, job.paths)
        self.conceal(value, paths)
        self.results[address] = value
        if job.change.forgets_old:
            self.counts["forgotten"] += 1
        stored = self.state.objects[address] = with_marks(self.state.objects[address], value, paths)
        if not legacy and (wrong := incompatible(job.change.schema, job.request.planned.value, value)):
            self.state.objects[address] = stored._replace(tainted=job.operation == "create")
            detail = f"{_names(wrong)} came out other than planned. This is a fault in the provider."
            raise Error("Provider produced inconsistent result after apply", detail, path=wrong[0])
        if stored.tainted:
            self.value_store.put(instance.block, address, value, paths)
            due = (p for p in instance.block.resource.provisioners if p.when == "create")
            await provision(
                self.context, address, due, instance.scope, {**instance.names, "self": mark(value, paths)}
            )
            self.state.objects[address], self.is_unsaved = stored._replace(tainted=False), True
        self.publish(instance, value, paths)


def _names(paths: Sequence[Path]) -> str:
    return ", ".join(dict.fromkeys(str(path[0]) for path in paths if path)) or "The object"
