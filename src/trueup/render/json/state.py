"""A state and its outputs in Terraform's JSON output format."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from trueup import TERRAFORM_LEVEL
from trueup.config.addresses import Address, ModuleInstance, ProviderAddress, module_text
from trueup.engine.evaluation.stored_objects import stored_value
from trueup.providers.store_block import without_unused_store
from trueup.render.json.checks import checks_json
from trueup.render.secrets import marked
from trueup.render.text.state import Schemas
from trueup.secrets import Secrets
from trueup.state.model import State, Stored, StoredOutput
from trueup.state.secrets import names_in, paths_naming, shown_outputs
from trueup.values.json import plain_json, type_to_json
from trueup.values.model import Sensitive, Unknown, Value
from trueup.values.ops import type_of
from trueup.values.types import MapType, ObjectType, Primitive

Document: TypeAlias = dict[str, Any]


def state_json(state: State, schemas: Schemas, names: Secrets | None = None) -> Document:
    names = names or names_in(state)
    if not state.objects and not state.outputs:
        return {"format_version": "1.0"}
    addresses = sorted(state.objects, key=lambda address: address.order)
    resources = (
        (address, resource_state_json(address, state.objects[address], schemas, names))
        for address in addresses
    )
    values = without_empty({"outputs": outputs_json(shown_outputs(state, names))}) | {
        "root_module": module_tree(resources)
    }
    checks = without_empty({"checks": checks_json(state.extra.get("check_results") or ())})
    return {"format_version": "1.0", "terraform_version": TERRAFORM_LEVEL, "values": values, **checks}


def outputs_json(outputs: Mapping[str, StoredOutput]) -> Document:
    return {name: output_json(o.value, o.sensitive) for name, o in sorted(outputs.items())}


def output_json(value: Value, sensitive: bool) -> Document:
    return {"sensitive": sensitive, "type": type_to_json(type_of(value)), "value": plain_json(value)}


def resource_state_json(address: Address, stored: Stored, schemas: Schemas, names: Secrets) -> Document:
    schema = schemas(address, stored.provider)
    value, paths = stored_value(address, stored, schema)
    document = naming(address, stored.provider) | {
        "schema_version": stored.schema_version,
        "values": plain_json(without_unused_store(address, value)),
        "sensitive_values": sensitive_json(marked(value, schema, (*paths, *paths_naming(value, names)))),
    }
    rest = {
        "depends_on": list(stored.dependencies),
        "tainted": stored.tainted,
        "deposed_key": address.deposed,
    }
    return document | identity_json(stored) | without_empty(rest)


def identity_json(stored: Stored | None) -> Document:
    if stored is None or stored.identity is None:
        return {}
    return {"identity_schema_version": stored.identity_schema_version, "identity": stored.identity}


def naming(address: Address, provider: ProviderAddress) -> Document:
    document = {"address": str(address), "mode": address.mode, "type": address.type, "name": address.name}
    index = {} if address.key is None else {"index": address.key}
    return {**document, **index, "provider_name": str(provider.source)}


def module_tree(resources: Iterable[tuple[Address, Document]]) -> Document:
    modules: dict[ModuleInstance, Document] = {(): {}}

    def module(instance: ModuleInstance) -> Document:
        if instance not in modules:
            modules[instance] = {"address": module_text(instance)}
            module(instance[:-1]).setdefault("child_modules", []).append(modules[instance])
        return modules[instance]

    for address, resource in resources:
        module(address.module).setdefault("resources", []).append(resource)
    return modules[()]


def sensitive_json(value: Value) -> Any:
    """The value's shape, with true where it is sensitive. Objects leave out what would be false."""
    if isinstance(value, dict):
        return {key: flag for key in sorted(value) if (flag := sensitive_json(value[key])) is not False}
    if isinstance(value, tuple):
        return list(map(sensitive_json, value))
    if isinstance(value, Unknown) and not isinstance(value.type, Primitive):
        return {} if isinstance(value.type, MapType | ObjectType) else []
    return isinstance(value, Sensitive)


def without_empty(document: Document) -> Document:
    return {key: value for key, value in document.items() if value}
