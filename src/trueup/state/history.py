"""The history: the journals of past runs, kept once the state shows what they did.

Each is one gzip file. Its first line gives the format's version, and the rest are the journal's own lines.
"""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Protocol

from trueup.diagnostics import Error

VERSION = 1
KEPT_RUNS = 100
_HEADER = b'{"history":%d}\n'
# A run that settles has a journal for each round, which the state's serial tells apart.
_NAME = re.compile(r"(?P<run>\d{8}-\d{6}-\d{3})\.\d+\.gz")


class Folder(Protocol):
    """Where a backend keeps the files."""

    @property
    def name(self) -> str: ...

    def names(self) -> Iterable[str]: ...

    def read(self, name: str) -> bytes: ...

    def write(self, name: str, data: bytes) -> None: ...

    def delete(self, names: Sequence[str]) -> None: ...


class History:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.name = folder.name

    def add(self, run: str, serial: int, lines: Iterable[bytes]) -> None:
        """Adding the same lines again, as after a crash, changes nothing."""
        data = gzip.compress(_HEADER % VERSION + b"".join(line + b"\n" for line in lines), 1, mtime=0)
        self._folder.write(f"{run}.{serial:08}.gz", data)
        expired = list(self.files().values())[:-KEPT_RUNS]
        self._folder.delete([name for names in expired for name in names])

    def copy_from(self, other: History) -> None:
        for names in other.files().values():
            for name in names:
                self._folder.write(name, other._folder.read(name))

    def files(self) -> dict[str, list[str]]:
        """By run, oldest first."""
        found: dict[str, list[str]] = {}
        for name in sorted(self._folder.names()):
            if match := _NAME.fullmatch(name):
                found.setdefault(match["run"], []).append(name)
        return found

    def lines(self, name: str) -> list[bytes]:
        try:
            header, *lines = gzip.decompress(self._folder.read(name)).splitlines()
        except (EOFError, OSError, ValueError, zlib.error):
            raise self.damaged(name) from None
        if header + b"\n" == _HEADER % VERSION:
            return lines
        if header.startswith(b'{"history":'):
            detail = f"{self.name}/{name} was written by a newer trueup. Use that version to read it."
            raise Error("Unsupported history version", detail)
        raise self.damaged(name)

    def damaged(self, name: str) -> Error:
        detail = f"{self.name}/{name} cannot be read. Restore that file, or delete it."
        return Error("The history is damaged", detail)
