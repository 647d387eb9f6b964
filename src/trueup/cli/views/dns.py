"""The views of `-format`. They differ from the human one in the plan, and in saying less on the way."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.cli import terminal
from trueup.cli.views.human import HumanView, Printer
from trueup.diagnostics import Diagnostic
from trueup.engine.plans.model import Plan
from trueup.render.diagnostics import diagnostics_text
from trueup.render.dns.markdown import code_block, plan_markdown
from trueup.render.dns.text import dns_plan_text, is_listed
from trueup.render.text.progress import Progress


class DnsView(HumanView):
    def __init__(self) -> None:
        super().__init__(Printer(new_progress=lambda live: Progress(terminal.say, live, is_listed=is_listed)))

    def planned(self, plan: Plan) -> None:
        self._say(dns_plan_text(plan))


class MarkdownView(HumanView):
    def __init__(self) -> None:
        super().__init__(Printer(_say_in_block, _report_in_blocks, _no_progress))

    def planned(self, plan: Plan) -> None:
        terminal.say(plan_markdown(plan) + "\n")


def _say_in_block(text: str) -> None:
    if text.strip():
        terminal.say(code_block(text) + "\n")


def _report_in_blocks(diagnostics: Sequence[Diagnostic], compact: bool) -> None:
    """Errors go to standard output too, or a failed plan would make an empty comment."""
    if errors := [diagnostic for diagnostic in diagnostics if diagnostic.is_error]:
        _say_in_block(diagnostics_text(errors))
    if warnings := [diagnostic for diagnostic in diagnostics if not diagnostic.is_error]:
        _say_in_block(diagnostics_text(warnings, compact=compact))


def _no_progress(_live: bool) -> Progress:
    return Progress(lambda text: None, live=False)


FORMATS = {"dns": DnsView, "markdown": MarkdownView}
