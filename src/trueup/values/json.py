"""Values and types as JSON, in the forms that Terraform stores."""

from __future__ import annotations

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from trueup.patterns import lazy_pattern
from trueup.values.convert import ConversionError, convert
from trueup.values.model import List, Map, Null, Object, Sensitive, Unknown, Value
from trueup.values.numbers import is_infinite, number_text, parse_number
from trueup.values.ops import KINDS, LEAVES, make_set, only_strings, string_set, type_of, type_text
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

# The standard encoder cannot write an exact fraction. It writes a string that starts with this lone
# surrogate, which no valid text holds, and the quotes are taken off afterwards.
_NUMBER_TAG = "\udfff"
_TAGGED = lazy_pattern(f'"{_NUMBER_TAG}(-?[0-9.]+)"')


def loads(text: str | bytes, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """Raises `ValueError`, which is a `JSONDecodeError` where the syntax is at fault."""
    try:
        return json.loads(
            text, object_hook=object_hook, parse_float=parse_number, parse_constant=_refuse_constant
        )
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not valid JSON")


def dumps(data: Any, indent: int | None = None, sort_keys: bool = False, escape_html: bool = False) -> str:
    """Compact unless indented. `escape_html` escapes what Go's encoder does."""
    text = json.dumps(
        data,
        ensure_ascii=False,
        check_circular=False,
        indent=indent,
        separators=(",", ":" if indent is None else ": "),
        sort_keys=sort_keys,
        default=_tag_number,
    )
    if _NUMBER_TAG in text:
        text = _TAGGED.sub(r"\1", text)
    for character in "<>&\u2028\u2029" if escape_html else "":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def _tag_number(number: object) -> str:
    if not isinstance(number, Decimal):
        raise TypeError(f"{type(number).__name__} cannot be written as JSON")
    if is_infinite(number):
        raise ValueError("infinity cannot be written as JSON")
    return _NUMBER_TAG + number_text(number)


def plain_json(value: Value) -> Any:
    """Data for `dumps`, with sorted keys and without marks. An unknown raises `ConversionError`."""
    if type(value) in LEAVES:
        return value
    if isinstance(value, dict):
        return {
            key: item if type(item := value[key]) in LEAVES else plain_json(item) for key in sorted(value)
        }
    if isinstance(value, tuple):
        return list(map(plain_json, value)) if value else []
    if isinstance(value, Unknown):
        raise ConversionError("an unknown value cannot be written as JSON")
    return plain_json(value.value) if isinstance(value, Sensitive) else None


def to_json(value: Value, type: Type) -> Any:
    """As `plain_json`, but where the type is `DYNAMIC` the value's own type is written beside it."""
    if type is not DYNAMIC and value.__class__ in LEAVES:
        return value
    if value.__class__ is List and not value and type.__class__ is ListType:  # as most blocks are
        return []
    if isinstance(value, Sensitive):
        value = value.value
    if type is DYNAMIC:
        actual = type_of(value)
        if actual is not DYNAMIC:
            return {"value": to_json(value, actual), "type": type_to_json(actual)}
    if isinstance(type, Primitive) or not isinstance(value, dict | tuple):
        return plain_json(value)
    if isinstance(type, ObjectType):
        assert isinstance(value, dict)
        return {
            name: item if (item := value.get(name)) is None else to_json(item, type.attributes[name])
            for name in sorted(type.attributes)
        }
    if isinstance(type, TupleType):
        return list(map(to_json, value, type.elements))
    if isinstance(value, dict):
        return {key: to_json(value[key], type.element) for key in sorted(value)}
    return [to_json(item, type.element) for item in value]


def from_json(data: Any, type: Type) -> Value:
    """Absent attributes become null and others are dropped. Raises `ConversionError`."""
    if data is None or (type is STRING and isinstance(data, str)):
        return data
    if isinstance(type, Primitive):
        if type is not DYNAMIC:
            return convert(implied(data), type)
        if not isinstance(data, dict) or data.keys() != {"type", "value"}:
            raise ConversionError('an object of "value" and "type" is required')
        return _standalone(data["value"], type_from_json(data["type"]))
    key: Any = ""
    try:
        if isinstance(data, dict) and isinstance(type, ObjectType):
            items = {}
            for key, attribute in type.attributes.items():
                item = data.get(key)
                if item is not None and not (attribute is STRING and item.__class__ is str):
                    item = from_json(item, attribute)
                items[key] = item
            return Object(items, type)
        if isinstance(data, dict) and isinstance(type, MapType):
            items = {}
            for key, item in data.items():
                items[key] = from_json(item, type.element)
            return Map(items, type.element)
        if isinstance(data, list) and isinstance(type, ListType | SetType):
            if type.element is STRING and only_strings(data):
                return List(data, STRING) if isinstance(type, ListType) else string_set(data)
            members = []
            for key in range(len(data)):
                members.append(from_json(data[key], type.element))
            return (List if isinstance(type, ListType) else make_set)(members, type.element)
    except ConversionError as error:
        raise error.within(key, "attribute" if isinstance(type, ObjectType) else "element") from None
    if isinstance(data, list) and isinstance(type, TupleType) and len(data) == len(type.elements):
        return tuple(map(_standalone, data, type.elements))
    raise ConversionError(f"{type_text(type)} required")


def _standalone(data: Any, type: Type) -> Value:
    return Null(type) if data is None and type is not DYNAMIC else from_json(data, type)


def implied(data: Any) -> Value:
    """The value of JSON data that comes with no type: arrays are tuples."""
    if isinstance(data, dict):
        return {key: implied(item) for key, item in data.items()}
    if isinstance(data, list):
        return tuple(map(implied, data))
    return parse_number(repr(data)) if isinstance(data, float) else data


def type_to_json(type: Type) -> Any:
    if isinstance(type, Primitive):
        return type.value
    if isinstance(type, ObjectType):
        attributes = {name: type_to_json(type.attributes[name]) for name in sorted(type.attributes)}
        return ["object", attributes, sorted(type.optional)] if type.optional else ["object", attributes]
    if isinstance(type, TupleType):
        return ["tuple", list(map(type_to_json, type.elements))]
    return [KINDS[type.__class__], type_to_json(type.element)]


def type_from_json(data: Any) -> Type:
    match data:
        case "string" | "number" | "bool" | "dynamic":
            return Primitive(data)
        case ["list", element]:
            return ListType(type_from_json(element))
        case ["set", element]:
            return SetType(type_from_json(element))
        case ["map", element]:
            return MapType(type_from_json(element))
        case ["tuple", list(elements)]:
            return TupleType(tuple(map(type_from_json, elements)))
        case ["object", dict(attributes)]:
            return ObjectType({name: type_from_json(t) for name, t in attributes.items()})
        case ["object", dict(attributes), list(optional)]:
            types = {name: type_from_json(t) for name, t in attributes.items()}
            return ObjectType(types, frozenset(map(str, optional)))
    raise ConversionError("invalid type description")
