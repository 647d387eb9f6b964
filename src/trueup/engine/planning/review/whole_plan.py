"""What a reviewer is shown of a plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from trueup.config.addresses import Address
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.effects import unplanned_objects
from trueup.engine.plans.model import Plan
from trueup.providers.changes import Action, Change, Move, WholePlan


def whole_plan(walk: BlockWalk, plan: Plan, unplanned: Sequence[Change]) -> WholePlan:
    def dependencies(address: Address) -> Sequence[str]:
        stored = plan.prior.objects.get(address) or plan.prior.objects.get(address._replace(deposed=""))
        return stored.dependencies if stored else ()

    def ignores(address: Address, argument: str) -> bool:
        block = walk.graph.blocks.get(address.resource)
        return block is not None and block.resource.lifecycle.ignores(argument)

    def is_left_out(address: Address) -> bool:
        return bool(plan.options.targets) and not walk.selection.includes(address)

    if plan.options.targets:  # it also leaves what has lost its block
        stored = unplanned_objects(walk, plan.changes)
        unplanned = [*unplanned, *(c for c in stored if c.address.resource not in walk.graph.blocks)]
    moves = list(_moves(plan, unplanned))
    # A watch and a repair delete only a record whose target is gone already.
    may_wait = plan.options.mode == "normal" and plan.options.exactly is None
    return WholePlan(
        [*plan.changes, *(_left_behind(change) for change in plan.changes if change.forgets_old)],
        unplanned,
        plan.drift,
        plan.unexpanded,
        moves,
        dependencies,
        ignores,
        is_left_out,
        plan.prior,
        is_drained=may_wait and walk.context.environment.drain_limit is not None,
    )


def _left_behind(change: Change) -> Change:
    """The forgotten object outlasts its replacement, so a reviewer sees it as a change of its own."""
    address = change.address._replace(deposed="forgotten")
    return Change(
        address,
        change.provider,
        change.schema,
        Action.FORGET,
        change.forgotten,
        None,
        sensitive_before=change.sensitive_before,
    )


def _moves(plan: Plan, unplanned: Sequence[Change]) -> Iterator[Move]:
    links = [link for link in plan.links if not link.standing]
    if not links:
        return
    changes = {change.address: change for change in (*unplanned, *plan.changes)}
    reasons = defaultdict(set)
    for link in plan.links:
        reasons[link.target].add(link.reason)
    for link in links:
        writer, target = changes.get(link.writer), changes.get(link.target)
        if writer and target and (writer.writes or writer.deletes):
            yield Move(writer, target, link.moves, reasons[link.target])
