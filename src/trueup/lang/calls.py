"""Function calls, with `try` and `can`, which need their arguments unevaluated."""

from __future__ import annotations

from trueup.diagnostics import Error, did_you_mean
from trueup.hcl.syntax import Call
from trueup.lang.context import Context, derived, unwrap, wrap
from trueup.lang.functions import FunctionError, UnknownFunction, call_function, function_names
from trueup.values.marks import is_sensitive
from trueup.values.model import Unknown, Value
from trueup.values.ops import elements, is_known
from trueup.values.types import BOOL, DYNAMIC, ListType, SetType, TupleType


def call(node: Call, context: Context) -> Value:
    name = node.name.removeprefix("core::")
    if name in ("try", "can") and not node.expands:
        return _try(node, context) if name == "try" else _can(node, context)
    arguments = [context.evaluate(argument) for argument in node.arguments]
    if node.expands:
        last, secret = unwrap(arguments.pop())
        if isinstance(last, Unknown) and (
            last.type is DYNAMIC or isinstance(last.type, ListType | SetType | TupleType)
        ):
            return wrap(derived(DYNAMIC, last, *arguments), secret)
        if not isinstance(last, tuple) or name in ("try", "can"):
            raise Error(
                "Invalid expanding argument value",
                'Only a list, set or tuple can be followed by "...", and not in try or can.',
                node.arguments[-1].range,
            )
        arguments += [wrap(item, secret) for item in elements(last)]
    if node.name.startswith("provider::"):
        return context.scope.call(name, arguments, node.range)
    try:
        return call_function(name, arguments, context.scope)
    except UnknownFunction:
        hint = did_you_mean(name, [*function_names(), "try", "can"])
        raise Error(
            "Call to unknown function", f'There is no function named "{name}".{hint}', node.range
        ) from None
    except FunctionError as error:
        message = error.message.rstrip(".")
        if error.index is None or not node.arguments:
            raise Error(
                "Error in function call", f'Call to "{name}" failed: {message}.', node.range
            ) from None
        raise Error(
            "Invalid function argument",
            f'Argument {error.index + 1} of "{name}" is invalid: {message}.',
            node.arguments[min(error.index, len(node.arguments) - 1)].range,
        ) from None


def _try(node: Call, context: Context) -> Value:
    failures = []
    for argument in node.arguments:
        try:
            value = context.evaluate(argument)
        except Error as error:
            failures.append(f"\n- {error}")
        else:
            # What is not yet known may still fail, and then a later argument would be the result.
            return value if is_known(value) else wrap(derived(DYNAMIC, value), is_sensitive(value))
    reason = "no expression succeeded:" + "".join(failures) if failures else "it needs at least one argument."
    raise Error("Error in function call", f'Call to "try" failed: {reason}', node.range)


def _can(node: Call, context: Context) -> Value:
    if len(node.arguments) != 1:
        raise Error(
            "Error in function call", 'Call to "can" failed: it takes exactly one argument.', node.range
        )
    try:
        value = context.evaluate(node.arguments[0])
    except Error:
        return False
    return True if is_known(value) else derived(BOOL, value)
