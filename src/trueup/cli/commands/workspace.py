"""`trueup workspace ...`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import report, say
from trueup.diagnostics import Error, did_you_mean, warning
from trueup.state.backends.base import Workspaces
from trueup.state.edits import instances
from trueup.state.format import parse
from trueup.state.model import DEFAULT_WORKSPACE, State
from trueup.workdir.backends import open_workspaces, select_workspace
from trueup.workdir.data_dir import check_workspace_name, current_workspace
from trueup.workdir.editing import root_module


@flags.group()
def workspace() -> None:
    """List, create, select or delete workspaces."""


@workspace.command("list")
def list_() -> None:
    """List the workspaces, with a star on the selected one."""
    current = current_workspace(process.environment())
    names = open_workspaces(process.environment(), root_module(process.environment())).names()
    say("".join(f"{'*' if name == current else ' '} {name}\n" for name in names))


@workspace.command()
def show() -> None:
    """Print the selected workspace's name."""
    say(current_workspace(process.environment()))


@workspace.command()
@click.option("-state", "state_path", metavar="PATH", help="Start from a copy of this state file.")
@options.locking
@click.argument("name")
def new(state_path: str | None, lock: bool, lock_timeout: float, name: str) -> None:
    """Create a workspace, and select it."""
    workspaces = _open_for(name)
    if name in workspaces.names():
        raise Error("Workspace already exists", f'Run "trueup workspace select {name}" to use it.')
    state = parse(Path(state_path).read_bytes(), state_path) if state_path else State()
    _create(workspaces, name, state, lock, lock_timeout)


@workspace.command()
@flags.switch("-or-create", help="Create it if it does not exist.")
@click.argument("name")
def select(or_create: bool, name: str) -> None:
    """Select a workspace for the commands that follow."""
    workspaces = _open_for(name)
    names = workspaces.names()
    if name in names:
        select_workspace(process.environment(), name)
        say(f'Switched to workspace "{name}".')
    elif or_create:
        _create(workspaces, name, State(), True, 0)
    else:
        raise _unknown(name, names, f' Run "trueup workspace new {name}" to create it.')


@workspace.command()
@flags.switch("-force", help="Delete it even though it has objects, which are then forgotten.")
@options.locking
@click.argument("name")
def delete(force: bool, lock: bool, lock_timeout: float, name: str) -> None:
    """Delete a workspace and its state."""
    workspaces = open_workspaces(process.environment(), root_module(process.environment()))
    if name not in (names := workspaces.names()):
        raise _unknown(name, names)
    if name == DEFAULT_WORKSPACE:
        raise Error("Cannot delete this workspace", "The default workspace always exists.")
    if name == current_workspace(process.environment()):
        raise Error(
            "Cannot delete this workspace", f'"{name}" is your active workspace. Select another first.'
        )
    store = workspaces.open(name)
    with store.lock("workspace-delete", lock_timeout) if lock else nullcontext():
        held = "".join(f"\n  {a}" for a in instances(store.read().objects) if a.mode == "managed")
        if not force:
            store.require_settled()
        if held and not force:
            raise Error(
                "Workspace is not empty",
                f'Destroy what "{name}" tracks first, or pass -force to forget it:{held}',
            )
        workspaces.delete(name)
    say(f'Deleted workspace "{name}"!')
    if held:
        report([warning("Objects forgotten", f"These may still exist, and nothing manages them now:{held}")])


def _open_for(name: str) -> Workspaces:
    check_workspace_name(name)
    if process.environment().workspace not in ("", name):
        raise Error("The workspace is set by TF_WORKSPACE", "Unset that variable, or give it the new name.")
    return open_workspaces(process.environment(), root_module(process.environment()))


def _create(workspaces: Workspaces, name: str, state: State, lock: bool, lock_timeout: float) -> None:
    workspaces.create(name)
    store = workspaces.open(name)
    with store.lock("workspace-new", lock_timeout) if lock else nullcontext():
        if store.read() != State():
            raise Error("Workspace already exists", f'Another run created "{name}" just now.')
        store.take_over(state)
    select_workspace(process.environment(), name)
    say(f'Created and switched to workspace "{name}"!')


def _unknown(name: str, names: list[str], way_out: str = "") -> Error:
    return Error(
        "Unknown workspace", f'Workspace "{name}" does not exist.{did_you_mean(name, names) or way_out}'
    )
