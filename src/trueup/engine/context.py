"""What every walk of one run shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from trueup.engine.events import Observer
from trueup.engine.graph import Graph
from trueup.engine.pool import Pool
from trueup.engine.scheduler import Scheduler
from trueup.values.model import Value


@dataclass
class Context:
    graph: Graph
    pool: Pool
    variables: Mapping[str, Value]
    workspace: str
    observer: Observer
    provisioners: bool  # whether they may run
    scheduler: Scheduler = field(default_factory=Scheduler)
