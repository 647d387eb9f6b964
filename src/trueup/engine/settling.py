"""Applies a plan, then each further round that follows from it, as far as the safety rules allow."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, Protocol

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.plans.model import Options, Plan
from trueup.engine.repair import mended, plan_repair
from trueup.providers.changes import Action, Change

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.engine import Engine
    from trueup.state.backend import Backend

MAX_ROUNDS = 5  # after the plan itself


class Obstacle(Enum):
    """Why a further round was not applied."""

    SAVED_PLAN = auto()
    TOO_MANY_ROUNDS = auto()
    OUT_OF_SCOPE = auto()
    NOT_APPROVED = auto()
    DELETES_UNATTENDED = auto()


class Supervisor(Protocol):
    """Hears of each round, and approves the further ones."""

    def applying(self, plan: Plan) -> None: ...

    def applied(self, outcome: Outcome) -> None: ...

    def round_planned(self, number: int, plan: Plan) -> None: ...

    def repair_planned(self, plan: Plan) -> None: ...

    def warn(self, diagnostic: Diagnostic) -> None: ...

    def approves(self, plan: Plan, unattended: bool) -> bool:
        """With `unattended`, nobody expects a question, so it must not wait for an answer for ever."""


class Settlement(NamedTuple):
    plan: Plan  # the last one that was applied
    outcomes: list[Outcome]  # one for each round
    further: Plan | None = None  # a round that was not applied: it has errors, or met the obstacle
    obstacle: Obstacle | None = None


def apply_and_settle(
    engine: Engine, plan: Plan, backend: Backend, supervisor: Supervisor, *, rounds: bool, auto_approve: bool
) -> Settlement:
    """Without `rounds`, as for a saved plan, a further round is only planned."""
    outcomes = []
    while True:
        supervisor.applying(plan)
        outcomes.append(outcome := engine.apply(plan, backend))
        supervisor.applied(outcome)
        if outcome.errored:
            _repair(engine, plan, outcome, backend, supervisor, is_unattended=rounds and auto_approve)
            return Settlement(plan, outcomes)
        further = _next_round(engine, plan, outcome)
        if further is None or further.errored:
            return Settlement(plan, outcomes, further)
        number = len(outcomes)
        obstacle = _broken_rule(engine, further, plan, number) if rounds else Obstacle.SAVED_PLAN
        if obstacle := obstacle or _offer(supervisor, further, plan, number, auto_approve):
            return Settlement(plan, outcomes, further, obstacle)
        plan = further


def _repair(
    engine: Engine,
    failed: Plan,
    outcome: Outcome,
    backend: Backend,
    supervisor: Supervisor,
    *,
    is_unattended: bool,
) -> None:
    """Puts right the records that a failed apply has left stale, and names the rest."""
    from trueup.engine.applying.stale import stale_warning

    stale = outcome.stale
    try:
        if plan := plan_repair(engine, failed, outcome, is_unattended=is_unattended):
            supervisor.repair_planned(plan)
            supervisor.applying(plan)
            supervisor.applied(repaired := engine.apply(plan, backend))
            stale -= mended(plan, repaired)
    finally:
        if stale:
            supervisor.warn(stale_warning(stale))


def _next_round(engine: Engine, plan: Plan, outcome: Outcome) -> Plan | None:
    """What more follows from an apply, if anything does."""
    if plan.options.mode != "normal" or not outcome.unsettled:
        return None
    engine.expire()
    # What is draining is planned too, so that the round keeps what that depends on.
    resources = outcome.unsettled | {address.resource for address in outcome.draining}
    further = engine.plan(outcome.state, Options(refresh=False, targets=plan.options.targets), resources)
    news = [
        change
        for change in further.changes
        if not (change.action is Action.DELETE and change.address._replace(deposed="") in outcome.draining)
    ]
    return None if replace(further, changes=news).is_empty and not further.errored else further


def _broken_rule(engine: Engine, further: Plan, after: Plan, number: int) -> Obstacle | None:
    if number > MAX_ROUNDS:
        return Obstacle.TOO_MANY_ROUNDS
    return None if _is_in_scope(engine, further, after) else Obstacle.OUT_OF_SCOPE


def _is_in_scope(engine: Engine, further: Plan, after: Plan) -> bool:
    """Whether a round changes only outputs, what the plan before it put off, and types that may settle."""
    deferred = {deferred.resource for deferred in after.deferred}
    replaced = {change.address._replace(deposed="") for change in after.changes if change.deletes}
    return all(
        change.action is Action.READ
        or change.address.resource in deferred
        or (change.action is Action.DELETE and change.address._replace(deposed="") in replaced)
        or engine.provider_of(change).traits(change.address.type).settles
        for change in further.pending
    )


def _offer(
    supervisor: Supervisor, further: Plan, after: Plan, number: int, auto_approve: bool
) -> Obstacle | None:
    """Approval given in advance does not cover a delete or replacement that the plan before did not have."""
    supervisor.round_planned(number, further)
    if not auto_approve:
        return None if supervisor.approves(further, unattended=False) else Obstacle.NOT_APPROVED
    if _deletes_more(further, after):
        return None if supervisor.approves(further, unattended=True) else Obstacle.DELETES_UNATTENDED
    return None


def _deletes_more(further: Plan, after: Plan) -> bool:
    shown = {_identity(change) for change in after.changes if change.deletes}
    put_off = {deferred.resource for deferred in after.deferred if deferred.planned}
    # A withdrawal follows from what was approved, and loses nothing.
    deletes = (change for change in further.changes if change.deletes and not change.held)
    return any(
        _identity(change) not in shown and change.address.resource not in put_off for change in deletes
    )


def _identity(change: Change) -> tuple[Address, object]:
    """A replaced object that is still there has been deposed since, so only its id tells it."""
    return change.address._replace(deposed=""), change.before and change.before.get("id")
