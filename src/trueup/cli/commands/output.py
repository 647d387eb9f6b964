"""The output command."""

from __future__ import annotations

import click

from trueup.cli import options, process
from trueup.cli.flags import command, switch
from trueup.cli.terminal import report, say, say_exactly, say_json
from trueup.config.loader import load_module
from trueup.diagnostics import Error, did_you_mean, warning
from trueup.render.json.state import outputs_json
from trueup.render.style import printable
from trueup.render.text.state import outputs_text
from trueup.values.convert import convert
from trueup.values.json import plain_json
from trueup.values.model import Value
from trueup.values.ops import is_null, type_of, type_text
from trueup.values.text import value_text
from trueup.values.types import STRING
from trueup.workdir.backends import open_backend

_NONE_YET = "The state has no outputs. Add an output block, and apply it."


@command()
@click.argument("name", required=False)
@switch("-json", "as_json", help="Print JSON, with sensitive values too.")
@switch("-raw", help="Print one string, number or bool as it is, with no newline.")
@options.state_path
def output(name: str | None, as_json: bool, raw: bool, state_path: str | None) -> None:
    """Print the outputs that the state holds. A sensitive one is shown only when it is named."""
    if raw and (as_json or name is None):
        raise click.UsageError("-raw needs the name of one output, and cannot be used with -json.")
    outputs = (
        open_backend(process.environment(), load_module(environment=process.environment()), state_path)
        .read()
        .outputs
    )
    if name is None:
        if as_json:
            say_json(outputs_json(outputs), indent=2)
        elif outputs:
            say(outputs_text(outputs))
        else:
            report([warning("No outputs found", _NONE_YET)])
    elif name not in outputs:
        hint = did_you_mean(name, outputs) or " If it is new, apply it first."
        raise Error("Output not found", f'The state has no output named "{name}".{hint}')
    elif as_json:
        say_json(plain_json(outputs[name].value))
    elif raw:
        say_exactly(_raw(name, outputs[name].value))
    else:
        say(printable(value_text(outputs[name].value)))


def _raw(name: str, value: Value) -> str:
    if is_null(value) or isinstance(value, dict | tuple):
        kind = "null" if is_null(value) else f"of type {type_text(type_of(value))}"
        detail = f'-raw prints strings, numbers and bools, and "{name}" is {kind}. Use -json.'
        raise Error("Unsupported value for raw output", detail)
    return str(convert(value, STRING))
