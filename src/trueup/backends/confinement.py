"""Keeps a run in the sandbox away from real states."""

from __future__ import annotations

import os
from pathlib import Path

from trueup.diagnostics import Error
from trueup.environment import Environment


def confine(environment: Environment, path: str | Path) -> None:
    """In the sandbox, refuses a path that leads out of the copy, by a link or otherwise."""
    if not environment.sandbox:
        return
    root = os.path.realpath(environment.path(environment.sandbox_dir))
    if not Path(os.path.realpath(environment.path(path))).is_relative_to(root):
        raise Error("State outside the sandbox", f"{path} is outside {root}, so it may be a real state.")
