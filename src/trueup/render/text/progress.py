"""Progress: a live display on a terminal, and plain lines in a log."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from time import monotonic
from typing import TYPE_CHECKING

from trueup.config.addresses import Address
from trueup.engine.runtime.events import Observer, Operation
from trueup.render.style import printable
from trueup.render.text.state import label
from trueup.values.text import one_line

if TYPE_CHECKING:
    from rich.status import Status

# What it is called while it runs, and when it is done.
_WORDS: dict[Operation, tuple[str, str]] = {
    "refresh": ("Refreshing state", ""),
    "import": ("Importing", "Import"),
    "read": ("Reading", "Read"),
    "create": ("Creating", "Creation"),
    "update": ("Modifying", "Modifications"),
    "delete": ("Destroying", "Destruction"),
    "open": ("Opening", "Opening"),
    "renew": ("Renewing", "Renewal"),
    "close": ("Closing", "Closing"),
}
_LISTED = 8  # of the operations under way; one batch can hold a thousand
_REMINDER = 10  # seconds between "Still ..." lines
_PATIENCE = 0.5  # seconds before a live display is worth its import


class Progress(Observer):
    """Lines are gathered, and written whenever the engine waits. `pause` it before writing anything else."""

    def __init__(
        self, write: Callable[[str], None], live: bool, clock: Callable[[], float] = monotonic
    ) -> None:
        self._write = write
        self._live = live
        self._clock = clock
        self._lines: list[str] = []
        self._running: dict[tuple[Address, Operation], float] = {}
        self._done = 0
        self._began = self._reminded = self._drawn = 0.0
        self._status: Status | None = None

    def started(self, address: Address, operation: Operation, id: str) -> None:
        now = self._clock()
        if not self._running and not self._done:
            self._began = now
        self._running[address, operation] = now
        if not self._live and self._is_listed(address, operation):
            self._lines.append(f"{label(address)}: {_WORDS[operation][0]}...{_id(id)}")

    def finished(self, address: Address, operation: Operation, id: str) -> None:
        began = self._end(address, operation)
        if (noun := _WORDS[operation][1]) and self._is_listed(address, operation):
            self._lines.append(f"{label(address)}: {noun} complete after {self._since(began)}{_id(id)}")

    def failed(self, address: Address, operation: Operation) -> None:
        self._end(address, operation)

    def provisioner_output(self, address: Address, line: str) -> None:
        self._lines.append(f"{label(address)} (local-exec): {printable(line)}")
        self._flush()

    def waiting(self) -> None:
        now = self._clock()
        if not self._live:
            self._remind(now)
        elif self._running and now - self._began >= _PATIENCE and now - self._drawn >= 0.1:
            self._drawn = now
            self._draw()
        self._flush()

    def pause(self) -> None:
        if self._status:
            with suppress(OSError):
                self._status.stop()
        self._status, self._done = None, 0
        self._running.clear()
        self._flush()

    def _is_listed(self, address: Address, operation: Operation) -> bool:
        return True

    def _end(self, address: Address, operation: Operation) -> float:
        self._done += 1
        return self._running.pop((address, operation), None) or self._clock()

    def _since(self, began: float) -> str:
        minutes, seconds = divmod(int(self._clock() - began), 60)
        return f"{minutes}m{seconds}s" if minutes else f"{seconds}s"

    def _under_way(self, running: dict[tuple[Address, Operation], float]) -> list[str]:
        lines = [
            f"{label(address)}: Still {_WORDS[operation][0].lower()}... [{self._since(began)} elapsed]"
            for (address, operation), began in islice(running.items(), _LISTED)
        ]
        return [*lines, f"... and {len(running) - _LISTED} more"] if len(running) > _LISTED else lines

    def _remind(self, now: float) -> None:
        oldest = next(iter(self._running.values()), now)
        if now - max(oldest, self._reminded) >= _REMINDER:
            self._reminded = now
            self._lines += self._under_way({k: t for k, t in self._running.items() if now - t >= _REMINDER})

    def _draw(self) -> None:
        from rich.status import Status
        from rich.text import Text

        head = f"{self._done} done, {len(self._running)} under way"
        text = Text("\n  ".join([head, *self._under_way(self._running)]), no_wrap=True, overflow="ellipsis")
        with suppress(OSError):
            if self._status:
                self._status.update(text)
            else:
                self._status = Status(text, refresh_per_second=8)
                self._status.start()

    def _flush(self) -> None:
        text, self._lines = "\n".join(self._lines), []
        # A full disk or a closed terminal must not stop an apply halfway.
        with suppress(OSError):
            if text and self._status:
                self._status.console.out(text, highlight=False)
            elif text:
                self._write(text)


def _id(id: str) -> str:
    return f" [id={one_line(id)}]" if id else ""
