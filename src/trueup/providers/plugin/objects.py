"""The life of one object, as calls to a plugin. Each function here blocks, and raises `Error`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup.config.addresses import Address
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.providers.consistency import unfaithful, with_empty_blocks
from trueup.providers.plugin.plugin import Plugin
from trueup.providers.plugin.secrets import secret_lines
from trueup.providers.plugin.wire import (
    checked,
    diagnostics_of,
    fault,
    has,
    pack,
    path_of,
    path_text,
    raw_state,
    unpack,
    without_removed,
)
from trueup.providers.proposal import proposed, with_computed_blocks_unset
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Meta,
    Planned,
    Propose,
    ProviderObject,
    ReadData,
    Refresh,
    Refreshed,
)
from trueup.providers.write_only import without_write_only, write_only_texts
from trueup.state.model import Stored
from trueup.values.convert import ConversionError, convert
from trueup.values.json import from_json, to_json
from trueup.values.model import Object, Value
from trueup.values.ops import equal, is_known, unknowns_to_null
from trueup.values.types import ObjectType

CAPABILITIES = {"store_planned_private": True, "computed_blocks_allowed": True}
_VALIDATORS = {
    "managed": "ValidateResourceConfig",
    "data": "ValidateDataResourceConfig",
    "ephemeral": "ValidateEphemeralResourceConfig",
}


def validate(plugin: Plugin, address: Address, config: Object) -> list[Diagnostic]:
    """Gives the warnings."""
    schema = _schema(plugin, address)
    plugin.hide(secret_lines(write_only_texts(schema, config)))
    packed = pack(config, schema.type)
    if plugin.last_valid.get(address.resource) == packed:  # the instances of a block are often alike
        return []
    reply = plugin.call(
        _VALIDATORS[address.mode],
        type_name=address.type,
        config=packed,
        client_capabilities={
            **CAPABILITIES,
            "write_only_attributes_allowed": _has_write_only(schema, config),
        },
    )
    if not (warnings := checked(reply)):
        plugin.last_valid[address.resource] = packed
    return warnings


def _has_write_only(schema: Schema, config: Object) -> bool:
    return without_write_only(schema, config) is not config


def read(plugin: Plugin, request: Refresh) -> Refreshed:
    upgraded, warnings = (_move if request.moved_from_type else _upgrade)(plugin, request)
    if not request.refresh:
        return Refreshed(upgraded, upgraded, warnings)
    current, more = _refresh(plugin, request.address, upgraded, request.meta)
    same = current and equal(current.value, upgraded.value) and current[1:] == upgraded[1:]
    return Refreshed(upgraded, upgraded if same else current, warnings + more)


def _upgrade(plugin: Plugin, request: Refresh) -> tuple[ProviderObject, list[Diagnostic]]:
    address, stored = request.address, request.stored
    schema = _schema(plugin, address)
    if stored.schema_version > schema.version:
        raise _too_new(plugin, address)
    attributes = stored.attributes
    if attributes and stored.schema_version == schema.version:
        attributes = without_removed(dict(attributes), schema.type)
    reply = plugin.call(
        "UpgradeResourceState",
        type_name=address.type,
        version=stored.schema_version,
        raw_state=raw_state(attributes, stored.extra.get("attributes_flat")),
    )
    warnings = checked(reply)
    value = _whole(unpack(reply.upgraded_state, schema.type), "an upgrade")
    return _live(plugin, address, value, stored.private, _upgrade_identity(plugin, address, stored)), warnings


def _upgrade_identity(plugin: Plugin, address: Address, stored: Stored) -> Mapping[str, Any] | None:
    identity = plugin.schema_index.identity(address.type)
    if identity is None or stored.identity is None:
        return None
    if stored.identity_schema_version > identity.version:
        raise _too_new(plugin, address)
    if stored.identity_schema_version == identity.version:
        return stored.identity
    reply = plugin.call(
        "UpgradeResourceIdentity",
        type_name=address.type,
        version=stored.identity_schema_version,
        raw_identity=raw_state(stored.identity),
    )
    checked(reply)
    return _identity_in(plugin, address, reply, "upgraded_identity")


def _move(plugin: Plugin, request: Refresh) -> tuple[ProviderObject, list[Diagnostic]]:
    address, stored = request.address, request.stored
    if not plugin.schema_index.can("move_resource_state"):
        raise Error(
            "Unsupported move",
            f'The provider "{plugin.name}" cannot turn a {request.moved_from_type} into a {address.type}. '
            "Forget the old object with a removed block, and import it at the new address.",
        )
    reply = plugin.call(
        "MoveResourceState",
        source_provider_address=str(stored.provider.source),
        source_type_name=request.moved_from_type,
        source_schema_version=stored.schema_version,
        source_state=raw_state(stored.attributes, stored.extra.get("attributes_flat")),
        source_private=stored.private,
        source_identity=raw_state(stored.identity) if stored.identity else None,
        source_identity_schema_version=stored.identity_schema_version,
        target_type_name=address.type,
    )
    warnings = checked(reply)
    value = _whole(unpack(reply.target_state, _schema(plugin, address).type), "a move")
    identity = _identity_in(plugin, address, reply, "target_identity")
    return _live(plugin, address, value, reply.target_private, identity), warnings


def _refresh(
    plugin: Plugin, address: Address, live: ProviderObject, meta: Meta
) -> tuple[ProviderObject | None, list[Diagnostic]]:
    schema = _schema(plugin, address)
    reply = plugin.call(
        "ReadResource",
        type_name=address.type,
        current_state=pack(live.value, schema.type),
        private=live.private,
        client_capabilities=CAPABILITIES,
        provider_meta=_meta(plugin, meta),
        current_identity=_packed_identity(plugin, address, live.identity),
    )
    warnings = checked(reply)
    if not has(reply, "new_state"):
        raise fault("It answered a read with nothing, not even that the object is gone.")
    value = unpack(reply.new_state, schema.type)
    if value is None:
        return None, warnings
    value = with_empty_blocks(schema, _whole(value, "a read"))
    identity = _identity_in(plugin, address, reply, "new_identity") or live.identity
    return _live(plugin, address, value, reply.private, identity), warnings


def import_(plugin: Plugin, request: ImportObject) -> ProviderObject:
    address = request.address
    identity = None if request.identity is None else _import_identity(plugin, address, request.identity)
    reply = plugin.call(
        "ImportResourceState",
        type_name=address.type,
        id=request.id,
        identity=identity,
        client_capabilities=CAPABILITIES,
    )
    checked(reply)
    # Old providers add related objects of other types, which have no address to go to.
    found = [item for item in reply.imported_resources if item.type_name == address.type]
    if len(found) > 1:
        raise Error("Import found several objects", f"{address} can hold one. Use a more exact id.")
    value = unpack(found[0].state, _schema(plugin, address).type) if found else None
    if value is not None:
        known = _identity_in(plugin, address, found[0], "identity")
        live, _ = _refresh(plugin, address, _live(plugin, address, value, found[0].private, known), None)
        if live:
            return live
    raise Error(
        "Cannot import a missing object",
        f"The provider found nothing to import as {address}. Check the id, the region and the account.",
    )


def _import_identity(plugin: Plugin, address: Address, value: Value) -> dict[str, Any]:
    identity = plugin.schema_index.identity(address.type)
    if identity is None:
        raise Error("Invalid import identity", f"{address.type} has no identity. Import it by `id`.")
    names = identity.type.attributes
    if isinstance(value, dict) and (extra := sorted(value.keys() - names.keys())):
        raise Error("Invalid import identity", f"It has no {extra[0]}, only {', '.join(names)}.")
    try:
        value = convert(value, ObjectType(names, frozenset(names) - identity.required))
    except ConversionError as error:
        raise Error("Invalid import identity", f"It does not fit {address.type}: {error}.") from None
    return {"identity_data": pack(value, identity.type)}


def query(plugin: Plugin, request: ReadData) -> DataResult:
    address, type = request.address, _schema(plugin, request.address).type
    warnings = validate(plugin, address, request.config)
    reply = plugin.call(
        "ReadDataSource",
        type_name=address.type,
        config=pack(request.config, type),
        client_capabilities=CAPABILITIES,
        provider_meta=_meta(plugin, request.meta),
    )
    warnings += checked(reply)
    return DataResult(_whole(unpack(reply.state, type), "a read"), warnings)


def plan(plugin: Plugin, request: Propose) -> Planned:
    address, prior, config = request.address, request.prior, request.config
    schema = _schema(plugin, address)
    before, private = (prior.value, prior.private) if prior else (None, b"")
    if config is None and not plugin.schema_index.can("plan_destroy"):
        return Planned(None, private)
    warnings = [] if config is None else validate(plugin, address, request.written or config)
    config = config and with_computed_blocks_unset(schema, config)
    reply = plugin.call(
        "PlanResourceChange",
        type_name=address.type,
        prior_state=pack(before, schema.type),
        proposed_new_state=pack(None if config is None else proposed(schema, before, config), schema.type),
        config=pack(config, schema.type),
        prior_private=private,
        planned_private=request.planned_private or None,
        client_capabilities=CAPABILITIES,
        provider_meta=_meta(plugin, request.meta),
        prior_identity=_packed_identity(plugin, address, prior.identity if prior else None),
    )
    warnings += checked(reply)
    value, legacy = unpack(reply.planned_state, schema.type), getattr(reply, "legacy_type_system", False)
    if config is None:
        if value is not None:
            raise fault("It planned to keep an object that is to be deleted.")
        return Planned(None, reply.planned_private, diagnostics=warnings)
    if not isinstance(value, Object):
        raise fault("It planned no object for a block that is in the configuration.")
    value = without_write_only(schema, value)
    if not legacy and (paths := unfaithful(schema, before, without_write_only(schema, config), value)):
        names = ", ".join(map(path_text, paths))
        raise fault(f"Its plan departs from the configuration at {names}.", paths[0])
    replace_paths = [path_of(path) for path in reply.requires_replace] if prior else []
    identity = _identity_in(plugin, address, reply, "planned_identity")
    return Planned(value, reply.planned_private, replace_paths, warnings, legacy, identity)


def apply(plugin: Plugin, request: Apply) -> Applied:
    address, prior, planned = request.address, request.prior, request.planned
    type, deleting = _schema(plugin, address).type, planned.value is None
    identity = planned.identity or (prior.identity if prior else None)
    request.begin()
    reply = plugin.call(
        "ApplyResourceChange",
        type_name=address.type,
        prior_state=pack(prior.value if prior else None, type),
        planned_state=pack(planned.value, type),
        config=pack(None if deleting else request.config, type),
        planned_private=planned.private or (prior.private if prior and deleting else b""),
        provider_meta=_meta(plugin, request.meta),
        planned_identity=_packed_identity(plugin, address, identity),
    )
    found, value = diagnostics_of(reply), unpack(reply.new_state, type)
    failed, legacy = has_errors(found), getattr(reply, "legacy_type_system", False)
    if not isinstance(value, Object):
        if not (failed or deleting):
            found += fault("It reported success, but returned no object.").diagnostics
        return Applied(prior if has_errors(found) else None, found, legacy)
    if deleting and not failed:
        found += fault("It reported a delete, but returned the object.").diagnostics
    if not is_known(value):
        if not failed:
            names = ", ".join(name for name in value if not is_known(value[name]))
            found += fault(f"It left {names} unknown after apply; the state has null there.").diagnostics
        value = unknowns_to_null(value)
    identity = _identity_in(plugin, address, reply, "new_identity") or identity
    return Applied(_live(plugin, address, value, reply.private, identity), found, legacy)


def _schema(plugin: Plugin, address: Address) -> Schema:
    schema = plugin.schema_index.schema(address.mode, address.type)
    if schema is None:
        raise Error("Unknown resource type", f'The provider "{plugin.name}" has no {address.type}.')
    return schema


def _meta(plugin: Plugin, meta: Meta) -> dict[str, bytes] | None:
    schema = plugin.schema_index.meta
    if schema is None and meta:
        raise Error(
            "Unsupported provider_meta", f'The provider "{plugin.name}" takes none. Remove the block.'
        )
    return None if schema is None else pack(meta(schema) if meta else None, schema.type)


def _whole(value: Value, step: str) -> Object:
    if not isinstance(value, Object) or not is_known(value):
        raise fault(f"It answered {step} with a null or unknown value.")
    return value


def _too_new(plugin: Plugin, address: Address) -> Error:
    return Error(
        "State from a newer provider",
        f'{address} was stored by a newer version of the provider "{plugin.name}" than the installed one. '
        "Raise the version, and run trueup init -upgrade.",
    )


def _live(plugin: Plugin, address: Address, value: Object, private: bytes, identity: Any) -> ProviderObject:
    declared = plugin.schema_index.identity(address.type)
    value = without_write_only(_schema(plugin, address), value)  # even if the provider has kept one
    return ProviderObject(value, private, identity, declared.version if declared else 0)


def _packed_identity(plugin: Plugin, address: Address, data: Mapping[str, Any] | None) -> Any:
    identity = plugin.schema_index.identity(address.type)
    if identity is None or data is None:
        return None
    try:
        return {"identity_data": pack(from_json(dict(data), identity.type), identity.type)}
    except ConversionError as error:
        raise Error("Damaged state", f"The stored identity of {address} is not valid: {error}.") from None


def _identity_in(plugin: Plugin, address: Address, reply: Any, field: str) -> Mapping[str, Any] | None:
    identity = plugin.schema_index.identity(address.type)
    if identity is None or not has(reply, field):
        return None
    value = unpack(getattr(reply, field).identity_data, identity.type)
    return to_json(unknowns_to_null(value), identity.type) if isinstance(value, Object) else None
