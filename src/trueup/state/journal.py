"""The journal: one line of JSON for each entry, stamped with the state that it follows."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from trueup import logs
from trueup.diagnostics import Error
from trueup.state.format import encode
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


def _parsed(line: bytes) -> Any:
    try:
        return loads(line.decode())
    except (ArithmeticError, Error, RecursionError, ValueError):
        return None


class StampedJournal:
    def __init__(self, log: Log, stored: Callable[[], State]) -> None:
        self._log = log
        self._stored = stored
        self._lock = threading.Lock()

    def append(self, entry: Mapping[str, Any]) -> None:
        with self._lock:
            state = self._stored()
            self._log.add(
                encode({"version": VERSION, "lineage": state.lineage, "serial": state.serial, "entry": entry})
            )
        inner = entry.get("write")  # a provider's own
        kind = (inner if isinstance(inner, Mapping) else entry).get("kind")
        _log.debug("Journal entry", kind=kind, serial=state.serial)

    def entries(self) -> list[Mapping[str, Any]]:
        with self._lock:
            return [self._read(number, line)[1] for number, line in enumerate(self._log.lines(), 1)]

    def last_serial(self) -> int:
        with self._lock:
            lines = self._log.lines()
            return self._read(len(lines), lines[-1])[0] if lines else self._stored().serial

    def lineages(self) -> set[str]:
        """Of the states that its entries follow, whichever is stored now."""
        records = map(_parsed, self._log.lines())
        return {str(record.get("lineage")) for record in records if isinstance(record, dict)}

    def clear(self) -> None:
        with self._lock:
            self._log.clear()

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
