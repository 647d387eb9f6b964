"""A folder of configuration, and a command to run in it: trueup, Terraform or OpenTofu."""

import copy
import json
import os
import sys
import threading
from functools import partial

from tests.support import tools
from tests.support.processes import Result, Running, spawn


class Plan(Result):
    @property
    def is_empty(self):
        return self.code == 0


class Project:
    """In `plan`, `apply` and `destroy`, other keywords are input variables."""

    def __init__(self, directory, aws, forks=None, binary=None, plugins=tools.plugins):
        self.dir = directory
        self.env = {}  # Added to every run. None takes a variable out.
        self._aws, self._forks, self._binary, self._plugins = aws, forks, binary, plugins
        self._started, self._starting = [], threading.Lock()

    def at(self, directory):
        """The same command in another folder, named from this one."""
        other = copy.copy(self)
        other.dir, other.env = (self.dir / directory).resolve(), dict(self.env)
        other.dir.mkdir(parents=True, exist_ok=True)
        return other

    def write(self, name, text):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def environment(self, more=None):
        plain = {"TF_CLI_ARGS": "-no-color", "GOGC": "400"} if self._binary else {}
        merged = {**os.environ, **self._aws.environment(), **plain, **self.env, **(more or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *arguments, env=None, stdin=None, fresh=False):
        """Without `stdin` the input stays open, for `type`.

        Forks share their imports and their hash seed. `fresh` starts a new interpreter.
        """
        arguments, environment = [str(argument) for argument in arguments], self.environment(env)
        if environment.get("PYTHONPATH") != os.environ["PYTHONPATH"]:
            paths = [environment.get("PYTHONPATH"), os.environ["PYTHONPATH"]]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        if self._binary:
            launch = partial(spawn, [self._binary, *arguments])
        elif fresh or any(name.startswith(("PYTHON", "LC_", "LANG")) for name in {**self.env, **(env or {})}):
            launch = partial(spawn, [sys.executable, "-m", "trueup", *arguments])
        else:
            launch = partial(self._forks.fork, arguments)
        with self._starting:
            self._started.append(running := Running(partial(launch, self.dir, environment), stdin))
        return running

    @property
    def running(self):
        """The latest run, for a fault. A request can come before `start` has returned."""
        with self._starting:
            return self._started[-1]

    def run(self, *arguments, env=None, stdin="", fresh=False):
        running = self.start(*arguments, env=env, stdin=stdin, fresh=fresh)
        result = running.wait()
        running.close()
        return result

    def init(self, *flags, env=None, plugins=None):
        return self._succeed("init", f"-plugin-dir={plugins or self._plugins()}", *flags, env=env)

    def plan(self, /, *flags, env=None, **variables):
        result = self.run("plan", "-detailed-exitcode", "-input=false", *flags, *_flags(variables), env=env)
        assert result.code in (0, 2), result.output
        return Plan(result.code, result.stdout, result.stderr)

    def apply(self, /, *flags, env=None, check=True, **variables):
        """Must succeed, and leave an empty plan. That plan's requests stay out of `aws.log`."""
        result = self._succeed("apply", "-auto-approve", "-input=false", *flags, *_flags(variables), env=env)
        if check:
            with self._aws.unlogged():
                after = self.plan(*(f for f in flags if not f.startswith("-replace")), env=env, **variables)
            assert after.is_empty, f"The apply left work over:\n{after.output}"
        return result

    def destroy(self, /, *flags, env=None, **variables):
        return self._succeed("destroy", "-auto-approve", "-input=false", *flags, *_flags(variables), env=env)

    def output(self, name):
        return json.loads(self._succeed("output", "-json", name).stdout)

    def state(self):
        return json.loads((self.dir / "terraform.tfstate").read_text(encoding="utf-8"))

    def close(self):
        for running in self._started:
            running.close()

    def _succeed(self, *arguments, env=None):
        result = self.run(*arguments, env=env)
        assert result.code == 0, result.output
        return result


def ok(project, *arguments, **options):
    result = project.run(*arguments, **options)
    assert result.code == 0, result.output
    return result.stdout


def refused(project, *arguments, **options):
    result = project.run(*arguments, **options)
    assert result.code == 1 and "Unexpected failure" not in result.output, result.output
    return result.text


def _flags(variables):
    return [f"-var={name}={v if isinstance(v, str) else json.dumps(v)}" for name, v in variables.items()]
