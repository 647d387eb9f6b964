"""Steps that a signal must not cut in half, such as taking a lock or saving a state."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

postponement_listeners: list[Callable[[], object]] = []  # called in the signal's handler


@contextmanager
def postponed() -> Iterator[None]:
    """A signal that would raise `KeyboardInterrupt` does so after the block. A second one does so at once.

    A signal with a handler of its own is left to that. An error of the block wins, as it has more to say.
    """
    is_due = False

    def handle(_number: int, _frame: object) -> None:
        nonlocal is_due
        if is_due:
            raise KeyboardInterrupt
        is_due = True
        for listener in postponement_listeners:
            listener()

    numbers = []
    if threading.current_thread() is threading.main_thread():  # no other is ever interrupted
        numbers = [number for number in STOPPING if signal.getsignal(number) is signal.default_int_handler]
    try:
        for number in numbers:
            signal.signal(number, handle)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
    if is_due:
        raise KeyboardInterrupt
