"""Lays out the tiny provider for `init -plugin-dir`, and watches what it does."""

import json
import platform
import subprocess
import sys
from pathlib import Path

REQUIRED = 'terraform {\n  required_providers {\n    tiny = { source = "example.com/test/tiny" }\n  }\n}\n'


class Tiny:
    def __init__(self, root, script="tiny_provider.py"):
        self.folder = root / "things"
        self.plugins = root / "plugins"
        machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        package = self.plugins / "example.com/test/tiny/1.0.0" / f"{sys.platform}_{machine}"
        self.binary = package / "terraform-provider-tiny_v1.0.0"
        self.folder.mkdir(parents=True)
        package.mkdir(parents=True)
        script = Path(__file__).with_name(script)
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


class Things:
    """A project that uses the tiny provider."""

    def __init__(self, project, tiny):
        self.project, self.tiny = project, tiny
        self.write(thing("a"))
        self.run("init", f"-plugin-dir={tiny.plugins}")

    def write(self, *blocks):
        self.project.write("main.tf", REQUIRED + "\n".join(blocks))

    def run(self, *arguments, code=0):
        result = self.project.run(*arguments)
        assert result.code == code, result.output
        assert "Traceback" not in result.output
        return result.text

    def apply(self, *blocks, code=0, flags=()):
        """Gives the writes that reached the provider. Success must leave an empty plan."""
        self.write(*blocks)
        done = len(self.tiny.writes)
        self.output = self.run("apply", "-auto-approve", *flags, code=code)
        if code == 0:
            self.run("plan", "-detailed-exitcode", *flags)
        return self.tiny.writes[done:]

    def start(self, *flags):
        return self.project.start("apply", "-auto-approve", *flags)

    @property
    def stored(self):
        return [
            (found["attributes"]["name"], "deposed" if "deposed" in found else found.get("status", "current"))
            for resource in self.project.state()["resources"]
            for found in resource["instances"]
            if resource["type"] == "tiny_thing"
        ]


def thing(label, *lines, name=None):
    body = "\n".join([f'name = "{name or label}"', *lines])
    return f'resource "tiny_thing" "{label}" {{\n{body}\n}}'
