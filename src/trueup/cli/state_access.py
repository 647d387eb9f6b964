"""Ties the commands that edit the state to this process."""

from __future__ import annotations

from typing import Any

from trueup.cli import process
from trueup.cli.views import current_view
from trueup.operations.stores import StateAccess


def state_access(**flags: Any) -> StateAccess:
    """From the parameters that the shared options pass."""
    return StateAccess(process.environment(), current_view(), **flags)
