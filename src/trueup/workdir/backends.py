"""Finds the state that a directory uses: its backend, then its workspace."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from trueup.cli import terminal
from trueup.config.model import Module
from trueup.diagnostics import Error, warning
from trueup.state.backends.base import Store, Workspaces
from trueup.state.backends.local import LocalBackend, LocalWorkspaces
from trueup.state.model import State
from trueup.values.marks import plain
from trueup.values.model import Value
from trueup.values.ops import is_null
from trueup.workdir.backend_settings import (
    IMPLICIT,
    BackendSettings,
    from_block,
    from_value,
    recall,
    remember,
)
from trueup.workdir.data_dir import check_workspace_name, current_workspace, data_dir


def _in_sandbox() -> bool:
    return bool(os.environ.get("TRUEUP_SANDBOX"))


def confine(path: str | Path) -> None:
    """In the sandbox, refuses a path that leads out of the copy, by a link or otherwise."""
    if not _in_sandbox():
        return
    root = os.path.realpath(os.environ.get("TRUEUP_SANDBOX_DIR") or ".")
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise Error("State outside the sandbox", f"{path} is outside {root}, so it may be a real state.")


def select_workspace(name: str) -> None:
    confine(path := Path(data_dir(), "environment"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(name)


def _workspaces(settings: BackendSettings, backup_path: str | None = None) -> Workspaces:
    if settings.type == "local":
        arguments = settings.arguments
        return LocalWorkspaces(arguments.get("path"), arguments.get("workspace_dir"), backup_path, confine)
    from trueup.aws.s3_backend.backend import S3Workspaces

    return S3Workspaces(settings.arguments)


def _settings(root: Module) -> BackendSettings:
    if _in_sandbox():
        return IMPLICIT
    remembered = recall()
    block = from_block(root.backend) if root.backend else None
    if block is None and remembered is None:
        return IMPLICIT
    if block is None:
        reason = "The backend block was removed"
    elif remembered is None:
        # A complete block needs no init, unless that would leave a local state behind.
        from trueup.workdir.migration import left_behind

        if not left_behind(_workspaces(IMPLICIT), _workspaces(block)):
            return block
        raise Error(
            "Backend initialization required",
            'There is a local state here, and a backend block. Run "trueup init" to copy the state there.',
            root.backend and root.backend.range,
        )
    elif remembered.describes(block) or (remembered.type == block.type and remembered.settings == block):
        return remembered.settings
    else:
        reason = "The backend block has changed"
    raise Error(
        "Backend initialization required",
        f'{reason} since the last init. Run "trueup init -migrate-state" to take the state along, or '
        '"trueup init -reconfigure" to leave it where it is.',
        root.backend and root.backend.range,
    )


def open_workspaces(root: Module) -> Workspaces:
    return _workspaces(_settings(root))


def open_backend(root: Module, state_path: str | None = None, backup_path: str | None = None) -> Store:
    settings = _settings(root)
    if state_path is None:
        return _ready(_workspaces(settings, backup_path).open(current_workspace()))
    if settings.type != "local":
        raise Error(
            "Unsupported option",
            f'-state names a local file, but this configuration keeps its state in "{settings.type}".',
        )
    return open_file(state_path, backup_path)


def open_file(path: str, backup_path: str | None = None) -> Store:
    store = LocalBackend(path, backup_path, confine)
    store.is_configured = False
    return _ready(store)


def _ready(store: Store) -> Store:
    store.on_wait = lambda who: terminal.say(f"Waiting for the state lock, held by {who}.", stream=sys.stderr)
    if isinstance(store, LocalBackend):
        store.require_whole()
    return store


def init_backend(
    root: Module,
    backend_config: Sequence[str] = (),
    *,
    migrate: bool = False,
    force_copy: bool = False,
    reconfigure: bool = False,
    interactive: bool = True,
    lock: bool = True,
    lock_timeout: float = 0,
) -> None:
    from trueup.workdir.migration import Migration

    if reconfigure and (migrate or force_copy):
        raise Error("Invalid command line", "-reconfigure copies no state, so it rules out -migrate-state.")
    if _in_sandbox():
        if root.backend:
            terminal.say(
                f'- In the sandbox the state is local; the "{root.backend.type}" backend is not used.'
            )
        return
    if backend_config and not root.backend:
        terminal.report([warning("Missing backend block", "-backend-config does nothing without one.")])
    remembered = None if reconfigure else recall()
    block = from_block(root.backend) if root.backend else None
    if remembered and block and not backend_config and remembered.describes(block):
        return
    wanted = from_block(root.backend, backend_config) if root.backend else IMPLICIT
    before = remembered.settings if remembered else IMPLICIT
    if wanted != before:
        if remembered and not (migrate or force_copy):
            raise Error(
                "Backend configuration changed",
                'Run "trueup init -migrate-state" to copy the state to the new backend, or '
                '"trueup init -reconfigure" to use the new one as it is.',
                root.backend and root.backend.range,
            )
        destination = _workspaces(wanted)
        destination.open(current_workspace()).read()  # settings that do not work are not remembered
        migration = Migration(force_copy, interactive, lock, lock_timeout)
        migration.run(_workspaces(before), destination, retire=remembered is None)
        terminal.say(f'- Using the "{wanted.type}" backend.')
    if not (remembered and block and wanted == before and remembered.describes(block)):
        remember(block, wanted)


def read_remote_state(type: str, config: Value, workspace: str) -> State:
    arguments = {} if is_null(config) else plain(config)
    if not isinstance(arguments, dict):
        raise Error("Invalid backend configuration", '"config" must be an object.', path=("config",))
    check_workspace_name(workspace)
    store = _workspaces(from_value(type, arguments)).open(workspace)
    state = store.read()
    if state == State():
        raise Error(
            "Unable to find remote state", f'The workspace "{workspace}" has no state at {store.name}.'
        )
    return state
