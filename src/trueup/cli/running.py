"""Ties a run to this process: its view, and its signals."""

from __future__ import annotations

from typing import Any

from trueup.cli import process
from trueup.cli.signals import stop_gently
from trueup.cli.views import choose_view
from trueup.workdir.run import Run


def new_run(compact_warnings: bool = False, **flags: Any) -> Run:
    """From the parameters that the shared options pass."""
    return Run(
        choose_view(compact_warnings=compact_warnings), process.environment(), stoppable=stop_gently, **flags
    )
