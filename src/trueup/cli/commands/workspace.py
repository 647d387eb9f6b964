"""`trueup workspace ...`."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.documents import say_document
from trueup.cli.state_access import state_access
from trueup.cli.terminal import report, say
from trueup.diagnostics import warning
from trueup.operations import workspaces
from trueup.project.data_dir import current_workspace


@flags.group()
def workspace() -> None:
    """List, create, select or delete workspaces."""


@workspace.command("list")
@flags.switch("-json", "as_json", help="Print the list as JSON.")
def list_(as_json: bool) -> int:
    """List the workspaces, with a star on the selected one."""
    if as_json:
        return say_document("workspaces", _listed, [])
    current = current_workspace(process.environment())
    names = workspaces.names(process.environment())
    say("".join(f"{'*' if name == current else ' '} {name}\n" for name in names))
    return 0


def _listed() -> list[dict[str, Any]]:
    current = current_workspace(process.environment())
    names = workspaces.names(process.environment())
    return [{"name": name, "is_current": True} if name == current else {"name": name} for name in names]


@workspace.command()
def show() -> None:
    """Print the selected workspace's name."""
    say(current_workspace(process.environment()))


@workspace.command()
@click.option("-state", "copied_file", metavar="PATH", help="Start from a copy of this state file.")
@options.locking
@click.argument("name")
def new(name: str, copied_file: str | None, **given: Any) -> None:
    """Create a workspace, and select it."""
    workspaces.create(state_access(**given), name, copied_file)
    say(f'Created and switched to workspace "{name}"!')


@workspace.command()
@flags.switch("-or-create", help="Create it if it does not exist.")
@click.argument("name")
def select(name: str, or_create: bool) -> None:
    """Select a workspace for the commands that follow."""
    is_new = workspaces.select(state_access(), name, or_create=or_create)
    say(f'Created and switched to workspace "{name}"!' if is_new else f'Switched to workspace "{name}".')


@workspace.command()
@flags.switch("-force", help="Delete it even though it has objects, which are then forgotten.")
@options.locking
@click.argument("name")
def delete(name: str, force: bool, **given: Any) -> None:
    """Delete a workspace and its state."""
    forgotten = workspaces.delete(state_access(**given), name, force=force)
    say(f'Deleted workspace "{name}"!')
    if listed := "".join(f"\n  {address}" for address in forgotten):
        report(
            [warning("Objects forgotten", f"These may still exist, and nothing manages them now:{listed}")]
        )
