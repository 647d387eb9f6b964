"""The provider that needs no binary: terraform_data and terraform_remote_state."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from trueup.config.addresses import Address, Mode
from trueup.config.schema import Field, Nested, Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Planned,
    Propose,
    Provider,
    ProviderObject,
    ReadData,
    Refresh,
    Refreshed,
    Replies,
)
from trueup.providers.store_block import STORE, applied_store, forces_replacement, is_identical, planned_store
from trueup.state.model import State
from trueup.values.json import from_json
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import element, is_null, type_of
from trueup.values.types import DYNAMIC, STRING

Request = TypeVar("Request")
Reply = TypeVar("Reply")

DATA = Schema(
    {
        "id": Field(STRING, computed=True),
        "input": Field(DYNAMIC, optional=True),
        "output": Field(DYNAMIC, computed=True),
        "triggers_replace": Field(DYNAMIC, optional=True),
    },
    {"store": Nested(STORE, "single")},
)
REMOTE_STATE = Schema(
    {
        "backend": Field(STRING, required=True),
        "config": Field(DYNAMIC, optional=True),
        "defaults": Field(DYNAMIC, optional=True),
        "outputs": Field(DYNAMIC, computed=True),
        "workspace": Field(STRING, optional=True),
    }
)
NO_ARGUMENTS = Schema({})
SCHEMAS = {"managed": {"terraform_data": DATA}, "data": {"terraform_remote_state": REMOTE_STATE}}
EMPTY_DATA = Object(dict.fromkeys(DATA.type.attributes), DATA.type)


class BuiltIn(Provider):
    def __init__(self, read_remote_state: Callable[[str, Value, str], State]) -> None:
        self._read_remote_state = read_remote_state

    def config_schema(self) -> Schema:
        return NO_ARGUMENTS

    def schema(self, mode: Mode, type: str) -> Schema | None:
        return SCHEMAS[mode].get(type)

    def type_names(self, mode: Mode) -> Iterable[str]:
        return SCHEMAS[mode]

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        return ()

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        return [
            Diagnostic("Invalid remote state argument", f"{name} must be an object or a map.", path=(name,))
            for name in ("config", "defaults")
            if not (is_null(config.get(name)) or isinstance(config[name], dict | Unknown))
        ]

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        return _at_once(_read, requests)

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        return _at_once(_import, requests)

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        return _at_once(self._remote_state, requests)

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        return _at_once(_plan, requests)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied]:
        return _at_once(_apply, requests)

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        from trueup.providers.builtin_functions import call

        return call(name, arguments)

    def _remote_state(self, request: ReadData) -> DataResult:
        config = request.config
        if problems := self.validate(request.address, config):
            raise Error.of(problems)
        workspace = config["workspace"] or "default"
        settings = {} if is_null(config["config"]) else config["config"]
        state = self._read_remote_state(config["backend"], settings, workspace)
        if not (state.lineage or state.outputs or state.objects):
            raise Error(
                "Unable to find remote state",
                f'The {config["backend"]} backend holds no state for the workspace "{workspace}". '
                "Check `config`, or apply that configuration first.",
                path=("workspace",),
            )
        defaults = {} if is_null(config["defaults"]) else config["defaults"]
        outputs = {name: element(defaults, name) for name in defaults}
        outputs |= {name: output.value for name, output in state.outputs.items()}
        return DataResult(config.replace({"outputs": dict(sorted(outputs.items()))}))


def _at_once(work: Callable[[Request], Reply], requests: Sequence[Request]) -> Replies[Reply]:
    replies: dict[int, Reply | Error] = {}
    for index, request in enumerate(requests):
        try:
            replies[index] = work(request)
        except Error as error:
            replies[index] = error
    yield replies


def _read(request: Refresh) -> Refreshed:
    stored = request.stored
    if stored.schema_version > DATA.version:
        raise Error(
            "State from a newer provider",
            f"{request.address} was stored with schema version {stored.schema_version}, "
            "which only a newer Terraform knows.",
        )
    value = _from_null_resource(request) if request.moved_from_type else None
    live = ProviderObject(value or from_json(stored.attributes or {}, DATA.type))
    return Refreshed(live, live)


def _from_null_resource(request: Refresh) -> Object:
    source = request.stored.provider.source
    if (source.namespace, source.name, request.moved_from_type) != ("hashicorp", "null", "null_resource"):
        raise Error(
            "Unsupported move",
            f"Only a null_resource can become a terraform_data, and this is a {request.moved_from_type}.",
        )
    old = request.stored.attributes or {}
    return EMPTY_DATA.replace({"id": old.get("id"), "triggers_replace": old.get("triggers")})


def _import(request: ImportObject) -> ProviderObject:
    id = request.identity.get("id") if isinstance(request.identity, dict) else request.id
    if not isinstance(id, str):
        raise Error("Invalid import identity", 'A terraform_data is identified by a string named "id".')
    return ProviderObject(EMPTY_DATA.replace({"id": id}))


def _plan(request: Propose) -> Planned:
    config, prior = request.config, request.prior and request.prior.value
    if config is None:
        return Planned(None)
    if prior is None:
        return Planned(_fresh(config))
    if not is_identical(prior["triggers_replace"], config["triggers_replace"]):
        return Planned(_fresh(config), replace_paths=[("triggers_replace",)])
    store = planned_store(prior.get("store"), config["store"])  # an older saved plan has no such block
    if forces_replacement(store):
        return Planned(_fresh(config), replace_paths=[("store", "input")])
    if is_identical(prior["input"], config["input"]):
        return Planned(EMPTY_DATA.replace({**prior, "store": store}))
    output = Unknown(type_of(config["input"]))
    return Planned(config.replace({"id": prior["id"], "output": output, "store": store}))


def _fresh(config: Object) -> Object:
    output = None if is_null(config["input"]) else Unknown(type_of(config["input"]))
    store = planned_store(None, config["store"])
    return config.replace({"id": Unknown(STRING, not_null=True), "output": output, "store": store})


def _apply(request: Apply) -> Applied:
    planned = request.planned.value
    if planned is None:
        return Applied(None)
    id = _new_id() if isinstance(planned["id"], Unknown) else planned["id"]
    output = planned["input"] if isinstance(planned["output"], Unknown) else planned["output"]
    assert request.config is not None
    store = applied_store(planned["store"], request.config["store"])
    return Applied(ProviderObject(planned.replace({"id": id, "output": output, "store": store})))


def _new_id() -> str:
    return "-".join(os.urandom(size).hex() for size in (4, 2, 2, 2, 6))
