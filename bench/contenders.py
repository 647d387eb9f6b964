"""The three tools, each in a folder of its own and with its default settings."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from bench import data
from bench.stage import Run, Stage, succeeded
from scripts import tools

Form = Callable[[data.Zones], str]

TRUEUP = Path(sys.executable).with_name("trueup")
TERRAFORM = tools.root() / "current" / "bin" / "terraform"
OCTODNS = Path(__file__).absolute().with_name(".venv") / "bin"
PLUGINS = tools.root() / "current" / "plugins"  # The providers themselves, as a user has them.

_APPLY = ("apply", "-auto-approve", "-no-color")


class Trueup:
    name = "trueup"
    binary = TRUEUP

    def __init__(self, stage: Stage, form: Form = data.as_for_each) -> None:
        self.stage, self.folder, self._form = stage, stage.folder(), form

    def write(self, wanted: data.Zones) -> None:
        (self.folder / "main.tf").write_text(self._form(wanted))

    def init(self) -> None:
        shutil.rmtree(self.folder / ".terraform", ignore_errors=True)
        shutil.copytree(_initialized(self.stage), self.folder, symlinks=True, dirs_exist_ok=True)

    def start_from(self, wanted: data.Zones) -> None:
        """Makes the zones and the state. trueup does so for Terraform too, which would take hours."""
        self.write(wanted)
        self.stage.prepare(self.folder, TRUEUP, *_APPLY)

    def empty_plan(self, throttle: bool = True) -> Run:
        command = self.binary, "plan", "-detailed-exitcode", "-no-color"
        return succeeded(self.stage.measure(self.folder, *command, throttle=throttle), "No changes.")

    def apply(self, insync: float) -> Run:
        return self.stage.measure(self.folder, self.binary, *_APPLY, insync=insync)

    def measure(self, *arguments: str, throttle: bool = True) -> Run:
        return self.stage.measure(self.folder, self.binary, *arguments, throttle=throttle)

    def validate(self) -> Run:
        return succeeded(self.stage.measure(self.folder, self.binary, "validate"), "is valid")

    def version(self) -> Run:
        return succeeded(self.stage.measure(self.folder, self.binary, "version"), self.name)


class Released(Trueup):
    """trueup 0.2.0, from this repository's history, with today's libraries."""

    name = "trueup 0.2.0"

    def __init__(self, stage: Stage, form: Form = data.as_for_each) -> None:
        super().__init__(stage, form)
        home = stage.folder()
        archive = subprocess.check_output(["git", "archive", "14555f7", "src"], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "x"], input=archive, cwd=home, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", home], check=True)
        self.binary = home / "trueup"
        self.binary.write_text(f'#!/bin/sh\nPYTHONPATH="{home}/src" exec "{sys.executable}" -m trueup "$@"\n')
        self.binary.chmod(0o755)


class Terraform(Trueup):
    name = "Terraform"
    binary = TERRAFORM

    def start_from(self, wanted: data.Zones) -> None:
        super().start_from(wanted)
        self.init()


class OctoDns:
    name = "octoDNS"

    def __init__(self, stage: Stage) -> None:
        self.stage, self.folder = stage, stage.folder()

    def write(self, wanted: data.Zones) -> None:
        config = {
            "providers": {
                "files": {"class": "octodns.provider.yaml.YamlProvider", "directory": "."},
                "route53": {"class": "octodns_route53.Route53Provider"},
            },
            "zones": {f"{zone}.": {"sources": ["files"], "targets": ["route53"]} for zone in wanted},
        }
        (self.folder / "config.yaml").write_text(json.dumps(config))
        for zone, members in wanted.items():
            (self.folder / f"{zone}.yaml").write_text(data.as_yaml(members))

    def empty_plan(self, throttle: bool = True) -> Run:
        return succeeded(self._measure(throttle=throttle), "No changes were planned")

    def apply(self, insync: float) -> Run:
        return self._measure("--doit", insync=insync)

    def _measure(self, *flags: str, throttle: bool = True, insync: float = 0) -> Run:
        command = OCTODNS / "octodns-sync", "--config-file=config.yaml", *flags
        return self.stage.measure(self.folder, *command, throttle=throttle, insync=insync)


@cache
def _initialized(stage: Stage) -> Path:
    """What `terraform init` leaves for the AWS provider. It is slow, so it runs once."""
    folder = stage.folder()
    (folder / "provider.tf").write_text('provider "aws" {}\n')
    stage.prepare(folder, TERRAFORM, "init", f"-plugin-dir={PLUGINS}")
    return folder
