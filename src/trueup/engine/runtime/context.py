"""What every walk of one run shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from trueup.engine.graph.build import Graph
from trueup.engine.runtime.events import Observer
from trueup.engine.runtime.leases import Leases
from trueup.engine.runtime.provider_pool import ProviderPool
from trueup.engine.runtime.scheduler import Scheduler
from trueup.environment import Environment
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

    def __post_init__(self) -> None:
        for name, variable in self.graph.root.variables.items():
            if variable.marks:
                self.secrets.update(find(self.variables.get(name), str))
