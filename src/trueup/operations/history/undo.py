"""The undo command."""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol

from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.dns import names
from trueup.engine.engine import Engine, stored_secrets
from trueup.operations.history.choosing import last_change, named_change, no_change_to_name
from trueup.operations.history.listing import every_run, require_state
from trueup.operations.history.planning import UndoPlan, plan_undo
from trueup.operations.history.runs import DnsRun
from trueup.project.project import Project
from trueup.project.safeguards import read_safeguards
from trueup.state.model import State
from trueup.state.past_runs import PastRuns


class UndoView(Protocol):
    def planned(self, plan: UndoPlan) -> None: ...

    def ask_to_undo(self) -> bool: ...


class UndoResult(NamedTuple):
    plan: UndoPlan
    status: Literal["refused", "cancelled", "failed", "done"]


def undo_run(
    project: Project, view: UndoView, run_id: str | None, only: str | None, *, auto_approve: bool
) -> UndoResult:
    """With no id, it undoes the last change. `only` is a DNS name, whose records alone are put back."""
    name = "" if only is None else names.canonical(only)  # an empty one is the root, and not all names
    safeguards = read_safeguards(project)
    project.rules = safeguards.rules
    project.warnings += safeguards.warnings
    with project.running("undo") as engine:
        state, recovered = engine.recover(project.backend)
        past = PastRuns(project.backend.journal, state, engine.ending)
        require_state(project, past)
        run = named_change(past, run_id) if run_id else last_change(past, name)
        if run_id and name and not run.changes_name(name):
            raise no_change_to_name(f"Run {run_id} has not")
        _note_secrets(engine, state, run)
        plan = plan_undo(engine, state, run, every_run(past), safeguards, name)
        view.planned(plan)
        diagnostics = [*recovered, *_findings(engine, plan)]
        project.report(diagnostics)
        if has_errors(diagnostics):
            return UndoResult(plan, "refused")
        if any(plan.changes.records()) and not (auto_approve or _is_approved(project, view)):
            return UndoResult(plan, "cancelled")
        diagnostics = engine.restore(state, project.backend, plan.stages, plan.cache_times)
        project.report(diagnostics)
        return UndoResult(plan, "failed" if has_errors(diagnostics) else "done")


def _note_secrets(engine: Engine, state: State, run: DnsRun) -> None:
    """Route 53's errors quote values, and some of those have left the state."""
    engine.context.secrets.update(stored_secrets(state))
    for address, stored in run.objects:
        engine.context.secrets.update(stored_secrets(State(objects={address: stored})))


def _findings(engine: Engine, plan: UndoPlan) -> list[Diagnostic]:
    secrets = engine.secrets()
    return [
        secrets.hide_in(engine.placed(diagnostic._replace(path=()), address) if address else diagnostic)
        for address, diagnostic in plan.report.diagnostics()
    ]


def _is_approved(project: Project, view: UndoView) -> bool:
    if not project.interactive:
        raise Error("Approval is needed", "Input is turned off. Pass -auto-approve.")
    return project.may_ask and view.ask_to_undo()
