"""Between an object's value and its stored form."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.config.addresses import Address
from trueup.config.decode import sensitive_paths
from trueup.config.schema import Schema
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
    paths = (*marked, *sensitive_paths(schema, value))
    return paths and tuple(dict.fromkeys(paths))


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
    return stored._replace(
        attributes=to_json(live.value, schema.type),
        schema_version=schema.version,
        private=live.private,
        identity=live.identity,
        identity_schema_version=live.identity_schema_version,
    )


def reshape(state: State, shape: Shape) -> None:
    for address, stored in state.objects.items():
        state.objects[address] = shape(address, stored)


def with_marks(stored: Stored, value: Object, paths: tuple[Path, ...]) -> Stored:
    if not paths and not stored.sensitive_attributes:
        return stored
    return stored._replace(sensitive_attributes=encode_paths(paths, type_of(value)))


def provider_object(stored: Stored, value: Object) -> ProviderObject:
    return ProviderObject(value, stored.private, stored.identity, stored.identity_schema_version)
