"""What every walk of one run shares."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from trueup.config.addresses import ModuleInstance
from trueup.engine.graph.build import Graph
from trueup.engine.runtime.events import Observer
from trueup.engine.runtime.leases import Leases
from trueup.engine.runtime.lost_values import LostValues
from trueup.engine.runtime.provider_pool import ProviderPool
from trueup.engine.runtime.read_shape import ReadShape
from trueup.engine.runtime.scheduler import Scheduler
from trueup.environment import Environment
from trueup.secrets import SecretName, Secrets
from trueup.values.model import Value
from trueup.values.ops import find


@dataclass
class RunContext:
    graph: Graph
    pool: ProviderPool
    variables: Mapping[str, Value]
    workspace: str
    observer: Observer
    environment: Environment
    scheduler: Scheduler = field(default_factory=Scheduler)
    leases: Leases = field(default_factory=Leases)
    secrets: set[str] = field(default_factory=set)  # every sensitive text that the run has met
    # By a check's module and name, why its data source could not be read when that was last tried.
    failed_reads: dict[tuple[ModuleInstance, str], str] = field(default_factory=dict)
    read_shape: ReadShape | None = None  # of the state that the run is on
    lost_targets: LostValues = field(default_factory=LostValues)  # that the rounds so far have given up
    has_failed: bool = False  # so what is still unknown will not be made
    _names: set[SecretName] = field(default_factory=set)
    _name_search: Secrets | None = None  # built when it is needed

    def __post_init__(self) -> None:
        for name, variable in self.graph.root.variables.items():
            if variable.marks:
                self.secrets.update(find(self.variables.get(name), str))

    def conceal_names(self, names: Iterable[SecretName]) -> None:
        """Keeps them out of every error, and out of the ids of all objects in progress lines."""
        if new := set(names) - self._names:
            self._names |= new
            self.secrets |= new
            self._name_search = None

    def secret_names(self) -> Secrets:
        if self._name_search is None:
            self._name_search = Secrets(self._names)
        return self._name_search
