"""What the parts of the evaluator share."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Expression
from trueup.lang.scope import Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.model import Unknown, Value
from trueup.values.ops import is_null, origins
from trueup.values.types import Primitive, Type

Evaluators: TypeAlias = Mapping[type, Callable[[Any, "Context"], Value]]


MAX_TURNS = 50_000_000
_TRIAL_TURNS = 1_000_000


class Loops:
    """Counts the turns of a loop and of those inside it."""

    def __init__(self) -> None:
        self.sizes: list[int] = []  # of those that are under way
        self._turns = 0

    def enter(self, size: int, range: Range) -> None:
        self.sizes.append(size)
        self._turns += size
        # Inner loops differ in size, so their product is believed only once much has been spent.
        is_hopeless = self._turns > _TRIAL_TURNS and math.prod(self.sizes) > 4 * MAX_TURNS
        if is_hopeless or self._turns > MAX_TURNS:
            detail = f"Nested loops may take {MAX_TURNS:,} turns in all. Look items up in a map instead."
            raise Error("Too many iterations", detail, range)


class Context:
    """Carries the rule for each class of node, so that the rules need not import each other."""

    __slots__ = ("loops", "names", "rules", "scope")

    def __init__(
        self, rules: Evaluators, scope: Scope, names: Mapping[str, Value], loops: Loops | None = None
    ) -> None:
        self.loops = loops  # None outside any loop
        self.rules = rules
        self.scope = scope
        self.names = names

    def evaluate(self, node: Expression) -> Value:
        return self.rules[type(node)](node, self)


def derived(type: Type, *sources: Value, not_null: bool = False) -> Unknown:
    """An unknown that waits for whatever its sources wait for."""
    return Unknown(type, origins(sources), not_null)


def require(value: Value, type: Primitive, title: str, role: str, range: Range) -> Value:
    """Converts an unmarked value that may be unknown, but not null."""
    if is_null(value):
        raise Error(title, f"{role} must be a {type.value}, but it is null.", range)
    try:
        return convert(value, type)
    except ConversionError as error:
        raise Error(title, f"{role} is unsuitable: {error}.", range) from None
