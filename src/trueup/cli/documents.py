"""The JSON of commands that print one document, with any errors inside it."""

from __future__ import annotations

from collections.abc import Callable

from trueup.cli.terminal import say_json
from trueup.diagnostics import Error
from trueup.render.diagnostics import diagnostic_json


def say_document(key: str, read: Callable[[], object], empty: object) -> int:
    """Gives the exit code. `empty` stands in for what could not be read."""
    try:
        content, diagnostics = read(), []
    except Error as error:
        content, diagnostics = empty, [diagnostic_json(each) for each in error.diagnostics]
    say_json({"format_version": "1.0", key: content, "diagnostics": diagnostics}, indent=2)
    return 1 if diagnostics else 0
