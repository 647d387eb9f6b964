"""`trueup taint` and `trueup untaint`."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import flags, options
from trueup.cli.state_access import state_access
from trueup.cli.terminal import say
from trueup.config.parse_address import parse_address
from trueup.operations.state import set_tainted

_LACKING = {"-state-out": "Copy the state file first, and name the copy with -state."}
_options = options.together(
    flags.switch("-allow-missing", help="Succeed even if the state has no such instance."),
    options.state_path,
    options.backup_path,
    options.locking,
    options.remote_version,
    options.unused_variables,
    click.argument("address"),
)


@flags.command(lacking=_LACKING)
@_options
def taint(address: str, allow_missing: bool, **given: Any) -> None:
    """Mark an instance, so that the next apply replaces it."""
    instance = parse_address(address)
    if set_tainted(state_access(**given), instance, True, allow_missing=allow_missing):
        say(f"Resource instance {instance} has been marked as tainted.")


@flags.command(lacking=_LACKING)
@_options
def untaint(address: str, allow_missing: bool, **given: Any) -> None:
    """Take the mark off a tainted instance."""
    instance = parse_address(address)
    if set_tainted(state_access(**given), instance, False, allow_missing=allow_missing):
        say(f"Resource instance {instance} has been successfully untainted.")
