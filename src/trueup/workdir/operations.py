"""Plan, apply, refresh and import, each from its lock to its last word. None needs a terminal."""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.engine.engine import Engine
from trueup.engine.plans.model import Options, Plan
from trueup.engine.settling import apply_and_settle
from trueup.workdir.run import Run
from trueup.workdir.view import Totals

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome


class Result(IntEnum):
    """Its number is the command's exit code."""

    DONE = 0
    FAILED = 1
    WORK_LEFT = 2


def plan(run: Run, options: Options, out: str | None = None) -> Plan:
    """Saves the plan as `out`, unless it has errors."""
    if options.mode != "destroy":
        run.require_files()
    with run.running("plan") as engine:
        found = _make_plan(run, engine, options)
        _show(run, found)
        if out and not found.errored:
            from trueup.workdir.saved_plans import save

            save(run, engine, found, out)
            run.view.plan_saved(out)
    return found


def apply(run: Run, options: Options, auto_approve: bool) -> Result:
    if options.mode != "destroy":
        run.require_files()
    with run.running("apply") as engine:
        found = _make_plan(run, engine, options)
        _show(run, found)
        if found.errored:
            return Result.FAILED
        if not (found.is_empty or auto_approve or _is_approved(run, found)):
            run.view.cancelled(found)
            return Result.FAILED
        return _carry_out(run, engine, found, auto_approve)


def apply_saved(run: Run, path: str, given: Collection[str] = (), *, settle: bool = False) -> Result:
    """`given` names the flags that the user wrote, which must agree with the plan.

    Only with `settle` may further rounds follow, as nobody has reviewed those.
    """
    from trueup.engine.plans import plan_file
    from trueup.workdir.saved_plans import check

    saved = run.saved = plan_file.parse(plan_file.read(path, run.environment.directory), path)
    check(run, saved, set(given))
    with run.running("apply") as engine:
        state, recovered = engine.recover(run.backend, saved.plan.options)
        plan_file.check_state(saved, state)
        run.report(recovered)
        return _carry_out(run, engine, saved.plan, auto_approve=True, rounds=settle)


def refresh(run: Run, options: Options) -> Result:
    with run.running("refresh") as engine:
        found = _make_plan(run, engine, options._replace(mode="refresh-only"))
        run.report(found.diagnostics)
        if found.errored:
            return Result.FAILED
        outcome = engine.apply(found, run.backend)
        run.report(outcome.diagnostics)
    if outcome.errored:
        return Result.FAILED
    run.view.outputs(outcome.state.outputs)
    return Result.DONE


def import_object(run: Run, address: Address, id: str) -> None:
    if address.mode == "data":
        raise Error("Cannot import a data source", f"{address} is only read. Name a resource block.")
    run.require_files()
    with run.running("import") as engine:
        state, recovered = engine.recover(run.backend)
        run.report(recovered)
        imported = engine.import_object(state, address, id)
        run.report(engine.store_recovered(run.backend))
        run.backend.write(imported)
    run.view.imported(address)


def _make_plan(run: Run, engine: Engine, options: Options) -> Plan:
    state, recovered = engine.recover(run.backend, options)
    found = engine.plan(state, options)
    found.diagnostics += recovered
    return found


def _show(run: Run, found: Plan) -> None:
    if not found.errored:
        run.view.planned(found)
    run.report(found.diagnostics)


def _is_approved(run: Run, found: Plan) -> bool:
    if not run.interactive:
        raise Error("Approval is needed", "Input is turned off. Pass -auto-approve, or apply a saved plan.")
    return run.may_ask and run.view.ask_to_apply(found, run.workspace)


def _carry_out(run: Run, engine: Engine, first: Plan, auto_approve: bool, rounds: bool = True) -> Result:
    last, outcomes, further, obstacle = apply_and_settle(
        engine, first, run.backend, _Supervisor(run), rounds=rounds, auto_approve=auto_approve
    )
    if outcomes[-1].errored:
        return Result.FAILED
    totals = Totals(*(sum(getattr(outcome, name) for outcome in outcomes) for name in Totals._fields))
    complete = further is None and not any(outcome.leaves_records for outcome in outcomes)
    run.view.applied(totals, destroy=last.options.mode == "destroy" and not run.saved, complete=complete)
    run.view.outputs(outcomes[-1].state.outputs)
    if further is None:
        return Result.DONE if complete else Result.WORK_LEFT
    if obstacle is None:
        run.report(further.diagnostics)
        return Result.FAILED
    run.view.work_left_over(further, obstacle, run.unreported(further.diagnostics))
    return Result.WORK_LEFT


class _Supervisor(NamedTuple):
    """Puts settling's rounds before the run's view."""

    run: Run

    def applying(self, plan: Plan) -> None:
        self.run.view.applying(plan)

    def applied(self, outcome: Outcome) -> None:
        self.run.report(outcome.diagnostics)

    def round_planned(self, number: int, plan: Plan) -> None:
        self.run.view.round_planned(number, plan)
        self.run.report(plan.diagnostics)

    def approves(self, plan: Plan, unattended: bool) -> bool:
        return self.run.may_ask and self.run.view.ask_to_apply_round(plan, unattended)
