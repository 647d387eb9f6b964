"""Between an object's value and its stored form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from trueup.config.addresses import Address
from trueup.config.decode import sensitive_paths
from trueup.config.schema import Nested, Schema
from trueup.diagnostics import Error
from trueup.providers.protocol import ProviderObject, Shape
from trueup.state.instances import encode_paths
from trueup.state.model import State, Stored
from trueup.values.convert import ConversionError
from trueup.values.json import from_json, to_json
from trueup.values.model import Object, Path, Value
from trueup.values.ops import type_of


def hidden_paths(schema: Schema, value: Value, marked: Iterable[Path]) -> tuple[Path, ...]:
    """The marked paths, and those that the schema declares sensitive."""
    if not (marked or schema.has_secrets):
        return ()
    return tuple(dict.fromkeys((*marked, *sensitive_paths(schema, value))))


def stored_value(address: Address, stored: Stored, schema: Schema) -> tuple[Object, tuple[Path, ...]]:
    """A stored object as it is, with no provider's upgrade, and its sensitive paths."""
    try:
        value = None if stored.attributes is None else from_json(stored.attributes, schema.type)
    except ConversionError:
        value = None
    if value is None:
        raise Error(
            "The state needs an upgrade",
            f'{address} does not fit its provider\'s schema. Run "trueup apply -refresh-only" to upgrade it.',
        )
    return value, hidden_paths(schema, value, stored.sensitive_paths)


def with_provider_object(stored: Stored, live: ProviderObject, schema: Schema) -> Stored:
    """What the provider says of an object, beside what the engine keeps of it."""
    attributes = to_json(live.value, schema.type)
    if schema.follows and stored.attributes:
        attributes = _with_later_attributes(attributes, stored.attributes, schema)
    return stored._replace(
        attributes=attributes,
        schema_version=schema.version,
        private=live.private,
        identity=live.identity,
        identity_schema_version=live.identity_schema_version,
    )


def _with_later_attributes(new: dict[str, Any], old: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """With what a later provider stored and the schema lacks, also inside the blocks that stay."""
    merged = dict(new)
    for name, nested in schema.blocks.items():
        block, former = new[name], old.get(name)
        if isinstance(block, dict) and isinstance(former, dict):
            merged[name] = _with_later_attributes(block, former, nested.schema)
        elif block and isinstance(block, list) and isinstance(former, list):
            merged[name] = [
                _with_later_attributes(each, _same_block(each, former, nested), nested.schema)
                for each in block
            ]
    later = {name: item for name, item in old.items() if name not in new}
    return dict(sorted((merged | later).items())) if later else merged


def _same_block(block: Mapping[str, Any], former: list[Any], nested: Nested) -> Mapping[str, Any]:
    """The one of the former blocks that it continues. Where there can be several, its values tell."""
    for other in former:
        if isinstance(other, dict) and (nested.max_items == 1 or block.items() <= other.items()):
            return other
    return {}


def reshape(state: State, shape: Shape) -> None:
    for address, stored in state.objects.items():
        state.objects[address] = shape(address, stored)


def with_marks(stored: Stored, value: Object, paths: tuple[Path, ...]) -> Stored:
    if not paths and not stored.sensitive_attributes:
        return stored
    return stored._replace(sensitive_attributes=encode_paths(paths, type_of(value)))


def provider_object(stored: Stored, value: Object) -> ProviderObject:
    return ProviderObject(value, stored.private, stored.identity, stored.identity_schema_version)
