"""Lists, creates, selects and deletes workspaces."""

from __future__ import annotations

from pathlib import Path

from trueup.backends.base import Workspaces
from trueup.config.addresses import Address
from trueup.config.loader import load_module
from trueup.diagnostics import Error, did_you_mean
from trueup.environment import Environment
from trueup.interrupts import postponed
from trueup.operations.stores import StateAccess
from trueup.project.backends import open_workspaces, select_workspace
from trueup.project.data_dir import check_workspace_name, current_workspace
from trueup.state.edits import instances
from trueup.state.format import parse
from trueup.state.model import DEFAULT_WORKSPACE, State


def names(environment: Environment) -> list[str]:
    return list(_open(environment).names())


def create(access: StateAccess, name: str, copied_file: str | None = None) -> None:
    """Selects it too."""
    workspaces = _open_to_select(access.environment, name)
    if name in workspaces.names():
        raise Error("Workspace already exists", f'Run "trueup workspace select {name}" to use it.')
    state = parse(Path(copied_file).read_bytes(), copied_file) if copied_file else State()
    _create(access, workspaces, name, state)


def select(access: StateAccess, name: str, *, or_create: bool) -> bool:
    """Gives whether it had to be created."""
    workspaces = _open_to_select(access.environment, name)
    existing = workspaces.names()
    if name in existing:
        select_workspace(access.environment, name)
        return False
    if not or_create:
        raise _unknown(name, existing, f' Run "trueup workspace new {name}" to create it.')
    _create(access, workspaces, name, State())
    return True


def delete(access: StateAccess, name: str, *, force: bool) -> list[Address]:
    """Gives the instances that are forgotten with it."""
    workspaces = _open(access.environment)
    if name not in (existing := workspaces.names()):
        raise _unknown(name, existing)
    if name == DEFAULT_WORKSPACE:
        raise Error("Cannot delete this workspace", "The default workspace always exists.")
    if name == current_workspace(access.environment):
        raise Error(
            "Cannot delete this workspace", f'"{name}" is your active workspace. Select another first.'
        )
    store = workspaces.open(name)
    with access.locked(store, "workspace-delete"):
        managed = [address for address in instances(store.read().objects) if address.mode == "managed"]
        if not force:
            store.require_settled()
        if managed and not force:
            listed = "".join(f"\n  {address}" for address in managed)
            detail = f'Destroy what "{name}" tracks first, or pass -force to forget it:{listed}'
            raise Error("Workspace is not empty", detail)
        with postponed():
            if force:
                workspaces.delete(name)
            else:
                workspaces.delete_empty(name)
    return managed


def _open(environment: Environment) -> Workspaces:
    return open_workspaces(environment, load_module(environment=environment))


def _open_to_select(environment: Environment, name: str) -> Workspaces:
    check_workspace_name(name)
    if environment.workspace not in ("", name):
        raise Error("The workspace is set by TF_WORKSPACE", "Unset that variable, or give it the new name.")
    return _open(environment)


def _create(access: StateAccess, workspaces: Workspaces, name: str, state: State) -> None:
    workspaces.create(name)
    store = workspaces.open(name)
    with access.locked(store, "workspace-new"):
        if store.read() != State():
            raise Error("Workspace already exists", f'Another run created "{name}" just now.')
        store.take_over(state)
    select_workspace(access.environment, name)


def _unknown(name: str, names: list[str], way_out: str = "") -> Error:
    return Error(
        "Unknown workspace", f'Workspace "{name}" does not exist.{did_you_mean(name, names) or way_out}'
    )
