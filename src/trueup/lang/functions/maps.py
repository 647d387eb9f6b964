"""Functions on maps and objects."""

from __future__ import annotations

from trueup.lang.functions.function import FunctionError, Param, Undecided, function
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import marks_in, plain, wrap
from trueup.values.memo import Remembered, is_large
from trueup.values.model import List, Map, Unknown, Value
from trueup.values.ops import bare, element, elements, is_known, is_null, type_of, type_text
from trueup.values.types import DYNAMIC, STRING, ListType, MapType, ObjectType, TupleType, Type

_MAPPING = Param(DYNAMIC, marked="inside")
_LISTS = MapType(ListType(STRING))


def _mapping_type(value: Value, index: int = 0) -> Type:
    type = type_of(value)
    if type is DYNAMIC or isinstance(type, MapType | ObjectType):
        return type
    raise FunctionError(f"argument must be a map or an object, not {type_text(type)}", index)


def _keys_type(mapping: Value) -> Type:
    return DYNAMIC if _mapping_type(mapping) is DYNAMIC else ListType(STRING)


@function(Param(DYNAMIC, unknown="anywhere", marked="inside"), returns=_keys_type, selects=True)
def keys(mapping: Value) -> Value:
    if isinstance(mapping, dict):
        return List(sorted(mapping), STRING) if isinstance(mapping, Map) else tuple(sorted(mapping))
    if isinstance(type := _mapping_type(mapping), ObjectType):
        return tuple(sorted(type.attributes))
    raise Undecided


def _values_type(mapping: Value) -> Type:
    type = _mapping_type(mapping)
    if isinstance(type, ObjectType):
        return TupleType(tuple(type.attributes[name] for name in sorted(type.attributes)))
    return ListType(type.element) if isinstance(type, MapType) else DYNAMIC


@function(_MAPPING, returns=_values_type, selects=True)
def values(mapping: Value) -> Value:
    _mapping_type(mapping)
    items = elements(mapping)
    return List(map(bare, items), mapping.element) if isinstance(mapping, Map) else tuple(items)


def _lookup_type(mapping: Value, key: Value, *default: Value) -> Type:
    if len(default) > 1:
        raise FunctionError("it takes two or three arguments")
    type = _mapping_type(mapping)
    if isinstance(type, MapType):
        try:
            convert(default[0] if default else None, type.element)
        except ConversionError:
            raise FunctionError("the default value must have the same type as the map elements", 2) from None
        return type.element
    if isinstance(type, ObjectType) and isinstance(key, str):
        return type.attributes.get(key) or type_of(_fallback(key, default))
    return DYNAMIC


def _fallback(key: str, default: tuple[Value, ...]) -> Value:
    if not default:
        raise FunctionError("there is no default, and nothing has the key", 1, f'"{key}"')
    return default[0]


@function(
    _MAPPING,
    STRING,
    rest=Param(DYNAMIC, null=True, unknown="anywhere", marked="anywhere"),
    returns=_lookup_type,
    selects=True,
    nullable=True,
)
def lookup(mapping: Value, key: str, *default: Value) -> Value:
    # An object's type costs as much as the object, and lookups run in loops over it.
    is_object = isinstance(mapping, dict) and not isinstance(mapping, Map)
    type = DYNAMIC if is_object and len(default) < 2 else _lookup_type(mapping, key, *default)
    return element(mapping, key) if key in mapping else convert(_fallback(key, default), type)


def _merge_type(*mappings: Value) -> Type:
    types = []
    for index, mapping in enumerate(mappings):
        types.append(_mapping_type(mapping, index))
        if types[-1] is DYNAMIC:
            return DYNAMIC
    if len(set(types)) == 1:
        return types[0]
    attributes: dict[str, Type] = {}
    for mapping, type in zip(mappings, types, strict=True):
        if isinstance(type, MapType) and isinstance(mapping, Unknown):
            return DYNAMIC
        if not is_null(mapping):
            attributes |= (
                type.attributes if isinstance(type, ObjectType) else dict.fromkeys(mapping, mapping.element)
            )
    return ObjectType(attributes)


def _entries(mapping: dict[str, Value]) -> dict[str, Value]:
    if type(mapping) is dict:  # its nulls have their types already
        return mapping
    return _large_entries(mapping) if is_large(mapping) else _typed_entries(mapping)


def _typed_entries(mapping: dict[str, Value]) -> dict[str, Value]:
    return {key: element(mapping, key) for key in mapping}


_large_entries = Remembered(_typed_entries)


def _shared_map_type(mappings: tuple[Value, ...]) -> MapType | None:
    if all(isinstance(mapping, Map) or is_null(mapping) for mapping in mappings):
        match list(set(map(type_of, mappings))):
            case [MapType() as type]:
                return type
    return None


@function(rest=Param(DYNAMIC, null=True, marked="inside"), returns=_merge_type, selects=True)
def merge(*mappings: Value) -> Value:
    """Each instance may add to the same large value, so that is only copied, and never walked."""
    type = _shared_map_type(mappings)
    merged = Map((), type.element) if type else {}
    checking = True
    for index, mapping in enumerate(mappings):
        if isinstance(mapping, dict):
            merged.update(mapping if type else _entries(mapping))
        elif checking or not (is_null(mapping) or mapping == ()):  # Terraform stops checking at a bare null
            checking = _mapping_type(mapping, index) is not DYNAMIC
    return merged


@function(Param(_LISTS, unknown="nowhere"), returns=_LISTS, selects=True)
def transpose(lists: Map) -> Map:
    found: dict[str, list[str]] = {}
    for key in sorted(lists):
        if lists[key] is None or None in lists[key]:
            raise FunctionError("input must not contain null lists or null strings", 0)
        for item in lists[key]:
            found.setdefault(item, []).append(key)
    return Map({key: List(items, STRING) for key, items in found.items()}, _LISTS.element)


def _zipmap_type(names: Value, items: Value) -> Type:
    type = type_of(items)
    if isinstance(type, ListType):
        return MapType(type.element)
    if type is not DYNAMIC and not isinstance(type, TupleType):
        raise FunctionError("values argument must be a list or tuple value", 1)
    return DYNAMIC


@function(Param(ListType(STRING), marked="inside"), _MAPPING, returns=_zipmap_type, selects=True)
def zipmap(names: List, items: Value) -> Value:
    type = _zipmap_type(names, items)
    if not is_known(names):
        raise Undecided
    if len(names) != len(items):
        raise FunctionError(f"number of keys ({len(names)}) does not match number of values ({len(items)})")
    if any(map(is_null, names)):
        raise FunctionError("a key must not be null", 0)
    pairs = zip(plain(names), items, strict=True)
    result = Map(pairs, type.element) if isinstance(type, MapType) else dict(pairs)
    return wrap(result, marks_in(names))
