"""Text that is built from a `AbsentText` string is `AbsentText` too."""

from __future__ import annotations

from trueup.values.model import AbsentText, Sensitive, Value
from trueup.values.ops import find, rebuild


def first_missing(value: Value) -> AbsentText | None:
    return next(find(value, AbsentText), None)


def has_absent(value: Value) -> bool:
    return first_missing(value) is not None


def built_from(result: Value, parts: Value) -> Value:
    """`result`, with every string in it made `AbsentText` if there is one among `parts` (a tuple will do)."""
    source = first_missing(parts)
    return result if source is None else _spread(result, source)


def _spread(value: Value, source: AbsentText) -> Value:
    if type(value) is str:
        return AbsentText(value, source.cause, source.temporary)
    if isinstance(value, Sensitive):
        return Sensitive(_spread(value.value, source), value.marks)
    return rebuild(value, lambda item: _spread(item, source)) if isinstance(value, tuple | dict) else value
