"""The import command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import command
from trueup.cli.running import open_project
from trueup.config.parse_address import parse_address
from trueup.operations import plan_and_apply as operations

_LACKING = {
    "-config": "Use -chdir.",
    "-state-out": "Copy the state there first, and name the copy with -state.",
}


@command("import", lacking=_LACKING)
@click.argument("address")
@click.argument("id")
@options.variables
@options.dns
@options.interactive
@options.locking
@options.remote_version
@options.parallelism
@options.state_path
@options.backup_path
def import_(address: str, id: str, ignore_remote_version: bool, **flags: Any) -> None:
    """Put the existing object with this ID into the state. The resource must be in the configuration."""
    operations.import_object(open_project(**flags), parse_address(address), id, ignore_remote_version)
