"""The import command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import command
from trueup.config.parse_address import parse_address
from trueup.diagnostics import Error
from trueup.render.style import green
from trueup.workdir.run import Session

_LACKING = {
    "-config": "Use -chdir.",
    "-state-out": "Copy the state there first, and name the copy with -state.",
    "-ignore-remote-version": "It is for HCP Terraform.",
}


@command("import", lacking=_LACKING)
@click.argument("address")
@click.argument("id")
@options.variables
@options.dns
@options.interactive
@options.locking
@options.parallelism
@options.state_path
@options.backup_path
def import_(address: str, id: str, **flags: Any) -> None:
    """Put the existing object with this ID into the state. The resource must be in the configuration."""
    target = parse_address(address)
    if target.mode == "data":
        raise Error("Cannot import a data source", f"{target} is only read. Name a resource block.")
    session = Session(**flags)
    session.require_files()
    with session.running("import") as engine:
        state, recovered = engine.recover(session.backend)
        session.report(recovered)
        imported = engine.import_object(state, target, id)
        engine.store_recovered(session.backend)
        session.backend.write(imported)
    session.say(f"\n{green('Import successful!')} {target} is now in the state.")
