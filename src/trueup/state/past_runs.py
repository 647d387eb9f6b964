"""Reads the history and the journal as one series of runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from trueup.diagnostics import Diagnostic, Error, warning
from trueup.state.history import Contents, History, HistoryFile, Saves, by_run, lineage_tag
from trueup.state.journal import StampedJournal
from trueup.state.journal_lines import Ending, Line, RunStamp, likely_saves, parse_line
from trueup.state.model import State


class PastRun(NamedTuple):
    stamp: RunStamp  # only the id, if none of its entries can be read
    entries: list[Mapping[str, Any]]
    lineage: str
    saves: Saves
    is_finished: bool  # or else its entries are still in the journal
    is_partial: bool  # it left work for the next run
    has_outcomes: bool  # every write that lacks a result happened, unless an entry says otherwise
    faults: list[Diagnostic]  # about what could not be read


class PastRuns:
    """Each run is fetched only when it is called for. `ending` is what recovery made of the journal."""

    def __init__(self, journal: StampedJournal, state: State, ending: Ending | None = None) -> None:
        self.state, self._ending = state, ending
        self._history: History = journal.history
        self._contents = cache(self._history.read)
        self.faults: list[Diagnostic] = []  # of the journal
        self._unfinished = self._read_journal(journal)
        self._files = by_run(map(self._with_lineage, self._history.files()), state)
        self.ids = list({**self._files, **self._unfinished})  # oldest first
        self.index = self._history.index(state.lineage)
        self.fetch: Callable[[str], PastRun] = cache(self._fetch)

    def _read_journal(self, journal: StampedJournal) -> dict[str, list[Line]]:
        runs: dict[str, list[Line]] = {}
        try:
            texts = journal.pending()
        except Error as error:
            self.faults.append(warning(error.diagnostics[0].title, error.diagnostics[0].detail))
            return runs
        for number, line in ((number, parse_line(text)) for number, text in texts.items()):
            if line is None:
                detail = f"Entry {number} of {journal.name} cannot be read."
                self.faults.append(warning("The journal is damaged", detail))
            elif line.run:
                runs.setdefault(line.run.id, []).append(line)
        return runs

    def _with_lineage(self, file: HistoryFile) -> HistoryFile:
        """Version 1 has it only inside the file."""
        if file.lineage:
            return file
        first = next(filter(None, map(parse_line, self._contents(file.name).lines)), None)
        return file._replace(lineage=lineage_tag(first.lineage)) if first else file

    def _fetch(self, id: str) -> PastRun:
        rounds = [self._archived(file, self._contents(file.name)) for file in self._files.get(id, ())]
        lines = self._unfinished.get(id)
        # A crash can leave a journal both in its place and in the history.
        if lines and not any(lines[0].entry in each.entries for each in rounds):
            rounds.append(self._in_journal(lines))
        readable = [each for each in rounds if each.entries] or rounds
        return readable[-1]._replace(
            entries=[entry for each in rounds for entry in each.entries],
            saves=Saves(readable[0].saves.first, readable[-1].saves.last),
            is_partial=rounds[-1].is_partial,
            faults=[fault for each in rounds for fault in each.faults],
        )

    def _archived(self, file: HistoryFile, contents: Contents) -> PastRun:
        lines = [line for line in map(parse_line, contents.lines) if line]
        fault = contents.fault
        if len(lines) < len(contents.lines):
            fault = self._history.damaged(file.name)
        saves = contents.saves or Saves(file.serial, file.serial)
        if lines and not contents.saves:
            saves = likely_saves(lines[0], lines[-1], self.state.serial)
        return PastRun(
            _stamp(file.run, lines),
            [line.entry for line in lines],
            lines[0].lineage if lines else "",
            saves,
            is_finished=True,
            is_partial=file.is_partial,
            has_outcomes=contents.saves is not None and not fault,
            faults=[fault] if fault else [],
        )

    def _in_journal(self, lines: Sequence[Line]) -> PastRun:
        ending = self._ending or Ending()
        return PastRun(
            _stamp("", lines),
            [*(line.entry for line in lines), *ending.outcomes],
            lines[0].lineage,
            likely_saves(lines[0], lines[-1], self.state.serial, moved_on=ending.moved_on),
            is_finished=False,
            is_partial=True,
            has_outcomes=self._ending is not None,
            faults=[],
        )


def _stamp(id: str, lines: Sequence[Line]) -> RunStamp:
    stamp = next((line.run for line in lines if line.run), RunStamp(id, "", ""))
    return stamp._replace(id=id or stamp.id)
