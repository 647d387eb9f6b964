"""The engine's operations: a line for each, and what the status display shows of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from time import monotonic

from trueup.aws.route53.api.rate_limit import seconds_to_write
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.durations import moment_text
from trueup.engine.runtime.events import Operation, Tally
from trueup.providers.changes import Change
from trueup.render.status import elapsed_text
from trueup.render.style import printable
from trueup.render.text.state import label
from trueup.values.text import one_line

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


class Progress(Tally):
    """Lines are gathered, and written whenever the engine waits. `pause` it before writing anything else."""

    def __init__(
        self,
        write: Callable[[str], None],
        live: bool,
        clock: Callable[[], float] = monotonic,
        is_listed: Callable[[Address, Operation], bool] = lambda *_: True,
    ) -> None:
        super().__init__()
        self._is_listed = is_listed  # whether an operation gets lines of its own
        self._write = write
        self._live = live  # whether the status display shows what is under way
        self._clock = clock
        self._lines: list[str] = []
        self._running: dict[tuple[Address, Operation], float] = {}
        self._drains: set[tuple[str, int | None]] = set()  # each cause and end gets one line
        self._reminded = 0.0

    def started(self, address: Address, operation: Operation, id: str) -> None:
        super().started(address, operation, id)
        self._running[address, operation] = self._clock()
        if not self._live and self._is_listed(address, operation):
            self._lines.append(f"{label(address)}: {_WORDS[operation][0]}...{_id(id)}")

    def finished(self, address: Address, operation: Operation, id: str) -> None:
        super().finished(address, operation, id)
        began = self._running.pop((address, operation), None) or self._clock()
        if (noun := _WORDS[operation][1]) and self._is_listed(address, operation):
            self._lines.append(f"{label(address)}: {noun} complete after {self._since(began)}{_id(id)}")

    def failed(self, address: Address, operation: Operation) -> None:
        super().failed(address, operation)
        self._running.pop((address, operation), None)

    def provisioner_output(self, address: Address, type: str, line: str) -> None:
        self._lines.append(f"{label(address)} ({type}): {printable(line)}")
        self._flush()

    def draining(self, address: Address, cause: str, until: int | None) -> None:
        if (cause, until) not in self._drains:
            self._drains.add((cause, until))
            self._lines.append(
                f"{label(address)}: Waiting until {moment_text(until)}, as the old answer of "
                f"{one_line(cause)} may be cached"
            )

    def waiting(self) -> None:
        if not self._live:
            self._remind(self._clock())
        self._flush()

    def pause(self) -> None:
        super().pause()
        self._running.clear()
        self._drains.clear()
        self._flush()

    def under_way(self) -> list[str]:
        """Another thread asks, so it works on a copy."""
        return self._under_way(self._running.copy()) if self.counts() else []

    def _since(self, began: float) -> str:
        return elapsed_text(self._clock() - began)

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

    def _flush(self) -> None:
        text, self._lines = "\n".join(self._lines), []
        if text:
            with suppress(OSError):  # a full disk or a closed terminal must not stop an apply halfway
                self._write(text)


def seconds_to_apply(changes: Sequence[Change]) -> float:
    records = [change for change in changes if change.address.type == RECORD]
    zones = [change for change in changes if change.address.type == ZONE]
    new_zones = sum(change.writes and not change.before for change in zones)
    zone_ids = (value["zone_id"] for change in records for value in (change.before, change.after) if value)
    return seconds_to_write(
        changes=sum(1 + (change.writes and bool(change.before)) for change in records),
        new_zones=new_zones,
        calls=len(zones) + len({id for id in zone_ids if isinstance(id, str)}),
    )


def _id(id: str) -> str:
    return f" [id={one_line(id)}]" if id else ""
