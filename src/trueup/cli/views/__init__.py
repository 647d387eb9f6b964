"""The forms that output can take. Each implements `project.view.View`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trueup.cli.views.human import HumanView

if TYPE_CHECKING:
    from trueup.project.view import View

_current: View = HumanView()


def choose_view(*, as_json: bool = False, format: str = "", compact_warnings: bool = False) -> View:
    """The one place where flags decide the form. Once a flag has chosen one, it stays."""
    global _current
    if as_json:
        from trueup.cli.views.json import JsonView

        _current = JsonView()
    elif format:
        from trueup.cli.views.dns import FORMATS

        _current = FORMATS[format]()
    elif isinstance(_current, HumanView):
        _current.compact_warnings = compact_warnings
    return _current


def current_view() -> View:
    """The one that the command chose, so that an error which ends it takes the same form."""
    return _current
