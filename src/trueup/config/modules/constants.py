"""What a module's `source` and `version` may refer to: variables, locals and paths, known before any plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from trueup.config.arguments import Problems
from trueup.config.model import Variable
from trueup.config.variables import prepare, read_variable
from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Block, Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, Reference, StaticScope
from trueup.values.convert import ConversionError, convert
from trueup.values.model import Value
from trueup.values.types import STRING

Given: TypeAlias = Callable[[Variable], Value]  # the value that a module gets for one of its variables


class Constants(StaticScope):
    def __init__(self, blocks: Sequence[Block], directory: str, given: Given, host: Host) -> None:
        super().__init__(host)
        self._blocks, self._directory, self._given = blocks, directory, given
        self._values: dict[tuple[object, ...], Value] = {}
        self._entered: set[tuple[object, ...]] = set()

    def text(self, expression: Expression) -> str | None:
        """None for null."""
        try:
            value = convert(evaluate(expression, self), STRING)
        except ConversionError:
            raise Error("Unsuitable value type", "A string is required.", expression.range) from None
        if not isinstance(value, str | None):
            detail = (
                "A module's source and version are stored and shown, so they must be known, and no secret."
            )
            raise Error("Unknown module source", detail, expression.range)
        return value

    def given_by(self, arguments: Mapping[str, Expression]) -> Given:
        """For a module that this one calls."""
        return lambda v: evaluate(arguments[v.name], self) if v.name in arguments else v.default

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        name = tuple(reference.steps[:2])
        if name not in self._values:
            if name in self._entered:
                raise Error("Cycle in local values", "This value is defined by itself.", reference.range)
            self._entered.add(name)
            try:
                self._values[name] = self._evaluate(name, reference.range)
            finally:
                self._entered.remove(name)
        return self._values[name], 2

    def _evaluate(self, name: tuple[object, ...], place: Range) -> Value:
        if name in (("path", "module"), ("path", "root")):
            return self._directory if name[1] == "module" else "."
        for block in self._blocks:
            if block.type == "variable" and name == ("var", block.labels[0]):
                variable = read_variable(Problems(), block)
                return prepare(variable, self._given(variable), place)
            for attribute in block.body.attributes.values() if block.type == "locals" else ():
                if name == ("local", attribute.name):
                    return evaluate(attribute.expression, self)
        detail = (
            "A module's source or version is needed before any plan, so it can refer only to declared "
            "variables, locals, path.module and path.root."
        )
        raise Error("Unknown module source", detail, place)
