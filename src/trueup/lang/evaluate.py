"""From an expression to its value."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.diagnostics import Error
from trueup.hcl import syntax
from trueup.hcl.static import as_template
from trueup.lang import access, calls, containers, operators, templates
from trueup.lang.context import Context, Rules
from trueup.lang.scope import Scope
from trueup.values.model import Value

_NO_NAMES: Mapping[str, Value] = {}


def evaluate(expression: syntax.Expression, scope: Scope, names: Mapping[str, Value] = _NO_NAMES) -> Value:
    """`names` are local symbols, such as `each`, which win over the scope."""
    if type(expression) is syntax.Literal:
        return expression.value
    try:
        return _RULES[type(expression)](expression, Context(_RULES, scope, names))
    except RecursionError:
        # The parser limits each expression, but values can be nested further by building on each other.
        raise Error(
            "Nested too deeply", "This value has too many levels to work with. Flatten it.", expression.range
        ) from None


def _literal(node: syntax.Literal, context: Context) -> Value:
    return node.value


def _json_string(node: syntax.JsonString, context: Context) -> Value:
    return context.evaluate(as_template(node))


def _repeated(node: syntax.Repeated, context: Context) -> Value:
    raise Error(
        "Duplicate argument", "This argument is already set. Remove one of the two.", node.items[1].range
    )


_RULES: Rules = {
    syntax.Literal: _literal,
    syntax.BareKey: _literal,
    syntax.JsonString: _json_string,
    syntax.Repeated: _repeated,
    syntax.Traversal: access.traversal,
    syntax.Selection: access.selection,
    syntax.Call: calls.call,
    syntax.Unary: operators.unary,
    syntax.Operation: operators.operation,
    syntax.Conditional: operators.conditional,
    syntax.TupleLiteral: containers.tuple_literal,
    syntax.ObjectLiteral: containers.object_literal,
    syntax.JsonObject: containers.object_literal,
    syntax.For: containers.for_expression,
    syntax.Template: templates.template,
    syntax.Join: templates.join,
}
