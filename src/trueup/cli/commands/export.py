"""The export command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import command
from trueup.cli.running import open_project
from trueup.cli.terminal import say_exactly
from trueup.operations.export import export_destroyed, export_live


@command()
@click.argument("zone")
@click.option("-run", "run_id", metavar="RUN", help="Print a zone that this run destroyed, as it was before.")
@options.provider
@options.variables
@options.interactive
@options.state_path
def export(zone: str, run_id: str | None, provider: str, **flags: Any) -> None:
    """Print a live zone, given by name or id, as a zone file."""
    if run_id:
        say_exactly(export_destroyed(open_project(needs="settings", **flags), zone, run_id))
    else:
        say_exactly(export_live(open_project(**flags), zone, provider))
