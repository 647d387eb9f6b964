"""The view for people: text on the terminal.

Every command imports this, so what only a plan needs is imported late.
"""

from __future__ import annotations

import os
import select
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from trueup.activity import counting
from trueup.cli import process, status, terminal
from trueup.cli.name import SERVED_BY, is_terraform, product
from trueup.cli.signals import stop_at_once
from trueup.diagnostics import Diagnostic, explain
from trueup.render.style import bold, green

if TYPE_CHECKING:
    from trueup.config.addresses import Address
    from trueup.config.model import Variable
    from trueup.engine.plans.model import Plan
    from trueup.engine.runtime.events import Observer, Tally
    from trueup.engine.settling import Obstacle
    from trueup.install.observer import InstallObserver
    from trueup.project.view import StateCopy, Totals
    from trueup.state.model import State, StoredOutput


def _progress(live: bool) -> Tally:
    from trueup.render.text.progress import Progress

    return Progress(terminal.say, live=live)


class Printer(NamedTuple):
    """How a view's words are written. The defaults are for a terminal or a log."""

    say: Callable[[str], None] = terminal.say
    report: Callable[[Sequence[Diagnostic], bool], None] = terminal.report  # if true, compactly
    new_progress: Callable[[bool], Tally] = _progress  # if true, it may be live


class HumanView:
    def __init__(self, printer: Printer | None = None) -> None:
        self.compact_warnings = False
        self._printer = printer or Printer()
        self._progress: Tally | None = None
        self._has_begun = False

    def diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        self._report(diagnostics, compact=self.compact_warnings)

    def failed(self, exception: BaseException) -> None:
        from trueup.backends.base import Unsaved

        if isinstance(exception, Unsaved):
            terminal.say(exception.state, stream=sys.stderr)
        self._report(explain(exception, process.environment().debug))

    def interrupted(self) -> None:
        message = b"\nInterrupted. Waiting for the calls in flight; interrupt again to abandon them.\n"
        with suppress(OSError), status.paused():
            os.write(2, message)  # a signal may have come in the middle of a buffered write

    def waiting_for_lock(self, holder: str) -> None:
        terminal.say(f"Waiting for the state lock, held by {holder}.", stream=sys.stderr)

    def ask_variable(self, variable: Variable) -> str | None:
        return terminal.ask(f"var.{variable.name}", variable.description, secret=variable.sensitive)

    def installing(self) -> InstallObserver:
        return _InstallSteps()

    def nothing_to_initialize(self) -> None:
        if is_terraform():
            self._say("Terraform initialized in an empty directory!")
        self._say("There are no .tf files here, so there is nothing to set up.")
        self._say_who_serves()

    def _say_who_serves(self) -> None:
        if is_terraform():
            self._say(SERVED_BY)

    def backend_ignored(self, type: str) -> None:
        self._say(f'- In the sandbox the state is local; the "{type}" backend is not used.')

    def ask_to_copy(self, copies: Sequence[StateCopy]) -> bool | None:
        lines = []
        for copy in copies:
            lines.append(f"{copy.source} ({_describe(copy.state)})\n  to {copy.destination}")
            if not copy.present.is_empty:
                lines.append(f"  which OVERWRITES a state there ({_describe(copy.present)})")
        lines.append('Enter "yes" to copy, or "no" to use the new backend as it is.')
        answer = terminal.ask("Do you want to copy the existing state to the new backend?", "\n".join(lines))
        return {"yes": True, "no": False}.get((answer or "").strip())

    def state_copied(self, copy: StateCopy) -> None:
        self._say(f"- Copied {copy.source} to {copy.destination}.")

    def backend_selected(self, type: str) -> None:
        self._say(f'- Using the "{type}" backend.')

    def no_provider_needed(self) -> None:
        self._say("- No provider is needed: trueup itself serves every type used here.")

    def initialized(self) -> None:
        self._say(green(f"\n{product()} has been successfully initialized!"))
        self._say_who_serves()

    @contextmanager
    def progress(self) -> Iterator[Observer]:
        self._progress = self._printer.new_progress(sys.stdout.isatty() and status.is_live())
        status.follow(self._progress)
        try:
            yield self._progress
        finally:
            status.follow(None)
            self._pause()

    def journal_fell_back(self, place: str) -> None:
        terminal.say(fallback_text(place), stream=sys.stderr)

    def planned(self, plan: Plan) -> None:
        from trueup.render.text.plan import plan_text

        self._say_who_serves()
        self._say(plan_text(plan, product()))

    def plan_saved(self, path: str) -> None:
        self._say(f"\nSaved the plan to: {path}")
        self._say(f"\nTo perform exactly these actions, run:\n    trueup apply {shlex.quote(path)}")

    def ask_to_apply(self, plan: Plan, workspace: str) -> bool:
        where = "" if workspace == "default" else f' in workspace "{workspace}"'
        if plan.options.mode == "destroy":
            return self._confirm(
                f"Do you really want to destroy these resources{where}?", "A zone cannot be brought back."
            )
        if plan.options.mode == "refresh-only":
            return self._confirm(f"Do you want to record these changes in the state{where}?")
        return self._confirm(f"Do you want to perform these actions{where}?")

    def cancelled(self, plan: Plan) -> None:
        self._say(f"{'Destroy' if plan.options.mode == 'destroy' else 'Apply'} cancelled.")

    def applying(self, plan: Plan) -> None:
        if not plan.is_empty:
            self._say("")
        if not self._has_begun:  # stopping later could leave a record on an address that is given up
            terminal.stop_if_unwritable()
        self._has_begun = True
        if self._progress:
            from trueup.render.text.progress import seconds_to_apply

            acting = [c for c in plan.changes if (c.writes or c.deletes) and c.address.mode == "managed"]
            self._progress.expect(acting, seconds_to_apply(acting))

    def round_planned(self, number: int, plan: Plan) -> None:
        self._say(bold(f"\nSettling, round {number}: more follows from what was just applied."))
        self.planned(plan)

    def ask_to_apply_round(self, plan: Plan, unattended: bool) -> bool:
        from trueup.engine.settling import Obstacle
        from trueup.render.text.outcome import OBSTACLES

        question = "Do you want to perform these further actions?"
        if unattended:
            return _can_answer() and self._confirm(question, OBSTACLES[Obstacle.DELETES_UNATTENDED])
        return self._confirm(question)

    def applied(self, totals: Totals, *, destroy: bool, complete: bool) -> None:
        from trueup.render.text.outcome import totals_text

        self._say("\n" + totals_text(totals, destroy, complete))

    def outputs(self, outputs: Mapping[str, StoredOutput]) -> None:
        from trueup.render.text.state import outputs_text

        if outputs:
            self._say(f"\n{bold(green('Outputs:'))}\n\n{outputs_text(outputs)}")

    def work_left_over(self, plan: Plan, obstacle: Obstacle, warnings: Sequence[Diagnostic]) -> None:
        from trueup.render.text.outcome import leftover_warning

        self._report([*warnings, leftover_warning(plan, obstacle)])  # never compact: the detail is the point

    def imported(self, address: Address) -> None:
        self._say(f"\n{green('Import successful!')} {address} is now in the state.")

    def _say(self, text: str) -> None:
        self._pause()
        self._printer.say(text)

    def _report(self, diagnostics: Sequence[Diagnostic], *, compact: bool = False) -> None:
        self._pause()
        self._printer.report(diagnostics, compact)

    def _confirm(self, question: str, description: str = "") -> bool:
        self._say("")
        with stop_at_once():  # nothing is in flight
            return terminal.confirm(question, description)

    def _pause(self) -> None:
        if self._progress:
            self._progress.pause()


class _InstallSteps:
    def step(self, text: str) -> None:
        terminal.say(f"- {text}")

    def warn(self, warning: Diagnostic) -> None:
        terminal.report([warning])

    @contextmanager
    def download(self, label: str, size: int | None) -> Iterator[Callable[[int], None]]:
        self.step(f"Downloading {label}" + (f" ({size / 1e6:.1f} MB)" if size else ""))
        with counting(f"Downloading {label}", size or 0, in_bytes=True) as advance:
            yield advance


def fallback_text(place: str) -> str:
    return f"The backend refused the journal, so it is in {place}. If this run is cut short, finish it here."


def _can_answer() -> bool:
    """An unattended run must not wait for ever on an open pipe."""
    return sys.stdin.isatty() or bool(select.select([sys.stdin], [], [], 0)[0])


def _describe(state: State) -> str:
    return f"{len(state.objects)} objects, serial {state.serial}, lineage {state.lineage}"
