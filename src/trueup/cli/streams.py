"""Standard output and standard error, written whole or remembered as failed.

A write never raises, as that could cost an apply the results of its calls in flight.
The command fails at its end instead.
"""

import io
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

_around_write: Callable[[memoryview], AbstractContextManager[object]] = nullcontext


class _Descriptor(io.FileIO):
    """After a failure it drops the rest, so that the output has no hole in its middle."""

    failure: OSError | None = None

    def write(self, data: object, /) -> int:
        view = memoryview(data)  # type: ignore[arg-type]
        with _around_write(view):
            return self._send(view)

    def _send(self, view: memoryview) -> int:
        while not self.failure:
            try:
                return os.write(self.fileno(), view)  # the buffer above sends what a short write leaves
            except BlockingIOError:  # another program has made a shared pipe non-blocking
                import select

                select.select([], [self], [])
            except OSError as error:
                self.failure = error
        return view.nbytes


_descriptors: dict[str, _Descriptor] = {}


def take_over() -> None:
    """They get a buffer even under PYTHONUNBUFFERED, where Python would not notice a short write."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller; the state file must not get its number
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), mode, closefd=False))  # noqa: SIM115
    for name, label in (("stdout", "Standard output"), ("stderr", "Standard error")):
        old = getattr(sys, name)
        _descriptors[label] = _Descriptor(old.fileno(), "w", closefd=False)
        buffer = io.BufferedWriter(_descriptors[label])
        setattr(
            sys, name, io.TextIOWrapper(buffer, old.encoding, old.errors, line_buffering=name == "stderr")
        )


def around_writes(context: Callable[[memoryview], AbstractContextManager[object]]) -> None:
    """Lets the status display make way for whatever is written, by whoever."""
    global _around_write
    _around_write = context


def are_whole() -> bool:
    """Whether all that was written to them has arrived."""
    sys.stdout.flush()
    sys.stderr.flush()
    return not any(descriptor.failure for descriptor in _descriptors.values())


def fault() -> str:
    """What went wrong, if anything. A reader that went away, as `head` does, is nothing to complain of."""
    for label, descriptor in _descriptors.items():
        if descriptor.failure and not isinstance(descriptor.failure, BrokenPipeError):
            return f"{label} is cut short: {descriptor.failure.strerror}."
    return ""


class OutputLost(Exception):
    """Ends a command at a point where it is safe to. The fault is reported on the way out."""
