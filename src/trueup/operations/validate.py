"""Checks a configuration for any values of its variables."""

from __future__ import annotations

from trueup.diagnostics import Diagnostic, Error, in_order
from trueup.project.project import Project


def validate_configuration(project: Project) -> list[Diagnostic]:
    """With the errors and warnings of loading it."""
    try:
        with project.engine({}) as engine:
            diagnostics = engine.with_value_lines(engine.validate())
    except Error as error:
        diagnostics = error.diagnostics
    return in_order([*project.warnings, *diagnostics])
