"""Plain data to JSON and back, keeping each value's class and what is shared.

Records are written field by field, by name. So a new field is saved without a change here, and one that
an older file lacks takes its default. A class is stored under a tag that never changes, whatever the class
is called. One with no tag is an error, never a silent loss.
"""

from __future__ import annotations

import dataclasses
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from trueup.values.model import AbsentText, List, Map, Null, Object, Origin, Sensitive, Set, Unknown
from trueup.values.types import ListType, MapType, ObjectType, Primitive, SetType, TupleType

_AS_THEY_ARE = frozenset({str, int, bool, float, type(None)})
_VALUE_TAGS: dict[type, str] = {
    tuple: "tuple",
    list: "list",
    frozenset: "frozenset",
    bytes: "bytes",
    Decimal: "Decimal",
    Null: "Null",
    Unknown: "Unknown",
    Sensitive: "Sensitive",
    AbsentText: "Missing",
    List: "List",
    Set: "Set",
    Map: "Map",
    Object: "Object",
    Origin: "Origin",
    Primitive: "Primitive",
    ListType: "ListType",
    SetType: "SetType",
    MapType: "MapType",
    TupleType: "TupleType",
    ObjectType: "ObjectType",
}

# How to take each class that is no record apart, and how to put it together again.
_PARTS: dict[type, tuple[Callable[[Any], Iterable[Any]], Callable[..., Any]]] = {
    tuple: (iter, lambda *items: items),
    list: (iter, lambda *items: list(items)),
    frozenset: (sorted, lambda *items: frozenset(items)),
    bytes: (lambda data: [b64encode(data).decode()], b64decode),
    Decimal: (lambda number: [str(number)], Decimal),
    Null: (lambda null: [null.type], Null),
    Unknown: (
        lambda unknown: [{name: getattr(unknown, name) for name in Unknown.__slots__}],
        lambda fields: Unknown(**fields),
    ),
    Sensitive: (lambda sensitive: [sensitive.value], Sensitive),
    AbsentText: (lambda text: ["".join(text), text.cause, text.temporary], AbsentText),
    List: (lambda items: [items.element, *items], lambda element, *items: List(items, element)),
    Set: (lambda items: [items.element, *items], lambda element, *items: Set(items, element)),
    Map: (lambda items: [dict(items), items.element], Map),
    Object: (lambda items: [dict(items), items.type], Object),
}


def pack(root: Any, record_tags: Mapping[type, str]) -> list[Any]:
    """A table that ends with the root. `[N]` stands for its entry N; other arrays start with a tag."""
    tags = {**_VALUE_TAGS, **record_tags}
    fields = {kind: _field_names(kind) for kind in tags if kind not in _PARTS}
    table: list[Any] = []
    places: dict[int, tuple[list[int], Any]] = {}  # holds each object, so that its id is not used again

    def each(items: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        return {key: item if type(item) in _AS_THEY_ARE else visit(item) for key, item in items}

    def visit(value: Any) -> Any:
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if known := places.get(id(value)):
            return known[0]
        if kind in fields:
            entry = [tags[kind], each((name, getattr(value, name)) for name in fields[kind])]
        elif kind in _PARTS:
            entry = [tags[kind], *map(visit, _PARTS[kind][0](value))]
            # Every object of a type has the same few empty lists, which are then built only once.
            if kind is not Object and not (isinstance(value, tuple | list) and not value):
                return entry
        elif not isinstance(value, Mapping):
            raise TypeError(f"{kind.__name__} cannot be saved")
        elif all(type(key) is str for key in value):
            return each(value.items())
        else:
            return ["dict", *map(visit, value.items())]
        table.append(entry)
        places[id(value)] = [len(table) - 1], value
        return places[id(value)][0]

    visit(root)
    return table


def unpack(table: list[Any], record_tags: Mapping[type, str]) -> Any:
    """Uses the table up, so that a large plan is not held twice.

    Raises `LookupError`, `TypeError`, `ValueError` or `ArithmeticError` on what `pack` did not write.
    """
    builders: dict[str, Callable[..., Any]] = {"dict": lambda *pairs: dict(pairs)}
    for kind, tag in {**_VALUE_TAGS, **record_tags}.items():
        builders[tag] = _PARTS[kind][1] if kind in _PARTS else lambda fields, kind=kind: kind(**fields)
    built: list[Any] = []

    def visit(data: Any) -> Any:
        if type(data) is dict:
            for key, item in data.items():
                if type(item) is list and type(item[0]) is int:  # most are, and a call costs more
                    data[key] = built[item[0]]
                elif type(item) not in _AS_THEY_ARE:
                    data[key] = visit(item)
            return data
        if type(data) is not list:
            return data
        return built[data[0]] if type(data[0]) is int else builders[data[0]](*map(visit, data[1:]))

    table.reverse()
    while table:
        built.append(visit(table.pop()))
    return built[-1]


def _field_names(kind: Any) -> list[str]:
    if issubclass(kind, Enum):
        return ["value"]
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.init]
    return list(kind._fields)
