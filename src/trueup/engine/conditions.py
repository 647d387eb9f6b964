"""Validations, preconditions, postconditions and assertions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from trueup.config.model import Condition
from trueup.diagnostics import Diagnostic, Error
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_sensitive, unmark
from trueup.values.model import Unknown, Value
from trueup.values.types import BOOL, STRING


def require(conditions: Iterable[Condition], title: str, scope: Scope, names: Mapping[str, Value]) -> None:
    """Raises every failure at once. An unknown result passes until apply."""
    failures: list[Diagnostic] = []
    for condition, message in conditions:
        result = unmark(evaluate(condition, scope, names))[0]
        try:
            result = convert(result, BOOL)
        except ConversionError:
            result = None
        if result is False:
            failures.append(Diagnostic(title, _message(message, scope, names), condition.range))
        elif result is not True and not isinstance(result, Unknown):
            raise Error("Invalid condition result", "A condition must give true or false.", condition.range)
    if failures:
        raise Error.of(failures)


def _message(expression: Expression, scope: Scope, names: Mapping[str, Value]) -> str:
    value = evaluate(expression, scope, names)
    if is_sensitive(value):
        return "The error message holds a sensitive value, so it is not shown."
    try:
        text = convert(value, STRING)
    except ConversionError:
        raise Error("Invalid error message", "error_message must be a string.", expression.range) from None
    return text.strip() if isinstance(text, str) else "The error message is not known yet."
