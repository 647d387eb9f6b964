"""What stops Terraform from deleting, though the plan itself does not meet it.

Terraform plans an apply before a destroy. And to it, an instance that the targets leave unmade does not
exist, where to trueup it is unknown. A second walk finds the errors of both.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.graph.build import Graph
from trueup.engine.graph.nodes import Node, ResourceNode
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.imports import ImportTarget
from trueup.engine.planning.moves import Moves
from trueup.engine.planning.result import Result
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
    walk = _SecondWalk(first, plan)
    walk.plan_resources(filter(walk.selection.covers, walk.graph.blocks))
    checks = evaluate_named(walk.value_store, walk.is_evaluated)
    declared = (change.address for change in walk.changes() if change.config is not None)
    results = (result.diagnostics for result in walk.results.values())
    unconfigured = first.diagnostics  # a provider that only this walk needs reports there
    deleted = [*walk.dropped, *(change.address for change in walk.changes() if change.deletes)]
    found = walk.reported(
        *results, checks, moves.still_declared(declared), unconfigured, protected(walk.graph, deleted)
    )
    return [d._replace(detail=f"{d.detail}\n{way_out}".lstrip()) for d in found if d.is_error]


class _SecondWalk(BlockWalk):
    """Plans an apply on what the first has refreshed. It imports nothing, and conditions may fail."""

    def __init__(self, first: BlockWalk, plan: Plan) -> None:
        options = plan.options._replace(mode="normal", refresh=False)
        super().__init__(first.context, plan.prior.copy(), first.refresher.origins, options, plan.time)
        self._first = first
        self.dropped: list[Address] = []  # stored instances that their blocks no longer have
        self.value_store.enforces_conditions = False
        self.value_store.exists = lambda a: self.selection.includes(a) or a in plan.prior.objects

    def is_evaluated(self, node: Node) -> bool:
        """Under targets, any value but a root output is evaluated only where something reads it."""
        is_output = node.kind == "output" and not node.module.path
        return self.is_ready(node) and (
            not self.options.targets or (is_output and self.selection.reaches(node))
        )

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]:
        """Configured anew, a provider would forget what it has read."""
        return self._first.ready(provider_instance)

    def _stored(self, addresses: Iterable[Address], modules: object) -> list[Any]:
        """No provider is asked about a delete that will not be made."""
        self.dropped += addresses
        return []

    async def _instance(
        self, block: ResourceNode, address: Address, result: Result, wanted: ImportTarget | None
    ) -> Change | None:
        provider_instance, schema = self.pool.of(block)
        planned = self._first.changes_of(block.address).get(address)
        if not (planned and planned.after) and not provider_instance.provider.results_are_final:
            return await super()._instance(block, address, result, None)
        instance = self.instance(block, address, result.diagnostics)
        config, marks = self.configuration(instance)
        self._why_forced(instance)
        if planned and planned.after:
            self.publish(instance, planned.after, planned.sensitive_after)
            return planned
        # Route 53 is not asked: that would cost requests, and it refuses more in a plan than Terraform does.
        stored = self.value_store.peek(address, schema)
        value = stored[0] if stored else unknown_computed(schema, config)
        self.publish(instance, value, hidden_paths(schema, value, marks))
        action = Action.NO_OP if stored else Action.CREATE
        return Change(address, provider_instance.address, schema, action, stored and value, value, config)
