"""Finds the state that a directory uses: its backend, then its workspace."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from trueup.backends.base import Store, Workspaces
from trueup.backends.confinement import confine
from trueup.backends.local import LocalBackend
from trueup.backends.settings import IMPLICIT, BackendSettings, from_block, from_value, recall, remember
from trueup.backends.table import BACKENDS, backend_type
from trueup.config.model import Module
from trueup.diagnostics import Error, warning
from trueup.environment import Environment
from trueup.project.data_dir import check_workspace_name, current_workspace
from trueup.project.migration import Migration, left_behind
from trueup.project.view import View
from trueup.state.model import DEFAULT_WORKSPACE, State
from trueup.values.marks import plain
from trueup.values.model import Value
from trueup.values.ops import is_null


def select_workspace(environment: Environment, name: str) -> None:
    confine(environment, path := Path(environment.path(environment.data_dir, "environment")))
    path.parent.mkdir(parents=True, exist_ok=True)
    # A file that a full disk left empty would select the default workspace.
    confine(environment, fresh := path.with_suffix(".new"))
    fresh.write_text(name)
    fresh.replace(path)


def _workspaces(
    environment: Environment, settings: BackendSettings, backup_path: str | None = None
) -> Workspaces:
    return backend_type(settings.type).open(settings.arguments, backup_path, environment)


def _settings(environment: Environment, root: Module) -> BackendSettings:
    if environment.sandbox:
        return IMPLICIT
    remembered = recall(environment)
    block = from_block(root.backend) if root.backend else None
    if block is None and remembered is None:
        return IMPLICIT
    if block is None:
        reason = "The backend block was removed"
    elif remembered is None:
        # A complete block needs no init, unless that would leave a local state behind.
        if not left_behind(_workspaces(environment, IMPLICIT), _workspaces(environment, block)):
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


def registry_host(environment: Environment, root: Module, backend_config: Sequence[str]) -> str | None:
    """The host of the backend that `init` is about to set up, if that serves modules too."""
    if root.backend is None or root.backend.type not in BACKENDS:
        return None
    host_of = backend_type(root.backend.type).registry_host
    if host_of is None:
        return None
    settings, remembered = from_block(root.backend, backend_config), recall(environment)
    if remembered and not backend_config and remembered.describes(settings):
        settings = remembered.settings
    return host_of(settings.arguments, environment)


def open_workspaces(environment: Environment, root: Module) -> Workspaces:
    return _workspaces(environment, _settings(environment, root))


def open_backend(
    environment: Environment,
    root: Module,
    state_path: str | None = None,
    backup_path: str | None = None,
    *,
    is_partial: bool = False,
) -> Store:
    """With `is_partial`, the backend block may be in a part of the files that could not be read."""
    remembered = recall(environment) if is_partial and not environment.sandbox else None
    settings = remembered.settings if remembered else _settings(environment, root)
    if state_path is None:
        return _ready(_workspaces(environment, settings, backup_path).open(current_workspace(environment)))
    if settings.type != "local":
        raise Error(
            "Unsupported option",
            f'-state names a local file, but this configuration keeps its state in "{settings.type}".',
        )
    return open_file(environment, state_path, backup_path)


def open_file(environment: Environment, path: str, backup_path: str | None = None) -> Store:
    store = LocalBackend(path, backup_path, partial(confine, environment), environment.directory)
    store.is_configured = False
    return _ready(store)


def _ready(store: Store) -> Store:
    if isinstance(store, LocalBackend):
        store.require_whole()
    return store


def init_backend(
    environment: Environment,
    view: View,
    root: Module,
    backend_config: Sequence[str] = (),
    *,
    migrate: bool = False,
    force_copy: bool = False,
    reconfigure: bool = False,
    interactive: bool = True,
    lock: bool = True,
    lock_timeout: float = 0,
    ignore_remote_version: bool = False,
) -> None:
    if reconfigure and (migrate or force_copy):
        raise Error("Invalid command line", "-reconfigure copies no state, so it rules out -migrate-state.")
    if environment.sandbox:
        if root.backend:
            view.backend_ignored(root.backend.type)
        return
    if backend_config and not root.backend:
        view.diagnostics([warning("Missing backend block", "-backend-config does nothing without one.")])
    remembered = None if reconfigure else recall(environment)
    block = from_block(root.backend) if root.backend else None
    if remembered and block and not backend_config and remembered.describes(block):
        _settle_on_workspace(environment, _workspaces(environment, remembered.settings))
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
        destination = _workspaces(environment, wanted)
        _try_out(environment, destination)  # settings that do not work are not remembered
        migration = Migration(view, force_copy, interactive, lock, lock_timeout, ignore_remote_version)
        migration.run(_workspaces(environment, before), destination, retire=remembered is None)
        view.backend_selected(wanted.type)
    if not (remembered and block and wanted == before and remembered.describes(block)):
        remember(environment, block, wanted)
    _settle_on_workspace(environment, _workspaces(environment, wanted))


def _try_out(environment: Environment, workspaces: Workspaces) -> None:
    if workspaces.only:
        workspaces.create(workspaces.only)
        workspaces.open(workspaces.only).read()
    elif workspaces.has(DEFAULT_WORKSPACE):
        workspaces.open(current_workspace(environment)).read()


def _settle_on_workspace(environment: Environment, workspaces: Workspaces) -> None:
    """If the selected workspace cannot exist, selects the only one that does, as Terraform would."""
    current = current_workspace(environment)
    if workspaces.only:
        workspaces.create(workspaces.only)
    if environment.workspace or not (workspaces.only or current == DEFAULT_WORKSPACE):
        return
    if not workspaces.has(current) and len(names := workspaces.names()) == 1:
        select_workspace(environment, names[0])


def read_remote_state(environment: Environment, type: str, config: Value, workspace: str) -> State:
    arguments = {} if is_null(config) else plain(config)
    if not isinstance(arguments, dict):
        raise Error("Invalid backend configuration", '"config" must be an object.', path=("config",))
    check_workspace_name(workspace)
    store = _workspaces(environment, from_value(type, arguments)).open(workspace)
    state = store.read()
    if state == State():
        raise Error(
            "Unable to find remote state", f'The workspace "{workspace}" has no state at {store.name}.'
        )
    return state
