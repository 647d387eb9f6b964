"""Plan, apply, refresh and import, each from its lock to its last word. None needs a terminal."""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from trueup.aws.route53.types import EXCLUSIVE, RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.engine import Engine
from trueup.engine.plans.model import Options, Plan
from trueup.project.project import Project
from trueup.project.view import Totals
from trueup.state.secrets import shown_outputs

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome


class Result(IntEnum):
    """Its number is the command's exit code."""

    DONE = 0
    FAILED = 1
    WORK_LEFT = 2


def plan(project: Project, options: Options, out: str | None = None) -> Plan:
    """Saves the plan as `out`, unless it has errors."""
    if options.mode != "destroy":
        project.require_files()
    with project.running("plan") as engine:
        planned = _make_plan(project, engine, options)
        _show(project, planned)
        if out and not planned.errored:
            from trueup.project.saved_plans import save

            save(project, engine, planned, out)
            project.view.plan_saved(out)
    return planned


def apply(project: Project, options: Options, auto_approve: bool) -> Result:
    if options.mode != "destroy":
        project.require_files()
    with project.running("apply") as engine:
        planned = _make_plan(project, engine, options)
        _show(project, planned)
        if planned.errored:
            return Result.FAILED
        if not (planned.is_empty or auto_approve or _is_approved(project, planned)):
            project.view.cancelled(planned)
            return Result.FAILED
        return _carry_out(project, engine, planned, auto_approve)


def apply_saved(project: Project, path: str, given: Collection[str] = (), *, settle: bool = False) -> Result:
    """`given` names the flags that the user wrote, which must agree with the plan.

    Only with `settle` may further rounds follow, as nobody has reviewed those.
    """
    from trueup.engine.plans import plan_file
    from trueup.project.saved_plans import check

    saved = project.saved = plan_file.parse(plan_file.read(path, project.environment.directory), path)
    check(project, saved, set(given))
    with project.running("apply") as engine:
        state, recovered = engine.recover(project.backend, saved.plan.options)
        plan_file.check_state(saved, state)
        project.report(recovered)
        _require_unprotected(project, engine, saved.plan)
        return _carry_out(project, engine, saved.plan, auto_approve=True, rounds=settle)


def _require_unprotected(project: Project, engine: Engine, saved: Plan) -> None:
    acting = (change for change in saved.changes if change.writes or change.deletes)
    if project.environment.native and any(c.address.type in (RECORD, ZONE, EXCLUSIVE) for c in acting):
        from trueup.operations.protections import refusals

        if errors := refusals(engine, saved, project.rules):
            raise Error.of(errors)


def refresh(project: Project, options: Options) -> Result:
    with project.running("refresh") as engine:
        planned = _make_plan(project, engine, options._replace(mode="refresh-only"))
        project.report(planned.diagnostics)
        if planned.errored:
            return Result.FAILED
        outcome = engine.apply(planned, project.backend)
        project.report(outcome.diagnostics)
    if outcome.errored:
        return Result.FAILED
    project.view.outputs(shown_outputs(outcome.state))
    return Result.DONE


def import_object(project: Project, address: Address, id: str, ignore_remote_version: bool = False) -> None:
    if address.mode == "data":
        raise Error("Cannot import a data source", f"{address} is only read. Name a resource block.")
    project.require_files()
    project.warnings += project.backend.check_version(ignore_remote_version)
    with project.running("import") as engine:
        state, recovered = engine.recover(project.backend)
        project.report(recovered)
        imported = engine.import_object(state, address, id)
        project.report(engine.store_recovered(project.backend))
        project.backend.write(imported)
    project.view.imported(address)


def _make_plan(project: Project, engine: Engine, options: Options) -> Plan:
    state, recovered = engine.recover(project.backend, options)
    planned = engine.plan(state, options)
    planned.diagnostics += recovered
    return planned


def _show(project: Project, planned: Plan) -> None:
    if not planned.errored:
        project.view.planned(planned)
    project.report(planned.diagnostics)


def _is_approved(project: Project, planned: Plan) -> bool:
    if not project.interactive:
        raise Error("Approval is needed", "Input is turned off. Pass -auto-approve, or apply a saved plan.")
    return project.may_ask and project.view.ask_to_apply(planned, project.workspace)


def _carry_out(
    project: Project, engine: Engine, first: Plan, auto_approve: bool, rounds: bool = True
) -> Result:
    from trueup.engine.settling import apply_and_settle

    last, outcomes, further, obstacle = apply_and_settle(
        engine, first, project.backend, _Supervisor(project), rounds=rounds, auto_approve=auto_approve
    )
    if outcomes[-1].errored:
        return Result.FAILED
    totals = Totals(*(sum(getattr(outcome, name) for outcome in outcomes) for name in Totals._fields))
    complete = further is None and not any(outcome.leaves_records for outcome in outcomes)
    project.view.applied(
        totals, destroy=last.options.mode == "destroy" and not project.saved, complete=complete
    )
    project.view.outputs(shown_outputs(outcomes[-1].state))
    if further is None:
        return Result.DONE if complete else Result.WORK_LEFT
    if obstacle is None:
        project.report(further.diagnostics)
        return Result.FAILED
    project.view.work_left_over(further, obstacle, project.unreported(further.diagnostics))
    return Result.WORK_LEFT


class _Supervisor(NamedTuple):
    """Puts settling's rounds before the project's view."""

    project: Project

    def applying(self, plan: Plan) -> None:
        self.project.view.applying(plan)

    def applied(self, outcome: Outcome) -> None:
        self.project.report(outcome.diagnostics)

    def round_planned(self, number: int, plan: Plan) -> None:
        self.project.view.round_planned(number, plan)
        self.project.report(plan.diagnostics)

    def repair_planned(self, plan: Plan) -> None:
        names = ", ".join(str(change.address) for change in plan.pending)
        detail = f"The failed apply has left these wrong, so they are written now: {names}."
        self.project.report([warning("Records are put right", detail), *plan.diagnostics])

    def warn(self, diagnostic: Diagnostic) -> None:
        self.project.report([diagnostic])

    def approves(self, plan: Plan, unattended: bool) -> bool:
        return self.project.may_ask and self.project.view.ask_to_apply_round(plan, unattended)
