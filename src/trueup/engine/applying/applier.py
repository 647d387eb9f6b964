"""Applies a plan, stage by stage, and saves the state whatever happens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Diagnostic, Error, explain, has_errors, interruption, warning
from trueup.engine.applying.announcing import Announcing
from trueup.engine.applying.draining import Draining
from trueup.engine.applying.final_check import FinalCheck
from trueup.engine.applying.order import Order
from trueup.engine.applying.publication import Publication
from trueup.engine.applying.replay import Replay, happened, outcomes
from trueup.engine.applying.rereads import Rereads
from trueup.engine.applying.stale import listed, losses, remember_lost_targets, stale_records
from trueup.engine.applying.steps import Step
from trueup.engine.applying.targeted import (
    leaves_records,
    left_out_warning,
    skip_untargeted_deletes,
    skipped_warning,
)
from trueup.engine.applying.waiting_deletes import with_waiting_deletes
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.evaluation.check_results import record_checks
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import reshape
from trueup.engine.graph.nodes import Node
from trueup.engine.graph.targeting import Targeting
from trueup.engine.planning.review.holders import still_held
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.lost_targets import read_lost_targets
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.engine.stored.approved_configs import renew_promises
from trueup.engine.stored.state_updates import by_provider_instance
from trueup.providers.changes import Action, Change
from trueup.state.backend import Backend
from trueup.state.journal_lines import Ending
from trueup.state.model import State, StoredOutput
from trueup.values.absent import has_absent
from trueup.values.marks import plain
from trueup.values.ops import is_known, is_null


class Outcome(NamedTuple):
    state: State
    diagnostics: list[Diagnostic]
    unsettled: set[ResourceAddress]  # what a further round has to plan
    # Whether a record may be wrong in a way that no round can mend: it was not deleted, or not checked.
    leaves_records: bool = False
    stale: frozenset[Address] = frozenset()  # after a failure, the records left on a value that has moved
    repairable: frozenset[Address] = frozenset()  # the records that a further write may put right
    draining: frozenset[Address] = frozenset()  # their deletes are left to a later apply. None is deposed
    added: int = 0
    changed: int = 0
    destroyed: int = 0
    imported: int = 0
    forgotten: int = 0

    @property
    def errored(self) -> bool:
        return has_errors(self.diagnostics)


def apply_plan(context: RunContext, plan: Plan, backend: Backend) -> Outcome:
    if refusals := list(still_held(context, plan)):  # a saved plan may be from a release that did not ask
        raise Error.of(refusals)
    announcing = Announcing(backend)
    context.lost_targets.update(lost_earlier := read_lost_targets(plan.stored))
    order, walk = Order(context.graph, plan), WriteWalk(context, plan, announcing)
    skipped = skip_untargeted_deletes(context.graph, plan, order)
    walk.diagnostics += skipped_warning(skipped) + left_out_warning(plan)
    _show_planned_values(walk)
    order.read_checks_last()
    rereads = Rereads(walk, order)
    check, draining = FinalCheck(walk, rereads), Draining(walk)
    if order.steps:
        backend.journal.prepare()
        draining.announce()
        walk.save()  # the journal is stamped with a lineage, and a state that cannot be saved stops us here
    try:
        results, stayed = _run(walk, order, rereads, draining)
        rereads.end()
        left = draining.finish(order.steps)
        walk.diagnostics += left.diagnostics
        failed = has_errors(walk.reported()) or walk.scheduler.interrupted
        if order.steps and plan.options.mode == "normal" and not (failed or rereads.gave_up):
            check.run()
        elif failed and plan.options.mode == "normal" and not walk.scheduler.interrupted:
            check.read_sources()

        def is_done(node: Node) -> bool:
            """Whether every change that the node depends on succeeded."""
            return all(results[order.done[b]].succeeded for b in node.needs if b in order.done)

        _finish_values(walk, is_done)
        ending = _account_for_failures(walk) if failed else Ending(finishes=_is_whole(plan))
        if ending:
            announcing.is_needed = False  # it is cleared after the last save, which so needs no announcement
        stale, repairable = _take_stock(walk, failed=failed)
        walk.held |= stale  # so that a watch may finish the job
        if context.lost_targets and (failed or walk.unmade or lost_earlier):
            remember_lost_targets(context, walk.state)
        _renew_promises(walk, failed=failed or rereads.gave_up)
        if plan.options.exactly is None:
            record_checks(context, plan, walk.state, is_done)
    finally:
        walk.diagnostics += backend.journal.warnings()
        _save_last(walk)
    if ending:
        walk.diagnostics += backend.journal.retire(ending)

    undone = [
        change
        for step, result in results.items()
        if not (result.succeeded or step in left.steps)
        for change in (*step.writes, *step.deletes)
    ]
    if walk.scheduler.interrupted and (undone or walk.written):
        walk.diagnostics.append(interruption("What was done is in the state. Apply again to do the rest."))
    unsettled = {*rereads.unsettled, *check.unsettled, *(c.address.resource for c in undone)}
    unsettled |= {deferred.resource for deferred in plan.deferred}
    if rereads.gave_up or stayed:
        unsettled = set()  # a further round would publish a stale value, or take down what is still in use
    walk.diagnostics += _left_undone(walk, stayed)
    is_doubtful = (
        rereads.gave_up
        or check.is_incomplete
        or left.is_first
        or leaves_records(context, skipped)
        or bool(plan.left_out or stayed or walk.unmade)
    )
    walk.counts["imported"] = sum(change.import_id is not None for change in plan.changes)
    diagnostics = with_waiting_deletes(walk.reported(), context, plan, results)
    if not ending:
        repairable = frozenset()  # the journal stays, as it is not known what the zones hold
    kept = frozenset(change.address._replace(deposed="") for step in left.steps for change in step.deletes)
    return Outcome(walk.state, diagnostics, unsettled, is_doubtful, stale, repairable, kept, **walk.counts)


def _take_stock(walk: WriteWalk, *, failed: bool) -> tuple[frozenset[Address], frozenset[Address]]:
    """Notes what the apply gave up. Gives the `stale` and the `repairable` records."""
    context, plan, state = walk.context, walk.plan, walk.state
    if not walk.written or plan.options.exactly is not None or plan.options.mode != "normal":
        return frozenset(), frozenset()
    lost = losses(context, plan, state)
    context.lost_targets.update(lost.targets)
    if not failed:
        return frozenset(), frozenset()
    lost.values.update(context.lost_targets)
    dangling = stale_records(context, state, context.lost_targets)
    withdrawn = {change.address for change in walk.written if change.before and has_absent(change.config)}
    stale = stale_records(context, state, lost.values)
    return frozenset(stale), frozenset((dangling | withdrawn) - walk.refused)


def _left_undone(walk: WriteWalk, stayed: list[Change]) -> Iterator[Diagnostic]:
    if stayed:
        detail = (
            f"These waited for a record that is held, so what they change is still in use: "
            f"{listed({change.address for change in stayed})}.\nApply again once that record has an address."
        )
        yield warning("Changes wait for a held record", detail)
    if walk.plan.stranded and not has_errors(walk.diagnostics):
        detail = "\n".join([*walk.plan.stranded, "Have their owners repoint or delete them now."])
        yield warning("Records of other owners are left dangling", detail)
    if walk.unmade:
        detail = f"These could not be changed or withdrawn: {listed(walk.unmade)}."
        yield warning("Records are not as they should be", detail)


def _renew_promises(walk: WriteWalk, *, failed: bool) -> None:
    options = walk.plan.options
    if options.mode == "refresh-only":
        return
    settled: list[Change] | None
    if failed:
        settled = walk.written
    elif options.is_whole:
        settled = None  # everything
    else:
        settled = walk.plan.changes
    reshape(walk.state, walk.shape)  # a promise is about the object as it will be stored
    renew_promises(walk.context, walk.state, settled, walk.held)


def _save_last(walk: WriteWalk) -> None:
    """If it fails, the error carries all else that the apply had to say."""
    try:
        walk.save()
    except Error as error:
        error.diagnostics[:0] = walk.reported()
        raise


def _show_planned_values(walk: WriteWalk) -> None:
    """Until an object is written, expressions read what the plan showed for it."""
    blocks = walk.graph.blocks
    for change in walk.plan.changes:
        block = blocks.get(change.address.resource)
        if block and change.after and not change.address.deposed:
            walk.value_store.put(block, change.address, change.after, change.sensitive_after)
    for resource in walk.plan.unexpanded:
        walk.value_store.reset(blocks[resource], deferred=True)


def _run(
    walk: WriteWalk, order: Order, rereads: Rereads, draining: Draining
) -> tuple[dict[Step, Pending[None]], list[Change]]:
    """Also gives the changes that did not go ahead, as a write that they waited for was held."""
    unready: set[Step] = set()  # held, or built on something that is
    stayed: list[Change] = []
    publication = Publication(walk, order.steps)

    async def take(step: Step) -> None:
        try:
            for other in step.waits:
                await (publication.acceptance(step, other) or results[other])
            await carry_out(step)
            publication.release(step)
        finally:
            publication.release(step, Blocked())
        for other in step.waits:
            await results[other]

    async def carry_out(step: Step) -> None:
        if step.postponed:
            raise Blocked
        if unready and any(other in unready and order.was_asked_to_wait(step, other) for other in step.waits):
            unready.add(step)
            # What only adds something takes no old path away.
            if changes := [c for c in (*step.writes, *step.deletes) if c.before and (c.writes or c.deletes)]:
                stayed.extend(changes)
                raise Blocked
        if step.link:
            await rereads.follow(step.link)
        elif step.writes or step.deletes:
            await draining.wait(step)
            try:
                await walk.carry_out(step, None if step in unready else publication.listener(step))
            finally:
                draining.note(step)
            if any(change.address in walk.unwritten for change in step.writes):
                unready.add(step)

    results = {step: walk.scheduler.spawn(take(step)) for step in order.steps}
    with walk.scheduler.contained():
        walk.run()
    if walk.scheduler.failure:
        walk.diagnostics += explain(walk.scheduler.failure, walk.context.environment.debug)
    return results, stayed


def _finish_values(walk: WriteWalk, is_done: Callable[[Node], bool]) -> None:
    """Stores the outputs, and checks the conditions that the plan could not."""
    plan, outputs = walk.plan, walk.state.outputs
    if plan.options.mode == "normal" and any(change.action is not Action.NO_OP for change in plan.changes):
        selection = Targeting(walk.graph, plan.prior, plan.options)
        walk.diagnostics += evaluate_named(
            walk.value_store,
            lambda node: is_done(node) and all(selection.covers(block.address) for block in node.needs),
        )
    for name, *_ in plan.outputs:
        node = walk.graph.names.named.get(("output", (), name))
        if node is None or plan.options.mode == "destroy":
            outputs.pop(name, None)
        elif is_done(node):
            with suppress(Blocked):
                value, old = plain(walk.value_store.value(node, ())), outputs.get(name, StoredOutput(None))
                if is_null(value):
                    outputs.pop(name, None)
                elif is_known(value):
                    outputs[name] = old._replace(
                        value=value, sensitive=walk.graph.root.outputs[name].sensitive
                    )


def _is_whole(plan: Plan) -> bool:
    options = plan.options
    return options.mode != "refresh-only" and not options.targets and options.exactly is None


def _account_for_failures(walk: WriteWalk) -> Ending | None:
    """A call that failed may still have happened. If that cannot be told now, the journal stays."""
    try:
        lists = by_provider_instance(walk.pool, walk.backend.journal.entries())
        replay = Replay(walk.state, moved_on=False)
        for write in happened(lists, lambda provider_instance: provider_instance.provider):
            replay.enter(write)
    except Error:
        return None
    return Ending(is_partial=True, outcomes=outcomes(lists, lambda instance: instance.provider))
