"""The journal: one line of JSON for each entry, stamped with the state that it follows."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, Protocol

from trueup import logs
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.state.format import encode
from trueup.state.history import History
from trueup.state.model import State
from trueup.values.json import loads

VERSION = 1

_log = logs.Log("trueup.state")


class Log(Protocol):
    """Where a backend keeps the lines."""

    @property
    def name(self) -> str: ...

    def lines(self) -> list[bytes]:
        """Only whole ones: a line that a crash cut short was never acted on."""

    def add(self, line: bytes) -> None: ...

    def clear(self) -> None: ...


class RunStamp(NamedTuple):
    """Which run wrote an entry. The fields' names are part of the format."""

    id: str  # the time of its first entry in UTC, such as 20261226-195310-482
    who: str
    operation: str


class PastRun(NamedTuple):
    stamp: RunStamp
    entries: list[Mapping[str, Any]]
    is_finished: bool  # or else its entries are still in the journal


def _parsed(line: bytes) -> Any:
    try:
        return loads(line.decode())
    except (ArithmeticError, Error, RecursionError, ValueError):
        return None


class StampedJournal:
    def __init__(self, log: Log, stored: Callable[[], State], history: History) -> None:
        self._log = log
        self._stored = stored
        self.history = history
        self._lock = threading.Lock()
        self._lines: list[bytes] = []  # as last read or written, which spares the history a second read
        self.begin("", "")

    def begin(self, operation: str, who: str) -> None:
        """The entries from now on are those of a new run."""
        self._run = RunStamp("", who, operation)

    def append(self, entry: Mapping[str, Any]) -> str:
        with self._lock:
            state = self._stored()
            if not self._run.id:
                self._run = self._run._replace(id=f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3])
            stamp = {"lineage": state.lineage, "serial": state.serial, "run": self._run._asdict()}
            line = encode({"version": VERSION, **stamp, "entry": entry})
            self._log.add(line)
            self._lines.append(line.rstrip())
        inner = entry.get("write")  # a provider's own
        kind = (inner if isinstance(inner, Mapping) else entry).get("kind")
        _log.debug("Journal entry", kind=kind, serial=state.serial)
        return self._run.id

    def entries(self) -> list[Mapping[str, Any]]:
        with self._lock:
            self._lines = self._log.lines()
            return [self._read(number, line)[1] for number, line in enumerate(self._lines, 1)]

    def last_serial(self) -> int:
        with self._lock:
            lines = self._log.lines()
            return self._read(len(lines), lines[-1])[0] if lines else self._stored().serial

    def lineages(self) -> set[str]:
        """Of the states that its entries follow, whichever is stored now."""
        records = map(_parsed, self._log.lines())
        return {str(record.get("lineage")) for record in records if isinstance(record, dict)}

    def retire(self) -> list[Diagnostic]:
        with self._lock:
            first = _parsed(self._lines[0]) if self._lines else {}
            found = []
            try:
                if "run" in first:  # 0.1.0 named none, and kept no old values
                    self.history.add(first["run"]["id"], first["serial"], self._lines)
            except Error as error:
                detail = (
                    f"{error.diagnostics[0].detail}\nThe changes were made, but undo may not know of them."
                )
                found.append(warning("The history was not updated", detail))
        self.clear()
        return found

    def clear(self) -> None:
        with self._lock:
            self._log.clear()
            self._lines = []

    def past_runs(self) -> dict[str, Callable[[], PastRun]]:
        """By id, oldest first. Each is fetched only when it is called for."""
        files = self.history.files()
        unfinished = [r for r in map(_parsed, self._log.lines()) if isinstance(r, dict) and "run" in r]

        def fetch(id: str) -> PastRun:
            last = [record for record in unfinished if record["run"]["id"] == id]
            rounds = map(self._archived, files.get(id, ()))
            # A crash can leave a journal both in its place and in the history.
            records = [record for part in rounds if part[:1] != last[:1] for record in part] + last
            return PastRun(RunStamp(**records[0]["run"]), [record["entry"] for record in records], not last)

        return {id: partial(fetch, id) for id in sorted({*files, *(r["run"]["id"] for r in unfinished)})}

    def _archived(self, name: str) -> list[dict[str, Any]]:
        records = [_parsed(line) for line in self.history.lines(name)]
        if not (records and all(isinstance(r, dict) and {"run", "entry"} <= r.keys() for r in records)):
            raise self.history.damaged(name)
        return records

    def _read(self, number: int, line: bytes) -> tuple[int, Mapping[str, Any]]:
        name = self._log.name
        way_out = "check by hand what it says was sent to AWS, then delete it."
        match _parsed(line):
            case {"version": int(version)} if version > VERSION:
                raise Error(
                    "Unsupported journal version",
                    f"{name} was left by a newer trueup (format {version}). Use that version to finish.",
                )
            case {"version": 1, "lineage": str(lineage), "serial": int(serial), "entry": dict(entry)}:
                if lineage in ("", self._stored().lineage):
                    return serial, entry
                raise Error(
                    "The journal belongs to another state",
                    f"{name} records an unfinished run on the state with lineage {lineage}, which is not the "
                    f"one stored beside it.\nPut that state back, or {way_out}",
                )
        raise Error(
            "The journal is damaged", f"Entry {number} of {name} cannot be read.\nRepair it, or {way_out}"
        )
