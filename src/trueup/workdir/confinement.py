"""Keeps a run in the sandbox away from real states."""

from __future__ import annotations

import os
from pathlib import Path

from trueup.diagnostics import Error


def in_sandbox() -> bool:
    return bool(os.environ.get("TRUEUP_SANDBOX"))


def confine(path: str | Path) -> None:
    """In the sandbox, refuses a path that leads out of the copy, by a link or otherwise."""
    if not in_sandbox():
        return
    root = os.path.realpath(os.environ.get("TRUEUP_SANDBOX_DIR") or ".")
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise Error("State outside the sandbox", f"{path} is outside {root}, so it may be a real state.")
