"""Lays out the tiny provider for `init -plugin-dir`, and watches what it does."""

import json
import platform
import subprocess
import sys
import time
from pathlib import Path

REQUIRED = 'terraform {\n  required_providers {\n    tiny = { source = "example.com/test/tiny" }\n  }\n}\n'


class Tiny:
    def __init__(self, root):
        self.folder = root / "things"
        self.plugins = root / "plugins"
        machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        package = self.plugins / "example.com/test/tiny/1.0.0" / f"{sys.platform}_{machine}"
        self.binary = package / "terraform-provider-tiny_v1.0.0"
        self.folder.mkdir(parents=True)
        package.mkdir(parents=True)
        script = Path(__file__).with_name("tiny_provider.py")
        self.script(f"TINY_FOLDER='{self.folder}' exec '{sys.executable}' '{script}'")

    def script(self, text):
        self.binary.write_text(f"#!/bin/sh\n{text}\n")
        self.binary.chmod(0o755)

    def calls(self, *verbs):
        log = self.folder / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        return [line for line in lines if line.split()[0] in verbs]

    @property
    def writes(self):
        return [" ".join(line.split()[:2]) for line in self.calls("create", "update", "delete")]

    @property
    def pids(self):
        return [int(line.split()[1]) for line in self.calls("start")]

    @property
    def things(self):
        return {path.stem: json.loads(path.read_text()) for path in self.folder.glob("*.json")}

    def release(self):
        """Lets the slow writes finish."""
        (self.folder / "go").touch()


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return status.strip()[:1] not in ("", "Z")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
