"""`trueup taint` and `trueup untaint`."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import report, say
from trueup.cli.views import current_view
from trueup.config.parse_address import parse_address
from trueup.diagnostics import Error, warning
from trueup.workdir.editing import locked, open_store

_LACKING = options.REMOTE_ONLY | {"-state-out": "Copy the state file first, and name the copy with -state."}
_options = options.together(
    flags.switch("-allow-missing", help="Succeed even if the state has no such instance."),
    options.state_path,
    options.backup_path,
    options.locking,
    options.unused_variables,
    click.argument("address"),
)


@flags.command(lacking=_LACKING)
@_options
def taint(**given: Any) -> None:
    """Mark an instance, so that the next apply replaces it."""
    _mark(True, **given)


@flags.command(lacking=_LACKING)
@_options
def untaint(**given: Any) -> None:
    """Take the mark off a tainted instance."""
    _mark(False, **given)


def _mark(
    tainted: bool,
    allow_missing: bool,
    state_path: str | None,
    backup_path: str | None,
    lock: bool,
    lock_timeout: float,
    address: str,
) -> None:
    wanted = parse_address(address)
    if wanted.mode != "managed":
        raise Error("Invalid address", f"{wanted} is a data source, which cannot be tainted.")
    store = open_store(process.environment(), current_view(), state_path, backup_path)
    with locked(store, "taint" if tainted else "untaint", lock, lock_timeout):
        state = store.read()
        stored = state.objects.get(wanted)
        if stored is None:
            title, detail = "No such resource instance", f"The state has no {wanted}."
            if not allow_missing:
                raise Error(title, f'{detail} Run "trueup state list" to see what it has.')
            report([warning(title, detail)])
            return
        if not tainted and not stored.tainted:
            raise Error("Resource instance is not tainted", f"{wanted} has no mark to take off.")
        state.objects[wanted] = stored._replace(tainted=tainted)
        store.write(state)
    say(
        f"Resource instance {wanted} has been {'marked as tainted' if tainted else 'successfully untainted'}."
    )
