"""Reading an expression for its form, not its value. In JSON, a string stands for the expression in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression, parse_template
from trueup.hcl.syntax import (
    BareKey,
    Call,
    Expression,
    JsonObject,
    JsonString,
    Literal,
    ObjectLiteral,
    Splat,
    Steps,
    Traversal,
    TupleLiteral,
)
from trueup.hcl.walk import children


def as_steps(expression: Expression) -> Steps | None:
    """A bare reference whose keys are all literal."""
    node = as_native(expression)
    return node.steps if isinstance(node, Traversal) and None not in node.steps else None


def as_keyword(expression: Expression) -> str | None:
    node = as_native(expression)
    if isinstance(node, Literal) and (node.value is None or isinstance(node.value, bool)):
        return {None: "null", True: "true", False: "false"}[node.value]
    return str(node.steps[0]) if isinstance(node, Traversal) and not node.accesses else None


def as_list(expression: Expression) -> list[Expression] | None:
    return list(expression.items) if isinstance(expression, TupleLiteral) else None


def as_pairs(expression: Expression) -> list[tuple[Expression, Expression]] | None:
    return list(expression.pairs) if isinstance(expression, ObjectLiteral) else None


def as_call(expression: Expression) -> Call | None:
    node = as_native(expression)
    return node if isinstance(node, Call) else None


def as_traversal(expression: Expression) -> tuple[str, Sequence[str | Expression]] | None:
    """The root name, then each attribute's name or index's key."""
    node = as_native(expression)
    if not isinstance(node, Traversal):
        return None
    accesses = [access for access in node.accesses if not isinstance(access, Splat)]
    return (str(node.steps[0]), accesses) if len(accesses) == len(node.accesses) else None


def verbatim(expression: Expression) -> Expression:
    """With JSON's strings as plain text, as they are in .tfvars.json and a variable's default."""
    if isinstance(expression, JsonString):
        return Literal(expression.range, expression.value)
    if isinstance(expression, JsonObject):
        return JsonObject(expression.range, tuple([(verbatim(k), verbatim(v)) for k, v in expression.pairs]))
    if isinstance(expression, TupleLiteral):
        return type(expression)(expression.range, tuple([verbatim(item) for item in expression.items]))
    return expression


def as_template(string: JsonString) -> Expression:
    if string.template is None:
        if "${" in string.value or "%{" in string.value:
            string.template = _parse_inside(string, parse_template)
        else:
            string.template = Literal(string.range, string.value)
    return string.template


def as_native(expression: Expression) -> Expression | None:
    """What it would be without JSON's quotes, or None if that is no expression."""
    if isinstance(expression, BareKey):
        return Traversal(expression.range, (expression.value,), ())
    if not isinstance(expression, JsonString):
        return expression
    try:
        return _parse_inside(expression, parse_expression)
    except Error:
        return None


def _parse_inside(string: JsonString, parse: Callable[[Source], Expression]) -> Expression:
    """Escapes shift offsets, so everything inside the string has the range of the whole."""
    try:
        expression = parse(Source(string.range.source.name, string.value))
    except Error as error:
        raise Error.of(d._replace(range=string.range) for d in error.diagnostics) from None
    pending = [expression]
    for node in pending:
        node.range = string.range
        pending += children(node)
    return expression
