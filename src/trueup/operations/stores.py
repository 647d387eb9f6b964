"""Opens and locks the state, for the commands that edit it without a plan."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import NamedTuple

from trueup.backends.base import Store
from trueup.backends.local import LocalBackend
from trueup.config.loader import load_module
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.project.backends import open_backend, open_file
from trueup.project.view import View
from trueup.state.model import State

LIST_HINT = 'Run "trueup state list" to see what it has.'


class StateAccess(NamedTuple):
    """Which state to use, and how. It needs no modules, providers or variables, as a `Project` does.

    The fields are named as the shared options pass them.
    """

    environment: Environment
    view: View
    state_path: str | None = None
    backup_path: str | None = None
    lock: bool = True
    lock_timeout: float = 0
    ignore_remote_version: bool = False

    def open(self, *, dated_backup: bool = False) -> Store:
        """A named file is used whatever the backend is. A dated backup outlives the next edit."""
        if self.state_path:
            store = open_file(self.environment, self.state_path, self.backup_path)
        else:
            root = load_module(environment=self.environment)
            store = open_backend(self.environment, root, None, self.backup_path)
        store.on_wait = self.view.waiting_for_lock
        if dated_backup and isinstance(store, LocalBackend) and self.backup_path in (None, "-"):
            paths = (f"{store.name}.{second}.backup" for second in count(int(time.time())))
            store.back_up_to(next(p for p in paths if not os.path.lexists(self.environment.path(p))))
        return store

    def open_to_write(self, *, dated_backup: bool = False) -> Store:
        store = self.open(dated_backup=dated_backup)
        self.view.diagnostics(store.check_version(self.ignore_remote_version))
        return store

    def locked(self, store: Store, operation: str) -> AbstractContextManager[None]:
        return store.lock(operation, self.lock_timeout) if self.lock else nullcontext()

    @contextmanager
    def editing(self, store: Store, operation: str) -> Iterator[None]:
        """Takes the lock, and refuses a state that an interrupted run has left unfinished."""
        with self.locked(store, operation):
            store.require_settled()
            yield


def read_existing(store: Store) -> State:
    state = store.read()
    if state == State():
        raise Error(
            "No state file was found",
            f"There is none at {store.name}. Run this where the configuration was applied, or pass -state.",
        )
    return state
