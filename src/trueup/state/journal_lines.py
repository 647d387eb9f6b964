"""One line of a journal, as the journal and the history both keep it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trueup.diagnostics import Error
from trueup.state.format import encode
from trueup.state.history import Saves
from trueup.values.json import loads

VERSION = 1


class Origin(NamedTuple):
    """What is behind a run. The fields' names are part of the format, and those not known are left out."""

    actor: str = ""
    commit: str = ""
    job: str = ""


class RunStamp(NamedTuple):
    """Which run wrote an entry. The fields' names are part of the format."""

    id: str  # the time of its first entry in UTC, such as 20261226-195310-482
    who: str
    operation: str
    origin: Origin = Origin()

    def to_json(self) -> dict[str, str]:
        known = {name: text for name, text in self.origin._asdict().items() if text}
        return {"id": self.id, "who": self.who, "operation": self.operation, **known}


class Line(NamedTuple):
    lineage: str
    serial: int  # of the state that was stored when the entry was made
    run: RunStamp | None  # 0.1.0 named none, and kept no old values
    entry: Mapping[str, Any]

    def encoded(self) -> bytes:
        stamp = {"lineage": self.lineage, "serial": self.serial, "run": self.run and self.run.to_json()}
        return encode({"version": VERSION, **stamp, "entry": self.entry})


def decoded(text: bytes) -> Any:
    try:
        return loads(text.decode())
    except (ArithmeticError, Error, RecursionError, ValueError):
        return None


def parse_line(text: bytes) -> Line | None:
    """None if it is damaged, or of another version."""
    match document := decoded(text):
        case {"version": 1, "lineage": str(lineage), "serial": int(serial), "entry": dict(entry)}:
            match document.get("run"):
                case {"id": str(id), "who": str(who), "operation": str(operation), **more}:
                    origin = Origin(*(str(more.get(name) or "") for name in Origin._fields))
                    return Line(lineage, serial, RunStamp(id, who, operation, origin), entry)
            return Line(lineage, serial, None, entry)
    return None


def likely_saves(first: Line, last: Line, stored: int, *, moved_on: bool = False) -> Saves:
    """Those of a run that did not note its own. `stored` is the state's serial now.

    A run may save once before its first entry. After its last come the save that this announces, if it is
    an announcement, and the final one.
    """
    later = 0 if moved_on else 2 if last.entry.get("kind") == "saving" else 1
    return Saves(first.serial - 1, max(last.serial, min(stored, last.serial + later)))


class Ending(NamedTuple):
    """What the engine knows of how the journal's run ended."""

    is_partial: bool = False  # it failed, was interrupted or was killed
    # Entries for the history alone, which say what became of each write that has no result.
    outcomes: Sequence[Mapping[str, Any]] = ()
    moved_on: bool = False  # someone else has stored the state since
    finishes: bool = False  # it applied the whole configuration, so earlier runs have left nothing to do
