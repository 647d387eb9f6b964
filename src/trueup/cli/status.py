"""The status display, which keeps every command from falling silent.

A thread looks at `trueup.activity` a few times a second. It writes only to standard error: on a terminal some
rows that make way for all other output, and in a log a plain line now and then.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

from trueup import activity
from trueup.cli import process, streams
from trueup.concurrency import start_thread
from trueup.diagnostics import Error

# In seconds.
_TICK = 0.2
_PATIENCE = 1  # before a terminal shows anything
_PIPE_LAG = 0.5  # for a program such as tee to pass on to the terminal what it was given
_LINGER = 1  # that a wait stays on show, as a row of short ones would flicker
_TERMINAL_GAP, _LOG_GAP = 4, 10  # between plain lines
_LOG_SILENCE = 60  # before a log gets a line that says no more than that the command runs

_STDOUT, _STDERR = 1, 2
_ERASE = "\r\x1b[J"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"  # wide characters take more columns than they count


class Operations(Protocol):
    """What the engine has under way. The display's thread asks."""

    def counts(self) -> Sequence[activity.Count]: ...

    def under_way(self) -> Sequence[str]: ...


class Display:
    def __init__(self, command: str) -> None:
        self.operations: Operations | None = None
        self.is_logged = True  # whether anything but a terminal gets lines
        self._command = command
        self._lock = threading.RLock()  # a signal's handler may write while its thread holds this
        self._began = self._last_output = self._last_line = self._last_idle = time.monotonic()
        self._waits: dict[Hashable, tuple[activity.Wait, float]] = {}  # on show, and when last seen
        self._pauses = 0
        self._is_mid_line = False
        self._drawn: list[str] = []
        self._ended = threading.Event()

    def run(self) -> None:
        while not self._ended.wait(_TICK):
            self.update()

    def end(self) -> None:
        with self._lock:
            self._ended.set()
            self._erase()

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            self._pauses += 1
            self._erase()
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                self._last_output = time.monotonic()

    @contextmanager
    def writing(self, data: memoryview) -> Iterator[None]:
        with self.paused():
            self._is_mid_line = bytes(data[-1:]) != b"\n"
            yield

    def update(self, *, at_once: bool = False) -> None:
        with self._lock:
            if self._pauses or self._is_mid_line or self._ended.is_set():
                return
            may_prompt = any(wait.may_prompt for wait in activity.waits())
            if may_prompt:
                self._erase()
            is_terminal = os.isatty(_STDERR)
            if is_terminal and _is_taken():
                self._drawn = []  # erasing would now hit what the other program shows
            elif is_live() and not (may_prompt or self._is_piping()):
                self._draw(at_once)
            elif is_terminal:
                # What goes to a pipe or a file may never be seen, so it does not end a silence.
                silence = _TERMINAL_GAP if os.isatty(_STDOUT) else 0
                self._add_line(_TERMINAL_GAP, silence, at_once and not (may_prompt or is_live()))
            elif self.is_logged:
                self._log(at_once and not may_prompt)

    def _log(self, at_once: bool) -> None:
        """Only work that lasts earns a line, and not whatever is under way as the time comes round."""
        now = time.monotonic()
        if not any(self._activity()):
            self._last_idle = now
        if at_once or now - self._last_idle >= _LOG_GAP or now - self._last_output >= _LOG_SILENCE:
            self._add_line(_LOG_GAP, _LOG_SILENCE, at_once)

    def _activity(self) -> tuple[list[activity.Count], list[activity.Wait]]:
        now, waits = time.monotonic(), activity.waits()
        self._waits = {wait.kind: (wait, seen) for wait, seen in self._waits.values() if now - seen < _LINGER}
        self._waits |= {wait.kind: (wait, now) for wait in reversed(waits) if wait.shown_from <= now}
        waits = [wait for wait in waits if wait.shown_from > now]  # too new to name, but a sign of work
        waits += (wait for wait, _ in self._waits.values())
        operations = self.operations
        return [*(operations.counts() if operations else ()), *activity.counts()], waits

    def _is_piping(self) -> bool:
        """Whether what was just written may yet reach the terminal, and would run into the rows."""
        return time.monotonic() - self._last_output < _PIPE_LAG and not os.isatty(_STDOUT)

    def _draw(self, at_once: bool) -> None:
        """The cursor is left where the rows begin, so erasing them works even after a resize."""
        now = time.monotonic()
        if now - self._began < _PATIENCE and not (at_once or self._drawn):
            return
        from trueup.render.status import fitted

        headline = self._headline(now, _PATIENCE)
        details = self.operations.under_way() if self.operations else []
        rows = fitted([headline, *details], *_size()) if headline else []
        if not rows:
            self._erase()
        elif rows != self._drawn:
            self._drawn, self._last_line = rows, now
            text = "\r\n".join(f"\x1b[K{row}" for row in rows)
            back = f"\x1b[{len(rows) - 1}A" if rows[1:] else ""
            _write(f"\r{_NO_WRAP}{text}\x1b[J{_WRAP}\r{back}")

    def _add_line(self, gap: float, silence: float, at_once: bool) -> None:
        now = time.monotonic()
        if (at_once or now - self._last_line >= gap) and (headline := self._headline(now, silence)):
            from trueup.render.style import printable

            self._last_line = self._last_output = now
            _write(printable(headline) + "\n")

    def _headline(self, now: float, silence: float) -> str:
        """With nothing to tell, it names the command once there has been no output for `silence` seconds."""
        from trueup.render.status import elapsed_text, status_text

        text = status_text(*self._activity(), now)
        if not text and now - self._last_output >= silence:
            text = f"Still running {self._command}"
        return text and f"{text} [{elapsed_text(now - self._began)} elapsed]"

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = []
            _write(_ERASE)


_display = Display("")


@contextmanager
def showing(command: str) -> Iterator[None]:
    global _display
    display = _display = Display(command)
    streams.around_writes(display.writing)
    activity.listeners[:] = [lambda: display.update(at_once=True)]
    with suppress(Error):  # a command can do without it
        start_thread(display.run)
    try:
        yield
    finally:
        display.end()


def paused() -> AbstractContextManager[None]:
    """For while the terminal belongs to the user or to another program."""
    return _display.paused()


def reading_input() -> AbstractContextManager[None]:
    return paused() if os.isatty(0) else activity.waiting_for("standard input")


def follow(operations: Operations | None) -> None:
    _display.operations = operations


def keep_out_of_logs() -> None:
    _display.is_logged = False


def is_live() -> bool:
    """-no-color asks for no escape codes at all, and NO_COLOR only for no colours."""
    environment = process.environment()
    takes_codes = environment.color or bool(environment.first("NO_COLOR"))
    return os.isatty(_STDERR) and takes_codes and environment.first("TERM") != "dumb"


def _is_taken() -> bool:
    """Whether this is a background job, or a pager or a prompt for a password has the terminal."""
    import termios

    with suppress(OSError):  # it need not be the controlling terminal
        if os.tcgetpgrp(_STDERR) != os.getpgrp():
            return True
    try:
        return not termios.tcgetattr(_STDERR)[3] & termios.ECHO
    except termios.error:
        return True


def _size() -> tuple[int, int]:
    with suppress(OSError):
        columns, height = os.get_terminal_size(_STDERR)
        return columns or 80, height or 24
    return 80, 24


def _write(text: str) -> None:
    """Past the buffers, which another thread may hold. A closed terminal must not stop an apply halfway."""
    with suppress(OSError):
        os.write(_STDERR, text.encode(errors="backslashreplace"))
