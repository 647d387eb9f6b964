"""Function calls, and the three functions that need their arguments unevaluated."""

from __future__ import annotations

from trueup.diagnostics import Error, did_you_mean
from trueup.hcl.syntax import Call, Literal
from trueup.lang.context import Context, derived
from trueup.lang.functions import FunctionError, UnknownFunction, call_function, function_names
from trueup.lang.functions.function import check_length
from trueup.values.convert import ConversionError
from trueup.values.depth import MAX_ELEMENTS, too_large
from trueup.values.marks import marks_in, plain, unwrap, wrap
from trueup.values.model import Unknown, Value
from trueup.values.ops import elements, is_known
from trueup.values.types import BOOL, DYNAMIC, ListType, SetType, TupleType


def call(node: Call, context: Context) -> Value:
    if node.expands:
        return _expanded(node, context)
    name = node.name.removeprefix("core::")
    if name in _SPECIAL:
        return _SPECIAL[name](node, context)
    arguments = [context.evaluate(argument) for argument in node.arguments]
    if node.name.startswith("provider::"):
        given = tuple(arguments)
        return wrap(context.scope.call(name, list(plain(given)), node.range), marks_in(given))
    try:
        result = call_function(name, arguments, context.scope)
        if isinstance(text := unwrap(result)[0], str):
            check_length(len(text))
    except UnknownFunction:
        hint = did_you_mean(name, [*function_names(), *_SPECIAL])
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
    if isinstance(result, tuple) and len(result) > MAX_ELEMENTS:
        raise too_large(node.range)
    if on_call := context.scope.host.on_call:
        on_call(name, arguments, result)
    return result


def _expanded(node: Call, context: Context) -> Value:
    *leading, last = node.arguments
    items, marks = unwrap(context.evaluate(last))
    if isinstance(items, tuple):
        rest = [Literal(last.range, wrap(item, marks)) for item in elements(items)]
        return call(Call(node.range, node.name, (*leading, *rest)), context)
    if isinstance(items, Unknown) and (
        items.type is DYNAMIC or isinstance(items.type, ListType | SetType | TupleType)
    ):
        return wrap(derived(DYNAMIC, items), marks)
    raise Error(
        "Invalid expanding argument value", 'Only a list, set or tuple can be followed by "...".', last.range
    )


def _try(node: Call, context: Context) -> Value:
    failures = []
    for argument in node.arguments:
        try:
            value = context.evaluate(argument)
        except Error as error:
            failures.append(f"\n- {error}")
        else:
            # What is not yet known may still fail, and then a later argument would be the result.
            return value if is_known(value) else wrap(derived(DYNAMIC, value), marks_in(value))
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


def _convert(node: Call, context: Context) -> Value:
    from trueup.lang.type_constraints import conform, read_type  # it evaluates defaults, so it imports us

    if len(node.arguments) != 2:
        raise Error(
            "Error in function call", 'Call to "convert" failed: it takes a value and a type.', node.range
        )
    value, type = node.arguments
    try:
        return conform(context.evaluate(value), *read_type(type))
    except ConversionError as error:
        raise Error(
            "Invalid function argument", f"This value does not fit the type: {error}.", value.range
        ) from None


_SPECIAL = {"try": _try, "can": _can, "convert": _convert}
