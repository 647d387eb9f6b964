"""Questions that can be asked of any value."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from trueup.values.memo import LARGE, Remembered
from trueup.values.model import AbsentText, List, Map, Null, Object, Origin, Sensitive, Set, Unknown, Value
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

_PRIMITIVE_TYPES: dict[type, Type] = {
    str: STRING,
    AbsentText: STRING,
    bool: BOOL,
    int: NUMBER,
    Decimal: NUMBER,
    type(None): DYNAMIC,
}
_ONLY_STR = frozenset({str})
LEAVES = frozenset(_PRIMITIVE_TYPES)  # classes that hold nothing else; walks skip them without a call
KINDS: dict[type, str] = {
    ListType: "list",
    SetType: "set",
    MapType: "map",
    TupleType: "tuple",
    ObjectType: "object",
}


def type_of(value: Value) -> Type:
    if primitive := _PRIMITIVE_TYPES.get(type(value)):
        return primitive
    if isinstance(value, tuple | dict) and len(value) >= LARGE:
        return _large_type_of(value)
    return _type_of(value)


@Remembered
def _large_type_of(value: Value) -> Type:
    return _interned(_type_of(value))


@lru_cache(maxsize=128)
def _interned(type: Type) -> Type:
    """One object for equal types, which then compare at once."""
    return type


def _type_of(value: Value) -> Type:
    match value:
        case Null() | Unknown():
            return value.type
        case Sensitive():
            return type_of(value.value)
        case List():
            return ListType(_element_type(value))
        case Set():
            return SetType(_element_type(value))
        case Map():
            return MapType(_element_type(value))
        case Object() if value.type.exact:
            return value.type
        case Object():
            return ObjectType({name: type_of(element(value, name)) for name in value})
        case dict():
            return ObjectType({name: type_of(item) for name, item in value.items()})
        case tuple():
            return TupleType(tuple(map(type_of, value)))
    raise TypeError(f"{type(value).__name__} is not a value")


def _element_type(collection: List | Set | Map) -> Type:
    if is_exact(collection.element):
        return collection.element
    return next((t for t in map(type_of, children(collection)) if t is not DYNAMIC), collection.element)


def type_text(type: Type) -> str:
    if isinstance(type, Primitive):
        return type.value
    kind = KINDS[type.__class__]
    if isinstance(type, TupleType | ObjectType):
        return kind
    return f"{kind} of {'any single type' if type.element is DYNAMIC else type_text(type.element)}"


def is_null(value: Value) -> bool:
    if isinstance(value, Sensitive):
        value = value.value
    return value is None or isinstance(value, Null)


def children(value: Value) -> Collection[Value]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, tuple):
        return value
    return (value.value,) if isinstance(value, Sensitive) else ()


def contains(value: Value, kind: type) -> bool:
    """Whether an `Unknown` or a `Sensitive` sits at any depth."""
    if type(value) is kind:
        return True
    items = children(value)
    return _large_holds(value, kind) if len(items) >= LARGE else _holds(items, kind)


@Remembered
def _large_holds(value: Value, kind: type) -> bool:
    return _holds(children(value), kind)


def _holds(items: Collection[Value], kind: type) -> bool:
    if LEAVES.issuperset(map(type, items)):
        return False
    for item in filter(None, items):  # noqa: SIM110 - a generator costs twice as much, for every object
        if type(item) not in LEAVES and contains(item, kind):
            return True
    return False


def find(value: Value, kind: type) -> Iterator[Any]:
    """Every instance of a class, at any depth."""
    if isinstance(value, kind):
        yield value
    items = children(value)
    yield from _find_in_large(value, kind) if len(items) >= LARGE else _find_in(items, kind)


@Remembered
def _find_in_large(value: Value, kind: type) -> list[Any]:
    return list(_find_in(children(value), kind))


def _find_in(items: Iterable[Value], kind: type) -> Iterator[Any]:
    for item in items:
        if kind is str or type(item) is not str:
            yield from find(item, kind)


def is_known(value: Value) -> bool:
    return not contains(value, Unknown)


def origins(value: Value) -> frozenset[Origin]:
    if isinstance(value, Unknown):
        return value.origins
    return _large_origins(value) if len(children(value)) >= LARGE else _origins_inside(value)


def _origins_inside(value: Value) -> frozenset[Origin]:
    parts = [part for item in children(value) if type(item) not in LEAVES and (part := origins(item))]
    return parts[0] if len(parts) == 1 else frozenset().union(*parts)


_large_origins = Remembered(_origins_inside)


def equal(a: Value, b: Value) -> bool:
    """Structural equality. Marks and element types do not count, and nothing equals an unknown."""
    if a is b:
        return type(a) in LEAVES or not a or is_known(a)
    if isinstance(a, Sensitive):
        a = a.value
    if isinstance(b, Sensitive):
        b = b.value
    if isinstance(a, dict):
        if not isinstance(b, dict) or a.keys() != b.keys():
            return False
        for key, item in a.items():
            other = b[key]
            if type(item) is type(other) and type(item) in LEAVES:
                if item != other:
                    return False
            elif not equal(item, other):
                return False
        return True
    if isinstance(a, tuple):
        return isinstance(b, tuple) and len(a) == len(b) and all(map(equal, a, b))
    return not isinstance(a, Unknown) and isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def same(a: Value, b: Value) -> bool | None:
    """Terraform's `==` on unmarked values, for which types count. None if only apply can tell."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        unknown, other = (a, b) if isinstance(a, Unknown) else (b, a)
        if is_null(other):
            return False if unknown.not_null else None
        return None if isinstance(other, Unknown) or _may_agree(unknown.type, type_of(other)) else False
    if not isinstance(a, tuple | dict) or not isinstance(b, tuple | dict):
        return equal(a, b)
    return _same_large(a, b) if len(a) >= LARGE else _same_containers(a, b)


def _same_containers(a: Value, b: Value) -> bool | None:
    if is_known(a) and is_known(b):
        return len(a) == len(b) and type_of(a) == type_of(b) and equal(a, b)
    if type_of(a) != type_of(b):
        return None if _may_agree(type_of(a), type_of(b)) else False
    if isinstance(a, Set):
        return None
    if len(a) != len(b) or (isinstance(a, dict) and set(a) != set(b)):
        return False
    return next((answer for answer in map(same, elements(a), elements(b)) if not answer), True)


_same_large = Remembered(_same_containers)


def _may_agree(a: Type, b: Type) -> bool:
    """Whether they could be one type, once each `DYNAMIC` is decided."""
    if a is DYNAMIC or b is DYNAMIC:
        return True
    if isinstance(a, ObjectType) and isinstance(b, ObjectType) and a.attributes.keys() == b.attributes.keys():
        return all(_may_agree(t, b.attributes[name]) for name, t in a.attributes.items())
    if isinstance(a, TupleType) and isinstance(b, TupleType) and len(a.elements) == len(b.elements):
        return all(map(_may_agree, a.elements, b.elements))
    if isinstance(a, CollectionType) and isinstance(b, CollectionType) and type(a) is type(b):
        return _may_agree(a.element, b.element)
    return a is b


def element(container: Value, key: str | int) -> Value:
    """`container[key]`, fit to stand alone: a null takes its type along."""
    item = container[key]
    if item is None or (isinstance(item, Sensitive) and item.value is None):
        if isinstance(container, Object):
            null = Null(container.type.attributes[str(key)])
        elif isinstance(container, List | Set | Map):
            null = Null(container.element)
        else:
            return item
        return null if item is None else Sensitive(null, item.marks)
    return item


def elements(container: Value) -> list[Value]:
    """Every element as `element` gives it; those of a map or object in the order of their keys."""
    keys: Iterable[str | int] = sorted(container) if isinstance(container, dict) else range(len(container))
    return [element(container, key) for key in keys]


def bare(value: Value) -> Value:
    """The reverse of `element`: the value as a container that knows its type holds it."""
    if isinstance(value, Null):
        return None
    if isinstance(value, Sensitive) and isinstance(value.value, Null):
        return Sensitive(None, value.marks)
    return value


def rebuild(container: Value, change: Callable[[Value], Value]) -> Value:
    """The same kind of container, with each element changed to one of the same type."""
    match container:
        case Object():
            return Object({k: bare(change(v)) for k, v in container.items()}, container.type)
        case Map():
            return Map({k: bare(change(v)) for k, v in container.items()}, container.element)
        case dict():
            return {k: change(v) for k, v in container.items()}
        case List():
            return List([bare(change(v)) for v in container], container.element)
        case Set():
            return make_set(map(change, container), container.element)
    return tuple(map(change, container))


def unknowns_to_null(value: Value) -> Value:
    if isinstance(value, Unknown):
        return None if value.type is DYNAMIC else Null(value.type)
    if is_known(value):
        return value
    if isinstance(value, Sensitive):
        return Sensitive(unknowns_to_null(value.value), value.marks)
    return rebuild(value, unknowns_to_null)


def has_known_length(value: Value) -> bool:
    """Unknown elements of a set may turn out to be the same."""
    return not isinstance(value, Set) or len(value) < 2 or is_known(value)


def only_strings(items: Iterable[Value]) -> bool:
    """Whether each is a plain string: not null, unknown, marked or `AbsentText`."""
    return _ONLY_STR.issuperset(map(type, items))


def string_set(texts: Sequence[Value], element: Type = STRING) -> Set:
    """Of plain strings."""
    return Set(sorted(set(texts)) if len(texts) > 1 else texts, element)


def make_set(items: Iterable[Value], element: Type) -> Set:
    members = list(items)
    if only_strings(members):
        return string_set(members, element)
    distinct: dict[tuple[Any, ...], Value] = {}
    for index, item in enumerate(members):
        key = (*identity(item), -1 if is_known(item) else index)
        if key not in distinct or isinstance(item, AbsentText | Sensitive):
            distinct[key] = bare(item)
    return Set([distinct[key] for key in sorted(distinct)], element)


def identity(value: Value) -> tuple[int, Any, str]:
    """A key that is the same for equal known values of one type, and sorts as a set does."""
    match value:
        case Sensitive():
            return identity(value.value)
        case str():
            return 0, value, ""
        case int() | Decimal():
            return 1, value, ""
        case tuple() | dict():
            return 2, _spelling(value, ".10g"), _spelling(value, ".200g")
    return 3 if isinstance(value, Unknown) else 4, "", ""


def _spelling(value: Value, digits: str) -> str:
    """Terraform orders the containers in a set by this text, in which numbers have ten digits."""
    match value:
        case Sensitive():
            return _spelling(value.value, digits)
        case str():
            return json.dumps(value, ensure_ascii=False)
        case bool():
            return "T" if value else "F"
        case int() | Decimal():
            return format(Decimal(value), digits)
        case Map():
            pairs = (f"{_spelling(k, digits)}:{_spelling(value[k], digits)};" for k in sorted(value))
            return "{" + "".join(pairs) + "}"
        case tuple() | dict():
            inside = "".join(_spelling(item, digits) + ";" for item in elements(value))
            return f"[{inside}]" if isinstance(value, List | Set) else f"<{inside}>"
    return "?" if isinstance(value, Unknown) else "~"
