"""References, attributes, indexes and splats."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice

from trueup.diagnostics import Error, Range, did_you_mean
from trueup.hcl.syntax import Access, Expression, Selection, Splat, Traversal
from trueup.lang.context import Context, derived, require
from trueup.lang.scope import Reference
from trueup.values.marks import unwrap, wrap
from trueup.values.memo import Remembered, is_unchanged
from trueup.values.model import List, Map, Sensitive, Set, Unknown, Value
from trueup.values.ops import bare, element, elements, is_null, type_of, type_text
from trueup.values.types import (
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)

_INDEX = "Invalid index"
_ATTRIBUTE = "Unsupported attribute"


class EmptyList(Error):
    """An index into a list that has no elements."""


def traversal(node: Traversal, context: Context) -> Value:
    root = str(node.steps[0])
    if root in context.names:
        return _apply(context.names[root], node.accesses, node.range, context)
    value, used = context.scope.lookup(Reference(node.steps, node.range))
    if used == len(node.steps):
        return value
    return _apply(value, node.accesses[used - 1 :], node.range, context)


def selection(node: Selection, context: Context) -> Value:
    return _apply(context.evaluate(node.source), node.accesses, node.range, context)


def _apply(value: Value, accesses: Sequence[Access], range: Range, context: Context) -> Value:
    rest = iter(accesses)
    for access in rest:
        if isinstance(access, str):
            item = value.get(access) if type(value) is dict else None  # as `each` and its value mostly are
            value = attribute(value, access, range) if item is None else item
        elif isinstance(access, Splat):
            value = _remembered_splat(value, access, tuple(islice(rest, access.reach)), range, context)
        else:
            value = index(value, context.evaluate(access), range)
    return value


def attribute(value: Value, name: str, range: Range, *, secret: bool = False) -> Value:
    if isinstance(value, dict):
        if name in value:
            return element(value, name)
        hint = "" if secret else _hint(value, name)
        if isinstance(value, Map):
            raise Error("Missing map element", f'This map has no element with the key "{name}".{hint}', range)
        raise Error(_ATTRIBUTE, f'This object has no attribute named "{name}".{hint}', range)
    if isinstance(value, Sensitive):
        return Sensitive(attribute(value.value, name, range, secret=True), value.marks)
    if is_null(value):
        raise Error(
            "Attempt to get attribute from null value", f'This value is null, so it has no "{name}".', range
        )
    type = type_of(value)
    if type is DYNAMIC:
        return derived(DYNAMIC, value)
    if isinstance(type, MapType):
        return derived(type.element, value)
    if isinstance(type, ObjectType):
        if name in type.attributes:
            return derived(type.attributes[name], value)
        hint = did_you_mean(name, type.attributes)
        raise Error(_ATTRIBUTE, f'This object has no attribute named "{name}".{hint}', range)
    hint = f" For that of each element, write [*].{name}." if _is_sequence(type) else ""
    raise Error(_ATTRIBUTE, f'A {type_text(type)} has no attributes, so no "{name}".{hint}', range)


@Remembered
def _hint(mapping: dict[str, Value], name: str) -> str:
    """Under `try`, each instance may miss the same attribute, of one large value or of many alike."""
    return _hint_among(name, tuple(mapping))


_hint_among = lru_cache(maxsize=256)(did_you_mean)


def index(collection: Value, key: Value, range: Range) -> Value:
    if type(key) is str and isinstance(collection, dict) and key in collection:
        return element(collection, key)
    if type(key) is int and type(collection) in (tuple, List) and 0 <= key < len(collection):
        return element(collection, key)
    collection, marks = unwrap(collection)
    key, key_marks = unwrap(key)
    result = _index(collection, key, range, bool(marks | key_marks))
    # Terraform drops the mark of a key that names an object's attribute.
    is_object = isinstance(collection, dict) and not isinstance(collection, Map)
    return wrap(result, marks if is_object else marks | key_marks)


def _index(collection: Value, key: Value, range: Range, secret: bool) -> Value:
    if is_null(collection):
        raise Error("Attempt to index null value", "This value is null, so it has no elements.", range)
    if is_null(key):
        raise Error(_INDEX, "The key is null.", range)
    # For a known tuple or object, only the keys matter, and its type would take a walk to work out.
    type = None if collection.__class__ in (tuple, dict) else type_of(collection)
    if type is DYNAMIC or (isinstance(key, Unknown) and key.type is DYNAMIC):
        return _waiting(DYNAMIC, collection, key)
    if isinstance(collection, Set) or isinstance(type, SetType):
        raise Error(_INDEX, "A set's elements have no index. Use a for expression, or tolist().", range)
    by_name = isinstance(collection, dict) or isinstance(type, MapType | ObjectType)
    if not (by_name or type is None or _is_sequence(type)):
        raise Error(_INDEX, f"A {type_text(type or DYNAMIC)} has no elements.", range)
    key = require(key, STRING if by_name else NUMBER, _INDEX, "The key", range)
    if isinstance(type, ListType | MapType) and Unknown in (key.__class__, collection.__class__):
        return _waiting(type.element, collection, key)
    if isinstance(key, Unknown):
        return _waiting(DYNAMIC, collection, key)
    members = collection
    if isinstance(collection, Unknown) and isinstance(type, ObjectType | TupleType):
        members = type.attributes if isinstance(type, ObjectType) else type.elements
    if key in members if by_name else isinstance(key, int) and 0 <= key < len(members):
        return element(collection, key) if members is collection else derived(members[key], collection)
    raise (Error if members or by_name else EmptyList)(_INDEX, _no_such_key(members, key, secret), range)


def _waiting(type: Type, collection: Value, key: Value) -> Unknown:
    return derived(type, *(each for each in (collection, key) if isinstance(each, Unknown)))


def _no_such_key(members: Value, key: str | int | Decimal, secret: bool) -> str:
    if secret:
        return "The collection has no element with this key."
    if isinstance(key, str):
        return f'The collection has no element with the key "{key}".'
    if not members:
        return f"The collection is empty, so it has no element {key}."
    return f"The collection has no element {key}. Its indexes are the whole numbers 0 to {len(members) - 1}."


def _is_sequence(type: Type) -> bool:
    return isinstance(type, ListType | SetType | TupleType)


def _remembered_splat(
    value: Value, splat: Splat, each: Sequence[Access], range: Range, context: Context
) -> Value:
    """Without the memo, `element(a.b[*].id, count.index)` would cost the square of the count."""
    source, marks = unwrap(value)
    if not isinstance(source, tuple) or not source:
        return wrap(_splat(source, each, range, context), marks)
    try:
        inputs = [source, *(context.evaluate(access) for access in each if isinstance(access, Expression))]
    except Error:  # it counts only if an element gets as far as that key
        return wrap(_splat(source, each, range, context), marks)
    memo = splat.memo
    if not memo or not all(map(is_unchanged, memo[0], inputs)):
        memo = splat.memo = inputs, _splat(source, each, range, context)
    return wrap(memo[1], marks)


def _splat(source: Value, each: Sequence[Access], range: Range, context: Context) -> Value:
    def type_after(type: Type) -> Type:
        return type_of(_apply(Unknown(type), each, range, context))

    if isinstance(source, tuple):
        items = [_apply(item, each, range, context) for item in elements(source)]
        if not isinstance(source, List | Set):
            return tuple(items)
        return List(map(bare, items), type_of(items[0]) if items else type_after(source.element))
    if is_null(source):
        if _is_sequence(type_of(source)):
            raise Error(
                "Splat of null value", "A splat cannot be applied to a null list, set or tuple.", range
            )
        return ()
    if isinstance(source, Unknown):
        type = source.type
        if isinstance(type, ListType | SetType):
            return derived(ListType(type_after(type.element)), source, not_null=True)
        if isinstance(type, TupleType):
            return derived(TupleType(tuple(map(type_after, type.elements))), source, not_null=True)
        if type is DYNAMIC or not source.not_null:
            type_after(type)  # for its errors
            return derived(DYNAMIC, source)
    return (_apply(source, each, range, context),)
