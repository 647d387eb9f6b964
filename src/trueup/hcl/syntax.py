"""The syntax tree. Nodes hold data only, and are not changed once parsed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from trueup.diagnostics import Range
from trueup.values.model import Value

# Generated comparisons and frozen fields would cost time at import and at every node.


@dataclass(slots=True, eq=False, repr=False)
class Expression:
    range: Range


@dataclass(slots=True, eq=False, repr=False)
class Literal(Expression):
    """A number, bool, null, or a string with nothing interpolated."""

    value: Value


@dataclass(slots=True, eq=False, repr=False)
class Attribute:
    name: str
    expression: Expression
    range: Range  # from the name to the end of the value


@dataclass(slots=True, eq=False, repr=False)
class Block:
    type: str
    labels: tuple[str, ...]
    body: Body
    range: Range  # the header


@dataclass(slots=True, eq=False, repr=False)
class Body:
    """In JSON, blocks cannot be told from attributes until a schema names them: read with `content`."""

    attributes: dict[str, Attribute]
    blocks: list[Block]
    range: Range
    is_json: bool = False


# A reference as far as it can be read without evaluating: `a.b[0][x].*.c` is ("a", "b", 0, None, None, "c").
Steps: TypeAlias = tuple[str | int | None, ...]
