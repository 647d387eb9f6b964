"""A command that is running, and what it left behind."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def without_progress(text):
    """Without the lines that tell of slow work. A busy machine can add them to any run."""
    return re.sub(r"(?m)^(.* \[[\dms]+ elapsed\]\n)+(\.\.\. and \d+ more\n)?", "", text)


@dataclass(frozen=True)
class Result:
    code: int  # Negative for a signal.
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def errors(self):
        """Standard error as it is on an idle machine."""
        return without_progress(self.stderr)

    @property
    def text(self):
        """The output on one line, for finding a sentence that may be wrapped."""
        return " ".join(self.output.split())


class Running:
    """`launch` takes the three streams, and gives something like a Popen that leads its own session."""

    def __init__(self, launch, stdin):
        self._result = None
        self._files = [tempfile.TemporaryFile("a+b") for _ in range(2)]  # noqa: SIM115
        if stdin is None:
            reader, writer = os.pipe()
            source, self._keyboard = os.fdopen(reader, "rb"), os.fdopen(writer, "wb", 0)
        else:
            source = self._keyboard = tempfile.TemporaryFile()  # noqa: SIM115
            source.write(stdin.encode())
            source.seek(0)
        with source:
            self._process = launch([file.fileno() for file in (source, *self._files)])
        self.pid = self._process.pid

    @property
    def output(self):
        return self._result.output if self._result else "".join(self._read())

    @property
    def is_running(self):
        return self._process.poll() is None

    def expect(self, text):
        wait_until(lambda: text in self.output or not self.is_running)
        assert text in self.output, self.output

    def type(self, text):
        self._keyboard.write(text.encode())

    def send_signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        """kill -9, and wait."""
        if self.is_running:
            with suppress(ProcessLookupError):
                self.send_signal(signal.SIGKILL)
        return self.wait()

    def wait(self):
        self._keyboard.close()
        if not self._result:
            wait_until(lambda: not self.is_running, seconds=3600)
            self._result = Result(self._process.poll(), *self._read())
        return self._result

    def close(self):
        if self.is_running:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.kill()
        for file in self._files:
            file.close()

    def _read(self):
        numbers = [file.fileno() for file in self._files]
        return [os.pread(n, os.fstat(n).st_size, 0).decode(errors="replace") for n in numbers]


def spawn(command, cwd, env, streams):
    stdin, stdout, stderr = streams
    return subprocess.Popen(
        command, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


class ForkServer:
    def __init__(self, script="fork_server.py"):
        self._requests, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", Path(__file__).with_name(script)]
            self._process = subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL)

    def fork(self, arguments, cwd, env, streams):
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._requests, [b"."], [*streams, theirs.fileno()])
        ours.sendall(json.dumps({"arguments": arguments, "cwd": str(cwd), "env": env}).encode() + b"\n")
        return _Fork(ours)

    def close(self):
        self._requests.close()
        self._process.wait()


class _Fork:
    def __init__(self, line):
        with line:
            self._line = line.makefile("rb", buffering=0)
        self.pid = int(self._line.readline())
        self._code = None
        self._lock = threading.Lock()  # a fault polls from the sandbox's thread

    def poll(self):
        with self._lock:
            if self._code is None and select.select([self._line], [], [], 0)[0]:
                with self._line:
                    self._code = int(self._line.readline())
        return self._code
