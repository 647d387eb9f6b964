"""Taking checked fields from a state's JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup.diagnostics import Error
from trueup.state.model import NOTHING


class InvalidField(Error):
    """Says what is wrong without quoting a value, which may be a secret."""

    def __init__(self, cause: str) -> None:
        super().__init__("A stored object is damaged", f"It cannot be read: {cause}.")
        self.cause = cause


def field(data: Mapping[str, Any], name: str, kind: type, default: Any = None) -> Any:
    value = data.get(name)
    if type(value) is kind:
        return value
    if value is None and default is not None:
        return default
    raise InvalidField(f'"{name}" is missing or has the wrong type')


def rest(data: Mapping[str, Any], known: frozenset[str]) -> Mapping[str, Any]:
    if known.issuperset(data):
        return NOTHING
    return {name: value for name, value in data.items() if name not in known}
