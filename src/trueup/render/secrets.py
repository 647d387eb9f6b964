"""Marking what must not be shown."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.config.decode import sensitive_paths
from trueup.config.schema import Schema
from trueup.engine.runtime.secrets import Secrets
from trueup.values.marks import mark
from trueup.values.model import Path, Sensitive, Value
from trueup.values.ops import equal, find, rebuild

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
    secrets = [secret.value for value in values for secret in find(value, Sensitive) if secret.value]
    texts = {text.lower() for secret in secrets for text in find(secret, str) if text}
    telling = Secrets((text for secret in secrets for text in find(secret, str)), _TELLING)
    # The secret part of a map may be its keys.
    others = [s for s in secrets if isinstance(s, dict) or (type(s) is int and len(str(s)) >= _TELLING)]

    def hide(value: Value) -> Value:
        if isinstance(value, str):
            return Sensitive(value) if value.lower() in texts or telling.are_in(value) else value
        if any(equal(value, other) for other in others):
            return Sensitive(value)
        return rebuild(value, hide) if isinstance(value, dict | tuple) else value

    return list(map(hide, values))


def _by_attribute(value: Value, paths: tuple[Path, ...]) -> Iterable[Path]:
    return [(name,) for name in value] if () in paths else paths
