"""The journal: one line of JSON for each entry, stamped with the state that it follows."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Protocol

from trueup import logs
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.state.history import History, Saves
from trueup.state.journal_lines import (
    VERSION,
    Ending,
    Line,
    Origin,
    RunStamp,
    decoded,
    likely_saves,
    parse_line,
)
from trueup.state.model import State

# In a journal that could not be removed, this line says that those before it are no longer needed.
RETIRED = b'{"version":1,"retired":true}'

_log = logs.Log("trueup.state")


class Log(Protocol):
    """Where a backend keeps the lines."""

    @property
    def name(self) -> str: ...

    def lines(self) -> list[bytes]:
        """Only whole ones: a line that a crash cut short was never acted on."""

    def prepare(self) -> None:
        """Raises if a line could not be added."""

    def warnings(self) -> list[Diagnostic]:
        """About where lines went or stayed, since it was last asked."""

    def add(self, line: bytes) -> None: ...

    def clear(self) -> None: ...


class StampedJournal:
    def __init__(self, log: Log, stored: Callable[[], State], history: History) -> None:
        self._log = log
        self._stored = stored
        self.history = history
        self._lock = threading.Lock()
        self._lines: list[bytes] = []  # as last read or written, which spares the history a second read
        self._retired: set[bytes] = set()  # the lines that could not be removed
        self._has_remains = False  # of a retired journal, which an apply tries again to remove
        self.begin("", "")

    @property
    def name(self) -> str:
        return self._log.name

    def begin(self, operation: str, who: str, origin: Callable[[], Origin] = Origin) -> None:
        """The entries from now on are those of a new run. Only a run that makes one asks for its origin."""
        self._origin = origin
        self._run = RunStamp("", who, operation)
        self._saves: Saves | None = None  # those that the history does not know of yet
        self._is_applying = False

    def prepare(self) -> None:
        with self._lock:
            self._log.prepare()
            self._is_applying = True

    def warnings(self) -> list[Diagnostic]:
        with self._lock:
            return self._log.warnings()

    def append(self, entry: Mapping[str, Any]) -> str:
        with self._lock:
            state = self._stored()
            if not self._run.id:
                id = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3]
                self._run = self._run._replace(id=id, origin=self._origin())
            line = Line(state.lineage, state.serial, self._run, entry).encoded()
            self._log.add(line)
            self._lines.append(line.rstrip())
        inner = entry.get("write")  # a provider's own
        kind = (inner if isinstance(inner, Mapping) else entry).get("kind")
        _log.debug("Journal entry", kind=kind, serial=state.serial)
        return self._run.id

    def saved(self, before: int) -> None:
        """The state with this serial has been stored again. Undo must not take that for a stranger's work."""
        with self._lock:
            state = self._stored()
            first = self._saves.first if self._saves and self._saves.last == before else before
            self._saves = Saves(first, state.serial)
            if not (self._is_applying or self._lines):  # or else `retire` notes all the saves at once
                self._note(finishes=False)

    def pending(self) -> dict[int, bytes]:
        """The lines that have not been retired, by their numbers."""
        lines: dict[int, bytes] = {}
        for number, line in enumerate(map(bytes.rstrip, self._log.lines()), 1):
            if line == RETIRED:
                lines.clear()
                self._has_remains = True
            elif line not in self._retired:
                lines[number] = line
        return lines

    def entries(self) -> list[Mapping[str, Any]]:
        with self._lock:
            lines = self.pending()
            self._lines = list(lines.values())
            return [self._read(number, line).entry for number, line in lines.items()]

    def last_serial(self) -> int:
        with self._lock:
            lines = self.pending()
            return self._read(*lines.popitem()).serial if lines else self._stored().serial

    def lineages(self) -> set[str]:
        """Of the states that its entries follow, whichever is stored now."""
        records = map(decoded, self.pending().values())
        return {str(record.get("lineage")) for record in records if isinstance(record, dict)}

    def retire(self, ending: Ending) -> list[Diagnostic]:
        with self._lock:
            warnings = []
            try:
                warnings += self._archive(ending)
            except Error as error:
                detail = (
                    f"{error.diagnostics[0].detail}\nThe changes were made, but undo may not know of them."
                )
                warnings.append(warning("The history was not updated", detail))
            if self._lines or self._is_applying or self._has_remains:
                warnings += self._clear_or_mark()
                self._has_remains = False
            self._lines, self._saves, self._is_applying = [], None, False
        return warnings + self.warnings()

    def clear(self) -> None:
        with self._lock:
            self._log.clear()
            self._lines = []

    def _archive(self, ending: Ending) -> list[Diagnostic]:
        if not self._lines:
            self._note(finishes=ending.finishes)
            return []
        state, warnings = self._stored(), []
        for stamp, texts in self._by_run().items():
            first, last = self._read(1, texts[0]), self._read(len(texts), texts[-1])
            own = self._saves or Saves(state.serial, state.serial)
            if stamp == self._run:
                saves = Saves(min(own.first, first.serial), state.serial)
            else:
                saves = likely_saves(first, last, own.first, moved_on=ending.moved_on)
                if saves.last == own.first:  # recovery's save follows it directly
                    saves = Saves(saves.first, own.last)
            outcomes = [last._replace(entry=entry).encoded().rstrip() for entry in ending.outcomes]
            warnings += self.history.add(
                stamp.id, state, last.serial, [*texts, *outcomes], saves, is_partial=ending.is_partial
            )
        return warnings

    def _by_run(self) -> dict[RunStamp, list[bytes]]:
        """There are several only where an earlier journal could not be removed."""
        runs: dict[RunStamp, list[bytes]] = {}
        for text in self._lines:
            if (line := parse_line(text)) and line.run:
                runs.setdefault(line.run, []).append(text)
        return runs

    def _note(self, *, finishes: bool) -> None:
        saves, self._saves = self._saves, None
        if saves or finishes:
            with suppress(Error):  # without the note, undo asks for a run's id
                self.history.note(self._stored(), saves, finishes=finishes)

    def _clear_or_mark(self) -> list[Diagnostic]:
        try:
            self._log.clear()
        except Error as error:
            if self._lines:
                self._retired.update(self._lines)
                with suppress(Error):  # the next run then finds that the state already shows them
                    self._log.add(RETIRED + b"\n")
            detail = f"{error.diagnostics[0].detail}\nIt is no longer needed, so you may delete it."
            return [warning("The journal was not removed", detail)]
        return []

    def _read(self, number: int, text: bytes) -> Line:
        way_out = "check by hand what it says was sent to AWS, then delete it."
        if line := parse_line(text):
            if line.lineage in ("", self._stored().lineage):
                return line
            raise Error(
                "The journal belongs to another state",
                f"{self.name} records an unfinished run on the state with lineage {line.lineage}, which is "
                f"not the one stored beside it.\nPut that state back, or {way_out}",
            )
        match decoded(text):
            case {"version": int(version)} if version > VERSION:
                raise Error(
                    "Unsupported journal version",
                    f"{self.name} was left by a newer trueup (format {version}). Use that version to finish.",
                )
        raise Error(
            "The journal is damaged",
            f"Entry {number} of {self.name} cannot be read.\nRepair it, or {way_out}",
        )
