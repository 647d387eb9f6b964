"""Makes a plan, stage by stage."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from trueup.config.addresses import ResourceAddress
from trueup.diagnostics import Diagnostic, Error, has_errors, interruption, warning
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import reshape
from trueup.engine.evaluation.validation import Validation
from trueup.engine.graph.nodes import Node
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.data import CHECK_NESTED
from trueup.engine.planning.effects import follow_effects
from trueup.engine.planning.moves import Moves
from trueup.engine.planning.orphans import plan_stored
from trueup.engine.planning.outputs import plan_outputs
from trueup.engine.planning.review.provider_review import review
from trueup.engine.planning.review.refusals import protected, refusals
from trueup.engine.planning.withdrawals import plan_withdrawals
from trueup.engine.plans.model import Deferred, Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed
from trueup.providers.changes import Action, Review
from trueup.state.model import State


def make_plan(
    context: RunContext, stored: State, options: Options, to_replan: set[ResourceAddress] | None = None
) -> tuple[Plan, list[Review]]:
    """With `to_replan`, only those resources are planned, and what follows from their changes."""
    plan = Plan(options, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), stored, stored.copy())
    moves = Moves(context.graph)
    unmoved = moves.apply(plan.prior) if to_replan is None and options.exactly is None else []
    walk = BlockWalk(context, plan.prior, moves.origins, options, plan.time)
    walk.to_replan = to_replan
    if options.targets:
        moves.require(walk.selection.names)

    if to_replan is None:
        walk.refresher.start(
            a for addresses in walk.stored.values() for a in addresses if a.mode == "managed"
        )
    walk.plan_resources(_resources(walk))
    plan.links = follow_effects(walk)
    plan_withdrawals(walk, plan)
    _refresh_deferred(walk)

    plan.changes = sorted(walk.changes(), key=lambda change: change.address.order)
    plan.drift = sorted(walk.refresher.drift, key=lambda change: change.address.order)
    if options.mode == "normal":
        plan.deferred = sorted(
            Deferred(r, found.deferred) for r, found in walk.results.items() if found.deferred
        )
    reviews = []
    if options.mode == "refresh-only":
        plan.changes = [c for c in plan.changes if c.moved_from and not c.address.deposed]
    else:
        reviews = review(walk, plan)

    if options.mode != "destroy" and not options.targets and options.exactly is None and to_replan is None:
        walk.ephemerals.open_rest(walk.is_ready, walk.idle)
    checks = evaluate_named(walk.value_store, lambda node: walk.is_ready(node) and _is_evaluated(node, plan))
    plan.outputs = list(plan_outputs(walk, walk.is_ready))
    declared = (change.address for change in plan.changes if change.config is not None)
    plan.diagnostics = walk.reported(
        *(result.diagnostics for result in walk.results.values()),
        unmoved,
        checks,
        moves.still_declared(declared),
        _objections(walk, plan),
        _unplanned(walk),
    )
    plan.diagnostics += refusals(walk, plan, moves)
    _drop_data(walk, plan)
    reshape(plan.prior, context.pool.shape(stored))
    if walk.scheduler.interrupted:
        detail = "The plan was not finished, and nothing was changed."
        plan.diagnostics.append(interruption(detail))
    return plan, reviews


def _is_evaluated(node: Node, plan: Plan) -> bool:
    return plan.options.mode != "destroy" or (node.kind == "var" and not node.module.path)


def _resources(walk: BlockWalk) -> list[ResourceAddress]:
    graph = walk.graph
    resources = [resource for resource in {**graph.blocks, **walk.stored} if walk.selection.covers(resource)]
    if walk.options.mode != "destroy":
        return resources
    # A data source that can no longer be read must not stand in the way, unless a provider needs it.
    needed = graph.ancestors(frozenset(block for node, _ in graph.providers.values() for block in node.needs))
    return [r for r in resources if r.mode == "managed"] + [
        b.address for b in needed if b.address.mode == "data"
    ]


def _refresh_deferred(walk: BlockWalk) -> None:
    """Their objects were asked for with the rest, and the state is to show what was found."""

    async def refresh(resource: ResourceAddress) -> None:
        for address in walk.stored.get(resource, ()):
            try:
                await plan_stored(walk, walk.refresher, address, None)
            except Error as error:
                walk.diagnostics += placed(error, walk.graph.blocks[resource], address)

    for resource, result in walk.results.items():
        if result.deferred and resource.mode == "managed" and walk.to_replan is None:
            walk.scheduler.spawn(refresh(resource))
    walk.run()


def _drop_data(walk: BlockWalk, plan: Plan) -> None:
    """Last run's result must not stand in for one that is still to be read."""
    gone = [c.address for c in plan.changes if c.action is Action.READ and c.reason != CHECK_NESTED]
    if plan.options.mode == "destroy":
        gone = [a for a in plan.prior.objects if a.mode == "data" and walk.selection.includes(a)]
    for address in gone:
        plan.prior.objects.pop(address, None)


def _objections(walk: BlockWalk, plan: Plan) -> Iterator[Diagnostic]:
    yield from protected(
        walk.graph, (change.address for change in plan.changes if change.deletes or change.forgets_old)
    )
    if plan.options.replace:
        wanted = {change.address for change in plan.changes if change.config is not None}
        for address in plan.options.replace:
            if address not in wanted:
                detail = f"This plan has no instance {address}. With count or for_each, give the key as well."
                yield warning("Nothing to replace", detail)
    if plan.options.targets and walk.to_replan is None:
        yield warning(
            "Resource targeting is in effect",
            "The plan may leave out changes that the configuration asks for.",
        )


def _unplanned(walk: BlockWalk) -> Iterable[Diagnostic]:
    """A mistake in a deferred or blocked block is found now, not in a later round or run."""
    if walk.options.mode != "normal" or walk.scheduler.interrupted:
        return []
    blocks = [
        walk.graph.blocks[resource]
        for resource, result in walk.results.items()
        if resource in walk.graph.blocks
        and not has_errors(result.diagnostics)
        and (result.deferred or not walk.done[resource].succeeded)
        and not result.changes
    ]
    return [diagnostic for diagnostic in Validation(walk.context).blocks(blocks) if diagnostic.is_error]
