"""State in local files, under the same lock as Terraform's."""

from __future__ import annotations

import errno
import fcntl
import glob
import hashlib
import os
import struct
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from trueup.backends.base import Store, Workspaces
from trueup.diagnostics import Diagnostic, Error
from trueup.environment import Environment
from trueup.state.files import overwrite, scratch_path, sync_directory, write_private, write_scratch
from trueup.state.format import Damaged
from trueup.state.limits import check_size
from trueup.state.locks import Locked, taken_over
from trueup.state.model import DEFAULT_WORKSPACE

STATE_FILE = "terraform.tfstate"

Guard: TypeAlias = Callable[[Path], None]  # raises for a path that must not be touched


def _allow(path: Path) -> None:
    pass


@contextmanager
def _reporting(title: str, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        raise Error(title, f"Could not {action}: {failure.strerror}.") from None


def _take(descriptor: int) -> bool:
    """Tries to get the write lock on a whole file."""
    try:
        if sys.platform == "linux":
            # This kind excludes Terraform's, but is not lost when `file()` opens and closes the state.
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
        else:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as failure:
        if failure.errno in (errno.EACCES, errno.EAGAIN):
            return False
        raise
    return True


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _remove(path: Path) -> None:
    if os.path.lexists(path):  # a read-only disk refuses to unlink even what is not there
        path.unlink(missing_ok=True)


def side_path(environment: Environment, address: str) -> Path:
    """The place in the data folder for what belongs beside a state, where its backend will not take that."""
    name = hashlib.sha256(address.encode()).hexdigest()[:16]
    return Path(environment.path(environment.data_dir, "trueup", name))


class FileLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)

    def lines(self) -> list[bytes]:
        with _reporting("Failed to read the journal", f"read {self.name}"):
            try:
                return self.path.read_bytes().split(b"\n")[:-1]
            except (FileNotFoundError, NotADirectoryError):
                return []

    def prepare(self) -> None:
        with _reporting("Failed to write the journal", f"write {self.name}"):
            nearest = next(folder for folder in self.path.absolute().parents if folder.exists())
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
                trial.write(b"\n")

    def warnings(self) -> list[Diagnostic]:
        return []

    def add(self, line: bytes) -> None:
        with _reporting("Failed to write the journal", f"write {self.name}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                end = os.fstat(descriptor).st_size
                if end and os.pread(descriptor, 1, end - 1) != b"\n":  # a crash cut the last line short
                    end = self.path.read_bytes().rfind(b"\n") + 1
                overwrite(descriptor, line, end)
            finally:
                os.close(descriptor)
        if not end:
            sync_directory(self.path.parent)

    def clear(self) -> None:
        with _reporting("Failed to write the journal", f"remove {self.name}"):
            _remove(self.path)


class LocalFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(path)

    def names(self) -> list[str]:
        with _reporting("Failed to read the history", f"read {self.name}"):
            return os.listdir(self._path) if self._path.exists() else []

    def read(self, name: str) -> bytes:
        with _reporting("Failed to read the history", f"read {self._path / name}"):
            return (self._path / name).read_bytes()

    def write(self, name: str, data: bytes) -> None:
        with _reporting("Failed to write the history", f"write {self._path / name}"):
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(self._path / name, data)

    def delete(self, names: Sequence[str]) -> None:
        with _reporting("Failed to write the history", f"remove files from {self.name}"):
            for name in names:
                _remove(self._path / name)


class LocalBackend(Store):
    def __init__(
        self,
        path: str | Path = STATE_FILE,
        backup_path: str | None = None,
        guard: Guard = _allow,
        base: str = "",
    ) -> None:
        """The backup goes beside the state unless a path is given; "-" turns it off."""
        place = Path(base, path)  # `path` stays its name
        self._path = Path(os.path.realpath(place))  # a link stays a link, and its target is what is locked
        journal, history = Path(f"{self._path}.journal"), Path(f"{self._path}.history")
        super().__init__(str(path), FileLog(journal), LocalFolder(history), base)
        self._info = place.with_name(f".{place.name.removeprefix('.')}.lock.info")
        self._guard = guard
        for used in (self._path, journal, history, self._info):
            guard(used)
        if os.path.exists(place) and not self._path.is_file():  # a write would replace a device or a pipe
            raise Error("Failed to read the state", f"{path} is not a regular file.")
        self.back_up_to(backup_path or f"{path}.backup")
        self._backed_up = False
        self._held: int | None = None
        self._created = False
        self._swapping = threading.Lock()  # or a journalling thread takes our stand-in for a rival's

    def back_up_to(self, path: str) -> None:
        self._backup = None if path == "-" else Path(path)
        if self._backup:
            self._guard(self.base / self._backup)

    def require_whole(self) -> None:
        """Terraform empties the file before it writes, so a crash or a full disk can leave it empty."""
        backup = Path(f"{self.name}.backup")
        if _size(self._path) == 0 and _size(self.base / backup) and not self._is_locked():
            raise Damaged(
                "The state is damaged",
                f"{self.name} is empty, but {backup} is not.\nCopy the backup over it, or delete the empty "
                "file to start from nothing.",
            )

    def _is_locked(self) -> bool:
        with _reporting("Failed to read the state", f"open {self.name}"), open(self._path, "r+b") as file:
            return not _take(file.fileno())

    def load(self) -> bytes | None:
        with _reporting("Failed to read the state", f"read {self.name}"):
            if self._held is not None:
                return self._read(self._held)
            while True:
                try:
                    descriptor = os.open(self._path, os.O_RDONLY)
                except FileNotFoundError:
                    return None
                try:
                    before = os.fstat(descriptor).st_ctime_ns
                    data = self._read(descriptor)
                    # With no lock, a writer may have been at work meanwhile.
                    if _is_at(descriptor, self._path) and os.fstat(descriptor).st_ctime_ns == before:
                        return data
                finally:
                    os.close(descriptor)

    def _read(self, descriptor: int) -> bytes | None:
        size = os.fstat(descriptor).st_size
        check_size(size, self.name)
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(0)
            return file.read(size) or None  # both tools make an empty file to have something to lock

    def _save(self, data: bytes) -> None:
        with _reporting("Failed to save the state", f"write {self.name}"):
            if self._path.exists():
                self._require_unchanged(self.load())
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._back_up()
            if self._held is None:
                write_private(self._path, data)
            else:
                with self._swapping:
                    self._swap(self._held, data)

    def _require_lock(self) -> None:
        """The lock is on the file, so it is lost when another file takes that one's place."""
        with self._swapping, _reporting("Failed to read the state", f"read {self.name}"):
            if self._held is not None and self._path.exists() and not _is_at(self._held, self._path):
                if self._is_locked():
                    raise taken_over(self.name)
                self._require_unchanged(self._path.read_bytes() or None)

    def _pieces(self) -> Iterator[bytes]:
        # Where the lock is a plain POSIX one, closing a second descriptor would release it.
        with open(self._path if self._held is None else self._held, "rb", closefd=self._held is None) as file:
            file.seek(0)
            while piece := file.read(1 << 20):
                yield piece

    def _back_up(self) -> None:
        if self._backup and not self._backed_up and _size(self._path):
            with _reporting("Failed to save the state", f"write the backup {self._backup}"):
                write_private(self.base / self._backup, self._pieces())
        self._backed_up = True

    def retire(self) -> None:
        """Leaves the state only as its backup, once it lives elsewhere."""
        self._back_up()
        self.delete()

    def _swap(self, original: int, data: bytes) -> None:
        """Replaces the state so that its path always holds a whole, locked file.

        A Terraform that waits for the lock keeps the file that it first opened, and would carry on from
        that one. So a new file only stands in while the original is rewritten, which then moves back.
        """
        stand_in, scratch = write_scratch(self._path, data)
        aside, retired = scratch_path(self._path), stand_in
        try:
            _take(stand_in)
            with suppress(OSError):  # with no hard links, or no room, the stand-in stays
                os.link(self._path, aside)
            scratch.replace(self._path)
            self._held, retired = stand_in, original
            sync_directory(self._path.parent)
            with suppress(OSError):
                if _is_at(original, aside):
                    os.fchmod(original, 0o600)
                    overwrite(original, data)
                    aside.replace(self._path)
                    self._held, retired = original, stand_in
                    sync_directory(self._path.parent)
        finally:
            scratch.unlink(missing_ok=True)
            aside.unlink(missing_ok=True)
            with suppress(OSError):
                if os.fstat(retired).st_nlink == 0:  # whoever waits on it must fail, not use it
                    overwrite(retired, b"This state file was replaced. Run the command again.\n")
            os.close(retired)

    def _acquire(self, info: bytes) -> None:
        with _reporting("Error acquiring the state lock", f"lock {self.name}"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            while self._held is None:
                self._created = not self._path.exists()
                descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
                try:
                    if not _take(descriptor):
                        raise Locked(self._holder(), "A local lock ends with the process that holds it.")
                    if _is_at(descriptor, self._path):  # or else the last holder replaced it just now
                        self._held = descriptor
                finally:
                    if self._held is None:
                        os.close(descriptor)
        self._backed_up = False
        with suppress(OSError):  # neither step is needed for the lock to hold
            for path in filter(None, (self._path, self._backup and self.base / self._backup)):
                for leftover in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
                    leftover.unlink()
            with open(self._info, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(info)

    def _holder(self) -> bytes | None:
        try:
            return self._info.read_bytes()
        except OSError:
            return None

    def _release(self) -> None:
        if self._held is None:
            return
        with suppress(Error, OSError):
            is_ours = _is_at(self._held, self._path)
            if is_ours or not (self._path.exists() and self._is_locked()):
                self._info.unlink(missing_ok=True)
            if is_ours and self._created and os.fstat(self._held).st_size == 0:
                self._path.unlink()
        os.close(self._held)
        self._held = None

    def force_unlock(self, id: str) -> None:
        raise Error(
            "Local state cannot be unlocked by another process",
            f"The lock on {self.name} ends with the process that holds it. A leftover {self._info.name} "
            "blocks nobody.",
        )

    def delete(self) -> None:
        with _reporting("Failed to delete the state", f"remove {self.name}"):
            self._path.unlink(missing_ok=True)
        self.journal.clear()


class LocalWorkspaces(Workspaces):
    def __init__(
        self,
        path: str | None = None,
        directory: str | None = None,
        backup: str | None = None,
        guard: Guard = _allow,
        base: str = "",
    ) -> None:
        self._base = base
        self._path = path or STATE_FILE
        self._directory = Path(directory or f"{STATE_FILE}.d")
        self._backup = backup
        self._guard = guard

    def names(self) -> list[str]:
        with _reporting("Failed to list the workspaces", f"read {self._directory}"):
            folder = Path(self._base, self._directory)
            names = {p.name for p in folder.iterdir() if p.is_dir()} if folder.is_dir() else ()
        return [DEFAULT_WORKSPACE, *sorted(name for name in names if name != DEFAULT_WORKSPACE)]

    def open(self, name: str) -> LocalBackend:
        path = self._path if name == DEFAULT_WORKSPACE else self._directory / name / STATE_FILE
        return LocalBackend(path, self._backup, self._guard, self._base)

    def delete(self, name: str) -> None:
        import shutil

        with _reporting("Failed to delete the workspace", f"remove {self._directory / name}"):
            shutil.rmtree(Path(self._base, self._directory, name))
