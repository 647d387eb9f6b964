"""The export command."""

from __future__ import annotations

from typing import Any

import click

from trueup.aws.route53.zone_files.writer import zone_file_text
from trueup.cli import options
from trueup.cli.commands.adopt import provider_address, provider_option
from trueup.cli.flags import command
from trueup.cli.running import new_run
from trueup.cli.terminal import say_exactly
from trueup.upkeep.adopt.zone_choice import choose
from trueup.upkeep.native import reach


@command()
@click.argument("zone")
@click.option("-run", "run_id", metavar="RUN", help="Print a zone that this run destroyed, as it was before.")
@provider_option
@options.variables
@options.interactive
@options.state_path
def export(zone: str, run_id: str | None, provider: str, **flags: Any) -> None:
    """Print a live zone, given by name or id, as a zone file."""
    run = new_run(**flags)
    if run_id:
        from trueup.upkeep.history.runs import destroyed_zone, find_run

        run.tolerate_broken_files()
        past, sets = destroyed_zone(find_run(run.backend.journal, run_id), zone)
        say_exactly(zone_file_text(past.name, past.id, sets))
        return
    address = provider_address(run.config.root, provider)
    with run.engine() as engine:
        live = choose(reach(engine, run.backend.read(), address).zones, zone)
        say_exactly(zone_file_text(live.name, live.id, live.everything()))
