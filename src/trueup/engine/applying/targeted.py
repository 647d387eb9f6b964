"""What an apply under `-target` leaves undone: as Terraform's does, even deletes that its plan shows."""

from __future__ import annotations

from trueup.diagnostics import Diagnostic, warning
from trueup.engine.applying.order import Order
from trueup.engine.evaluation.effect_links import provider_instance_of
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.targeting import Targeting
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.providers.changes import Change


def skip_untargeted_deletes(graph: Graph, plan: Plan, order: Order) -> list[Change]:
    """Takes out of the order each delete that no target names and no other step waits for. Gives those."""
    if plan.options.mode != "normal" or not plan.options.targets:
        return []
    selection, reordered = Targeting(graph, plan.prior, plan.options), set(plan.delete_last)

    def is_due(change: Change) -> bool:
        # What a provider's review made of a change belongs with the rest of the plan.
        is_reviewed = change.held or change.keep_old or change.address in reordered or not change.deletes
        return bool(is_reviewed) or selection.names(change.address)

    due = [step for step in order.steps if step.writes or step.link or any(map(is_due, step.deletes))]
    kept = reachable([*due, *order.done.values()], lambda step: step.waits)
    skipped = [change for step in order.steps if step not in kept for change in step.deletes]
    order.steps = [step for step in order.steps if step in kept]
    return skipped


def leaves_records(context: RunContext, skipped: list[Change]) -> bool:
    return any(
        provider_instance_of(context.pool, change).provider.traits(change.address.type).settles
        for change in skipped
    )


def skipped_warning(skipped: list[Change]) -> list[Diagnostic]:
    left = sorted(str(change.address) for change in skipped)
    if not left:
        return []
    more = f" and {len(left) - 1:,} more" if len(left) > 1 else ""
    detail = f"No target names {left[0]}{more}, so the delete was left out. Apply without -target to finish."
    return [warning("Planned deletes were not targeted", detail)]


def left_out_warning(plan: Plan) -> list[Diagnostic]:
    if not plan.left_out:
        return []
    listed = "".join(f"\n  {address}" for address in plan.left_out)
    detail = (
        f"-target left out these records, which point at what this plan gives up:{listed}\n"
        "Apply without -target to move them."
    )
    return [warning("Records were not targeted", detail)]
