"""The trace command."""

from __future__ import annotations

import sys
from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.operations.trace import tracing
from trueup.render.diagnostics import diagnostics_text
from trueup.render.trace import trace_json, trace_text


@command()
@click.argument("subject", metavar="NAME|ADDRESS|HOST")
@switch("-json", "as_json", help="Print the trace as JSON.")
@options.variables
@options.state_path
def trace(subject: str, as_json: bool, **flags: Any) -> None:
    """Show where a name leads and what leads to it, in all zones of the account.

    Give a full name, such as www.example.com, or an IP address or network. It needs no configuration.
    """
    result = tracing.trace(open_project(needs="settings", **flags), subject)
    if as_json:
        terminal.say_json(trace_json(result), indent=2)
    else:
        terminal.say(trace_text(result))
    if result.warnings:
        terminal.say(diagnostics_text(result.warnings), stream=sys.stderr)
