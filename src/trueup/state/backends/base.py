"""What all backends share: serials, waiting for the lock, and rescuing a state that cannot be saved."""

from __future__ import annotations

import hashlib
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from trueup import logs
from trueup.diagnostics import Error
from trueup.state.backends.locks import Conflict, Locked, changed_meanwhile, new_id, new_info
from trueup.state.files import write_private
from trueup.state.format import encode, outputs_to_json, parse, serialize
from trueup.state.history import Folder, History
from trueup.state.journal import Log, StampedJournal
from trueup.state.model import State


class Unsaved(Error):
    """Neither the backend nor the disk took the state. Printing `state` is the last way to keep it."""

    def __init__(self, title: str, detail: str, state: str) -> None:
        super().__init__(title, detail)
        self.state = state


def same_content(a: State, b: State) -> bool:
    # Outputs are compared as text, because Python takes `true` for 1 and a list for a set.
    return (
        a.objects == b.objects
        and {"check_results": None, **a.extra} == {"check_results": None, **b.extra}
        and a.resource_extra == b.resource_extra
        and encode(outputs_to_json(a)) == encode(outputs_to_json(b))
    )


def _fingerprint(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()


class _GuardedLog:
    """Once the lock is lost, the journal is the other run's. With no entry, no further write is sent."""

    def __init__(self, log: Log, require_lock: Callable[[], None]) -> None:
        self._log = log
        self._require_lock = require_lock
        self.name = log.name

    def lines(self) -> list[bytes]:
        return self._log.lines()

    def add(self, line: bytes) -> None:
        self._require_lock()
        self._log.add(line)

    def clear(self) -> None:
        with suppress(Conflict):
            self._require_lock()
            self._log.clear()


class Store(ABC):
    """A `Backend`, given a place for bytes and a lock."""

    def __init__(self, name: str, log: Log, history: Folder, base: str) -> None:
        """`base` is the working directory, where a state that cannot be saved is left."""
        self.base = Path(base)
        self.name = name
        self.journal = StampedJournal(_GuardedLog(log, self._require_lock), self._stored, History(history))
        self.on_wait: Callable[[str], None] | None = None  # told once who has the lock
        self.is_configured = True  # and not a file named on the command line, which `state push` cannot reach
        self._last: State | None = None
        self._rescue: Path | None = None
        # What this run may overwrite: what it last read or wrote, and failed writes, which may have landed.
        self._expected = {_fingerprint(None)}

    @abstractmethod
    def load(self) -> bytes | None:
        """None only if nothing was ever stored."""

    @abstractmethod
    def _save(self, data: bytes) -> None:
        """Raises `Conflict` rather than overwrite what another run wrote."""

    @abstractmethod
    def _require_lock(self) -> None:
        """Raises `Conflict` if this run took the lock, and has lost it to another."""

    @abstractmethod
    def _acquire(self, info: bytes) -> None:
        """Tries once, and raises `Locked` if another run has it."""

    @abstractmethod
    def _release(self) -> None: ...

    @abstractmethod
    def force_unlock(self, id: str) -> None: ...

    def require_local_execution(self) -> None:  # noqa: B027
        """Raises if this state's runs are meant to take place on a server."""

    @contextmanager
    def lock(self, operation: str, timeout: float = 0) -> Iterator[None]:
        self._wait_for_lock(operation, time.monotonic() + timeout)
        self._last = None
        try:
            yield
        except Error as error:
            try:
                self._release()
            except Error as second:  # the first may say where an unsaved state went, so it must be seen too
                error.diagnostics += second.diagnostics
            raise
        except BaseException:
            self._release()
            raise
        self._release()

    def _wait_for_lock(self, operation: str, deadline: float) -> None:
        for attempt in count():
            try:
                self._acquire(new_info(operation, self.name))
                return
            except Locked as locked:
                if (left := deadline - time.monotonic()) <= 0:
                    raise
                if self.on_wait and attempt == 0:
                    self.on_wait(locked.who)
            seconds = min(0.25 * 2 ** min(attempt, 5), left)
            logs.Log("trueup.state").info("Waiting for the lock", seconds=seconds)
            time.sleep(seconds)

    def read(self) -> State:
        self._last = parse(self._load_as_expected(), self.name)
        return self._last.copy()

    def _load_as_expected(self) -> bytes | None:
        data = self.load()
        self._expected = {_fingerprint(data)}
        return data

    def _require_unchanged(self, found: bytes | None) -> None:
        if _fingerprint(found) not in self._expected:
            raise changed_meanwhile(self.name)

    def _replace(self, data: bytes) -> None:
        self._require_lock()
        self._expected.add(written := _fingerprint(data))
        self._save(data)
        self._expected = {written}

    def _stored(self) -> State:
        return self._last or self.read()

    def write(self, state: State) -> None:
        stored = self._stored()
        state.lineage = state.lineage or stored.lineage or new_id()
        if state.lineage == stored.lineage and self._rescue is None and same_content(state, stored):
            state.serial = stored.serial
            return
        state.serial = max(state.serial, stored.serial) + 1
        data = serialize(state)
        try:
            self._replace(data)
        except Error as error:
            raise self._rescued(data, error) from None
        self._last = state.copy()
        if self._rescue:  # what an earlier write of this run left there is now out of date
            self._rescue.unlink(missing_ok=True)
            self._rescue = None

    def take_over(self, state: State) -> None:
        """Stores a state from elsewhere. It keeps its lineage, and its serial unless that would go back."""
        stored = self._stored()
        if state.lineage and (state.lineage != stored.lineage or state.serial > stored.serial):
            self.put(state)
        else:
            self.write(state.copy())

    def require_settled(self) -> None:
        if self.journal.entries():
            raise Error(
                "An interrupted run is unfinished",
                f'{self.name} does not show all that the last run did. Run "trueup apply" first, which '
                'brings it up to date from the journal. So does "trueup refresh".',
            )

    def put(self, state: State) -> None:
        """Stores a state with the lineage and serial that it has."""
        self._replace(serialize(state))
        self._last = state.copy()

    def _way_back(self, file: str, error: Error) -> str:
        if isinstance(error, Conflict):
            return (
                "Do not push it, which would lose the other run's work. When that run has ended, compare "
                f"{file} with the stored state, and import or delete the objects that only {file} has."
            )
        command = f"trueup state push {file}" if self.is_configured else f"cp {file} {shlex.quote(self.name)}"
        return f"When the cause is mended, run this before anything else:\n  {command}"

    def _rescued(self, data: bytes, error: Error) -> Error:
        title, cause = "Failed to save the state", error.diagnostics[0].detail
        # One left by an earlier run may be the only copy of what that run did.
        paths = (Path(f"errored.{number}.tfstate" if number else "errored.tfstate") for number in count())
        try:
            self._rescue = self._rescue or next(path for path in paths if not (self.base / path).exists())
            write_private(self.base / self._rescue, data)
        except OSError as failure:
            return Unsaved(
                title,
                f"{cause}\nerrored.tfstate could not be written either ({failure.strerror}). Save the state "
                f"printed here as errored.tfstate. {self._way_back('errored.tfstate', error)}",
                data.decode(),
            )
        return Error(
            title,
            f"{cause}\nThe state was written to {self._rescue} instead. "
            + self._way_back(str(self._rescue), error),
        )


class Workspaces(ABC):
    """All the states of one backend."""

    only: str | None = None  # the name of its workspace, if it can have no other

    @abstractmethod
    def names(self) -> list[str]:
        """Sorted, after the default one where there is one."""

    @abstractmethod
    def open(self, name: str) -> Store: ...

    def has(self, name: str) -> bool:
        return name in self.names()

    def create(self, name: str) -> None:  # noqa: B027
        """Makes it if it is missing. In most backends a workspace exists through its state alone."""

    @abstractmethod
    def delete(self, name: str) -> None: ...
