"""A run announces its saves in the journal, so that recovery can tell them from other people's."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from trueup.diagnostics import Error
from trueup.engine.stored.state_updates import fingerprint
from trueup.state.backend import Backend, Journal
from trueup.state.model import State
from trueup.values.json import dumps


class Announcing:
    """The backend of one apply, and its journal."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.lock, self.read = backend.lock, backend.read
        self.entries, self.retire = backend.journal.entries, backend.journal.retire
        self.prepare, self.warnings = backend.journal.prepare, backend.journal.warnings
        self.last_serial = backend.journal.last_serial
        self.is_needed = False  # whether there are entries that will outlive the next save
        self._turn = threading.Lock()  # no entry may come between a save and its announcement

    @property
    def journal(self) -> Self:
        return self

    def append(self, entry: Mapping[str, Any]) -> str:
        with self._turn:
            run = self._backend.journal.append(entry)
            self.is_needed = True
            return run

    def write(self, state: State) -> None:
        with self._turn:
            if self.is_needed:
                with suppress(Error):  # without this entry, recovery is only more careful
                    self._backend.journal.append(_announcement(state))
            self._backend.write(state)


def _announcement(state: State) -> dict[str, Any]:
    objects = sorted((str(address), address.deposed, fingerprint(o)) for address, o in state.objects.items())
    return {"kind": "saving", "objects": hashlib.sha256(dumps(objects).encode()).hexdigest()}


def has_moved_on(state: State, journal: Journal, last: Mapping[str, Any]) -> bool:
    """Whether the stored state is neither the one that the last entry followed nor the one it announced."""
    saves = state.serial - journal.last_serial()
    return saves != 0 and not (saves == 1 and last == _announcement(state))
