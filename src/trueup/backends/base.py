"""What all backends share: serials, waiting for the lock, and rescuing a state that cannot be saved."""

from __future__ import annotations

import hashlib
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from trueup import logs
from trueup.activity import waiting_for
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.interrupts import postponed
from trueup.state.files import write_private
from trueup.state.format import parse, same_content, serialize
from trueup.state.history import Folder, History
from trueup.state.journal import Log, StampedJournal
from trueup.state.locks import Conflict, Locked, changed_meanwhile, maybe_left, new_id, new_info, read_info
from trueup.state.model import State


class Unsaved(Error):
    """Neither the backend nor the disk took the state. Printing `state` is the last way to keep it."""

    def __init__(self, title: str, detail: str, state: str) -> None:
        super().__init__(title, detail)
        self.state = state


def add_to(failure: BaseException, diagnostics: list[Diagnostic]) -> None:
    """Has them reported along with the failure."""
    if isinstance(failure, Error):
        failure.diagnostics += diagnostics
    else:
        for diagnostic in diagnostics:
            failure.add_note(diagnostic.detail)


def _fingerprint(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()


class _GuardedLog:
    """Once the lock is lost, the journal is the other run's. With no entry, no further write is sent."""

    def __init__(self, log: Log, require_lock: Callable[[], None]) -> None:
        self._log = log
        self._require_lock = require_lock
        self.is_written = False  # by this run, and not cleared since
        self.prepare, self.warnings = log.prepare, log.warnings

    @property
    def name(self) -> str:
        return self._log.name

    def lines(self) -> list[bytes]:
        return self._log.lines()

    def add(self, line: bytes) -> None:
        self._require_lock()
        self._log.add(line)
        self.is_written = True

    def clear(self) -> None:
        with suppress(Conflict):
            self._require_lock()
            self._log.clear()
        self.is_written = False


class Store(ABC):
    """A `Backend`, given a place for bytes and a lock."""

    def __init__(self, name: str, log: Log, history: Folder, base: str) -> None:
        """`base` is the working directory, where a state that cannot be saved is left."""
        self.base = Path(base)
        self.name = name
        self._guarded_log = _GuardedLog(log, self._require_lock)
        self.journal = StampedJournal(self._guarded_log, self._stored, History(history))
        self.on_wait: Callable[[str], None] | None = None  # told once who has the lock
        self.on_fallback: Callable[[str], None] | None = None  # told once where a refused journal went
        self.is_configured = True  # and not a file named on the command line, which `state push` cannot reach
        self._last: State | None = None
        self._rescue: Path | None = None
        self._was_saved = False  # under the present lock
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

    def check_version(self, is_ignored: bool) -> list[Diagnostic]:
        """Raises if a server runs this state with another Terraform. With `is_ignored`, that is a warning."""
        return []

    def _lock_id(self, info: bytes) -> str:
        """What `force-unlock` takes."""
        return read_info(info)["ID"]

    def left_behind(self) -> list[Diagnostic]:
        """Names the journal, if this run leaves entries in it."""
        if not self._guarded_log.is_written:
            return []
        detail = (
            f"The journal {self._guarded_log.name} holds writes that the stored state may not show. The next "
            '"trueup apply" or "trueup refresh" brings the state up to date, and clears it.'
        )
        return [warning("The journal is kept", detail)]

    @contextmanager
    def lock(self, operation: str, timeout: float = 0) -> Iterator[None]:
        self._was_saved = False
        try:
            with ExitStack() as held:
                self._wait_for_lock(operation, time.monotonic() + timeout, held)
                self._last = None
                yield
        except KeyboardInterrupt as interruption:
            if self._was_saved and not (self._rescue or self._guarded_log.is_written):
                interruption.add_note("The state was saved.")
            raise

    @contextmanager
    def _holding(self, info: bytes) -> Iterator[None]:
        with self._naming_lock(info):
            self._acquire(info)
        try:
            yield
        except BaseException as failure:
            try:
                with postponed(), self._naming_lock(info):
                    self._release()
            except Error as second:  # the first may say where an unsaved state went, so it must be seen too
                add_to(failure, second.diagnostics)
            except KeyboardInterrupt as second:
                add_to(failure, [warning("Interrupted", note) for note in getattr(second, "__notes__", ())])
            raise
        with postponed(), self._naming_lock(info):
            self._release()

    @contextmanager
    def _naming_lock(self, info: bytes) -> Iterator[None]:
        """For a request about the lock, which a second signal abandons."""
        try:
            yield
        except KeyboardInterrupt as interruption:
            interruption.add_note(maybe_left(self._lock_id(info)))
            raise

    def _wait_for_lock(self, operation: str, deadline: float, held: ExitStack) -> None:
        for attempt in count():
            with postponed():  # around the handler too, or a refusal would swallow the signal
                try:
                    held.enter_context(self._holding(new_info(operation, self.name)))
                    return
                except Locked as locked:
                    if (left := deadline - time.monotonic()) <= 0:
                        raise
                    if self.on_wait and attempt == 0:
                        self.on_wait(locked.who)
            seconds = min(0.25 * 2 ** min(attempt, 5), left)
            logs.Log("trueup.state").info("Waiting for the lock", seconds=seconds)
            with waiting_for("the state lock", patience=0):
                time.sleep(seconds)

    def read(self) -> State:
        self._last = parse(self._load_as_expected(), self.name)
        return self._last.copy()

    def _load_as_expected(self) -> bytes | None:
        data = self.load()
        self._expected = {_fingerprint(data)}
        return data

    def _require_unchanged(self, stored: bytes | None) -> None:
        if _fingerprint(stored) not in self._expected:
            raise changed_meanwhile(self.name)

    def _replace(self, data: bytes) -> None:
        self._require_lock()
        self._expected.add(written := _fingerprint(data))
        self._save(data)
        self._expected, self._was_saved = {written}, True

    def _stored(self) -> State:
        return self._last or self.read()

    @postponed()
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
        except KeyboardInterrupt as interruption:
            rescued = self._rescued(data, Error("Interrupted", "The save was abandoned."))
            if isinstance(rescued, Unsaved):
                raise rescued from None
            add_to(interruption, rescued.diagnostics)
            raise
        self._last = state.copy()
        if self._rescue:  # what an earlier write of this run left there is now out of date
            (self.base / self._rescue).unlink(missing_ok=True)
            self._rescue = None
        self.journal.saved(stored.serial)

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

    @postponed()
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

    def delete_empty(self, name: str) -> None:
        """For one that was found to hold no objects. A server may check that once more."""
        self.delete(name)
