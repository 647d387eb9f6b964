"""Applies a plan, stage by stage, and saves the state whatever happens."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from trueup.config.addresses import ResourceAddress
from trueup.diagnostics import Diagnostic, Error, explain, has_errors
from trueup.engine.applying.announcing import Announcing
from trueup.engine.applying.final_check import FinalCheck
from trueup.engine.applying.order import Order
from trueup.engine.applying.replay import Replay, happened
from trueup.engine.applying.rereads import Rereads
from trueup.engine.applying.steps import Step
from trueup.engine.applying.targeted import leaves_records, skip_untargeted_deletes, skipped_warning
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.evaluation.check_results import record_checks
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import reshape
from trueup.engine.graph.nodes import Node
from trueup.engine.graph.targeting import Targeting
from trueup.engine.planning.review.holders import still_held
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.engine.stored.approved_configs import renew_promises
from trueup.engine.stored.state_updates import by_provider_instance
from trueup.providers.changes import Action, Change
from trueup.state.backends.protocol import Backend
from trueup.state.model import State, StoredOutput
from trueup.values.marks import plain
from trueup.values.ops import is_known, is_null


class Outcome(NamedTuple):
    state: State
    diagnostics: list[Diagnostic]
    unsettled: set[ResourceAddress]  # what a further round has to plan
    # Whether a record may be wrong in a way that no round can mend: it was not deleted, or not checked.
    leaves_records: bool = False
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
    order, walk = Order(context.graph, plan), WriteWalk(context, plan, announcing)
    skipped = skip_untargeted_deletes(context.graph, plan, order)
    walk.diagnostics += skipped_warning(skipped)
    _show_planned_values(walk)
    order.read_checks_last()
    rereads = Rereads(walk, order)
    check = FinalCheck(walk, rereads)
    if order.steps:
        walk.save()  # the journal is stamped with a lineage, and a state that cannot be saved stops us here
    try:
        results = _run(walk, order, rereads)
        failed = has_errors(walk.reported()) or walk.scheduler.interrupted
        if order.steps and plan.options.mode == "normal" and not (failed or rereads.gave_up):
            check.run()

        def is_done(node: Node) -> bool:
            """Whether every change that the node depends on succeeded."""
            return all(results[order.done[b]].succeeded for b in node.needs if b in order.done)

        _finish_values(walk, is_done)
        journal_is_spent = not failed or _account_for_failures(walk)
        if journal_is_spent:
            announcing.is_needed = False  # it is cleared after the last save, which so needs no announcement
        _renew_promises(walk, failed=failed or rereads.gave_up)
        if plan.options.exactly is None:
            record_checks(context, plan, walk.state, is_done)
    finally:
        _save_last(walk)
    if order.steps and journal_is_spent:
        walk.diagnostics += backend.journal.retire()

    undone = [
        c for step, result in results.items() if not result.succeeded for c in (*step.writes, *step.deletes)
    ]
    if walk.scheduler.interrupted and (undone or walk.written):
        walk.diagnostics.append(
            Diagnostic("Interrupted", "What was done is in the state. Apply again to do the rest.")
        )
    unsettled = {*rereads.unsettled, *check.unsettled, *(c.address.resource for c in undone)}
    unsettled |= {deferred.resource for deferred in plan.deferred}
    if rereads.gave_up:
        unsettled = set()  # a further round would publish the value that is known to be stale
    is_doubtful = rereads.gave_up or check.is_incomplete or leaves_records(context, skipped)
    walk.counts["imported"] = sum(change.import_id is not None for change in plan.changes)
    return Outcome(walk.state, walk.reported(), unsettled, is_doubtful, **walk.counts)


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


def _run(walk: WriteWalk, order: Order, rereads: Rereads) -> dict[Step, Pending[None]]:
    async def take(step: Step) -> None:
        for other in step.waits:
            await results[other]
        if step.postponed:
            raise Blocked
        if step.link:
            await rereads.follow(step.link)
        elif step.writes or step.deletes:
            await walk.carry_out(step)

    results = {step: walk.scheduler.spawn(take(step)) for step in order.steps}
    with walk.scheduler.contained():
        walk.run()
    if walk.scheduler.failure:
        walk.diagnostics += explain(walk.scheduler.failure, walk.context.environment.debug)
    return results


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


def _account_for_failures(walk: WriteWalk) -> bool:
    """A call that failed may still have happened. If that cannot be told now, the journal stays."""
    try:
        lists = by_provider_instance(walk.pool, walk.backend.journal.entries())
        replay = Replay(walk.state, moved_on=False)
        for write in happened(lists, lambda provider_instance: provider_instance.provider):
            replay.enter(write)
    except Error:
        return False
    return True
