"""The history: the journals of past runs, kept once the state shows what they did.

Each is one gzip file. Its first line gives the format's version, and the rest are the journal's own lines.
Beside them, an index notes what the runs that wrote no DNS did to the state.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple, Protocol

from trueup.activity import counted
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.state.model import State

VERSION = 2
KEPT_RUNS = 100
_INDEX = "index.json"
# Version 1 has only the run and the serial. A run that settles has a file for each round.
_NAME = re.compile(
    r"(?P<run>\d{8}-\d{6}-\d{3})\.(?P<serial>\d+)"
    r"(\.(?P<lineage>[0-9a-f]{8})\.(?P<number>\d+)(?P<partial>\.partial)?)?\.gz"
)


class Folder(Protocol):
    """Where a backend keeps the files."""

    @property
    def name(self) -> str: ...

    def names(self) -> Iterable[str]: ...

    def read(self, name: str) -> bytes: ...

    def write(self, name: str, data: bytes) -> None: ...

    def delete(self, names: Sequence[str]) -> None: ...


class Saves(NamedTuple):
    """The state went from one serial to the other, and nobody outside this history stored it meanwhile."""

    first: int
    last: int


def is_explained(first: int, last: int, saves: Iterable[Saves]) -> bool:
    """Whether these saves account for every serial from one to the other."""
    reached = first
    for each in sorted(saves):
        if each.first <= reached:
            reached = max(reached, each.last)
    return first <= last <= reached


def lineage_tag(lineage: str) -> str:
    """A lineage may be any text, so a file's name has its hash."""
    return hashlib.sha256(lineage.encode()).hexdigest()[:8]


class HistoryFile(NamedTuple):
    """What a file's name says, which is enough to order and expire files without reading them."""

    name: str
    run: str
    serial: int  # of the state that its last entry followed
    lineage: str  # its tag; empty in version 1
    number: int  # counts the files, for runs that the serial cannot tell apart
    is_partial: bool  # the run failed, was interrupted or was killed


def by_run(files: Iterable[HistoryFile], state: State) -> dict[str, list[HistoryFile]]:
    """Oldest first. Those of a state that has been replaced or rolled back come before the others."""

    def position(file: HistoryFile) -> tuple[int, int, int, str]:
        if file.lineage in ("", lineage_tag(state.lineage)) and file.serial <= state.serial:
            return 1, file.serial, file.number, file.run
        return 0, file.number, file.serial, file.run

    runs: dict[str, list[HistoryFile]] = {}
    for file in sorted(files, key=position):
        runs.setdefault(file.run, []).append(file)
    return runs


class Contents(NamedTuple):
    lines: list[bytes]
    saves: Saves | None = None  # version 1 has none
    fault: Diagnostic | None = None  # why some or all of the lines are missing


class Index(NamedTuple):
    saves: Sequence[Saves] = ()
    # After each of these runs an apply succeeded without writing DNS, so no later run finishes its work.
    finished: Sequence[str] = ()


class History:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.name = folder.name

    def files(self) -> list[HistoryFile]:
        return _files(self._folder.names())

    def add(
        self, run: str, state: State, serial: int, lines: Iterable[bytes], saves: Saves, *, is_partial: bool
    ) -> list[Diagnostic]:
        """Raises if the run was not added. A failure to expire older ones is only a warning."""
        files, failure = [], None
        try:
            files = self.files()
        except Error as error:
            failure = error
        # A crash can leave a journal both in its place and here, where it says how its run really ended.
        if is_partial and any((file.run, file.serial) == (run, serial) for file in files):
            return []
        number = max((file.number for file in files), default=0) + 1
        name = f"{run}.{serial:08}.{lineage_tag(state.lineage)}.{number}{'.partial' * is_partial}.gz"
        header = json.dumps({"history": VERSION, "saves": saves}, separators=(",", ":")).encode()
        self._folder.write(name, gzip.compress(b"\n".join([header, *lines, b""]), 1, mtime=0))
        expired = list(by_run([*files, *_files([name])], state).values())[:-KEPT_RUNS]
        try:
            if expired:
                self._folder.delete([file.name for rounds in expired for file in rounds])
        except Error as error:
            failure = error
        return [warning("Old runs stay in the history", failure.diagnostics[0].detail)] if failure else []

    def read(self, name: str) -> Contents:
        """As much as can be read."""
        unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        try:
            text = unpacker.decompress(self._folder.read(name))
        except Error as error:
            return Contents([], fault=warning(error.diagnostics[0].title, error.diagnostics[0].detail))
        except zlib.error:
            return Contents([], fault=self.damaged(name))
        header, _, rest = text.partition(b"\n")
        lines = list(filter(None, rest.splitlines()))  # with S3, 0.2.0 could put a blank line after each
        fault = None if unpacker.eof and lines else self.damaged(name)
        match _decoded(header):
            case {"history": 1}:
                return Contents(lines, None, fault)
            case {"history": 2, "saves": [int(first), int(last)]}:
                return Contents(lines, Saves(first, last), fault)
            case {"history": int(version)} if version > VERSION:
                detail = f"{self.name}/{name} was written by a newer trueup. Use that version to read it."
                return Contents([], fault=warning("Unsupported history version", detail))
        return Contents([], fault=self.damaged(name))

    def damaged(self, name: str) -> Diagnostic:
        detail = f"{self.name}/{name} cannot be read in full. Restore that file, or delete it."
        return warning("The history is damaged", detail)

    def index(self, lineage: str) -> Index:
        """One that is missing or unreadable is empty."""
        with suppress(Error, TypeError, ValueError):
            match _decoded(self._folder.read(_INDEX)):
                case {"history": 2, "lineage": own, "saves": list(saves), "finished": list(finished)}:
                    if own == lineage:
                        return Index([Saves(int(first), int(last)) for first, last in saves], finished)
        return Index()

    def note(self, state: State, saves: Saves | None, *, finishes: bool) -> None:
        """For a run that wrote no DNS. With `finishes`, it left nothing of earlier runs to be done."""
        runs = by_run(self.files(), state)
        finishes = finishes and any(rounds[-1].is_partial for rounds in runs.values())
        if not (finishes or (runs and saves)):
            return
        old = self.index(state.lineage)
        all_saves = list(old.saves)
        if saves and all_saves and all_saves[-1].last == saves.first:
            all_saves[-1] = Saves(all_saves[-1].first, saves.last)
        elif saves:
            all_saves.append(saves)
        finished = [run for run in runs if run in old.finished]
        since = takewhile(lambda run: run not in finished, reversed(runs))
        if finishes and any(runs[run][-1].is_partial for run in since):
            finished.append(list(runs)[-1])
        new = Index(all_saves[-KEPT_RUNS:], finished)
        if new != old:
            document = {"history": VERSION, "lineage": state.lineage, **new._asdict()}
            self._folder.write(_INDEX, json.dumps(document).encode())

    def copy_from(self, other: History) -> None:
        for name in counted("Copying the history", list(other._folder.names())):
            if name == _INDEX or _NAME.fullmatch(name):
                self._folder.write(name, other._folder.read(name))


def _files(names: Iterable[str]) -> list[HistoryFile]:
    return [
        HistoryFile(
            match[0],
            match["run"],
            serial=int(match["serial"]),
            lineage=match["lineage"] or "",
            number=int(match["number"] or 0),
            is_partial=bool(match["partial"]),
        )
        for match in filter(None, map(_NAME.fullmatch, names))
    ]


def _decoded(text: bytes) -> object:
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        return None
