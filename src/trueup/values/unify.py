"""Which types convert to which, and the one type that several have in common."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from trueup.values.types import (
    DYNAMIC,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
)


@lru_cache(maxsize=256)
def converted_type(source: Type, target: Type) -> Type | None:
    """The type that a `source` has once converted, or None if no value of it could be."""
    if target is DYNAMIC:
        return source
    if source is DYNAMIC:
        return without_optional(target)
    match source, target:
        case Primitive(), Primitive():
            return target if source is target or STRING in (source, target) else None
        case (ListType() | SetType(), ListType() | SetType()) | (MapType(), MapType()):
            return _collection_of(_parts(source), target)
        case (TupleType(), ListType() | SetType()) | (ObjectType(), MapType()):
            return _collection_of(_parts(source), target)
        case TupleType(sources), TupleType(targets) if len(sources) == len(targets):
            return _tuple_of(map(converted_type, sources, targets))
        case ObjectType(have), ObjectType(want, optional) if want.keys() - optional <= have.keys():
            return _object_of(want, (converted_type(have.get(name, DYNAMIC), t) for name, t in want.items()))
        case MapType(element), ObjectType(want, optional):
            found = (
                converted_type(element, t) or (without_optional(t) if name in optional else None)
                for name, t in want.items()
            )
            return _object_of(want, found)
    return None


def without_optional(type: Type) -> Type:
    if isinstance(type, Primitive) or (isinstance(type, ObjectType) and type.exact):
        return type
    if isinstance(type, ObjectType):
        return ObjectType({name: without_optional(t) for name, t in type.attributes.items()})
    if isinstance(type, TupleType):
        return TupleType(tuple(map(without_optional, type.elements)))
    return type.__class__(without_optional(type.element))


def _collection_of(sources: list[Type], target: Type) -> Type | None:
    assert isinstance(target, CollectionType)
    each = _tuple_of(converted_type(source, target.element) for source in sources or [DYNAMIC])
    common = each and unify(each.elements)
    if each and common is DYNAMIC and not isinstance(target, MapType) and len(set(each.elements)) > 1:
        return None
    return common and type(target)(common)


def _tuple_of(types: Iterable[Type | None]) -> TupleType | None:
    found = list(types)
    return TupleType(tuple(filter(None, found))) if all(found) else None


def _object_of(names: Iterable[str], types: Iterable[Type | None]) -> ObjectType | None:
    found = _tuple_of(types)
    return ObjectType(dict(zip(names, found.elements, strict=True))) if found else None


def _parts(type: Type) -> list[Type]:
    if isinstance(type, Primitive):
        return []
    if isinstance(type, ObjectType):
        return list(type.attributes.values())
    return list(type.elements) if isinstance(type, TupleType) else [type.element]


def unify(types: Iterable[Type]) -> Type | None:
    """The type that all can be converted to, or None. `DYNAMIC` means that only the values can tell."""
    distinct = tuple(dict.fromkeys(types))
    if len(distinct) < 2:
        return distinct[0] if distinct else None
    return _unify_distinct(distinct)


@lru_cache(maxsize=256)
def _unify_distinct(distinct: tuple[Type, ...]) -> Type | None:
    kinds = {type(t) for t in distinct if t is not DYNAMIC}
    if len(kinds) == 1 and Primitive not in kinds:
        return DYNAMIC if DYNAMIC in distinct else _unify_alike(distinct)
    if DYNAMIC not in distinct:
        if kinds == {MapType, ObjectType} and (found := _unify_as(MapType, distinct)):
            return found
        if kinds == {ListType, TupleType} and (found := _unify_as(ListType, distinct)):
            return found
    if {ObjectType, TupleType} <= kinds:
        return None
    candidates = sorted(distinct, key=_preference)
    return next((c for c in candidates if all(converted_type(t, c) for t in distinct)), None)


def _unify_alike(types: Sequence[Type]) -> Type | None:
    first = types[0]
    if isinstance(first, CollectionType):
        return _unify_as(type(first), types)
    if isinstance(first, ObjectType):
        objects = [t.attributes for t in types if isinstance(t, ObjectType)]
        names = first.attributes.keys()
        if any(attributes.keys() != names for attributes in objects):
            return _unify_as(MapType, types)
        return _object_of(names, (unify(attributes[name] for attributes in objects) for name in names))
    rows = [_parts(t) for t in types]
    if len(set(map(len, rows))) > 1:
        return _unify_as(ListType, types)
    return _tuple_of(map(unify, zip(*rows, strict=True)))


def _unify_as(kind: type[CollectionType], types: Sequence[Type]) -> Type | None:
    common = unify(part for t in types for part in _parts(t))
    return kind(common) if common and all(converted_type(t, kind(common)) for t in types) else None


def _preference(type: Type) -> tuple[int, ...]:
    """The most general type sorts first."""
    if isinstance(type, Primitive):
        return (0 if type is STRING else 9 if type is DYNAMIC else 1,)
    rank = (ListType, SetType, MapType, TupleType, ObjectType).index(type.__class__)
    return (2 + rank, *(n for part in _parts(type) for n in _preference(part)))
