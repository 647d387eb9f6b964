"""How installing tells the user what it is doing."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from trueup.diagnostics import Diagnostic


class InstallObserver(Protocol):
    def step(self, text: str) -> None: ...

    def warn(self, warning: Diagnostic) -> None: ...

    def download(self, label: str, size: int | None) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to call with the size of each piece that arrives."""
