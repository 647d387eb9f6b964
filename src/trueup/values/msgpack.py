"""Values as provider plugins send and receive them."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

import msgpack

from trueup.values.convert import ConversionError, convert
from trueup.values.json import dumps, loads, type_from_json, type_to_json
from trueup.values.model import List, Map, Null, Object, Sensitive, Unknown, Value
from trueup.values.numbers import is_infinite, normalize, number_text
from trueup.values.ops import bare, make_set, type_of, type_text
from trueup.values.types import (
    DYNAMIC,
    STRING,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
)

_UNKNOWN = msgpack.ExtType(0, b"\0")
_REFINED_UNKNOWN = 12  # its data is a map of what is known already
_IS_NULL = 1  # a key of that map


def to_msgpack(value: Value, type: Type) -> bytes:
    """Marks are left out."""
    return bytes(msgpack.packb(_encode(value, type)))


def from_msgpack(data: bytes, type: Type) -> Value:
    """Raises `ConversionError` if the data is not of the type."""
    try:
        return bare(_decode(msgpack.unpackb(data, unicode_errors="replace"), type))
    except ValueError as error:
        raise ConversionError(f"invalid msgpack data: {error}") from None


def _encode(value: Value, type: Type) -> Any:
    if value is None or (type is STRING and isinstance(value, str)):
        return value
    if isinstance(value, Sensitive):
        value = value.value
    if type is DYNAMIC and (actual := type_of(value)) is not DYNAMIC:
        return [dumps(type_to_json(actual)).encode(), _encode(value, actual)]
    if value is None or isinstance(value, Null):
        return None
    if isinstance(value, Unknown):
        return _UNKNOWN
    if isinstance(type, Primitive):
        return value if isinstance(value, str | bool) else _encode_number(value)
    if isinstance(type, ObjectType):
        members = {}
        for name in sorted(type.attributes):
            item, inner = value.get(name), type.attributes[name]
            is_plain = item is None or (inner is STRING and item.__class__ is str)  # as most attributes are
            members[name] = item if is_plain else _encode(item, inner)
        return members
    if isinstance(type, TupleType):
        return list(map(_encode, value, type.elements))
    if isinstance(type, MapType):
        return {key: _encode(value[key], type.element) for key in sorted(value)}
    return [_encode(item, type.element) for item in value]


def _encode_number(number: int | Decimal) -> int | float | str:
    if isinstance(number, int):
        return number if -(2**63) <= number < 2**63 else str(number)
    return float(number) if is_infinite(number) or Decimal(float(number)) == number else number_text(number)


def _decode(data: Any, type: Type) -> Value:
    if data is None:
        return None if type is DYNAMIC else Null(type)
    if isinstance(data, msgpack.ExtType):
        known = msgpack.unpackb(data.data, strict_map_key=False) if data.code == _REFINED_UNKNOWN else {}
        return Unknown(type, not_null=known.get(_IS_NULL) is False)
    match type, data:
        case Primitive.DYNAMIC, [bytes() | str() as actual, inner]:
            return _decode(inner, type_from_json(loads(actual)))
        case Primitive(), str() | int() | float() if type is not DYNAMIC:
            return convert(normalize(data) if isinstance(data, float) else data, type)
        case ObjectType(attributes), dict():
            return Object({name: _held(data.get(name), t) for name, t in attributes.items()}, type)
        case MapType(element), dict():
            return Map({key: _held(item, element) for key, item in data.items()}, element)
        case ListType(element), list():
            return List([_held(item, element) for item in data], element)
        case SetType(element), list():
            return make_set([_held(item, element) for item in data], element)
        case TupleType(elements), list() if len(data) == len(elements):
            return tuple(map(_decode, data, elements))
    raise ConversionError(f"{type_text(type)} required")


def _held(data: Any, type: Type) -> Value:
    if data is None or (type is STRING and isinstance(data, str)):
        return data
    return bare(_decode(data, type))
