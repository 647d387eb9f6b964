"""Stored objects of the native types, as today's values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.providers.consistency import with_empty_blocks
from trueup.providers.protocol import ProviderObject, Refresh
from trueup.values.convert import ConversionError
from trueup.values.json import from_json
from trueup.values.model import Object
from trueup.values.types import BOOL, NUMBER, STRING, Type


def upgrade(request: Refresh, schema: Schema, key_attributes: Iterable[str]) -> ProviderObject:
    """The schema versions have stood since 2016. Later providers only added attributes."""
    stored, type = request.stored, request.address.type
    if request.moved_from_type:
        raise Error("Unsupported move", f"A {request.moved_from_type} cannot become a {type}.")
    if stored.attributes is None or stored.schema_version != schema.version:
        newer = stored.schema_version > schema.version
        raise Error(
            "Unsupported resource format",
            f"{request.address} was stored by {'a newer' if newer else 'a very old'} AWS provider. "
            + (
                "Set TRUEUP_NATIVE=0 to have that one serve it."
                if newer
                else "Apply once with TRUEUP_NATIVE=0."
            ),
        )
    try:
        value = _decode(stored.attributes, schema)
    except ConversionError as error:
        raise _damaged(request, str(error)) from None
    for name in key_attributes:
        if not value[name]:
            raise _damaged(request, f"it has no {name}")
    return ProviderObject(value, stored.private, stored.identity, stored.identity_schema_version)


def _decode(attributes: Mapping[str, Any], schema: Schema) -> Object:
    """As `from_json`, but most attributes are plain or empty, and a state can hold many records."""
    blank, members = _layout(schema)
    value = Object(blank, blank.type)
    for name, type, plain in members:
        if (item := attributes.get(name)) is None:
            continue
        if item.__class__ is plain:
            value[name] = item
        elif item != [] or blank[name] is None:
            try:
                value[name] = from_json(item, type)
                if isinstance(item, list) and None in item:
                    raise ConversionError("an element is null")
            except ConversionError as error:
                raise error.within(name, "attribute") from None
    return value


@cache
def _layout(schema: Schema) -> tuple[Object, list[tuple[str, Type, object]]]:
    """The value with nothing set, and each attribute's type and the class that needs no converting."""
    plain: dict[Type, object] = {STRING: str, NUMBER: int, BOOL: bool}
    members = [(name, type, plain.get(type)) for name, type in schema.type.attributes.items()]
    return with_empty_blocks(schema, from_json({}, schema.type)), members


def _damaged(request: Refresh, cause: str) -> Error:
    return Error(
        "Damaged object in the state",
        f"{request.address} cannot be read: {cause}.\nRestore a backup, or remove it and import it.",
    )
