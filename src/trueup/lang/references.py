"""What an expression needs, found without evaluating it."""

from __future__ import annotations

from trueup.hcl.static import as_template
from trueup.hcl.syntax import Call, Expression, For, JsonString, Literal, Traversal
from trueup.hcl.walk import children, is_plain_data
from trueup.lang.scope import Reference


def references(expression: Expression, bound: frozenset[str] = frozenset()) -> list[Reference]:
    """Every reference, except to the `bound` names and to those of a `for` around it."""
    found: list[Reference] = []
    if type(expression) is not Literal:
        _collect(expression, bound, found)
    return found


def _collect(node: Expression, bound: frozenset[str], found: list[Reference]) -> None:
    if type(node) is JsonString:
        node = as_template(node)
    inside = None
    if type(node) is Traversal:
        if node.steps[0] not in bound:
            found.append(Reference(node.steps, node.range))
        if None not in node.steps:
            return
    elif is_plain_data(node):
        return
    elif type(node) is For:
        _collect(node.collection, bound, found)
        bound = bound.union(filter(None, (node.key_name, node.value_name)))
        inside = children(node)[1:]
    elif type(node) is Call and node.name in ("convert", "core::convert"):
        inside = node.arguments[:1]  # the names in its type are keywords
    for child in inside or children(node):
        if type(child) is not Literal:
            _collect(child, bound, found)


def provider_calls(expression: Expression) -> set[str]:
    """The full names of the `provider::NAME::FUNCTION` functions that it calls."""
    names = set()
    pending = [expression]
    for node in pending:
        if type(node) is JsonString:
            node = as_template(node)
        if type(node) is Call and node.name.startswith("provider::"):
            names.add(node.name)
        if not is_plain_data(node):
            pending += children(node)
    return names
