"""Walking a syntax tree."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.hcl import syntax
from trueup.hcl.syntax import Expression


def is_plain_data(node: Expression) -> bool:
    """Whether it is known to hold no reference and no call, so that a search for those can pass it by."""
    return type(node) is syntax.Literal or (type(node) is syntax.ObjectLiteral and node.constant is not None)


def descendants(node: Expression) -> list[Expression]:
    """The expression and all that are inside it, apart from the insides of plain data."""
    nodes = [node]
    for each in nodes:
        if not is_plain_data(each):
            nodes += children(each)
    return nodes


def children(node: Expression) -> Sequence[Expression]:
    """The expressions directly inside one."""
    parts: Sequence[object]
    match node:
        case syntax.TupleLiteral():
            return node.items
        case syntax.Call():
            return node.arguments
        case syntax.Traversal():
            parts = node.accesses
        case syntax.Template():
            parts = node.parts
        case syntax.ObjectLiteral():
            return [each for pair in node.pairs for each in pair]
        case syntax.Selection():
            parts = (node.source, *node.accesses)
        case syntax.Unary():
            return (node.operand,)
        case syntax.Operation():
            return (node.first, *(operand for _, operand in node.rest))
        case syntax.Conditional():
            return node.condition, node.if_true, node.if_false
        case syntax.For():
            parts = (node.collection, node.key, node.value, node.condition)
        case syntax.Join():
            return (node.loop,)
        case _:
            return ()
    return [part for part in parts if isinstance(part, Expression)]
