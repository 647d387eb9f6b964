"""Plans the end of a stored object."""

from __future__ import annotations

from collections.abc import Container

from trueup.config.addresses import Address, ModuleInstance
from trueup.config.model import Module, Provisioner
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.evaluation.walk import Walk
from trueup.engine.graph.build import Graph
from trueup.engine.planning.refresh import Refresher
from trueup.engine.planning.removals import is_kept, removals, require_decision
from trueup.engine.runtime.error_context import placed
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import Propose
from trueup.values.marks import mark


async def plan_stored(
    walk: Walk, refresher: Refresher, address: Address, reason: str | None
) -> Change | None:
    """With a reason, even an empty one, the object is deleted or forgotten. Without, it is only refreshed."""
    if address not in refresher.state.objects:
        return None
    service = walk.service(address, refresher.state.objects[address].provider)
    prior = await refresher.get(address, service)
    if prior is None:
        return None
    stored, block = refresher.state.objects[address], walk.graph.blocks.get(address.resource)
    paths = hidden_paths(service.schema, prior.value, stored.sensitive_paths)
    change = Change(
        address,
        service.provider_instance.address,
        service.schema,
        Action.NO_OP,
        prior.value,
        None,
        None,
        paths,
    )
    change.moved_from = refresher.origins.get(address)
    if reason is None:
        if block and not address.deposed:
            dependencies = {*stored.dependencies, *walk.graph.dependencies(block.needs, block.loosely)}
            refresher.state.objects[address] = stored._replace(
                dependencies=tuple(sorted(dependencies)), create_before_destroy=block in walk.create_first
            )
        change.after, change.sensitive_after = prior.value, paths
        return change
    change.reason = reason
    if is_kept(walk.graph, address, stored):
        change.action = Action.FORGET
        return change
    require_decision(walk.graph, address.resource)
    change.action = Action.DELETE
    change.create_before_destroy = bool(
        address.deposed or stored.create_before_destroy or block in walk.create_first
    )
    module, provisioners = destroy_provisioners(walk, change)
    if provisioners and not stored.tainted:
        from trueup.engine.evaluation.provisioners import check_provisioners

        names = {**symbols(address.key, None), "self": mark(prior.value, paths)}
        check_provisioners(walk.context, provisioners, walk.value_store.scope(module, address.module), names)
    provider = await walk.ready(service.provider_instance)
    planned = await walk.scheduler.request(
        provider.plan, Propose(address, prior, None, meta=walk.meta(block))
    )
    walk.diagnostics += placed(planned.diagnostics, block, address)
    return change


def why_gone(graph: Graph, address: Address, modules: Container[ModuleInstance], *, moved: bool) -> str:
    """Terraform's action_reason. `modules` are the instances of the block's module."""
    block = graph.blocks.get(address.resource)
    if address.deposed:
        return ""
    if block is None:
        return "delete_because_no_move_target" if moved else "delete_because_no_resource_config"
    if address.module not in modules:
        return "delete_because_no_module"
    if block.resource.count_ and isinstance(address.key, int):
        return "delete_because_count_index"
    if block.resource.for_each and isinstance(address.key, str):
        return "delete_because_each_key"
    return "delete_because_wrong_repetition"


def destroy_provisioners(walk: Walk, change: Change) -> tuple[Module, list[Provisioner]]:
    """None run for a deposed object, which is what create_before_destroy makes of a replaced one."""
    graph, address = walk.graph, change.address
    if block := graph.blocks.get(address.resource):
        is_deposed = (
            change.action is Action.REPLACE and change.create_before_destroy and block in walk.create_first
        )
        module, provisioners = block.module, () if is_deposed else block.resource.provisioners
    else:
        found = (each for each in removals(graph, address.resource) if each[1].provisioners)
        module, removed = next(found, (graph.root, None))
        provisioners = removed.provisioners if removed else ()
    return module, [p for p in provisioners if p.when == "destroy" and not address.deposed]
