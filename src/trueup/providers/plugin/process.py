"""Starts a provider's process, and makes sure that it ends with ours."""

from __future__ import annotations

import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from trueup.concurrency import start_thread
from trueup.diagnostics import Code, Error
from trueup.environment import Environment, whole_seconds
from trueup.logs import DEBUG, LEVELS, OFF, Log, level_name
from trueup.providers.plugin.secrets import environment_secrets

# A public constant, by which a provider knows that it was started as a plugin.
MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
START_TIMEOUT = "TRUEUP_PROVIDER_START_TIMEOUT"  # in seconds
TAIL_LINES = 30
SMALL_BINARY = 100_000_000  # bytes

# Providers outlive a dead parent. So a shell first forks a watcher and then becomes the provider. The
# watcher waits on a pipe that only we hold, which closes however we end, and then kills their process group.
# Linux's PDEATHSIG would not do: it fires when the starting thread ends, and macOS lacks it.
GUARD = """
exec 3<&0 </dev/null
(read -r _ <&3; rm -rf "$1"; kill -s KILL 0) >/dev/null 2>&1 &
exec "$0" 3<&-
"""

LOG_LINE = re.compile(r'\{"@|\d{4}[-/]\d\d[-/]\d\d|\[(TRACE|DEBUG|INFO|WARN|ERROR)\]')
LOG_LEVEL = re.compile(r'"@level":"(trace|debug|info|warn|error)"|\[(TRACE|DEBUG|INFO|WARN|ERROR)\]')
CRASH_LINE = re.compile(r"panic: |fatal error: |Traceback ")

_log, _provider_log = Log("trueup.plugin"), Log("provider.plugin")


class Handshake(NamedTuple):
    protocol: int
    target: str  # as gRPC names it


class Process:
    def __init__(self, name: str, binary: str, environment: Environment) -> None:
        self.name = name
        self._timeout = whole_seconds(START_TIMEOUT, environment.provider_start_timeout or "60")
        self.deadline = time.monotonic() + self._timeout  # for the whole start
        self._secrets = set(environment_secrets(environment.variables))
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        # There is no TLS, so the folder's mode guards the socket. A socket's path holds about 100 bytes.
        parent = tempfile.gettempdir()
        self._folder = tempfile.mkdtemp(prefix="trueup-", dir=parent if len(parent) < 60 else "/tmp")
        self._directory, self._socket = environment.directory, ""
        self._child = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, environment.path(binary), self._folder],
            cwd=environment.directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_tuning(environment.path(binary)) | _environment(environment.variables, name, self._folder),
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        _log.info("Plugin started", provider=name, pid=self._child.pid)
        assert self._child.stderr
        self._reader = start_thread(partial(self._keep_tail, self._child.stderr))

    def handshake(self, stopped: threading.Event) -> Handshake:
        fields = self._first_line(stopped).split("|")
        if len(fields) < 5 or fields[0] != "1":
            raise self.failure("Provider did not start", "its first line is not a plugin's handshake")
        _, version, network, address, kind, *_ = fields
        if version not in ("5", "6") or kind != "grpc":
            raise self.failure(
                "Incompatible provider",
                f"it speaks plugin protocol {version} over {kind}; trueup speaks 5 and 6 over grpc",
            )
        if network != "unix":
            raise self.failure("Incompatible provider", f"it listens on {network}, not on a Unix socket")
        # Older providers put their socket in TMPDIR. That stays the user's, as programs leave files there.
        self._socket = os.path.join(self._directory, address)
        with suppress(OSError):
            os.chmod(self._socket, 0o600)
        assert self._child.stdout
        start_thread(partial(_discard, self._child.stdout))
        return Handshake(int(version), f"unix:{address}")

    def hide(self, secrets: Iterable[str]) -> None:
        self._secrets |= set(secrets)

    def failure(self, title: str, cause: str, code: Code | None = None) -> Error:
        """Ends the process, and describes it with its last words."""
        self.kill()
        self._reader.join(1)
        tail = self._hidden("\n".join(f"  {line}" for line in list(self._tail)))
        tail = "\n".join(line[:300] for line in tail.splitlines())
        words = f" Its last output:\n\n{tail}" if tail else ""
        return Error(title, f'The provider "{self.name}" failed: {cause}.{words}', code=code)

    def hung(self) -> Error:
        cause = f"it gave no answer in {self._timeout} seconds. On a slow machine, raise {START_TIMEOUT}"
        return self.failure("Provider did not start", cause)

    def ending(self, patience: float) -> str:
        """How the process ended, or nothing if it still runs."""
        try:
            status = self._child.wait(patience)
        except subprocess.TimeoutExpired:
            return ""
        return f"it was ended by signal {-status}" if status < 0 else f"it exited with status {status}"

    def kill(self) -> None:
        assert self._child.stdin
        if self._child.stdin.closed:
            return
        # The watcher keeps the group alive until the pipe closes, so its id cannot have been reused.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.stdin.close()
        self._child.wait()
        if self._socket and Path(self._socket).is_socket():
            Path(self._socket).unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _hidden(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "(sensitive value)")
        return text

    def _log_line(self, line: str) -> None:
        found = LOG_LEVEL.search(line)
        level = LEVELS[(found[1] or found[2]).upper()] if found else DEBUG
        _provider_log.write(level, "Output", {"provider": self.name, "line": self._hidden(line)})

    def _first_line(self, stopped: threading.Event) -> str:
        assert self._child.stdout
        descriptor, data = self._child.stdout.fileno(), b""
        while b"\n" not in data and len(data) < 65536:
            if stopped.is_set():
                raise self.failure(
                    "Interrupted", "the run was interrupted while it was starting", Code.INTERRUPTED
                )
            if time.monotonic() > self.deadline:
                raise self.hung()
            if select.select([descriptor], [], [], 0.1)[0]:
                chunk = os.read(descriptor, 4096)
                if not chunk:
                    raise self.failure("Provider did not start", self.ending(1) or "it closed its output")
                data += chunk
        return data.partition(b"\n")[0].decode(errors="replace").strip()

    def _keep_tail(self, stream: IO[bytes]) -> None:
        """Logs can hold whole HTTP bodies, so only a crash report is kept once the provider has logged."""
        logging = crashed = False
        with stream:
            for raw in stream:
                line = raw.decode(errors="replace").rstrip()
                if line and _provider_log.level < OFF:
                    self._log_line(line)
                if not crashed and CRASH_LINE.match(line):
                    self._tail.clear()
                    crashed = True
                if LOG_LINE.match(line):
                    # A JSON entry is one line. A plain one may go on over the next.
                    logging = logging or not line.startswith("{")
                elif line and (len(self._tail) < TAIL_LINES if crashed else not logging):
                    self._tail.append(line)


def _discard(stream: IO[bytes]) -> None:
    with stream:
        while stream.read(65536):
            pass


def _tuning(binary: str) -> dict[str, str]:
    """Go collects a small heap every few calls. A large provider's heap is large, and is left as it is."""
    with suppress(OSError):
        if os.path.getsize(binary) < SMALL_BINARY:
            return {"GOGC": "400"}
    return {}


def _environment(environ: Mapping[str, str], name: str, folder: str) -> dict[str, str]:
    inherited = {key: value for key, value in environ.items() if not key.startswith(("TF_LOG", "PLUGIN_"))}
    return inherited | {
        "TF_PLUGIN_MAGIC_COOKIE": MAGIC_COOKIE,
        "PLUGIN_PROTOCOL_VERSIONS": "5,6",
        "PLUGIN_UNIX_SOCKET_DIR": folder,
        "TF_LOG_SDK": level_name(_provider_log.level),
        f"TF_LOG_PROVIDER_{name.upper().replace('-', '_')}": level_name(_provider_log.level),
    }
