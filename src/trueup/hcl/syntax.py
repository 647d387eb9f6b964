"""The syntax tree. Nodes hold data only, and apart from their memos are not changed once parsed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from trueup.diagnostics import Range
from trueup.values.model import Value

# A reference as far as it can be read without evaluating: `a.b[0][x].*.c` is ("a", "b", 0, None, None, "c").
Steps: TypeAlias = tuple[str | int | None, ...]

# Generated comparisons and frozen fields would cost time at import and at every node.


@dataclass(slots=True, eq=False, repr=False)
class Expression:
    range: Range


@dataclass(slots=True, eq=False, repr=False)
class Literal(Expression):
    """A number, bool, null, or a string with nothing interpolated."""

    value: Value


class BareKey(Literal):
    """An object key without quotes, which some arguments read as a name."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class JsonString(Literal):
    """A template, a reference or plain text, as its reader decides. `value` is the plain text."""

    template: Expression | None = None  # a memo


@dataclass(slots=True, eq=False, repr=False)
class Splat:
    """`[*]` or `.*`. The `reach` accesses after it apply to each element."""

    reach: int
    memo: tuple[list[Value], Value] | None = None  # the last collection and keys, and what came of them


Access: TypeAlias = str | Expression | Splat  # an attribute's name, an index's key, or a splat


@dataclass(slots=True, eq=False, repr=False)
class Traversal(Expression):
    """A name and what follows it. `steps` has the name, then one entry for each access."""

    steps: Steps
    accesses: tuple[Access, ...]


@dataclass(slots=True, eq=False, repr=False)
class Selection(Expression):
    """Accesses on anything but a name."""

    source: Expression
    accesses: tuple[Access, ...]


@dataclass(slots=True, eq=False, repr=False)
class Call(Expression):
    name: str
    arguments: tuple[Expression, ...]
    expands: bool = False  # the last argument is followed by `...`
    memo: Any = 0


@dataclass(slots=True, eq=False, repr=False)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(slots=True, eq=False, repr=False)
class Operation(Expression):
    """Binary operators, applied from the left. It is flat so that a long chain is not deep."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]
    memo: Any = 0


@dataclass(slots=True, eq=False, repr=False)
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression
    memo: Any = 0


@dataclass(slots=True, eq=False, repr=False)
class TupleLiteral(Expression):
    items: tuple[Expression, ...]
    constant: Value = None  # a memo


class Repeated(TupleLiteral):
    """The values of a property that a JSON body has more than once, which only blocks may."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class ObjectLiteral(Expression):
    pairs: Sequence[tuple[Expression, Expression]]
    constant: Value = None  # a memo


class JsonObject(ObjectLiteral):
    """Unlike a native object, it may not repeat a key."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class For(Expression):
    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None  # None makes a tuple, and anything else an object
    value: Expression
    condition: Expression | None = None
    groups: bool = False
    memo: Any = 0


@dataclass(slots=True, eq=False, repr=False)
class Template(Expression):
    """Text with interpolations. An `if` directive is a Conditional between two templates."""

    parts: tuple[str | Expression, ...]


@dataclass(slots=True, eq=False, repr=False)
class Join(Expression):
    """A `for` directive: the texts that its loop makes, run together."""

    loop: For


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
