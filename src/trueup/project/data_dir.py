"""The workspace that the `.terraform` folder selects."""

from __future__ import annotations

import re

from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.model import DEFAULT_WORKSPACE


def check_workspace_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9$&+:=@_.~-]+", name) or name in (".", ".."):
        raise Error(
            "Invalid workspace name",
            f"{name!r} must hold only characters that are safe in a URL, and no slash.",
        )


def current_workspace(environment: Environment) -> str:
    name = environment.workspace
    if not name:
        try:
            with open(
                environment.path(environment.data_dir, "environment"), encoding="utf-8-sig", errors="replace"
            ) as file:
                name = file.read().strip()
        except (FileNotFoundError, NotADirectoryError):
            name = ""
    check_workspace_name(name or DEFAULT_WORKSPACE)
    return name or DEFAULT_WORKSPACE
