"""Stored objects of the native types, as today's values."""

from __future__ import annotations

from trueup.aws.route53.schemas import SCHEMAS
from trueup.aws.route53.types import RECORD
from trueup.diagnostics import Error
from trueup.providers.consistency import with_empty_blocks
from trueup.providers.protocol import Live, Read
from trueup.values.convert import ConversionError
from trueup.values.json import from_json


def upgrade(request: Read) -> Live:
    """The schema versions have stood since 2016. Later providers only added attributes."""
    stored, type = request.stored, request.address.type
    schema = SCHEMAS["managed", type]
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
        value = with_empty_blocks(schema, from_json(stored.attributes, schema.type))
    except ConversionError as error:
        raise _damaged(request, str(error)) from None
    for name in ("zone_id", "type") if type == RECORD else ("id",):
        if not value[name]:
            raise _damaged(request, f"it has no {name}")
    if type == RECORD and value["name"] is None:
        value = value.replace({"name": ""})
    return Live(value, stored.private, stored.identity, stored.identity_schema_version)


def _damaged(request: Read, cause: str) -> Error:
    return Error(
        "Damaged object in the state",
        f"{request.address} cannot be read: {cause}.\nRestore a backup, or remove it and import it.",
    )
