"""A command on a terminal of its own, where Ctrl-C and a hang-up work as they do for a user."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import suppress

# Under nohup, the command would inherit a SIGHUP that is ignored.
_LOGIN = """
import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.login_tty(0)
os.execvp(sys.argv[1], sys.argv[1:])
"""


class Terminal:
    def __init__(self, project, *arguments, program=(sys.executable, "-m", "trueup"), env=None):
        self._end, other = pty.openpty()
        termios.tcsetwinsize(other, (24, 200))  # so that no expected text is wrapped
        self.shown, self._position = "", 0
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _LOGIN, *program, *arguments],
            cwd=project.dir,
            env=project.environment({"TERM": "xterm", **(env or {})}),
            stdin=other,
        )
        os.close(other)

    def expect(self, text):
        """Waits for the text, after what was last expected."""
        deadline = time.monotonic() + 120  # the status display never falls silent
        while text not in self.shown[self._position :]:
            assert self._read() and time.monotonic() < deadline, self.shown
        self._position = self.shown.index(text, self._position) + len(text)

    def type(self, text):
        os.write(self._end, text.encode())

    def wait(self):
        while self._read():
            pass
        return self.process.wait(120)

    def hang_up(self):
        os.close(self._end)
        self._end = os.open(os.devnull, os.O_RDWR)

    def _read(self):
        assert select.select([self._end], [], [], 120)[0], self.shown
        data = b""
        with suppress(OSError):  # the command has ended
            data = os.read(self._end, 65536)
        self.shown += data.decode(errors="replace")
        return data

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._end)
