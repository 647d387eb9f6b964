"""The view for programs: Terraform's machine-readable UI, one JSON object to a line."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from trueup import TERRAFORM_LEVEL, __version__
from trueup.cli import process, terminal
from trueup.cli.views.human import HumanView
from trueup.diagnostics import Diagnostic, explain, in_order
from trueup.render.diagnostics import diagnostic_json
from trueup.render.style import plain
from trueup.values.json import dumps

if TYPE_CHECKING:
    from trueup.engine.plans.model import Plan
    from trueup.engine.runtime.events import Observer
    from trueup.engine.settling import Obstacle
    from trueup.install.observer import InstallObserver
    from trueup.state.model import StoredOutput
    from trueup.workdir.view import Totals


class JsonView(HumanView):
    """What the format has no type for is a `log` message, in the words that people get. It never asks."""

    def __init__(self) -> None:
        super().__init__()
        self._has_planned = self._has_destroyed = False
        versions = {"terraform": TERRAFORM_LEVEL, "trueup": __version__, "ui": "1.3"}
        _write({"@message": f"trueup {__version__}", "type": "version", **versions})

    def diagnostics(self, found: Sequence[Diagnostic]) -> None:
        _report(found)

    def failed(self, exception: BaseException) -> None:
        from trueup.state.backends.base import Unsaved

        if isinstance(exception, Unsaved):
            terminal.say(exception.state, stream=sys.stderr)
        _report(explain(exception, process.environment().debug))

    def waiting_for_lock(self, holder: str) -> None:
        _log(f"Waiting for the state lock, held by {holder}.")

    def installing(self) -> InstallObserver:
        return _InstallSteps()

    def nothing_to_initialize(self) -> None:
        _init_output(
            "output_init_empty_message", "There are no .tf files here, so there is nothing to set up."
        )

    def initialized(self) -> None:
        _init_output("output_init_success_message", "trueup has been successfully initialized!")

    @contextmanager
    def progress(self) -> Iterator[Observer]:
        from trueup.render.json.progress import JsonProgress

        yield JsonProgress(_write_progress)

    def planned(self, plan: Plan) -> None:
        from trueup.render.json.messages import plan_messages

        self._has_planned = True
        _write(*plan_messages(plan))

    def plan_saved(self, path: str) -> None:
        pass

    def applying(self, plan: Plan) -> None:
        from trueup.render.json.messages import change_messages

        if not self._has_planned:  # a saved plan
            _write(*change_messages(plan))

    def applied(self, totals: Totals, *, destroy: bool, complete: bool) -> None:
        from trueup.render.json.messages import totals_message

        self._has_destroyed = destroy
        _write(totals_message(totals, destroy, complete))

    def outputs(self, outputs: Mapping[str, StoredOutput]) -> None:
        from trueup.render.json.messages import outputs_message

        if not self._has_destroyed:
            _write(outputs_message(outputs))

    def work_left_over(self, plan: Plan, obstacle: Obstacle, warnings: Sequence[Diagnostic]) -> None:
        from trueup.render.text.outcome import leftover_warning

        _report([*warnings, leftover_warning(plan, obstacle)])

    def _say(self, text: str) -> None:
        _log(text)


class _InstallSteps:
    def step(self, text: str) -> None:
        _log(text)

    def warn(self, warning: Diagnostic) -> None:
        _report([warning])

    @contextmanager
    def download(self, label: str, size: int | None) -> Iterator[Callable[[int], None]]:
        _log(f"Downloading {label}")
        yield lambda count: None


def _report(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in in_order(diagnostics):
        level, label = ("error", "Error") if diagnostic.is_error else ("warn", "Warning")
        head = {"@level": level, "@message": f"{label}: {diagnostic.title}"}
        _write({**head, "diagnostic": diagnostic_json(diagnostic), "type": "diagnostic"})


def _log(text: str) -> None:
    if text := plain(text).strip():
        _write({"@message": text.removeprefix("- "), "type": "log"})


def _init_output(code: str, text: str) -> None:
    _write({"@message": text, "message_code": code, "type": "init_output"})


def _write(*messages: Mapping[str, Any]) -> None:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    head = {"@level": "info", "@message": "", "@module": "terraform.ui", "@timestamp": now}
    try:
        terminal.say_exactly("".join(dumps({**head, **each}, escape_html=True) + "\n" for each in messages))
        sys.stdout.flush()
    except BrokenPipeError:  # a reader that went away must not stop an apply halfway
        terminal.discard(sys.stdout)


def _write_progress(message: Mapping[str, Any]) -> None:
    """A full disk must not cost the results of the calls in flight."""
    try:
        _write(message)
    except OSError:
        terminal.discard(sys.stdout)
