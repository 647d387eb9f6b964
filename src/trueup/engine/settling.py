"""Applies a plan, then each further round that follows from it, as far as the safety rules allow."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, Protocol

from trueup.engine.plans.model import Options, Plan
from trueup.providers.changes import Action

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.engine import Engine
    from trueup.state.backends.protocol import Backend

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
        further = None if outcome.errored else _next_round(engine, plan, outcome)
        if further is None or further.errored:
            return Settlement(plan, outcomes, further)
        number = len(outcomes)
        obstacle = _broken_rule(engine, further, plan, number) if rounds else Obstacle.SAVED_PLAN
        if obstacle := obstacle or _offer(supervisor, further, number, auto_approve):
            return Settlement(plan, outcomes, further, obstacle)
        plan = further


def _next_round(engine: Engine, plan: Plan, outcome: Outcome) -> Plan | None:
    """What more follows from an apply, if anything does."""
    if plan.options.mode != "normal" or not outcome.unsettled:
        return None
    engine.expire()
    further = engine.plan(
        outcome.state, Options(refresh=False, targets=plan.options.targets), set(outcome.unsettled)
    )
    return None if further.is_empty and not further.errored else further


def _broken_rule(engine: Engine, further: Plan, after: Plan, number: int) -> Obstacle | None:
    if number > MAX_ROUNDS:
        return Obstacle.TOO_MANY_ROUNDS
    return None if _is_in_scope(engine, further, after) else Obstacle.OUT_OF_SCOPE


def _is_in_scope(engine: Engine, further: Plan, after: Plan) -> bool:
    """Whether a round changes only outputs, what the plan before it put off, and types that may settle."""
    deferred = {deferred.resource for deferred in after.deferred}
    replaced = {change.address for change in after.changes if change.deletes}
    return all(
        change.action is Action.READ
        or change.address.resource in deferred
        or (change.action is Action.DELETE and change.address._replace(deposed="") in replaced)
        or change.address.type in engine.provider_of(change).settling_types
        for change in further.pending
    )


def _offer(supervisor: Supervisor, further: Plan, number: int, auto_approve: bool) -> Obstacle | None:
    """Approval given in advance does not cover a round that deletes or replaces."""
    supervisor.round_planned(number, further)
    if not auto_approve:
        return None if supervisor.approves(further, unattended=False) else Obstacle.NOT_APPROVED
    if any(change.deletes for change in further.changes):
        return None if supervisor.approves(further, unattended=True) else Obstacle.DELETES_UNATTENDED
    return None
