"""Functions on sets."""

from __future__ import annotations

import itertools
import math

from trueup.lang.functions.function import FunctionError, Param, Undecided, function
from trueup.values.convert import convert, unify
from trueup.values.memo import Remembered
from trueup.values.model import List, Set, Unknown, Value
from trueup.values.ops import elements, has_known_length, identity, type_of
from trueup.values.types import DYNAMIC, ListType, SetType, TupleType, Type

_MAX_PRODUCT = 1_000_000
_SET = SetType(DYNAMIC)
_KNOWN_SET = Param(_SET, unknown="nowhere")


def _common_type(*sets: Value) -> SetType:
    # An empty literal has no element type, and must not decide that of the others.
    types = [type_of(s) for s in sets if isinstance(s, Unknown) or s or s.element is not DYNAMIC]
    element = unify(t.element for t in types if isinstance(t, SetType)) if types else DYNAMIC
    if element is None:
        raise FunctionError("given sets must all have compatible element types")
    return SetType(element)


def _alike(*sets: Set) -> list[Set]:
    type = _common_type(*sets)
    return [convert(items, type) for items in sets]


@Remembered
def _positions(items: Set) -> dict[object, int]:
    return {identity(item): position for position, item in enumerate(items)}


@function(_SET, rest=_SET, returns=_common_type, selects=True)
def setunion(*sets: Set) -> Value:
    return convert(tuple(item for items in _alike(*sets) for item in elements(items)), _common_type(*sets))


@function(_KNOWN_SET, rest=_KNOWN_SET, returns=_common_type, selects=True)
def setintersection(*sets: Set) -> Set:
    first, *others = _alike(*sets)
    positions = _positions(first)
    smallest, *rest = sorted([positions, *map(_positions, others)], key=len)
    shared = sorted(positions[key] for key in smallest if all(key in other for other in rest))
    return Set((first[position] for position in shared), first.element)


@function(_KNOWN_SET, _KNOWN_SET, returns=_common_type, selects=True)
def setsubtract(*sets: Set) -> Set:
    first, second = _alike(*sets)
    unwanted = _positions(second)
    return Set((item for item in first if identity(item) not in unwanted), first.element)


def _factor_type(factor: Value, index: int) -> Type:
    type = type_of(factor)
    if isinstance(type, ListType | SetType):
        return type.element
    if not isinstance(type, TupleType):
        raise FunctionError("a set or a list is required", index)
    common = unify(type.elements or [DYNAMIC])
    if common is None:
        raise FunctionError("all elements must be of the same type", index)
    return common


def _product_type(*factors: Value) -> Type:
    if len(factors) < 2:
        raise FunctionError("at least two arguments are required")
    if any(type_of(factor) is DYNAMIC for factor in factors):
        return DYNAMIC
    row = TupleType(tuple(_factor_type(factor, index) for index, factor in enumerate(factors)))
    return SetType(row) if any(isinstance(type_of(f), SetType) for f in factors) else ListType(row)


@function(rest=Param(DYNAMIC, marked="inside"), returns=_product_type, selects=True)
def setproduct(*factors: Value) -> Value:
    type = _product_type(*factors)
    assert isinstance(type, ListType | SetType) and isinstance(type.element, TupleType)
    if not all(map(has_known_length, factors)):
        raise Undecided
    if math.prod(map(len, factors)) > _MAX_PRODUCT:
        raise FunctionError(f"the product would have more than {_MAX_PRODUCT:,} elements")
    columns = [
        [convert(item, element) for item in elements(factor)]
        for factor, element in zip(factors, type.element.elements, strict=True)
    ]
    rows = List(itertools.product(*columns), type.element)
    return convert(rows, type)
