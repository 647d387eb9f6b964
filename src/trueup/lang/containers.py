"""Building tuples and objects, from literals and with `for`."""

from __future__ import annotations

from trueup.diagnostics import Error
from trueup.hcl.syntax import BareKey, Expression, For, JsonObject, Literal, ObjectLiteral, TupleLiteral
from trueup.lang.context import Context, Loops, derived, require
from trueup.lang.filters import candidates
from trueup.values.depth import check_size
from trueup.values.marks import unwrap, wrap
from trueup.values.model import Marks, Unknown, Value
from trueup.values.ops import is_null, type_of, type_text
from trueup.values.types import BOOL, DYNAMIC, STRING, Primitive

_USUAL_NESTING = 4


def tuple_literal(node: TupleLiteral, context: Context) -> Value:
    if node.constant is not None:
        return node.constant
    result = tuple([context.evaluate(item) for item in node.items])
    if all(map(_is_constant, node.items)):
        node.constant = result
    return result


def object_literal(node: ObjectLiteral, context: Context) -> Value:
    if node.constant is not None:
        return node.constant
    result: dict[str, Value] = {}
    unknown_keys = []
    marks = 0
    for key_node, value_node in node.pairs:
        key, key_marks = _key(key_node, context)
        marks = marks | key_marks
        value = context.evaluate(value_node)
        if isinstance(key, Unknown):
            unknown_keys.append(key)
        elif key in result and isinstance(node, JsonObject):
            raise Error("Duplicate object attribute", "This object already has this key.", key_node.range)
        else:
            result[key] = value
    if unknown_keys:
        return wrap(derived(DYNAMIC, *unknown_keys, result), marks)
    if all(_is_constant(key) and _is_constant(value) for key, value in node.pairs):
        node.constant = result
    return wrap(result, marks)


def _is_constant(node: Expression) -> bool:
    if isinstance(node, TupleLiteral | ObjectLiteral):
        return node.constant is not None
    return type(node) in (Literal, BareKey)


def _key(node: Expression, context: Context) -> tuple[Value, Marks]:
    key, marks = unwrap(context.evaluate(node))
    if type(key) is not str:
        key = require(key, STRING, "Invalid object key", "The key", node.range)
    return key, marks


def for_expression(node: For, context: Context) -> Value:
    collection, marks = unwrap(context.evaluate(node.collection))
    if isinstance(collection, tuple | dict):
        if not collection:
            _check_condition(node, context)
        loops = context.loops or Loops()
        try:
            loops.enter(len(collection), node.range)
            if len(loops.sizes) > _USUAL_NESTING:  # each level can double what the last one gave it
                check_size(collection, node.collection.range)
            return wrap(
                _loop(node, collection, Context(context.rules, context.scope, context.names, loops)), marks
            )
        except Error as error:
            if not marks:
                raise
            # The elements carry no mark inside the loop, so the message may quote one.
            detail = "The details are hidden, because this is in a loop over a sensitive value."
            raise Error.of(d._replace(detail=detail) for d in error.diagnostics) from None
        finally:
            loops.sizes.pop()
    range = node.collection.range
    if is_null(collection):
        raise Error("Iteration over null value", "A for expression needs a collection, not null.", range)
    type = type_of(collection)
    if isinstance(type, Primitive) and type is not DYNAMIC:
        detail = f"A for expression needs a collection, not a {type_text(type)}."
        raise Error("Iteration over non-iterable value", detail, range)
    if type is not DYNAMIC:
        _check_condition(node, context)
    return wrap(derived(DYNAMIC, collection), marks)


def _check_condition(node: For, context: Context) -> None:
    """A condition that would fail for any element is an error even with none to try it on."""
    if node.condition:
        names = {**context.names, **dict.fromkeys(filter(None, (node.key_name, node.value_name)), Unknown())}
        _condition(node.condition, Context(context.rules, context.scope, names, context.loops))


def _condition(node: Expression, context: Context) -> tuple[Value, Marks]:
    keep, marks = unwrap(context.evaluate(node))
    if type(keep) is not bool:
        keep = require(keep, BOOL, "Invalid 'for' condition", "The condition", node.range)
    return keep, marks


def _loop(node: For, collection: Value, outer: Context) -> Value:
    names = dict(outer.names)
    context = Context(outer.rules, outer.scope, names, outer.loops)
    items: list[Value] = []
    groups: dict[str, list[Value]] = {}
    unknowns: list[Unknown] = []  # conditions and keys, which leave the result's shape unknown
    marks = 0
    for position, item in candidates(node, collection, outer):
        if node.key_name:
            names[node.key_name] = position
        names[node.value_name] = item
        if node.condition:
            keep, condition_marks = _condition(node.condition, context)
            marks = marks | condition_marks
            if isinstance(keep, Unknown):
                unknowns.append(keep)
            if keep is not True:
                continue
        if node.key is None:
            items.append(context.evaluate(node.value))
            continue
        key, key_marks = _key(node.key, context)
        marks = marks | key_marks
        if isinstance(key, Unknown):
            unknowns.append(key)
        elif key in groups and not node.groups:
            shown = "the same key" if marks else f'the key "{key}"'
            detail = f'Two items produce {shown}. To group them, put "..." after the value.'
            raise Error("Duplicate object key", detail, node.key.range)
        else:
            groups.setdefault(key, []).append(context.evaluate(node.value))
    if unknowns:
        return wrap(derived(DYNAMIC, *unknowns), marks)
    if node.key is None:
        return wrap(tuple(items), marks)
    return wrap({key: tuple(group) if node.groups else group[0] for key, group in groups.items()}, marks)
