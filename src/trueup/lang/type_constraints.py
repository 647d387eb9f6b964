"""Type constraints such as `list(object({name = optional(string, "www")}))`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from trueup.diagnostics import Error, did_you_mean
from trueup.hcl.static import as_call, as_keyword, as_list, as_pairs
from trueup.hcl.syntax import Expression, Literal
from trueup.lang.evaluate import literal_value
from trueup.values.convert import ConversionError, convert
from trueup.values.memo import Remembered, is_large
from trueup.values.model import Sensitive, Value
from trueup.values.ops import element, is_null
from trueup.values.types import (
    BOOL,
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

_PRIMITIVES = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": DYNAMIC}
_COLLECTIONS: dict[str, type[ListType | SetType | MapType]] = {
    "list": ListType,
    "set": SetType,
    "map": MapType,
}


class Defaults(NamedTuple):
    """Those of `optional(TYPE, DEFAULT)`, shaped like the type that they were written in."""

    values: Mapping[str, Value]  # by attribute
    children: Mapping[str | int | None, Defaults]  # by attribute or position; None for every element


def read_type(expression: Expression) -> tuple[Type, Defaults | None]:
    keyword = as_keyword(expression)
    if keyword in ("list", "map"):  # the bare forms of Terraform 0.11, allowed only at the top
        return _COLLECTIONS[keyword](DYNAMIC), None
    return _read(expression)


def conform(value: Value, type: Type, defaults: Defaults | None) -> Value:
    """Fills in optional attributes and converts. Raises `ConversionError`."""
    return convert(_fill(value, defaults), type)


def _fill(value: Value, defaults: Defaults | None) -> Value:
    if defaults is None:
        return value
    if isinstance(value, Sensitive):
        return Sensitive(_fill(value.value, defaults), value.marks)
    return _fill_large(value, defaults) if is_large(value) else _fill_inside(value, defaults)


def _fill_inside(value: Value, defaults: Defaults) -> Value:
    inner = defaults.children
    every = inner.get(None)
    if isinstance(value, tuple) and value:
        return tuple(_fill(element(value, i), inner.get(i, every)) for i in range(len(value)))
    if isinstance(value, dict) and (value or defaults.values):
        filled = {key: element(value, key) for key in value}
        filled.update({key: default for key, default in defaults.values.items() if is_null(filled.get(key))})
        return {key: _fill(item, inner.get(key, every)) for key, item in filled.items()}
    return value


_fill_large = Remembered(_fill_inside)


def _invalid(detail: str, expression: Expression) -> Error:
    return Error("Invalid type specification", detail, expression.range)


def _defaults(values: dict[str, Value], children: dict[str | int | None, Defaults | None]) -> Defaults | None:
    present = {key: child for key, child in children.items() if child is not None}
    return Defaults(values, present) if values or present else None


def _read(expression: Expression) -> tuple[Type, Defaults | None]:
    keyword, call = as_keyword(expression), as_call(expression)
    if keyword in _PRIMITIVES:
        return _PRIMITIVES[keyword], None
    if call is None and keyword is None:
        quoted = isinstance(expression, Literal) and isinstance(expression.value, str)
        hint = " Leave out the quotes." if quoted else ""
        raise _invalid(
            f"A type is a keyword such as string, or a call such as list(string).{hint}", expression
        )
    name, arguments = (call.name, call.arguments) if call else (str(keyword), ())
    if name not in (*_COLLECTIONS, "object", "tuple"):
        hint = did_you_mean(name, {*_PRIMITIVES, *_COLLECTIONS, "object", "tuple"} - {name})
        hint = " It marks only the attributes of an object." if name == "optional" else hint
        raise _invalid(f'"{name}" is not a type that can be written this way.{hint}', expression)
    if len(arguments) != 1:
        raise _invalid(f"{name}(...) takes one argument, which says what it holds.", expression)
    if name == "object":
        return _object(arguments[0])
    if name == "tuple":
        items = as_list(arguments[0])
        if items is None:
            raise _invalid("tuple(...) takes a list of types.", arguments[0])
        parts = [_read(item) for item in items]
        return TupleType(tuple(t for t, _ in parts)), _defaults({}, {i: d for i, (_, d) in enumerate(parts)})
    type, defaults = _read(arguments[0])
    return _COLLECTIONS[name](type), _defaults({}, {None: defaults})


def _object(expression: Expression) -> tuple[Type, Defaults | None]:
    pairs = as_pairs(expression)
    if pairs is None:
        raise _invalid("object(...) takes attribute names and their types, in braces.", expression)
    types: dict[str, Type] = {}
    optional = set()
    values: dict[str, Value] = {}
    children: dict[str | int | None, Defaults | None] = {}
    for key, item in pairs:
        name = as_keyword(key)
        if name is None or name in types:
            raise _invalid("Each attribute of an object needs a bare name of its own.", key)
        call = as_call(item)
        arguments = [item]
        if call and call.name == "optional":
            arguments = list(call.arguments)
            optional.add(name)
            if len(arguments) not in (1, 2):
                raise _invalid("optional(...) takes a type, and a default if there is one.", item)
        types[name], children[name] = _read(arguments[0])
        for default in arguments[1:]:
            try:
                values[name] = conform(literal_value(default), types[name], children[name])
            except ConversionError as error:
                detail = f"This default does not fit the attribute's type: {error}."
                raise Error("Invalid default value for optional attribute", detail, default.range) from None
    return ObjectType(dict(sorted(types.items())), frozenset(optional)), _defaults(values, children)
