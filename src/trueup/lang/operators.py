"""Operators and conditionals."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import (
    Conditional,
    Expression,
    Literal,
    ObjectLiteral,
    Operation,
    Template,
    TupleLiteral,
    Unary,
)
from trueup.lang.context import Context, derived, require
from trueup.values import numbers
from trueup.values.convert import ConversionError, convert, unify
from trueup.values.marks import marks_in, plain, unwrap, wrap
from trueup.values.model import Null, Unknown, Value
from trueup.values.ops import is_null, same, type_of, type_text
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, Type

_ARITHMETIC = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.modulo,
}
_NUMERIC: dict[str, Callable[[Any, Any], Value]] = {
    **_ARITHMETIC,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERAND = "Invalid operand"


class _Failed(Unknown):
    """Stands for an operand whose error counts only if the result turns out to need it."""

    __slots__ = ("error",)

    def __init__(self, error: Error, type: Type) -> None:
        super().__init__(type)
        self.error = error


def unary(node: Unary, context: Context) -> Value:
    value, marks = unwrap(context.evaluate(node.operand))
    type = BOOL if node.operator == "!" else NUMBER
    value = require(value, type, _OPERAND, "The operand", node.operand.range)
    if isinstance(value, Unknown):
        return wrap(derived(type, value, not_null=True), marks)
    return wrap(not value if type is BOOL else numbers.negate(value), marks)


def operation(node: Operation, context: Context) -> Value:
    result = _attempt(node.first, context)
    for symbol, operand in node.rest:
        right = _attempt(operand, context)
        try:
            result = _binary(symbol, result, right, node.range)
        except Error as error:
            result = _Failed(error, _result_type(symbol))
    return _settled(result)


def _attempt(node: Expression, context: Context) -> Value:
    try:
        return context.evaluate(node)
    except Error as error:
        return _Failed(error, _type_despite_errors(node))


def _settled(value: Value) -> Value:
    if type(value) is _Failed:
        raise value.error
    return value


def _result_type(symbol: str) -> Type:
    return NUMBER if symbol in _ARITHMETIC else BOOL


def _type_despite_errors(node: Expression) -> Type:
    if isinstance(node, Operation):
        return _result_type(node.rest[-1][0])
    if isinstance(node, Unary):
        return _result_type(node.operator)
    return STRING if isinstance(node, Template) else DYNAMIC


def _binary(symbol: str, left: Value, right: Value, range: Range) -> Value:
    if symbol in ("&&", "||"):
        return _logical(symbol == "||", left, right, range)
    left, right = _settled(left), _settled(right)
    if symbol in ("==", "!="):
        return _equality(symbol == "==", left, right)
    marks = 0
    if not (type(left) is type(right) is int):
        (left, left_marks), (right, right_marks) = unwrap(left), unwrap(right)
        marks = left_marks | right_marks
        left = require(left, NUMBER, _OPERAND, f"The value to the left of {symbol}", range)
        right = require(right, NUMBER, _OPERAND, f"The value to the right of {symbol}", range)
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return wrap(derived(_result_type(symbol), left, right, not_null=True), marks)
    try:
        return wrap(_NUMERIC[symbol](left, right), marks)
    except ValueError as error:
        raise Error("Operation failed", f"This cannot be computed: {error}.", range) from None


def _logical(decisive: bool, left: Value, right: Value, range: Range) -> Value:
    """Either side can decide the result, and then an error on the other side does not count."""
    (left, left_marks), (right, right_marks) = unwrap(left), unwrap(right)
    marks = left_marks | right_marks
    try:
        a, b = convert(left, BOOL), convert(right, BOOL)
    except ConversionError as error:
        _settled(left)
        raise Error(_OPERAND, f"An operand of && or || is unsuitable: {error}.", range) from None
    # Terraform lets a null decide an && as false does.
    if any(side is decisive or (is_null(side) and not decisive) for side in (a, b)):
        return wrap(decisive, marks)
    _settled(left)
    if not isinstance(a, Unknown):
        _settled(right)
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return wrap(derived(BOOL, a, b, not_null=True), marks)
    if is_null(a) or is_null(b):
        raise Error(_OPERAND, "An operand of || must be a bool, but it is null.", range)
    return wrap(not decisive, marks)


def _equality(wanted: bool, left: Value, right: Value) -> Value:
    if type(left) is type(right) and type(left) in (str, int, bool):
        return (left == right) is wanted
    marks = marks_in(left) | marks_in(right)
    found = same(plain(left), plain(right)) if marks else same(left, right)
    return wrap(derived(BOOL, left, right, not_null=True) if found is None else found is wanted, marks)


def conditional(node: Conditional, context: Context) -> Value:
    condition, marks = unwrap(context.evaluate(node.condition))
    if type(condition) is not bool:
        title = "Null condition" if is_null(condition) else "Incorrect condition type"
        condition = require(condition, BOOL, title, "The condition", node.condition.range)
    # The branch not taken still has a say in the result's type and mark.
    yes, yes_marks = unwrap(
        context.evaluate(node.if_true) if condition is True else _outline(node.if_true, context)
    )
    no, no_marks = unwrap(
        context.evaluate(node.if_false) if condition is False else _outline(node.if_false, context)
    )
    marks = marks | yes_marks | no_marks
    common = _common_type(yes, no, node.range)
    if isinstance(condition, Unknown):
        if is_null(yes) and is_null(no):
            return wrap(Null(common), marks)
        if type(yes) is type(no) is int and yes == no:
            return wrap(yes, marks)
        never_null = all(x.not_null if isinstance(x, Unknown) else not is_null(x) for x in (yes, no))
        return wrap(derived(common, condition, yes, no, not_null=never_null), marks)
    try:
        return wrap(convert(yes if condition else no, common), marks)
    except ConversionError as error:
        reason = error.reason if marks else error
        raise Error(
            "Inconsistent conditional result types", f"The chosen result is unsuitable: {reason}.", node.range
        ) from None


def _outline(node: Expression, context: Context) -> Value:
    """The value, with an unknown in place of each part that fails."""
    if type(node) is TupleLiteral:
        return tuple([_outline(item, context) for item in node.items])
    if type(node) is ObjectLiteral and all(
        isinstance(key, Literal) and isinstance(key.value, str) for key, _ in node.pairs
    ):
        return {context.evaluate(key): _outline(item, context) for key, item in node.pairs}
    try:
        return context.evaluate(node)
    except Error:
        return Unknown(_type_despite_errors(node))


def _common_type(yes: Value, no: Value, range: Range) -> Type:
    a, b = type_of(yes), type_of(no)
    if a == b or (b is DYNAMIC and is_null(no)):
        return a
    if a is DYNAMIC and is_null(yes):
        return b
    if a is DYNAMIC or b is DYNAMIC:
        return DYNAMIC
    common = unify([a, b])
    if common is None:
        first, second = type_text(a), type_text(b)
        found = (
            f"they are {first} and {second}" if first != second else f"these {first}s have unlike elements"
        )
        raise Error(
            "Inconsistent conditional result types",
            f"Both results must convert to one type, but {found}.",
            range,
        )
    return common
