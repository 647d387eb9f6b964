"""Marking what must not be shown."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.config.decode import sensitive_paths
from trueup.config.schema import Schema
from trueup.values.marks import mark
from trueup.values.model import Path, Sensitive, Value
from trueup.values.ops import find, rebuild

_TELLING = 6  # a shorter secret could be part of another text by chance


def marked(value: Value, schema: Schema, paths: Iterable[Path]) -> Value:
    found = (*paths, *sensitive_paths(schema, value))
    return mark(value, _by_attribute(value, found)) if found and value is not None else value


def concealed(values: list[Value], schema: Schema, paths: Iterable[Path]) -> list[Value]:
    """Versions of one object, in each of which everything is hidden that any of them hides.

    Providers copy arguments into other attributes, such as `id`, without the mark. Those are hidden too.
    """
    everywhere = [*paths, *(path for value in values for path in sensitive_paths(schema, value))]
    if not everywhere:
        return values
    values = [marked(value, schema, everywhere) for value in values]
    secrets = {
        text for value in values for s in find(value, Sensitive) for text in find(s.value, str) if text
    }

    def hide(value: Value) -> Value:
        if isinstance(value, str):
            copied = value in secrets or any(len(s) >= _TELLING and s in value for s in secrets)
            return Sensitive(value) if copied else value
        return rebuild(value, hide) if isinstance(value, dict | tuple) else value

    return list(map(hide, values))


def _by_attribute(value: Value, paths: tuple[Path, ...]) -> Iterable[Path]:
    return [(name,) for name in value] if () in paths else paths
