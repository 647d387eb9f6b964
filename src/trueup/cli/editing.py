"""What the commands that edit a state by hand share."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from trueup.cli.backends import open_backend
from trueup.config.loader import load_module
from trueup.config.model import Module
from trueup.diagnostics import Error
from trueup.state.local import LocalBackend
from trueup.state.model import State
from trueup.state.store import Store

REMOTE_ONLY = {"-ignore-remote-version": "It is for HCP Terraform."}


def root_module() -> Module:
    return load_module(".", ())


def open_store(state_path: str | None, backup_path: str | None = None, dated_backup: bool = False) -> Store:
    """A dated backup is not overwritten by the next edit."""
    store = open_backend(root_module(), state_path, backup_path)
    if dated_backup and isinstance(store, LocalBackend) and backup_path in (None, "-"):
        return dated(store)
    return store


def dated(store: LocalBackend) -> LocalBackend:
    store.back_up_to(f"{store.name}.{int(time.time())}.backup")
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
