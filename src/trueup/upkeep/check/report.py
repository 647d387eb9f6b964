"""What a check says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from trueup.diagnostics import Diagnostic, Error
from trueup.providers.changes import Change


@dataclass
class CheckReport:
    changes: Sequence[Change] | None = None  # of the plan; a configuration alone has none to show
    diagnostics: list[Diagnostic] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.rule]

    @property
    def exit_code(self) -> int:
        if any(diagnostic.is_error and not diagnostic.rule for diagnostic in self.diagnostics):
            return 1
        return 2 if self.findings else 0


def why_offline(error: Error) -> str:
    first = next(diagnostic for diagnostic in error.diagnostics if diagnostic.is_error)
    return f"The live zones were not read. {first.title}: {first.detail.partition(chr(10))[0]}"
