"""The signals that stop a command."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from trueup.interrupts import STOPPING


def stop_gently(stop: Callable[[], None]) -> AbstractContextManager[None]:
    """Within it, the first signal calls `stop`, and the second ends the command at once."""
    is_stopping = False

    def handle(_number: int, _frame: object) -> None:
        nonlocal is_stopping
        if is_stopping:
            raise KeyboardInterrupt
        is_stopping = True
        stop()

    return _handled_by(handle)


def stop_at_once() -> AbstractContextManager[None]:
    return _handled_by(signal.default_int_handler)


@contextmanager
def _handled_by(handler: Any) -> Iterator[None]:
    # nohup asks for SIGHUP to be ignored.
    numbers = [n for n in STOPPING if n != signal.SIGHUP or signal.getsignal(n) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)
