"""A plan of some blocks from the files alone, for a check that has neither a state nor plugins."""

from __future__ import annotations

import time
from collections.abc import Callable

from trueup.config.addresses import ResourceAddress
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.review.provider_review import review
from trueup.engine.plans.model import Deferred, Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.state.model import State


def preview(context: RunContext, wanted: Callable[[ResourceAddress], bool]) -> Plan:
    plan = Plan(Options(), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), State(), State())
    walk = BlockWalk(context, plan.prior, {}, plan.options, plan.time, has_only_files=True)
    for address, block in walk.graph.blocks.items():
        walk.value_store.reset(block, deferred=not wanted(address))
    walk.plan_resources(filter(wanted, walk.graph.blocks))
    plan.changes = sorted(walk.changes(), key=lambda change: change.address.order)
    plan.deferred = sorted(
        Deferred(address, result.deferred) for address, result in walk.results.items() if result.deferred
    )
    review(walk, plan)
    plan.diagnostics = walk.reported(*(result.diagnostics for result in walk.results.values()))
    return plan
