"""Validations, preconditions, postconditions and assertions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from trueup.config.model import Condition
from trueup.diagnostics import Diagnostic, Error
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_sensitive, plain
from trueup.values.model import Unknown, Value
from trueup.values.ops import is_null
from trueup.values.types import BOOL, STRING


def require(
    conditions: Iterable[Condition],
    title: str,
    scope: Scope,
    names: Mapping[str, Value],
    *,
    is_variable: bool = False,
) -> None:
    """Raises every failure at once. An unknown result passes until apply."""
    if found := failures(conditions, title, scope, names, is_variable=is_variable):
        raise Error.of(found)


def failures(
    conditions: Iterable[Condition],
    title: str,
    scope: Scope,
    names: Mapping[str, Value],
    *,
    is_variable: bool = False,
) -> list[Diagnostic]:
    """Of the conditions that are false. One that cannot be evaluated raises."""
    found = []
    for condition, message in conditions:
        has_failed = holds(condition, scope, names) is False
        # A mistake in a message shows before the day that it is needed. A variable's may be of any type.
        value = evaluate(message, scope, names)
        if has_failed or not is_variable:
            text = _text(value, message)
            if has_failed:
                found.append(Diagnostic(title, text, condition.range))
    return found


def holds(condition: Expression, scope: Scope, names: Mapping[str, Value]) -> bool | None:
    """None while that is unknown."""
    result = plain(evaluate(condition, scope, names))
    with suppress(ConversionError):
        result = convert(result, BOOL)
        if isinstance(result, bool):
            return result
        if isinstance(result, Unknown):
            return None
    raise Error("Invalid condition result", "A condition must give true or false.", condition.range)


def _text(value: Value, message: Expression) -> str:
    try:
        text = convert(plain(value), STRING)
    except ConversionError:
        text = None
    if is_null(text):
        raise Error("Invalid error message", "error_message must be a string.", message.range)
    if is_sensitive(value):
        return "The error message holds a sensitive or ephemeral value, so it is not shown."
    return text.strip() if isinstance(text, str) else "The error message is not known yet."
