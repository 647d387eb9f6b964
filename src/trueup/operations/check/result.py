"""What a check says."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trueup.diagnostics import Diagnostic
from trueup.dns.changes import ChangeSet
from trueup.dns_plan.cutover import Cutover

OFFLINE = "The live zones were not read, because of -offline."


class CheckResult(NamedTuple):
    diagnostics: Sequence[Diagnostic]  # the findings, and any error that kept it from checking
    not_checked: Sequence[str] = ()
    changes: ChangeSet | None = None  # of the plan; a configuration alone has none to show
    cutover: Cutover | None = None  # those changes in time

    @classmethod
    def of_failure(cls, diagnostics: Iterable[Diagnostic]) -> CheckResult:
        """An error that ends the check is no finding, even if a rule gave it."""
        return cls([diagnostic._replace(rule="") for diagnostic in diagnostics])

    @property
    def findings(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.rule]

    @property
    def exit_code(self) -> int:
        if failures(self.diagnostics):
            return 1
        return 2 if self.findings else 0


def failures(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.is_error and not diagnostic.rule]


def why_zones_unread(diagnostics: Iterable[Diagnostic]) -> str:
    first = next(diagnostic for diagnostic in diagnostics if diagnostic.is_error)
    cause = first.detail.partition("\n")[0]
    return f"The live zones were not read. {first.title}: {cause}"
