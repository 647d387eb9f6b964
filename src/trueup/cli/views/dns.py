"""The views of `-format`. They differ from the human one in the plan, and in saying less on the way."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.cli import terminal
from trueup.cli.views.human import HumanView
from trueup.diagnostics import Diagnostic
from trueup.engine.plans.model import Plan
from trueup.render.diagnostics import diagnostics_text
from trueup.render.dns.markdown import code_block, plan_markdown
from trueup.render.dns.text import QuietProgress, dns_plan_text
from trueup.render.text.progress import Progress


class DnsView(HumanView):
    def planned(self, plan: Plan) -> None:
        self._say(dns_plan_text(plan))

    def _new_progress(self, live: bool) -> Progress:
        return QuietProgress(terminal.say_progress, live=live)


class MarkdownView(HumanView):
    """Errors go to standard output too, or a failed plan would make an empty comment."""

    def planned(self, plan: Plan) -> None:
        terminal.say(plan_markdown(plan) + "\n")

    def _new_progress(self, live: bool) -> Progress:
        return QuietProgress(lambda text: None, live=False)

    def _say(self, text: str) -> None:
        if text.strip():
            terminal.say(code_block(text) + "\n")

    def _report(self, found: Sequence[Diagnostic], *, compact: bool = False) -> None:
        for are_errors in (True, False):
            if some := [diagnostic for diagnostic in found if diagnostic.is_error == are_errors]:
                self._say(diagnostics_text(some, compact=compact and not are_errors))


FORMATS = {"dns": DnsView, "markdown": MarkdownView}
