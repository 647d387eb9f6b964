"""The output command."""

from __future__ import annotations

import click

from trueup.cli import options, process
from trueup.cli.flags import command, switch
from trueup.cli.terminal import report, say, say_exactly, say_json
from trueup.diagnostics import warning
from trueup.operations.output import output_value, raw_output, read_outputs
from trueup.render.json.state import outputs_json
from trueup.render.style import printable
from trueup.render.text.state import outputs_text
from trueup.values.json import plain_json
from trueup.values.text import value_text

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
    outputs = read_outputs(process.environment(), state_path)
    if name is None:
        if as_json:
            say_json(outputs_json(outputs), indent=2)
        elif outputs:
            say(outputs_text(outputs))
        else:
            report([warning("No outputs found", _NONE_YET)])
    elif as_json:
        say_json(plain_json(output_value(outputs, name)))
    elif raw:
        say_exactly(raw_output(outputs, name))
    else:
        say(printable(value_text(output_value(outputs, name))))
