"""The adopt command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command
from trueup.cli.running import open_project
from trueup.operations.adopt import adoption
from trueup.render.adopt import adoption_text


@command()
@click.argument("zone")
@click.option("-out", metavar="FILE", required=True, help="The file to write. It must not exist.")
@click.option("-from", "zone_file", metavar="FILE", help="A zone file to make a new zone from.")
@click.option("-exclude", multiple=True, metavar="PATTERN", help="Leave out the names that match.")
@options.provider
@options.variables
@options.interactive
@options.locking
@options.state_path
def adopt(
    zone: str, out: str, zone_file: str | None, exclude: tuple[str, ...], provider: str, **flags: Any
) -> None:
    """Write the configuration for a live zone, given by name or id, or for a zone file."""
    chosen = adoption.AdoptOptions(zone, out, zone_file, exclude, provider)
    terminal.say(adoption_text(adoption.adopt(open_project(**flags), chosen), chosen))
