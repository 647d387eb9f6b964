"""Functions on lists and tuples."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Sequence
from itertools import chain

from trueup.lang.functions.function import FunctionError, Param, Undecided, function, whole
from trueup.lang.functions.strings import graphemes
from trueup.values import ops
from trueup.values.convert import convert, unify
from trueup.values.marks import unwrap, wrap
from trueup.values.memo import Remembered, is_large
from trueup.values.model import AbsentText, List, Set, Unknown, Value
from trueup.values.numbers import Number
from trueup.values.ops import elements, has_known_length, is_known, is_null, same, type_of
from trueup.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    Primitive,
    SetType,
    TupleType,
    Type,
)

_LIST = ListType(DYNAMIC)
_SEQUENCE = Param(DYNAMIC, marked="inside")


def _sequence_type(value: Value, index: int = 0, sets: bool = False) -> Type:
    """The type of an argument that has to be a list or tuple, or a set if those will do."""
    type = type_of(value)
    if type is DYNAMIC or isinstance(type, ListType | TupleType) or (sets and isinstance(type, SetType)):
        return type
    kinds = "a list, set or tuple" if sets else "a list or tuple"
    raise FunctionError(f"argument must be {kinds}, not {ops.type_text(type)}", index)


def _require_sequence(value: Value, index: int = 0, sets: bool = False) -> None:
    """Spares working out a tuple's type, which takes a walk."""
    if not isinstance(value, tuple) or isinstance(value, Set):
        _sequence_type(value, index, sets)


def _like(original: Value, items: Iterable[Value]) -> Value:
    return List(items, original.element) if isinstance(original, List | Set) else tuple(items)


@function(ListType(BOOL), returns=BOOL)
def alltrue(items: List) -> bool:
    for item in items:
        if isinstance(item, Unknown):
            raise Undecided
        if not item:
            return False
    return True


@function(ListType(BOOL), returns=BOOL)
def anytrue(items: List) -> bool:
    found = any(item is True for item in items)
    if not found and not is_known(items):
        raise Undecided
    return found


@function(
    Param(_LIST, marked="inside"), NUMBER, returns=lambda items, _: ListType(type_of(items)), selects=True
)
def chunklist(items: List, size: Number) -> List:
    step = whole(size, 1) or len(items) or 1
    if step < 0:
        raise FunctionError("the size argument must be positive", 1)
    return List((_like(items, items[n : n + step]) for n in range(0, len(items), step)), type_of(items))


def _common_type(*values: Value) -> Type:
    type = unify(map(type_of, values))
    if type is None:
        raise FunctionError("it needs arguments, all of the same type")
    return type


@function(rest=Param(DYNAMIC, null=True, unknown="anywhere"), returns=_common_type, selects=True)
def coalesce(*values: Value) -> Value:
    type = _common_type(*values)
    for value in values:
        value = convert(value, type)
        if isinstance(value, Unknown):
            raise Undecided
        if not is_null(value) and not (type is STRING and value == ""):
            return value
    raise FunctionError("no non-null, non-empty-string arguments")


def _coalescelist_type(*lists: Value) -> Type:
    types = set()
    for index, items in enumerate(lists):
        if isinstance(items, Unknown):
            return DYNAMIC
        types.add(_sequence_type(items, index))
        if DYNAMIC in types:
            raise FunctionError("argument must be a list or tuple, not null", index)
    return types.pop() if len(types) == 1 else DYNAMIC


@function(rest=Param(DYNAMIC, null=True, unknown="anywhere"), returns=_coalescelist_type, selects=True)
def coalescelist(*lists: Value) -> Value:
    _coalescelist_type(*lists)
    for items in lists:
        if isinstance(items, Unknown):
            raise Undecided
        if not is_null(items) and items:
            return items
    raise FunctionError("no non-null, non-empty arguments")


@function(Param(ListType(STRING), unknown="nowhere"), returns=ListType(STRING), selects=True)
def compact(items: List) -> List:
    return List(filter(None, items), STRING)


def _concat_type(*lists: Value) -> Type:
    types = [_sequence_type(items, index) for index, items in enumerate(lists)]
    if all(isinstance(type, ListType) for type in types) and (common := unify(types)):
        return common
    found: list[Type] = []
    for items, type in zip(lists, types, strict=True):
        if isinstance(type, TupleType):
            found += type.elements
        elif isinstance(items, Unknown):
            return DYNAMIC
        else:
            found += [items.element] * len(items)
    return TupleType(tuple(found))


@function(_SEQUENCE, rest=_SEQUENCE, returns=_concat_type, selects=True)
def concat(*lists: Value) -> Value:
    """Each instance may add to the same large value, so that is only copied, and never walked."""
    for index, items in enumerate(lists):
        _require_sequence(items, index)
    type = unify(map(type_of, lists)) if all(isinstance(items, List) for items in lists) else None
    if isinstance(type, ListType):
        return List(chain.from_iterable(convert(items, type) for items in lists), type.element)
    return tuple(
        chain.from_iterable(_large_elements(items) if is_large(items) else elements(items) for items in lists)
    )


_large_elements = Remembered(elements)


def _candidates(items: Value, wanted: Value) -> tuple[Sequence[int], Sequence[int]]:
    """The positions where `wanted` may be, and those where only apply might tell."""
    if not is_known(wanted):
        return (), range(len(items))
    known, unknown = _large_positions(items) if is_large(items) else _positions(items)
    return known.get(ops.identity(wanted), ()), unknown


def _positions(items: Value) -> tuple[dict[object, list[int]], list[int]]:
    """Those of the known elements, by their identity, and those of the others."""
    known: dict[object, list[int]] = {}
    unknown: list[int] = []
    for position, item in enumerate(items):
        (known.setdefault(ops.identity(item), []) if is_known(item) else unknown).append(position)
    return known, unknown


_large_positions = Remembered(_positions)


@Remembered
def _strings(items: Value) -> set[str]:
    """Far quicker to build than their positions, which counts where each instance has a list of its own."""
    return {item for item in items if isinstance(item, str)}


@function(DYNAMIC, Param(DYNAMIC, null=True), returns=BOOL, selects=True)
def contains(items: Value, wanted: Value) -> bool:
    _require_sequence(items, sets=True)
    if isinstance(wanted, str) and is_known(items):
        return wanted in (_strings(items) if is_large(items) else items)
    alike, undecided = _candidates(items, wanted)
    if any(same(ops.element(items, position), wanted) for position in alike):
        return True
    if any(same(ops.element(items, position), wanted) is None for position in undecided):
        raise Undecided
    return False


@function(Param(_LIST, unknown="nowhere"), returns=type_of, selects=True)
def distinct(items: List) -> List:
    first: dict[object, Value] = {}
    for item in items:
        if (key := ops.identity(item)) not in first or isinstance(item, AbsentText):
            first[key] = item
    return List(first.values(), items.element)


def _element_type(items: Value, index: Value) -> Type:
    type = _sequence_type(items)
    if isinstance(type, TupleType) and not isinstance(index, Unknown):
        return type.elements[_wrapped(index, len(type.elements))]
    return type.element if isinstance(type, ListType) else DYNAMIC


def _wrapped(index: Number, length: int) -> int:
    if not length:
        raise FunctionError("cannot use element function with an empty list", 0)
    return whole(index, 1) % length


@function(_SEQUENCE, NUMBER, returns=_element_type, selects=True, nullable=True)
def element(items: Value, index: Number) -> Value:
    _require_sequence(items)
    return ops.element(items, _wrapped(index, len(items)))


@function(_SEQUENCE, selects=True)
def flatten(items: Value) -> Value:
    _require_sequence(items, sets=True)
    found: list[Value] = []
    marks = 0

    def add(sequence: Value) -> None:
        nonlocal marks
        if not has_known_length(sequence):
            raise Undecided
        for item in elements(sequence):
            inner, own = unwrap(item)
            if isinstance(inner, tuple):
                marks |= own
                add(inner)
            elif isinstance(inner, Unknown) and _may_be_sequence(inner.type):
                raise Undecided
            else:
                found.append(item)

    add(items)
    return wrap(tuple(found), marks)


def _may_be_sequence(type: Type) -> bool:
    return type is DYNAMIC or isinstance(type, ListType | SetType | TupleType)


@function(DYNAMIC, DYNAMIC, returns=NUMBER, selects=True)
def index(items: Value, wanted: Value) -> int:
    _require_sequence(items)
    for position in heapq.merge(*_candidates(items, wanted)):
        answer = same(ops.element(items, position), wanted)
        if answer is None:
            raise Undecided
        if answer:
            return position
    raise FunctionError("item not found")


@function(Param(DYNAMIC, unknown="anywhere", marked="inside"), returns=NUMBER, selects=True)
def length(value: Value) -> int:
    if isinstance(value, str):
        return len(graphemes(value))
    if isinstance(value, tuple | dict) and has_known_length(value):
        return len(value)
    type = type_of(value)
    if type in (NUMBER, BOOL):
        raise FunctionError("argument must be a string, a collection type, or a structural type", 0)
    if isinstance(type, Primitive) or hasattr(type, "element"):
        raise Undecided
    return len(type.elements if isinstance(type, TupleType) else type.attributes)


@function(_LIST, _LIST, _LIST, returns=lambda values, *_: type_of(values), selects=True)
def matchkeys(values: List, keys: List, search: List) -> List:
    type = unify([type_of(keys), type_of(search)])
    if type is None:
        raise FunctionError("keys and searchset must be of the same type", 1)
    if len(values) != len(keys):
        raise FunctionError("length of keys and values should be equal", 1)
    if search and not is_known((values, keys)):
        raise Undecided
    positions, _ = _large_positions(convert(keys, type))
    wanted = set(map(ops.identity, convert(search, type)))
    kept = sorted(position for key in wanted for position in positions.get(key, ()))
    if len(kept) < len(keys) and not is_known(search):
        raise Undecided
    return List((values[position] for position in kept), values.element)


def _one_type(items: Value) -> Type:
    type = _sequence_type(items, sets=True)
    if isinstance(type, TupleType) and len(type.elements) == 1:
        return type.elements[0]
    return type.element if isinstance(type, ListType | SetType) else DYNAMIC


@function(DYNAMIC, returns=_one_type, selects=True, nullable=True)
def one(items: Value) -> Value:
    type = _one_type(items)
    if not has_known_length(items):
        raise Undecided
    if len(items) > 1:
        raise FunctionError("must be a list, set, or tuple value with either zero or one elements", 0)
    return ops.element(items, 0) if items else convert(None, type)


def _reverse_type(items: Value) -> Type:
    type = _sequence_type(items, sets=True)
    if isinstance(type, TupleType):
        return TupleType(type.elements[::-1])
    return ListType(type.element) if isinstance(type, SetType) else type


@function(_SEQUENCE, returns=_reverse_type, selects=True)
def reverse(items: Value) -> Value:
    _reverse_type(items)
    return _like(items, reversed(items))


def _slice_type(items: Value, start: Value, end: Value) -> Type:
    type = _sequence_type(items)
    limit = len(items) if isinstance(items, tuple) else math.inf
    if not isinstance(end, Unknown):
        if not 0 <= whole(end, 2) <= limit:
            raise FunctionError("end index must be between zero and the length of the list", 2)
        limit = end
    if not isinstance(start, Unknown) and not 0 <= whole(start, 1) <= limit:
        raise FunctionError("start index must be between zero and the end index", 1)
    return type if isinstance(type, ListType) else DYNAMIC


@function(_SEQUENCE, NUMBER, NUMBER, returns=_slice_type, selects=True)
def slice_(items: Value, start: Number, end: Number) -> Value:
    _slice_type(items, start, end)
    return _like(items, items[start:end])


@function(ListType(STRING), returns=ListType(STRING), selects=True)
def sort(items: List) -> List:
    if not is_known(items):
        return List([Unknown(STRING, ops.origins(items))] * len(items), STRING)
    if None in items:
        raise FunctionError(f"element {items.index(None)} is null; a null string cannot be sorted", 0)
    return List(sorted(items), STRING)
