"""Ties a project to this process: its view, and its signals."""

from __future__ import annotations

from typing import Any

from trueup.cli import process
from trueup.cli.signals import stop_gently
from trueup.cli.views import choose_view
from trueup.project.project import Project


def open_project(compact_warnings: bool = False, **flags: Any) -> Project:
    """From the parameters that the shared options pass."""
    return Project(
        choose_view(compact_warnings=compact_warnings), process.environment(), stoppable=stop_gently, **flags
    )
