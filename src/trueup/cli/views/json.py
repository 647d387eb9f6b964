"""The view for programs: Terraform's machine-readable UI, one JSON object to a line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from trueup import TERRAFORM_LEVEL, __version__
from trueup.activity import counting
from trueup.cli import terminal
from trueup.cli.views.human import HumanView, Printer, fallback_text
from trueup.diagnostics import Diagnostic, in_order
from trueup.render.diagnostics import diagnostic_json
from trueup.render.style import plain
from trueup.values.json import dumps

if TYPE_CHECKING:
    from trueup.engine.plans.model import Plan
    from trueup.engine.runtime.events import Tally
    from trueup.install.observer import InstallObserver
    from trueup.project.view import Totals
    from trueup.state.model import StoredOutput


class JsonView(HumanView):
    """What the format has no type for is a `log` message, in the words that people get. It never asks."""

    def __init__(self) -> None:
        super().__init__(Printer(_log, lambda diagnostics, _compact: _report(diagnostics), _progress))
        self._has_planned = self._has_destroyed = False
        versions = {"terraform": TERRAFORM_LEVEL, "trueup": __version__, "ui": "1.3"}
        _write({"@message": f"trueup {__version__}", "type": "version", **versions})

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

    def journal_fell_back(self, place: str) -> None:
        _log(fallback_text(place))

    def planned(self, plan: Plan) -> None:
        from trueup.render.json.messages import plan_messages

        self._pause()
        self._has_planned = True
        _write(*plan_messages(plan))

    def plan_saved(self, path: str) -> None:
        pass

    def applying(self, plan: Plan) -> None:
        from trueup.render.json.messages import change_messages

        if not self._has_planned:  # a saved plan
            _write(*change_messages(plan))
        super().applying(plan)

    def applied(self, totals: Totals, *, destroy: bool, complete: bool) -> None:
        from trueup.render.json.messages import totals_message

        self._pause()
        self._has_destroyed = destroy
        _write(totals_message(totals, destroy, complete))

    def outputs(self, outputs: Mapping[str, StoredOutput]) -> None:
        from trueup.render.json.messages import outputs_message

        if not self._has_destroyed:
            _write(outputs_message(outputs))


class _InstallSteps:
    def step(self, text: str) -> None:
        _log(text)

    def warn(self, warning: Diagnostic) -> None:
        _report([warning])

    @contextmanager
    def download(self, label: str, size: int | None) -> Iterator[Callable[[int], None]]:
        _log(f"Downloading {label}")
        with counting(f"Downloading {label}", size or 0, in_bytes=True) as advance:
            yield advance


def _progress(_live: bool) -> Tally:
    from trueup.render.json.progress import JsonProgress

    return JsonProgress(_write)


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
    terminal.say_exactly("".join(dumps({**head, **each}, escape_html=True) + "\n" for each in messages))
