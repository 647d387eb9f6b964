"""What stops Terraform from deleting, though the plan itself does not meet it.

Terraform plans an apply before a destroy. And to it, an instance that the targets leave unmade does not
exist, where to trueup it is unknown. A second walk finds the errors of both.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.evaluation.walk import Instance, Walk
from trueup.engine.graph.build import Graph
from trueup.engine.graph.nodes import Node
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.moves import Moves
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Pending
from trueup.providers.changes import Action, Change
from trueup.providers.proposal import unknown_computed
from trueup.providers.protocol import Provider


def protected(graph: Graph, deleted: Iterable[Address]) -> Iterator[Diagnostic]:
    for address in deleted:
        block = graph.blocks.get(address.resource)
        if block and block.resource.lifecycle.prevent_destroy and not address.deposed:
            detail = (
                f"The plan would delete {address}, which has lifecycle.prevent_destroy set. "
                "Turn that off, or leave the resource out with -target."
            )
            yield from placed([Diagnostic("Instance cannot be destroyed", detail)], block)


def refusals(first: BlockWalk, plan: Plan, moves: Moves) -> list[Diagnostic]:
    """Nothing but the errors is kept of the second walk."""
    options = plan.options
    if options.mode == "destroy":
        is_due = options.refresh and bool(plan.stored.objects)
        way_out = "To destroy without planning the configuration first, add -refresh=false."
    else:
        is_due = bool(options.targets) and first.to_replan is None and any(c.deletes for c in plan.changes)
        way_out = "The targets leave an instance unmade. Target it as well."
    if plan.errored or not is_due:
        return []
    earlier = _FirstWalk(first)
    walk = _second_walk(first, plan, earlier)
    walk.plan_resources(filter(walk.selection.covers, walk.graph.blocks))
    checks = evaluate_named(walk.value_store, partial(_is_evaluated, walk))
    declared = (change.address for change in walk.changes() if change.config is not None)
    results = (result.diagnostics for result in walk.results.values())
    unconfigured = first.diagnostics  # a provider that only this walk needs reports there
    dropped = (a for a in earlier.dropped if walk.graph.blocks[a.resource].resource.lifecycle.destroy)
    deleted = [*dropped, *(change.address for change in walk.changes() if change.deletes)]
    diagnostics = walk.reported(
        *results, checks, moves.still_declared(declared), unconfigured, protected(walk.graph, deleted)
    )
    return [d._replace(detail=f"{d.detail}\n{way_out}".lstrip()) for d in diagnostics if d.is_error]


def _second_walk(first: BlockWalk, plan: Plan, earlier: _FirstWalk) -> BlockWalk:
    """Plans an apply on what the first has refreshed. It imports nothing, and conditions may fail."""
    options = plan.options._replace(mode="normal", refresh=False, minimal_refresh=False)
    walk = BlockWalk(
        first.context, plan.prior.copy(), first.refresher.origins, options, plan.time, earlier=earlier
    )
    walk.value_store.enforces_conditions = False
    walk.value_store.exists = lambda address: (
        walk.selection.includes(address) or address in plan.prior.objects
    )
    return walk


def _is_evaluated(walk: BlockWalk, node: Node) -> bool:
    """Under targets, any value but a root output is evaluated only where something reads it."""
    is_output = node.kind == "output" and not node.module.path
    return walk.is_ready(node) and (not walk.options.targets or (is_output and walk.selection.reaches(node)))


class _FirstWalk:
    """The `EarlierWalk` of the second one."""

    def __init__(self, walk: BlockWalk) -> None:
        self._walk = walk
        self.dropped: list[Address] = []

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]:
        """Configured anew, a provider would forget what it has read."""
        return self._walk.ready(provider_instance)

    def drop(self, addresses: Iterable[Address]) -> None:
        self.dropped += addresses

    def can_answer(self, instance: Instance) -> bool:
        if self._planned(instance):
            return True
        # A lookup that fails may be the only sign of the wrong account, where every object seems to be gone.
        return (
            instance.address.mode != "data" and instance.service.provider_instance.provider.results_are_final
        )

    def answer(self, walk: Walk, instance: Instance) -> Change:
        address, (provider_instance, schema) = instance.address, instance.service
        config, marks = walk.configuration(instance)
        if planned := self._planned(instance):
            assert planned.after is not None
            walk.publish(instance, planned.after, planned.sensitive_after)
            return planned
        # Route 53 is not asked: that would cost requests, and it refuses more in a plan than Terraform does.
        stored = walk.value_store.peek(address, schema)
        value = stored[0] if stored else unknown_computed(schema, config)
        walk.publish(instance, value, hidden_paths(schema, value, marks))
        action = Action.NO_OP if stored else Action.CREATE
        return Change(address, provider_instance.address, schema, action, stored and value, value, config)

    def _planned(self, instance: Instance) -> Change | None:
        """Its change in the first walk, if that leaves an object."""
        change = self._walk.changes_of(instance.block.address).get(instance.address)
        return change if change and change.after else None
