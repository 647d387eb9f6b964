"""Where one workspace's state and its journal are kept."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from trueup.diagnostics import Diagnostic
from trueup.state.journal_lines import Ending
from trueup.state.model import State


class Journal(Protocol):
    """Notes on writes that the stored state may not show yet. Safe to use from any thread."""

    def prepare(self) -> None:
        """Raises if no entry could be kept. It is called before any provider writes."""

    def warnings(self) -> list[Diagnostic]:
        """About where entries went or stayed, since it was last asked."""

    def append(self, entry: Mapping[str, Any]) -> str:
        """Stamps the entry with the stored lineage and serial, makes it durable, and gives the run's id."""

    def entries(self) -> list[Mapping[str, Any]]:
        """What earlier runs left for this lineage, oldest first."""

    def last_serial(self) -> int:
        """Of the state that was stored when the last entry was made."""

    def retire(self, ending: Ending) -> list[Diagnostic]:
        """Moves the entries to the history. Whatever fails here is only a warning."""


class Backend(Protocol):
    @property
    def journal(self) -> Journal: ...

    def lock(self, operation: str, timeout: float = 0) -> AbstractContextManager[None]: ...

    def read(self) -> State:
        """The stored state; an empty one only if none was ever written."""

    def write(self, state: State) -> None:
        """Stores a state whose content changed, or that has no lineage yet; sets its lineage and serial."""
