"""Ending a pass that takes too long, whatever it is waiting for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from trueup.concurrency import start_thread
from trueup.diagnostics import Diagnostic, interrupted
from trueup.state.backend import Backend
from trueup.state.journal_lines import Ending
from trueup.state.model import State

_GRACE = 10  # seconds for the calls in flight to end


def run_within(seconds: float, work: Callable[[], None], interrupt: Callable[[], None]) -> None:
    """Late work is interrupted. If that does not end it, it is left behind, so give it only a `Lease`."""
    failures: list[BaseException] = []

    def attempt() -> None:
        try:
            work()
        except BaseException as failure:
            failures.append(failure)

    thread = start_thread(attempt)
    thread.join(seconds)
    if thread.is_alive():
        interrupt()
        thread.join(min(_GRACE, seconds))
    if failures:
        raise failures[0]


class Lease:
    """A backend and its journal, until `close`. Work that was left behind can then touch neither."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._in_use = threading.Lock()
        self._is_closed = False

    def close(self) -> None:
        """Waits for a call that is under way, which must not land once the lock is free."""
        self._is_closed = True
        with self._in_use:
            pass

    @contextmanager
    def _open(self) -> Iterator[Backend]:
        with self._in_use:
            if self._is_closed:
                raise interrupted("The pass has ended.")
            yield self._backend

    @property
    def journal(self) -> Lease:
        return self

    def lock(self, operation: str, timeout: float = 0) -> AbstractContextManager[None]:
        return self._backend.lock(operation, timeout)

    def read(self) -> State:
        with self._open() as backend:
            return backend.read()

    def write(self, state: State) -> None:
        with self._open() as backend:
            backend.write(state)

    def prepare(self) -> None:
        with self._open() as backend:
            backend.journal.prepare()

    def warnings(self) -> list[Diagnostic]:
        return self._backend.journal.warnings()

    def append(self, entry: Mapping[str, Any]) -> str:
        with self._open() as backend:
            return backend.journal.append(entry)

    def entries(self) -> list[Mapping[str, Any]]:
        with self._open() as backend:
            return backend.journal.entries()

    def last_serial(self) -> int:
        with self._open() as backend:
            return backend.journal.last_serial()

    def retire(self, ending: Ending) -> list[Diagnostic]:
        with self._open() as backend:
            return backend.journal.retire(ending)
