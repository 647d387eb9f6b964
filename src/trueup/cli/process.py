"""This process's environment. Only `cli` asks for it here; every layer below is given it."""

from __future__ import annotations

import os

from trueup.environment import Environment

_current: Environment | None = None


def environment() -> Environment:
    global _current
    if _current is None:
        _current = Environment.read()
    return _current


def change_directory(directory: str) -> None:
    """The process moves too, because `init` and the commands' own file arguments start where it is."""
    global _current
    before = environment()
    os.chdir(directory)
    _current = before._replace(directory=os.getcwd())


def turn_color_off() -> None:
    global _current
    _current = environment()._replace(color=False)


def folder_in_repository() -> str:
    """Reports name files from the repository's top, or else from where the command was started."""
    settings = environment()
    return os.path.relpath(settings.directory, settings.first("GITHUB_WORKSPACE") or settings.started_in)
