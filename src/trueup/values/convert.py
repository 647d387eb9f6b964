"""Terraform's type conversions. They keep marks, `AbsentText` strings and the origins of unknowns."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal

from trueup.values.marks import marks_in, plain
from trueup.values.memo import LARGE, Remembered, is_large
from trueup.values.model import List, Map, Null, Object, Path, Sensitive, Set, Unknown, Value
from trueup.values.numbers import number_text, parse_number
from trueup.values.ops import (
    bare,
    element,
    has_known_length,
    make_set,
    only_strings,
    origins,
    string_set,
    type_of,
    type_text,
)
from trueup.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
    is_exact,
)
from trueup.values.unify import converted_type, unify

__all__ = ["ConversionError", "convert", "unify"]

_BOOLS = {"true": True, "1": True, "false": False, "0": False}


class ConversionError(Exception):
    """`str()` gives the place and the reason, such as `element 0: string required, but have tuple`."""

    def __init__(self, reason: str, path: Path = (), place: str = "") -> None:
        super().__init__(place + reason)
        self.reason = reason
        self.path = path
        self.place = place

    def within(self, key: str | int, noun: str = "element") -> ConversionError:
        shown = f'"{key}"' if isinstance(key, str) else key
        return ConversionError(self.reason, (key, *self.path), f"{noun} {shown}: {self.place}")


def convert(value: Value, type: Type) -> Value:
    """A null comes back as `Null`: pass it through `ops.bare` to put it in a typed container."""
    if type is DYNAMIC or (type is STRING and isinstance(value, str)):
        return value
    if value.__class__ is tuple and 0 < len(value) < LARGE and type.__class__ is SetType:
        return _to_sequence(value, type)  # as the `records` of each record are
    if isinstance(value, Sensitive):
        try:
            return Sensitive(convert(value.value, type), value.marks)
        except ConversionError as error:
            raise ConversionError(error.reason) from None  # the keys on the path are secret too
    if value is None or isinstance(value, Null | Unknown):
        result = _result_type(value, type)
        return Unknown(result, value.origins, value.not_null) if isinstance(value, Unknown) else Null(result)
    if isinstance(type, Primitive):
        return _to_primitive(value, type)
    return _large_to_container(value, type) if is_large(value) else _to_container(value, type)


def _to_container(value: Value, type: Type) -> Value:
    if isinstance(value, dict):
        if isinstance(type, ObjectType):
            return _to_object(value, type)
        if isinstance(type, MapType):
            return _to_map(value, type)
    elif isinstance(value, tuple):
        if isinstance(type, ListType | SetType):
            return _to_sequence(value, type)
        if isinstance(type, TupleType) and not isinstance(value, List | Set):
            if len(value) != len(type.elements):
                raise ConversionError(f"a tuple of {len(type.elements)} elements is required")
            return tuple(_part(value, index, t) for index, t in enumerate(type.elements))
    raise _mismatch(value, type)


_large_to_container = Remembered(_to_container)


def _mismatch(value: Value, type: Type) -> ConversionError:
    return ConversionError(f"{type_text(type)} required, but have {type_text(type_of(value))}")


def _result_type(value: Value, type: Type) -> Type:
    result = converted_type(type_of(value), type)
    if result is None:
        raise _mismatch(value, type)
    return result


def _to_primitive(value: Value, type: Primitive) -> Value:
    if isinstance(value, bool):
        if type is not NUMBER:
            return value if type is BOOL else "true" if value else "false"
    elif isinstance(value, int | Decimal):
        if type is not BOOL:
            return value if type is NUMBER else number_text(value)
    elif isinstance(value, str):
        if type is NUMBER:
            try:
                return parse_number(value)
            except ValueError as error:
                raise ConversionError(str(error)) from None
        if value in _BOOLS:
            return _BOOLS[value]
        hint = "; to convert from string, use lowercase" if value.lower() in _BOOLS else ""
        raise ConversionError("a bool is required" + hint)
    raise _mismatch(value, type)


def _part(container: Value, key: str | int, type: Type, noun: str = "element") -> Value:
    try:
        return convert(element(container, key), type)
    except ConversionError as error:
        raise error.within(key, noun) from None


def _elements(container: Value, keys: Iterable[str | int], type: CollectionType) -> tuple[list[Value], Type]:
    """The converted elements, and the one type that they have."""
    items = [_part(container, key, type.element) for key in keys]
    if not items:
        result = _result_type(container, type)
        assert isinstance(result, CollectionType)
        return items, result.element
    common: Type | None = type.element
    if not is_exact(type.element):
        types = set(map(type_of, items))
        common = unify(types)
        if common is DYNAMIC and isinstance(type, MapType) and len(types) == 2:
            (common,) = types - {DYNAMIC}  # a bare null may sit beside containers, though not in a list
        if common and len(types) > 1:
            items = [convert(item, common) for item in items]
            types = set(map(type_of, items))
        if common is None or len(types) > 1:
            kind = type_text(type).partition(" ")[0]
            raise ConversionError(f"all {kind} elements must have the same type")
        common = types.pop()
    assert common
    return [item if item.__class__ is str else bare(item) for item in items], common


def _to_sequence(value: tuple[Value, ...], type: ListType | SetType) -> Value:
    kind = List if isinstance(type, ListType) else Set
    if isinstance(value, kind) and value.element == type.element:
        return value
    if value and type.element is STRING and only_strings(value):  # as most records are
        return List(value, STRING) if kind is List else string_set(value)
    items, common = _elements(value, range(len(value)), type)
    if kind is List:
        if not has_known_length(value):
            return Unknown(ListType(common), origins(value))
        return List(items, common)
    if marks := marks_in(tuple(items)):  # an element of a set has no path, so its marks go on the set
        return Sensitive(make_set(map(plain, items), common), marks)
    return make_set(items, common)


def _to_map(value: dict[str, Value], type: MapType) -> Map:
    if isinstance(value, Map) and value.element == type.element:
        return value
    items, common = _elements(value, value, type)
    return Map(zip(value, items, strict=True), common)


def _to_object(value: dict[str, Value], type: ObjectType) -> Object:
    if isinstance(value, Object) and (value.type is type or value.type == type):
        return value
    if absent := sorted(type.attributes.keys() - value.keys() - type.optional):
        names = " and ".join(f'"{name}"' for name in absent)
        raise ConversionError(
            f"attributes {names} are required" if len(absent) > 1 else f"attribute {names} is required"
        )
    items = {
        name: _part(value, name, t, "attribute") if name in value else convert(None, t)
        for name, t in type.attributes.items()
    }
    if not type.exact:
        type = ObjectType({name: type_of(item) for name, item in items.items()})
    return Object({name: bare(item) for name, item in items.items()}, type)
