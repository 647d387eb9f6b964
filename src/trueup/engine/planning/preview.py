"""A plan of some blocks from the files alone, for a check that has neither a state nor plugins."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from trueup.config.addresses import Address, ResourceAddress
from trueup.engine.evaluation.ephemerals import Ephemerals
from trueup.engine.graph.nodes import EphemeralNode, ResourceNode
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.imports import ImportTarget
from trueup.engine.planning.review.provider_review import review
from trueup.engine.plans.model import Deferred, Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.state.model import State


def preview(context: RunContext, wanted: Callable[[ResourceAddress], bool]) -> Plan:
    plan = Plan(Options(), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), State(), State())
    walk = _Preview(context, plan.prior, {}, plan.options, plan.time)
    walk.ephemerals = _Unopened(walk.value_store, walk.wait_for_needs, walk.ready)
    for address, block in walk.graph.blocks.items():
        walk.value_store.reset(block, deferred=not wanted(address))
    walk.plan_resources(filter(wanted, walk.graph.blocks))
    plan.changes = sorted(walk.changes(), key=lambda change: change.address.order)
    plan.deferred = sorted(
        Deferred(at, found.deferred) for at, found in walk.results.items() if found.deferred
    )
    review(walk, plan)
    plan.diagnostics = walk.reported(*(result.diagnostics for result in walk.results.values()))
    return plan


class _Preview(BlockWalk):
    def _imports(self, block: ResourceNode, wanted: set[Address]) -> dict[Address, ImportTarget]:
        return {}

    def _why_unknown(self, block: ResourceNode, keys: object) -> str:
        return "its instances cannot be told from the files alone"


class _Unopened(Ephemerals):
    async def open(self, blocks: Iterable[EphemeralNode]) -> None:
        pass
