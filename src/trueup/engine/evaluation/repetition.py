"""The instances that `count` and `for_each` ask for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from trueup.config.addresses import Key
from trueup.diagnostics import Error
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import unwrap
from trueup.values.model import EPHEMERAL, Sensitive, Set, Unknown, Value
from trueup.values.ops import element, is_known, is_null, origins, type_of, type_text
from trueup.values.types import DYNAMIC, NUMBER, STRING

MAX_INSTANCES = 1_000_000
_NOT_EPHEMERAL = "{} cannot be ephemeral, since the instances must be the same in the plan and the apply."

# Each key with its `each.value`; unknown while the keys are.
Instances: TypeAlias = Mapping[Key, Value] | Unknown
SINGLE: Mapping[Key, Value] = {None: None}


def expand(count: Expression | None, for_each: Expression | None, scope: Scope) -> Instances:
    if count:
        return _count(evaluate(count, scope), count)
    return _for_each(evaluate(for_each, scope), for_each) if for_each else SINGLE


def symbols(key: Key, value: Value) -> dict[str, Value]:
    """What `count` or `each` means inside one instance."""
    if key is None:
        return {}
    return {"count": {"index": key}} if isinstance(key, int) else {"each": {"key": key, "value": value}}


def assemble(count: Expression | None, for_each: Expression | None, values: Mapping[Key, Value]) -> Value:
    """A block's value, from those of its instances."""
    if count:
        return tuple(values.values())
    return dict(values) if for_each else values[None]


def _count(value: Value, expression: Expression) -> Instances:
    value, marks = unwrap(value)
    if marks & EPHEMERAL:
        raise Error("Invalid count argument", _NOT_EPHEMERAL.format("count"), expression.range)
    try:
        number = convert(value, NUMBER)
    except ConversionError:
        number = None
    if isinstance(number, Unknown):
        return number
    if not isinstance(number, int) or number < 0:
        raise Error("Invalid count argument", "count must be a whole number, 0 or more.", expression.range)
    if number > MAX_INSTANCES:
        detail = f"A block may have at most {MAX_INSTANCES:,} instances. Lower the count."
        raise Error("Too many instances", detail, expression.range)
    return dict.fromkeys(range(number))


def _for_each(value: Value, expression: Expression) -> Instances:
    def invalid(detail: str) -> Error:
        return Error("Invalid for_each argument", detail, expression.range)

    if unwrap(value)[1] & EPHEMERAL:
        raise invalid(_NOT_EPHEMERAL.format("for_each"))
    if isinstance(value, Sensitive):
        raise invalid(
            "for_each cannot be sensitive, since its keys are shown in every address. "
            "Wrap the keys in nonsensitive() if they are safe to show."
        )
    if isinstance(value, Unknown):
        return value
    if is_null(value):
        raise invalid("for_each is null. Give it a map or a set of strings; {} makes no instances.")
    if isinstance(value, dict):
        return {key: element(value, key) for key in sorted(value)}
    if not isinstance(value, Set):
        hint = " Wrap it in toset()." if isinstance(value, tuple) else ""
        raise invalid(f"for_each must be a map or a set of strings, not {type_text(type_of(value))}.{hint}")
    if value and value.element not in (STRING, DYNAMIC):
        raise invalid(f"A set in for_each must hold strings, not {type_text(value.element)}. Use a map.")
    if not is_known(value):
        return Unknown(DYNAMIC, origins(value))
    if not all(isinstance(item, str) for item in value):
        raise invalid("A set in for_each must not hold null. Remove it with compact().")
    return {str(item): item for item in value}
