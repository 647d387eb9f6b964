"""Reads the root module's outputs from the state."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.config.loader import load_module
from trueup.diagnostics import Error, did_you_mean
from trueup.environment import Environment
from trueup.project.backends import open_backend
from trueup.state.model import StoredOutput
from trueup.state.secrets import shown_outputs
from trueup.values.convert import convert
from trueup.values.model import Value
from trueup.values.ops import is_null, type_of, type_text
from trueup.values.types import STRING


def read_outputs(environment: Environment, state_path: str | None) -> dict[str, StoredOutput]:
    backend = open_backend(environment, load_module(environment=environment), state_path)
    return shown_outputs(backend.read())


def output_value(outputs: Mapping[str, StoredOutput], name: str) -> Value:
    if name not in outputs:
        hint = did_you_mean(name, outputs) or " If it is new, apply it first."
        raise Error("Output not found", f'The state has no output named "{name}".{hint}')
    return outputs[name].value


def raw_output(outputs: Mapping[str, StoredOutput], name: str) -> str:
    value = output_value(outputs, name)
    if is_null(value) or isinstance(value, dict | tuple):
        kind = "null" if is_null(value) else f"of type {type_text(type_of(value))}"
        detail = f'-raw prints strings, numbers and bools, and "{name}" is {kind}. Use -json.'
        raise Error("Unsupported value for raw output", detail)
    return str(convert(value, STRING))
