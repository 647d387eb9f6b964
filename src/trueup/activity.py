"""What the process is doing at this moment: the work that it counts, and what it waits for.

Like the log, it serves the whole process, and any layer or thread may report to it. A display reads it when
it likes, so reporting costs next to nothing. No text may hold a sensitive value.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_LONG = 2  # seconds of expected work, from which a display hears of it at once


class Count:
    """Work of `total` parts, which should take `seconds`. Either is 0 if it is not known."""

    def __init__(
        self, what: str, total: int, seconds: float = 0, *, in_bytes: bool = False, is_even: bool = True
    ) -> None:
        self.is_even = is_even  # whether its parts take about the same time each
        self.what, self.total, self.seconds, self.in_bytes = what, total, seconds, in_bytes
        self.done = 0
        self.began = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, parts: int = 1) -> None:
        with self._lock:
            self.done += parts


class Wait:
    def __init__(
        self,
        what: str,
        patience: float = 0,
        may_prompt: bool = False,
        until: float | None = None,
        service: str = "",
    ) -> None:
        self.what, self.may_prompt = what, may_prompt
        self.kind = service or (what, until)  # a display names one wait of each
        self.ends = until and time.monotonic() + until - time.time()
        self.shown_from = time.monotonic() + patience if patience else 0


_counts: list[Count] = []
_waits: list[Wait] = []
listeners: list[Callable[[], object]] = []  # called when a display should not wait for its next look


def counts() -> list[Count]:
    return _counts.copy()


def waits() -> list[Wait]:
    return _waits.copy()


@contextmanager
def counting(
    what: str, total: int, seconds: float = 0, *, in_bytes: bool = False
) -> Iterator[Callable[..., None]]:
    """Any thread calls the result after each part, or with a number of parts."""
    count = Count(what, total, seconds, in_bytes=in_bytes)
    with _listed(count, _counts, is_urgent=seconds >= _LONG):
        yield count.advance


def counted(what: str, items: Collection[T]) -> Iterator[T]:
    """For a loop. Each item is done when the next is asked for."""
    with counting(what, len(items)) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def waiting_for(
    what: str, *, patience: float = 1, may_prompt: bool = False, until: float | None = None, service: str = ""
) -> Iterator[None]:
    """It is named after `patience` seconds, and counted down to `until`, in seconds since the epoch.

    With `may_prompt`, another program may ask on the terminal. Of the waits for one `service`, only the
    oldest is named.
    """
    with _listed(Wait(what, patience, may_prompt, until, service), _waits, is_urgent=may_prompt):
        yield


@contextmanager
def _listed(entry: T, entries: list[T], *, is_urgent: bool) -> Iterator[None]:
    entries.append(entry)
    try:
        if is_urgent:
            for listener in listeners:
                listener()
        yield
    finally:
        entries.remove(entry)
