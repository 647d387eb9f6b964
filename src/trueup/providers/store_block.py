"""The `store` block of terraform_data, which keeps a write-only input as an output."""

from __future__ import annotations

from typing import Any

from trueup.config.addresses import Address
from trueup.config.schema import Field, Schema
from trueup.diagnostics import Error
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import equal, is_known, is_null, type_of
from trueup.values.types import BOOL, DYNAMIC

STORE = Schema(
    {
        "input": Field(DYNAMIC, optional=True, write_only=True),
        "output": Field(DYNAMIC, computed=True),
        "replace": Field(BOOL, optional=True),
        "sensitive": Field(BOOL, optional=True),
        "sensitive_output": Field(DYNAMIC, computed=True, sensitive=True),
        "version": Field(DYNAMIC, optional=True),
    }
)


def planned_store(prior: Value, config: Value) -> Value:
    """With a version, the input is taken only when that changes. Without, whenever it differs."""
    if not isinstance(config, Object):
        return config
    for name in ("sensitive", "replace"):
        if not is_known(config[name]):
            raise Error("Invalid store block", f'"{name}" must be known when planning.', path=("store", name))
    kept, version = (_kept(prior), prior["version"]) if isinstance(prior, Object) else (None, None)
    if is_null(config["version"]):
        is_current = is_identical(kept, config["input"])
    else:
        is_current = is_identical(version, config["version"])
    if is_current or (is_null(kept) and is_null(config["input"])):
        return _holding(config, kept)
    return _holding(config, Unknown(type_of(config["input"])))


def forces_replacement(planned: Value) -> bool:
    return isinstance(planned, Object) and bool(planned["replace"]) and not is_known(_kept(planned))


def applied_store(planned: Value, config: Value) -> Value:
    return planned if is_known(planned) else _holding(planned, config["input"])


def without_unused_store(address: Address, attributes: Any) -> Any:
    """Terraform 1.15 cannot show an object that has this attribute, even if it is null."""
    if address.type != "terraform_data" or not isinstance(attributes, dict):
        return attributes
    if "store" not in attributes or attributes["store"] is not None:
        return attributes
    return {name: value for name, value in attributes.items() if name != "store"}


def is_identical(a: Value, b: Value) -> bool:
    return equal(a, b) and (is_null(a) or type_of(a) == type_of(b))


def _kept(store: Object) -> Value:
    return store["output"] if is_null(store["sensitive_output"]) else store["sensitive_output"]


def _holding(store: Object, value: Value) -> Object:
    outputs = {"output": None, "sensitive_output": None}
    name = "sensitive_output" if store["sensitive"] else "output"
    return store.replace({**outputs, "input": None, name: value})
