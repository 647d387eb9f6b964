"""The verdict of `validate`, as text and as Terraform's JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trueup.diagnostics import Diagnostic
from trueup.render.diagnostics import diagnostic_json
from trueup.render.style import bold, green


def validation_json(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    errors = sum(diagnostic.is_error for diagnostic in diagnostics)
    return {
        "format_version": "1.0",
        "valid": not errors,
        "error_count": errors,
        "warning_count": len(diagnostics) - errors,
        "diagnostics": list(map(diagnostic_json, diagnostics)),
    }


def valid_text(*, has_warnings: bool) -> str:
    verdict = f"{bold(green('Success!'))} The configuration is valid"
    return f"\n{verdict}, with the warnings above." if has_warnings else f"{verdict}."
