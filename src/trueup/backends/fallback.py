"""A journal and a history that stay on this machine where the backend will not take them.

Both places are always read, as what a backend allows may change between two runs.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from trueup import logs
from trueup.backends.local import FileLog, LocalFolder
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.state.history import Folder
from trueup.state.journal import RETIRED


class Forbidden(Error):
    """The backend's policy does not let this run look."""


class RemoteLog(Protocol):
    @property
    def name(self) -> str: ...

    def lines(self) -> list[bytes]: ...

    def try_writing(self) -> None: ...

    def add(self, line: bytes) -> None: ...

    def clear(self) -> None: ...

    def left_behind(self, cause: Error) -> Diagnostic:
        """The warning for lines that `clear` could not remove."""


def _kept_here(what: str, place: str, consequence: str, cause: Error) -> Diagnostic:
    detail = f"It is in {place}, so {consequence}.\n{cause.diagnostics[0].detail}"
    return warning(f"The {what} is kept on this machine", detail)


def _fingerprint(line: bytes) -> bytes:
    return hashlib.sha256(line).hexdigest().encode()


def _serial(line: bytes) -> int:
    try:
        return int(json.loads(line)["serial"])
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        return 0  # the journal reports the damage


class FallbackLog:
    def __init__(
        self, remote: RemoteLog, folder: Path, warnings: list[Diagnostic], on_fallback: Callable[[str], None]
    ) -> None:
        """`warnings` is shared with all else that keeps this state's journal and history.

        Those wait for the run's end, which a killed run never has. So `on_fallback` is told at once.
        """
        self._on_fallback, self._has_fallen_back = on_fallback, False
        self._remote, self._local = remote, FileLog(folder / "journal")
        self._finished = FileLog(folder / "finished")  # fingerprints of remote lines that could not go
        self._warnings = warnings
        self._remote_lines: list[bytes] = []
        self._refusal: Error | None = None  # once set, the rest of this journal is local, to keep its order

    @property
    def name(self) -> str:
        if not os.path.exists(self._local.path):
            return self._remote.name
        has_both = any(line != RETIRED for line in self._remote_lines)
        return f"{self._remote.name} with {self._local.name}" if has_both else self._local.name

    def lines(self) -> list[bytes]:
        try:
            self._remote_lines = self._remote.lines()
        except Forbidden as refusal:
            logs.Log("trueup.state").warn("The journal may not be read", journal=self._remote.name)
            self._refusal = refusal  # the lines that this run knows of are still there
        finished = set(self._finished.lines())
        remote = [line for line in self._remote_lines if _fingerprint(line) not in finished]
        local = self._local.lines()
        if not (remote and local):
            return remote or local
        if remote[-1:] == local[:1]:  # its upload was taken for failed, and had landed
            remote.pop()
        return sorted(remote + local, key=_serial)

    def prepare(self) -> None:
        """If this machine can keep the journal, nothing depends on what the backend will say."""
        try:
            self._local.prepare()
        except Error as local_failure:
            try:
                self._remote.try_writing()
            except Error as refusal:
                raise Error(
                    "The journal cannot be kept",
                    f"{refusal.diagnostics[0].detail}\n{local_failure.diagnostics[0].detail}\n"
                    "Mend either, or set TF_DATA_DIR to a folder that can be written. Nothing was changed.",
                ) from None

    def warnings(self) -> list[Diagnostic]:
        pending = list(dict.fromkeys(self._warnings))
        self._warnings.clear()
        return pending

    def add(self, line: bytes) -> None:
        if not self._refusal:
            try:
                self._remote.add(line)
                self._remote_lines.append(line.rstrip(b"\n"))
                return
            except Error as refusal:
                self._refusal = refusal
        self._local.add(line)
        if not self._has_fallen_back:
            self._has_fallen_back = True
            self._on_fallback(self._local.name)
        consequence = "recovery from a crash and undo work only here"
        self._warnings.append(_kept_here("journal", self._local.name, consequence, self._refusal))

    def clear(self) -> None:
        try:
            self._remote.clear()
        except Error as error:
            self._warnings.append(self._remote.left_behind(error))
            with suppress(Error):  # without this note, the next run only checks the entries again
                self._note_finished([*self._remote_lines, *self._local.lines()[:1]])
        self._local.clear()
        self._remote_lines, self._refusal = [], None

    def _note_finished(self, lines: Sequence[bytes]) -> None:
        self._finished.clear()
        self._finished.add(b"".join(_fingerprint(line) + b"\n" for line in lines))


class FallbackFolder:
    def __init__(self, remote: Folder, folder: Path, warnings: list[Diagnostic]) -> None:
        self._remote, self._local = remote, LocalFolder(folder / "history")
        self._folder = folder
        self._warnings = warnings
        self.name = remote.name

    def names(self) -> list[str]:
        local = self._local.names()
        try:
            return sorted({*self._remote.names(), *local})
        except Forbidden:
            if not os.path.isdir(self._folder):  # no run was made here, which is not to say that none was
                raise
            return local

    def read(self, name: str) -> bytes:
        return self._local.read(name) if name in self._local.names() else self._remote.read(name)

    def write(self, name: str, data: bytes) -> None:
        try:
            self._remote.write(name, data)
        except Error as refusal:
            self._local.write(name, data)
            consequence = "only here can the runs in it be listed and undone"
            self._warnings.append(_kept_here("history", self._local.name, consequence, refusal))
        else:
            self._local.delete([name])  # an earlier copy would hide the new one

    def delete(self, names: Sequence[str]) -> None:
        self._local.delete(names)
        with suppress(Error):  # they are only old, and a run that may write there will remove them
            self._remote.delete(names)
