"""Everything that a provider declares about itself, in a form that opens without reading all of it.

The stored form is a header line with a version and a checksum, an index line, and then one piece of
JSON for each type.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Mode
from trueup.config.schema import Field, Nested, Nesting, Schema
from trueup.values.json import type_from_json
from trueup.values.types import ObjectType, Type

VERSION = 3
NESTINGS: Mapping[int, Nesting] = {1: "single", 2: "list", 3: "set", 4: "map", 5: "group"}
FLAGS = ("required", "optional", "computed", "sensitive", "write_only", "deprecated")
CAPABILITIES = ("plan_destroy", "get_provider_schema_optional", "move_resource_state")


class Identity(NamedTuple):
    version: int
    type: ObjectType
    required: frozenset[str]  # to import by


class Parameter(NamedTuple):
    name: str
    type: Type
    takes_null: bool
    takes_unknown: bool


class FunctionSignature(NamedTuple):
    parameters: list[Parameter]
    variadic: Parameter | None
    result: Type


class SchemaIndex:
    def __init__(self, data: bytes) -> None:
        """Raises `ValueError` if the data is damaged, or of another version."""
        header, _, content = data.partition(b"\n")
        if header != _header(content):
            raise ValueError("not a schema index of this version")
        index, _, self._pieces = content.partition(b"\n")
        self._index: dict[str, Any] = json.loads(index)
        self._schemas: dict[tuple[str, str], Schema | None] = {}

    def can(self, capability: str) -> bool:
        return capability in self._index["capabilities"]

    def names(self, section: Mode | str) -> Iterable[str]:
        return list(self._index[section])

    @property
    def config(self) -> Schema:
        return self.schema("provider", "config") or Schema({})

    @property
    def meta(self) -> Schema | None:
        return self.schema("provider", "meta")

    def schema(self, section: Mode | str, name: str) -> Schema | None:
        if (section, name) not in self._schemas:
            piece = self._piece(section, name)
            self._schemas.setdefault((section, name), piece and _schema(*piece))
        return self._schemas[section, name]

    def identity(self, name: str) -> Identity | None:
        if not (piece := self._piece("identity", name)):
            return None
        version, types, required = piece
        type = ObjectType({key: _type(types[key]) for key in sorted(types)})
        return Identity(version, type, frozenset(required))

    def function(self, name: str) -> FunctionSignature | None:
        if not (piece := self._piece("function", name)):
            return None
        parameters, variadic, result = piece
        return FunctionSignature(
            [*map(_parameter, parameters)], variadic and _parameter(variadic), _type(result)
        )

    def _piece(self, section: str, name: str) -> Any:
        span = self._index[section].get(name)
        return span and json.loads(self._pieces[span[0] : span[1]])


def _header(content: bytes) -> bytes:
    return b"trueup provider manual %d %08x" % (VERSION, zlib.crc32(content))


def _type(text: str) -> Type:
    return type_from_json(json.loads(text))


def _parameter(piece: Any) -> Parameter:
    name, type, takes_null, takes_unknown = piece
    return Parameter(name, _type(type), takes_null, takes_unknown)


def _schema(fields: Any, blocks: Any, version: int = 0) -> Schema:
    return Schema(
        {name: _field(*piece) for name, piece in fields.items()},
        {name: _nested(*piece) for name, piece in blocks.items()},
        version,
    )


def _field(type: Any, *flags: str) -> Field:
    nested = None if isinstance(type, str) else _nested(*type)
    required, optional, computed, sensitive, write_only, deprecated = (flag in flags for flag in FLAGS)
    return Field(
        nested.type if nested else _type(type),
        required,
        optional,
        computed,
        sensitive,
        write_only,
        deprecated,
        nested,
    )


def _nested(
    schema: Any, nesting: Nesting, min_items: int = 0, max_items: int = 0, computed: bool = False
) -> Nested:
    return Nested(_schema(*schema), nesting, min_items, max_items, computed)


def compile_index(reply: Any, identities: Mapping[str, Any]) -> bytes:
    """The stored form of a provider's answers. Old providers lack some of the fields."""
    own = {"config": reply.provider}
    if hasattr(reply, "provider_meta") and reply.HasField("provider_meta"):
        own["meta"] = reply.provider_meta
    sections = {
        "provider": (own, _dump_schema),
        "managed": (reply.resource_schemas, _dump_schema),
        "data": (reply.data_source_schemas, _dump_schema),
        "ephemeral": (getattr(reply, "ephemeral_resource_schemas", {}), _dump_schema),
        "identity": (identities, _dump_identity),
        "function": (getattr(reply, "functions", {}), _dump_function),
    }
    offered = getattr(reply, "server_capabilities", None)
    index: dict[str, Any] = {"capabilities": [name for name in CAPABILITIES if getattr(offered, name, False)]}
    pieces = bytearray()
    for section, (messages, dump) in sections.items():
        index[section] = {}
        for name in sorted(messages):
            start = len(pieces)
            pieces += _compact(dump(messages[name]))
            index[section][name] = start, len(pieces)
    content = _compact(index) + b"\n" + pieces
    return _header(content) + b"\n" + content


def _compact(data: Any) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


def _dump_schema(schema: Any) -> Any:
    return *_dump_block(schema.block), schema.version


def _dump_block(block: Any) -> Any:
    blocks = {
        inner.type_name: (
            _dump_block(inner.block),
            NESTINGS[inner.nesting],
            inner.min_items,
            inner.max_items,
            getattr(inner.block, "computed", False),
        )
        for inner in block.block_types
    }
    return _dump_fields(block.attributes), blocks


def _dump_fields(attributes: Any) -> Any:
    return {
        attribute.name: (
            attribute.type.decode() or _dump_nested_type(attribute.nested_type),
            *[flag for flag in FLAGS if getattr(attribute, flag, False)],
        )
        for attribute in attributes
    }


def _dump_nested_type(nested: Any) -> Any:
    return (_dump_fields(nested.attributes), {}), NESTINGS[nested.nesting]


def _dump_identity(identity: Any) -> Any:
    attributes = identity.identity_attributes
    types = {attribute.name: attribute.type.decode() for attribute in attributes}
    return identity.version, types, [a.name for a in attributes if a.required_for_import]


def _dump_function(function: Any) -> Any:
    def dump(parameter: Any) -> Any:
        type = parameter.type.decode()
        return parameter.name, type, parameter.allow_null_value, parameter.allow_unknown_values

    variadic = dump(function.variadic_parameter) if function.HasField("variadic_parameter") else None
    return [*map(dump, function.parameters)], variadic, getattr(function, "return").type.decode()
