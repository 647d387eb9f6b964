"""What the commands share: the configuration, variables, backend, lock and engine of one run."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from trueup.cli import terminal
from trueup.config.addresses import ModulePath
from trueup.config.loader import load
from trueup.config.model import Config, Variable
from trueup.config.modules.manifest import InstalledModule, read_manifest
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.engine import Engine
from trueup.engine.runtime.events import Observer
from trueup.values.model import Value
from trueup.workdir.catalog import Providers
from trueup.workdir.data_dir import current_workspace, data_dir

if TYPE_CHECKING:
    from trueup.engine.plans.plan_file import SavedPlan
    from trueup.render.text.progress import Progress
    from trueup.state.backends.base import Store

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class Session:
    """The fields are named as the shared options pass them. Each part is loaded when it is first used."""

    variables: Sequence[tuple[Literal["var", "var-file"], str]] = ()
    interactive: bool = False
    lock: bool = True
    lock_timeout: float = 0
    state_path: str | None = None
    backup_path: str | None = None
    parallelism: int = 10
    on_empty: Literal["hold", "remove", "error"] = "hold"
    name_servers: Literal["assigned", "apex"] | None = None
    compact_warnings: bool = False
    saved: SavedPlan | None = None  # its files and variables stand in for those of the directory
    interrupted: bool = field(default=False, init=False)
    warnings: list[Diagnostic] = field(default_factory=list, init=False)  # found while loading
    _progress: Progress | None = field(default=None, init=False)
    _reported: set[Diagnostic] = field(default_factory=set, init=False)

    @cached_property
    def modules(self) -> Mapping[ModulePath, InstalledModule]:
        return self.saved.modules if self.saved else read_manifest(data_dir())

    @cached_property
    def config(self) -> Config:
        config = load(".", self.modules, self.saved.files if self.saved else None)
        self.warnings += () if self.saved else config.warnings
        return config

    @cached_property
    def values(self) -> Mapping[str, Value]:
        """The root module's variables."""
        from trueup.config.inputs import root_values

        if self.saved:
            return self.saved.variables
        values, warnings = root_values(
            self.config.root, self.variables, os.environ, _ask if self.interactive else None
        )
        self.warnings += warnings
        return values

    @cached_property
    def workspace(self) -> str:
        return current_workspace()

    @cached_property
    def backend(self) -> Store:
        from trueup.workdir.backends import open_backend

        return open_backend(self.config.root, self.state_path, backup_path=self.backup_path)

    def require_files(self) -> None:
        """Planning in the wrong directory must not offer to delete everything."""
        if not self.config.files:
            raise Error(
                "No configuration files",
                f"{os.getcwd()} has no .tf file. Run trueup in the configuration's folder, or name that with "
                '-chdir.\nIf you mean to delete all that the state holds, run "trueup destroy".',
            )

    def locked(self, operation: str) -> AbstractContextManager[None]:
        return self.backend.lock(operation, self.lock_timeout) if self.lock else nullcontext()

    def engine(self, values: Mapping[str, Value] | None = None) -> Engine:
        """Use it in a `with`, which ends its providers."""
        return Engine(
            self.config,
            self.values if values is None else values,
            Providers(self.config, self.parallelism, self.on_empty, self.name_servers),
            workspace=self.workspace,
            observer=self._progress or Observer(),
            provisioners=not os.environ.get("TRUEUP_SANDBOX"),
        )

    @contextmanager
    def running(self, operation: str) -> Iterator[Engine]:
        """An engine that shows progress, under the lock. One signal stops it gently, and a second at once."""
        from trueup.render.text.progress import Progress

        def stop(_number: int, _frame: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True
            engine.interrupt()
            with suppress(OSError):
                os.write(
                    2, b"\nInterrupted. Waiting for the calls in flight; interrupt again to abandon them.\n"
                )

        live = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._progress = Progress(terminal.say_progress, live=live)
        values = self.values  # asking for them must not keep others out
        with self.locked(operation), self.engine(values) as engine, _signals(stop):
            try:
                yield engine
            finally:
                self._pause()

    def say(self, text: str) -> None:
        self._pause()
        terminal.say(text)

    def report(self, diagnostics: Iterable[Diagnostic] = ()) -> None:
        """Leaves out what an earlier step of this run reported."""
        fresh = [d for d in (*self.warnings, *diagnostics) if d.is_error or d not in self._reported]
        self._reported.update(fresh)
        self._pause()
        terminal.report(fresh, compact=self.compact_warnings)

    def confirm(self, question: str, description: str) -> bool:
        if not self.interactive or self.interrupted:
            return False
        self.say("")
        with _signals(signal.default_int_handler):
            return terminal.confirm(question, description)

    def _pause(self) -> None:
        if self._progress:
            self._progress.pause()


@contextmanager
def _signals(handler: Any) -> Iterator[None]:
    # nohup asks for SIGHUP to be ignored.
    numbers = [n for n in _STOPPING if n != signal.SIGHUP or signal.getsignal(n) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)


def _ask(variable: Variable) -> str:
    answer = terminal.ask(f"var.{variable.name}", variable.description, secret=variable.sensitive)
    if answer is None:
        detail = f'Set "{variable.name}" with -var, -var-file or TF_VAR_{variable.name}.'
        raise Error("No value for required variable", detail, variable.range)
    return answer
