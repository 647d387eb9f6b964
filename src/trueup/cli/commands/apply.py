"""The commands that change things: apply, destroy and refresh."""

from __future__ import annotations

import select
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from trueup.cli import options
from trueup.cli.commands.plan import (
    LACKING,
    make_plan,
    planning_options,
    refresh_option,
    session_options,
    show_plan,
    take_options,
    target_option,
)
from trueup.cli.flags import GIVEN, command, switch
from trueup.diagnostics import Error, warning
from trueup.engine.plans.model import Options, Plan
from trueup.render.style import bold, green, plain
from trueup.render.text.plan import plan_text, summary_lines
from trueup.render.text.state import outputs_text
from trueup.state.model import State
from trueup.workdir.run import Session

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.engine import Engine

MAX_ROUNDS = 5  # after the plan itself
_NAMED = 50  # of the things left over

_auto_approve = switch("-auto-approve", help="Do not ask for approval.")


@command(lacking=LACKING)
@click.argument("path", metavar="[PLAN]", required=False)
@_auto_approve
@planning_options
@session_options
@options.backup_path
def apply(path: str | None, auto_approve: bool, **flags: Any) -> int:
    """Plan and make the changes, or make those of a saved plan. Exits with 2 if work is left over."""
    planning = take_options(flags)
    if path is None:
        return _apply(Session(**flags), planning, auto_approve)
    if planning != Options():
        raise Error(
            "Cannot change a saved plan",
            '-destroy, -refresh, -refresh-only, -replace and -target belong to "trueup plan".',
        )
    return _apply_saved(Session(**flags), path)


@command(lacking=LACKING)
@_auto_approve
@refresh_option
@target_option
@session_options
@options.backup_path
def destroy(auto_approve: bool, **flags: Any) -> int:
    """Delete everything that the state holds."""
    planning = take_options(flags)._replace(mode="destroy")
    return _apply(Session(**flags), planning, auto_approve)


@command(lacking=LACKING)
@target_option
@session_options
@options.backup_path
def refresh(**flags: Any) -> int:
    """Update the state from the live objects, without asking."""
    planning = take_options(flags)._replace(mode="refresh-only")
    session = Session(**flags)
    with session.running("refresh") as engine:
        plan = make_plan(session, engine, planning)
        session.report(plan.diagnostics)
        if plan.errored:
            return 1
        outcome = engine.apply(plan, session.backend)
        session.report(outcome.diagnostics)
    if not outcome.errored:
        _show_outputs(session, outcome.state)
    return int(outcome.errored)


def _apply(session: Session, planning: Options, auto_approve: bool) -> int:
    if planning.mode != "destroy":
        session.require_files()
    with session.running("apply") as engine:
        plan = make_plan(session, engine, planning)
        if not show_plan(session, plan):
            return 1
        if not (plan.is_empty or auto_approve or _approved(session, plan)):
            session.say(f"{'Destroy' if planning.mode == 'destroy' else 'Apply'} cancelled.")
            return 1
        return _carry_out(session, engine, plan, auto_approve)


def _apply_saved(session: Session, path: str) -> int:
    from trueup.engine.plans import plan_file
    from trueup.workdir.saved_plans import check

    saved = session.saved = plan_file.parse(plan_file.read(path), path)
    check(session, saved, {name for name, _ in click.get_current_context().meta[GIVEN]})
    with session.running("apply") as engine:
        state, recovered = engine.recover(session.backend, saved.plan.options)
        plan_file.check_state(saved, state)
        session.report(recovered)
        return _carry_out(session, engine, saved.plan, auto_approve=False)


def _approved(session: Session, plan: Plan) -> bool:
    if not session.interactive:
        raise Error("Approval is needed", "Input is turned off. Pass -auto-approve, or apply a saved plan.")
    where = "" if session.workspace == "default" else f' in workspace "{session.workspace}"'
    if plan.options.mode == "destroy":
        return session.confirm(f"Do you really want to destroy these resources{where}?", "There is no undo.")
    if plan.options.mode == "refresh-only":
        return session.confirm(f"Do you want to record these changes in the state{where}?", "")
    return session.confirm(f"Do you want to perform these actions{where}?", "")


def _carry_out(session: Session, engine: Engine, plan: Plan, auto_approve: bool) -> int:
    """Applies the plan, then each further round that settling finds."""
    outcomes = []
    while True:
        if not plan.is_empty:
            session.say("")
        outcomes.append(outcome := engine.apply(plan, session.backend))
        session.report(outcome.diagnostics)
        if outcome.errored:
            return 1
        further = engine.settle(plan, outcome)
        if further is None:
            is_done = not any(each.leaves_records for each in outcomes)
            _conclude(session, plan, outcomes, "complete!" if is_done else "incomplete.")
            return 0 if is_done else 2
        if further.errored:
            _conclude(session, plan, outcomes, "incomplete.")
            session.report(further.diagnostics)
            return 1
        obstacle = _obstacle(session, engine, further, plan, len(outcomes))
        if obstacle := obstacle or _offer(session, further, len(outcomes), auto_approve):
            _conclude(session, plan, outcomes, "incomplete.")
            _name_leftovers(session, further, obstacle)
            return 2
        plan = further


def _obstacle(session: Session, engine: Engine, further: Plan, after: Plan, number: int) -> str:
    if session.saved:
        return "A saved plan gets no further round."
    if number > MAX_ROUNDS:
        return f"Values were still moving after {MAX_ROUNDS} further rounds."
    if not engine.may_settle(further, after):
        return "A further round changes only DNS records, outputs and blocks that were deferred."
    return ""


def _offer(session: Session, further: Plan, number: int, auto_approve: bool) -> str:
    """Shows a round. Gives the reason why it is not to be applied, if there is one."""
    session.say(bold(f"\nSettling, round {number}: more follows from what was just applied."))
    session.say(plan_text(further))
    session.report(further.diagnostics)
    if not auto_approve:
        return (
            ""
            if session.confirm("Do you want to perform these further actions?", "")
            else "It was not approved."
        )
    if not any(change.deletes for change in further.changes):
        return ""
    refusal = "A further round deletes or replaces nothing without a typed yes."
    if _can_answer() and session.confirm("Do you want to perform these further actions?", refusal):
        return ""
    return refusal


def _can_answer() -> bool:
    """An unattended run must not wait for ever on an open pipe."""
    return sys.stdin.isatty() or bool(select.select([sys.stdin], [], [], 0)[0])


def _name_leftovers(session: Session, further: Plan, obstacle: str) -> None:
    lines = [f"  - {plain(line)}" for line in summary_lines(further)]
    if len(lines) > _NAMED:
        lines[_NAMED:] = [f"  and {len(lines) - _NAMED} more"]
    detail = "\n".join(["The next apply has this to do:", *lines, f'{obstacle} Run "trueup apply" again.'])
    session.compact_warnings = False  # the detail is the point of this one
    session.report([*further.diagnostics, warning("Work is left over", detail)])


def _conclude(session: Session, plan: Plan, outcomes: Sequence[Outcome], verdict: str) -> None:
    is_destroy = plan.options.mode == "destroy" and not session.saved
    always = ("destroyed",) if is_destroy else ("added", "changed", "destroyed")
    totals = {
        name: sum(getattr(outcome, name) for outcome in outcomes)
        for name in ("imported", "added", "changed", "destroyed", "forgotten")
    }
    counts = ", ".join(f"{count} {name}" for name, count in totals.items() if count or name in always)
    session.say("\n" + bold(green(f"{'Destroy' if is_destroy else 'Apply'} {verdict} Resources: {counts}.")))
    _show_outputs(session, outcomes[-1].state)


def _show_outputs(session: Session, state: State) -> None:
    if state.outputs:
        session.say(f"\n{bold(green('Outputs:'))}\n\n{outputs_text(state.outputs)}")
