"""What the commands that edit a state by hand share."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count

from trueup.config.loader import load_module
from trueup.config.model import Module
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.backends.base import Store
from trueup.state.backends.local import LocalBackend
from trueup.state.model import State
from trueup.workdir.backends import open_backend, open_file
from trueup.workdir.view import View


def root_module(environment: Environment) -> Module:
    return load_module(environment=environment)


def open_store(
    environment: Environment,
    view: View,
    state_path: str | None,
    backup_path: str | None = None,
    dated_backup: bool = False,
) -> Store:
    """A named file is edited whatever the backend is. A dated backup is not overwritten by the next edit."""
    store = (
        open_file(environment, state_path, backup_path)
        if state_path
        else open_backend(environment, root_module(environment), None, backup_path)
    )
    store.on_wait = view.waiting_for_lock
    if dated_backup and isinstance(store, LocalBackend) and backup_path in (None, "-"):
        paths = (f"{store.name}.{second}.backup" for second in count(int(time.time())))
        store.back_up_to(next(path for path in paths if not os.path.lexists(environment.path(path))))
    return store


def existing(store: Store) -> State:
    state = store.read()
    if state == State():
        raise Error(
            "No state file was found",
            f"There is none at {store.name}. Run this where the configuration was applied, or pass -state.",
        )
    return state


@contextmanager
def locked(store: Store, operation: str, lock: bool, timeout: float) -> Iterator[None]:
    """Also refuses a state that an interrupted run has left unfinished."""
    with store.lock(operation, timeout) if lock else nullcontext():
        store.require_settled()
        yield
