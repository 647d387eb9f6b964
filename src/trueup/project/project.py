"""A folder of configuration, opened for one command: its files, variables, backend, lock and engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from trueup.config.addresses import ModulePath
from trueup.config.loader import load
from trueup.config.model import Config, Variable
from trueup.config.modules.manifest import InstalledModule, read_manifest
from trueup.diagnostics import Code, Diagnostic, Error, warning
from trueup.dns.rules.settings import Settings
from trueup.engine.engine import Engine
from trueup.engine.runtime.events import Observer
from trueup.environment import Environment
from trueup.project import rule_settings
from trueup.project.catalog import Providers, as_read, as_served, handover_warnings
from trueup.project.data_dir import current_workspace
from trueup.values.model import Unknown, Value

if TYPE_CHECKING:
    from trueup.aws.route53.offline import FixedZones
    from trueup.backends.base import Store
    from trueup.engine.plans.plan_file import SavedPlan
    from trueup.project.view import View


@dataclass
class Project:
    """The fields are named as the shared options pass them. Each part is loaded when it is first used."""

    view: View
    environment: Environment = field(default_factory=Environment.read)
    variables: Sequence[tuple[Literal["var", "var-file"], str]] = ()
    interactive: bool = False
    lock: bool = True
    lock_timeout: float = 0
    state_path: str | None = None
    backup_path: str | None = None
    parallelism: int = 10
    on_empty: Literal["auto", "hold", "remove", "error"] = "auto"
    name_servers: Literal["assigned", "apex"] | None = None
    drain: str | None = None
    grades: Sequence[str] = ()  # each is ID=GRADE
    strict: bool | None = None
    # With "settings", for a command that needs only the backend and provider blocks, broken files and
    # variables that are unset or unreadable do not stop it.
    needs: Literal["everything", "settings"] = "everything"
    saved: SavedPlan | None = None  # its files and variables stand in for those of the directory
    # Is given the function that stops the run, for as long as it can be stopped. Signals are tied in here.
    stoppable: Callable[[Callable[[], None]], AbstractContextManager[object]] = nullcontext
    interrupted: bool = field(default=False, init=False)
    warnings: list[Diagnostic] = field(default_factory=list, init=False)  # found while loading
    _engine: Engine | None = field(default=None, init=False)
    _reported: set[Diagnostic] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if self.drain is not None:
            self.environment = self.environment._replace(drain=self.drain)

    @cached_property
    def modules(self) -> Mapping[ModulePath, InstalledModule]:
        if self.saved:
            return self.saved.modules
        return read_manifest(self.environment.data_dir, self.environment.directory)

    @cached_property
    def config(self) -> Config:
        if self.needs == "everything":
            return self._load()
        from trueup.config.salvage import load_settings
        from trueup.engine.graph.build import Graph

        try:
            config = self._load()
            Graph(config)
        except Error as error:
            config, first = load_settings(self.environment), error.diagnostics[0]
            detail = f"{first.title}. Only what is sound of the backend and provider blocks was read."
            self.warnings = [
                warning("The configuration is broken", detail, first.range, code=Code.BROKEN_CONFIGURATION)
            ]
        return config

    def _load(self) -> Config:
        files, variables = (self.saved.files, self.saved.variables) if self.saved else (None, self.variables)
        config = load(".", self.modules, files, environment=self.environment, variables=variables)
        self.warnings += () if self.saved else config.warnings
        return config

    @cached_property
    def values(self) -> Mapping[str, Value]:
        """The root module's variables."""
        from trueup.config.inputs import root_values

        if self.saved:
            return self.saved.variables
        if self.needs == "settings":
            return self._readable_values()
        values, warnings = root_values(
            self.config.root, self.variables, self.environment, self._ask if self.interactive else None
        )
        self.warnings += warnings
        return values

    @cached_property
    def rules(self) -> Settings:
        if self.saved:
            settings = rule_settings.from_json(self.saved.provider_options.get("rules", {}), "The saved plan")
        else:
            settings = rule_settings.read_settings(self.environment.directory, self.grades, self.strict)
        return settings._replace(ignored=rule_settings.ignored_rules(self.config))

    @cached_property
    def workspace(self) -> str:
        return current_workspace(self.environment)

    @cached_property
    def backend(self) -> Store:
        from trueup.project.backends import open_backend

        store = open_backend(
            self.environment,
            self.config.root,
            self.state_path,
            self.backup_path,
            is_partial=self.config.is_partial,
        )
        store.on_wait = self.view.waiting_for_lock
        return store

    @property
    def may_ask(self) -> bool:
        return self.interactive and not self.interrupted

    def unknown_if_unset(self) -> dict[str, Value]:
        """The variables, for a command that can do without those that are not set."""
        from trueup.config.inputs import root_values

        root = self.config.root
        unset = {name: Unknown() for name, variable in root.variables.items() if variable.required}
        optional = {n: root.variables[n]._replace(required=False, default=unset[n]) for n in unset}
        lenient = replace(root, variables=root.variables | optional)
        return unset | root_values(lenient, self.variables, self.environment, None)[0]

    def _readable_values(self) -> Mapping[str, Value]:
        """Defaults do not stand in for what cannot be read, as they may name another account."""
        names = self.config.root.variables
        try:
            return self.unknown_if_unset()
        except Error as error:
            first = error.diagnostics[0]
            detail = f"{first.title}. Every variable is taken as unknown."
            self.warnings.append(warning("The variables cannot be read", detail, first.range))
            return dict.fromkeys(names, Unknown())

    def require_files(self) -> None:
        """Planning in the wrong directory must not offer to delete everything."""
        if not self.config.files:
            raise Error(
                "No configuration files",
                f"{self.environment.directory} has no .tf file. Run trueup in the configuration's folder, or "
                "name that with -chdir.\n"
                'If you mean to delete all that the state holds, run "trueup destroy".',
            )

    def locked(self, operation: str) -> AbstractContextManager[None]:
        from trueup.project.origin import origin
        from trueup.state.locks import who

        self.backend.require_local_execution()
        self.backend.journal.begin(operation, who(), lambda: origin(self.environment))
        return self.backend.lock(operation, self.lock_timeout) if self.lock else nullcontext()

    def engine(
        self,
        values: Mapping[str, Value] | None = None,
        observer: Observer | None = None,
        fixed_zones: FixedZones | None = None,
        *,
        only_reads: bool = False,
    ) -> Engine:
        """Use it in a `with`, which ends its providers. With `only_reads`, it must write nothing."""
        values = self.values if values is None else values
        config = as_served(self.environment, self.config, values)
        if not self.saved:
            self.warnings += [
                w for w in handover_warnings(self.environment, config) if w not in self.warnings
            ]
        if only_reads:
            config = as_read(self.environment, config)
        return Engine(
            config,
            values,
            Providers(
                self.environment,
                config,
                self.parallelism,
                self.on_empty,
                self.name_servers,
                self.rules,
                fixed_zones,
            ),
            workspace=self.workspace,
            observer=observer or Observer(),
            environment=self.environment,
        )

    @contextmanager
    def running(self, operation: str) -> Iterator[Engine]:
        """An engine that shows progress, under the lock."""
        values = self.values  # asking for them must not keep others out
        self.backend.on_fallback = self.view.journal_fell_back
        with (
            ExitStack() as signals,  # outlasts the providers and the lock, so that both are ended gently
            self.locked(operation),
            self._naming_journal(),
            ExitStack() as engines,  # outlasts the progress display, as ending providers takes time
            self.view.progress() as observer,
        ):
            signals.enter_context(self.stoppable(self.interrupt))
            engine = self._engine = engines.enter_context(self.engine(values, observer))
            if self.interrupted:
                engine.interrupt()
            yield engine

    @contextmanager
    def _naming_journal(self) -> Iterator[None]:
        from trueup.backends.base import add_to

        try:
            yield
        except BaseException as failure:
            add_to(failure, self.backend.left_behind())
            raise
        if warnings := self.backend.left_behind():
            self.report(warnings)

    def interrupt(self) -> None:
        """Starts nothing new, and waits for the calls in flight. Safe from any thread or a signal handler."""
        self.interrupted = True
        if self._engine:
            self._engine.interrupt()
        self.view.interrupted()

    def report(self, diagnostics: Iterable[Diagnostic] = ()) -> None:
        self.view.diagnostics(self.unreported(diagnostics))

    def unreported(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """With those of loading, and without the warnings that an earlier call gave."""
        fresh = [d for d in (*self.warnings, *diagnostics) if d.is_error or d not in self._reported]
        self._reported.update(fresh)
        return self._engine.with_value_lines(fresh) if self._engine else fresh

    def _ask(self, variable: Variable) -> str:
        answer = self.view.ask_variable(variable)
        if answer is None:
            detail = f'Set "{variable.name}" with -var, -var-file or TF_VAR_{variable.name}.'
            raise Error("No value for required variable", detail, variable.range)
        return answer
