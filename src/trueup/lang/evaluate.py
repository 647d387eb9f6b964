"""From an expression to its value."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.diagnostics import Error
from trueup.hcl import syntax
from trueup.hcl.static import as_template, verbatim
from trueup.hcl.walk import descendants
from trueup.lang import access, calls, containers, operators, templates
from trueup.lang.context import Context, Evaluators
from trueup.lang.reuse import reusing
from trueup.lang.scope import Scope, StaticScope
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
        detail = "This value has too many levels, or is in too long a chain of references. Flatten it."
        raise Error("Nested too deeply", detail, expression.range) from None


def literal_value(expression: syntax.Expression) -> Value:
    """A value that uses no references and no functions. A JSON string in it is plain text."""
    expression = verbatim(expression)
    for node in descendants(expression):
        if isinstance(node, syntax.Call):
            raise Error(
                "Function calls not allowed", "This must be a constant. Write its value out.", node.range
            )
    return evaluate(expression, StaticScope())


def _literal(node: syntax.Literal, context: Context) -> Value:
    return node.value


def _json_string(node: syntax.JsonString, context: Context) -> Value:
    return context.evaluate(as_template(node))


def _repeated(node: syntax.Repeated, context: Context) -> Value:
    raise Error(
        "Duplicate argument", "This argument is already set. Remove one of the two.", node.items[1].range
    )


_RULES: Evaluators = {
    syntax.Literal: _literal,
    syntax.BareKey: _literal,
    syntax.JsonString: _json_string,
    syntax.Repeated: _repeated,
    syntax.Traversal: access.traversal,
    syntax.Selection: access.selection,
    syntax.Call: reusing(calls.call),
    syntax.Unary: operators.unary,
    syntax.Operation: reusing(operators.operation),
    syntax.Conditional: reusing(operators.conditional),
    syntax.TupleLiteral: containers.tuple_literal,
    syntax.ObjectLiteral: containers.object_literal,
    syntax.JsonObject: containers.object_literal,
    syntax.For: reusing(containers.for_expression),
    syntax.Template: templates.template,
    syntax.Join: templates.join,
}
