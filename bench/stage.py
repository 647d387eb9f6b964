"""The sandbox and a scratch folder, in which commands are prepared and measured."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import data
from tests.support.aws import Aws

LATENCY = 0.03
METER = Path(__file__).with_name("meter.py")


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    requests: int
    throttled: int
    writes: int
    code: int
    output: str


class Failed(Exception):
    """A run did not do its job, so its figures mean nothing."""


class Stage:
    def __init__(self, aws: Aws, root: Path, proxy: str) -> None:
        self.aws = aws
        self._root = root
        # Nothing is inherited: no real account, no tuning, and no ban on writing bytecode.
        self._environment = {
            "AWS_ACCESS_KEY_ID": "bench",
            "AWS_SECRET_ACCESS_KEY": "bench-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "CHECKPOINT_DISABLE": "1",
            "HOME": str(self.folder()),
            "LANG": "C.UTF-8",
            "PATH": os.environ["PATH"],
            "http_proxy": proxy,
            "https_proxy": proxy,
            "no_proxy": "127.0.0.1,localhost",
        }

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root))

    def clear(self) -> None:
        self.aws.reset()
        self.aws.record_quota = 20_000

    def prepare(self, folder: Path, *command: str | Path) -> None:
        """Runs a command that must succeed, with nothing in its way."""
        self.aws.unthrottle()
        self.aws.latency = self.aws.insync_delay = 0
        succeeded(self._run(folder, command))

    def measure(self, folder: Path, *command: str | Path, throttle: bool = True, insync: float = 0) -> Run:
        """Starts with full buckets."""
        self.aws.throttle() if throttle else self.aws.unthrottle()
        self.aws.latency, self.aws.insync_delay = LATENCY, insync
        return self._run(folder, command)

    def check(self, wanted: data.Zones) -> None:
        for zone, members in wanted.items():
            if self.aws.records(zone, apex=False) != data.live(zone, members):
                raise Failed(f"{zone} does not hold the {len(members):,} records that it should.")

    def _run(self, folder: Path, command: Sequence[str | Path]) -> Run:
        log, figures, output = self.aws.log, self._root / "figures", self._root / "output"
        log.clear()
        with output.open("w") as file:
            subprocess.run(
                [sys.executable, "-IS", METER, figures, *command],
                cwd=folder,
                env=self._environment | self.aws.environment(),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                check=True,
            )
        code, seconds, cpu, peak = map(float, figures.read_text().split())
        counts = len(log.requests), log.throttled, len(log.writes)
        return Run(seconds, cpu, peak / 1e6, *counts, int(code), output.read_text())


def succeeded(run: Run, saying: str = "") -> Run:
    if run.code or saying not in run.output:
        raise Failed(f"Wanted exit code 0 and {saying!r}, but got {run.code} and:\n{run.output[-3000:]}")
    return run


@contextmanager
def open_stage() -> Iterator[Stage]:
    with Aws() as aws, tempfile.TemporaryDirectory() as root, socket.socket() as closed:
        # Whatever tries to leave loopback meets a proxy that takes no calls.
        closed.bind(("127.0.0.1", 0))
        yield Stage(aws, Path(root), f"http://127.0.0.1:{closed.getsockname()[1]}")
