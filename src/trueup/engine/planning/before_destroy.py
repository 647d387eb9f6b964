"""Terraform plans an apply before a destroy, and refuses the destroy if that plan fails. So does trueup."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.imports import ImportTarget
from trueup.engine.planning.moves import Moves
from trueup.engine.planning.result import Result
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Pending
from trueup.providers.changes import Action, Change
from trueup.providers.proposal import unknown_computed
from trueup.providers.protocol import Provider


def errors_of_an_apply(destroy: BlockWalk, plan: Plan, moves: Moves) -> list[Diagnostic]:
    """Of a plan on what the destroy has just refreshed. Nothing else of it is kept."""
    walk = _ApplyWalk(destroy, plan)
    walk.plan_resources(filter(walk.selection.covers, walk.graph.blocks))
    checks = evaluate_named(walk.value_store, walk.is_ready)
    declared = (change.address for change in walk.changes() if change.config is not None)
    results = (result.diagnostics for result in walk.results.values())
    unconfigured = destroy.diagnostics  # a provider that only this walk needs reports there
    found = walk.reported(*results, checks, moves.still_declared(declared), unconfigured)
    detail = "To destroy without planning the configuration first, add -refresh=false."
    return [d._replace(detail=f"{d.detail}\n{detail}".lstrip()) for d in found if d.is_error]


class _ApplyWalk(BlockWalk):
    """As in Terraform, it imports nothing, and a precondition or postcondition may fail."""

    def __init__(self, destroy: BlockWalk, plan: Plan) -> None:
        options = plan.options._replace(mode="normal", refresh=False)
        super().__init__(destroy.context, plan.prior.copy(), destroy.refresher.origins, options, plan.time)
        self._destroy = destroy
        self.value_store.enforces_conditions = False

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]:
        """Configured anew, a provider would forget what it has read."""
        return self._destroy.ready(provider_instance)

    def _stored(self, addresses: Iterable[Address], modules: object) -> list[Any]:
        """The destroy itself plans what is to go."""
        return []

    async def _instance(
        self, block: ResourceNode, address: Address, result: Result, wanted: ImportTarget | None
    ) -> Change | None:
        provider_instance, schema = self.pool.of(block)
        is_read = address.mode == "data" and block.address in self._destroy.results
        if not (is_read or provider_instance.provider.results_are_final):
            return await super()._instance(block, address, result, None)
        # Route 53 is not asked: that would cost requests, and it refuses more in a plan than Terraform does.
        instance = self.instance(block, address, result.diagnostics)
        config, marks = self.configuration(instance)
        self._why_forced(instance)
        stored = self.value_store.peek(address, schema)
        value = stored[0] if stored else unknown_computed(schema, config)
        self.publish(instance, value, hidden_paths(schema, value, marks))
        action = Action.NO_OP if stored else Action.CREATE
        return Change(address, provider_instance.address, schema, action, stored and value, value, config)
