"""After a failed apply: the plan that takes records off the targets which the run has given up."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

from trueup.config.addresses import Address
from trueup.engine.plans.model import Options, Plan
from trueup.providers.changes import Action, Change
from trueup.values.ops import equal, is_known

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.engine import Engine


def plan_repair(engine: Engine, failed: Plan, outcome: Outcome, *, is_unattended: bool) -> Plan | None:
    """It changes only what the failed plan was to change, unless all was approved in advance."""
    approved = {c.address for c in failed.changes if is_unattended or c.action is not Action.NO_OP}
    wanted = outcome.repairable & approved
    engine.context.has_failed = True
    while wanted and not engine.interrupted:
        engine.expire()
        plan = engine.plan(outcome.state, Options(refresh=False, exactly=frozenset(wanted)))
        # The target is gone already, so stopping at a warning would only keep the record on it.
        plan.diagnostics = [d._replace(severity="warning") if d.is_raised else d for d in plan.diagnostics]
        blamed = {diagnostic.address for diagnostic in plan.diagnostics if diagnostic.is_error}
        safe = {c.address for c in plan.changes if str(c.address) not in blamed and _mends(engine, c)}
        if safe >= wanted:
            plan.outputs = []
            return None if plan.errored else plan
        wanted &= safe
    return None


def _mends(engine: Engine, change: Change) -> bool:
    """Any other edit may have been waiting for what failed."""
    pointing = engine.provider_of(change).traits(change.address.type).pointing_arguments
    before, after, lost = change.before, change.after, engine.context.lost_targets
    if change.action is Action.DELETE and change.held and before:
        return all(lost.among(item) for name in pointing for item in before[name] or ())
    if change.action is Action.UPDATE and before and after and is_known(after):
        return all(equal(before[name], after[name]) for name in after if name not in pointing)
    # A record that was withdrawn ahead of a change that then failed.
    return change.action is Action.CREATE and is_known(after)


def mended(plan: Plan, outcome: Outcome) -> Set[Address]:
    objects = plan.prior.objects
    return {c.address for c in plan.changes if outcome.state.objects.get(c.address) != objects.get(c.address)}
