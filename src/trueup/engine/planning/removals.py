"""Which `removed` blocks speak of an object."""

from __future__ import annotations

from trueup.config.addresses import Address, ResourceAddress, module_path
from trueup.config.model import Module, Removed
from trueup.diagnostics import Error
from trueup.engine.graph.build import Graph
from trueup.state.model import Stored


def is_kept(graph: Graph, address: Address, stored: Stored) -> bool:
    """Whether it is forgotten instead of deleted. One block that says so is enough."""
    if (block := graph.blocks.get(address.resource)) and not block.resource.lifecycle.destroy:
        return True
    if declared := removals(graph, address.resource):
        return any(removed.destroy is False for _, removed in declared)
    return bool(stored.extra.get("skip_destroy"))


def require_decision(graph: Graph, resource: ResourceAddress) -> None:
    """Before a delete. A block that does not say what it wants is harmless until it has an object."""
    for _, removed in removals(graph, resource):
        if removed.destroy is None:
            detail = (
                f"Without it Terraform destroys {resource}, while OpenTofu keeps it. "
                "Add lifecycle { destroy = false } to keep it, or destroy = true."
            )
            raise Error('A removed block needs "destroy"', detail, removed.range)


def removals(graph: Graph, resource: ResourceAddress) -> list[tuple[Module, Removed]]:
    """Each with the module that holds it.

    Of several with one address, the first and outermost counts. But Terraform lets a called module's block
    for a whole module override an earlier one, so each of those counts too.
    """
    found: dict[object, tuple[Module, Removed]] = {}
    for depth in range(len(resource.module) + 1):
        if module := graph.names.modules.get(resource.module[:depth]):
            for removed in module.removed:
                path, named = module.path + module_path(removed.target.module), removed.target.resource
                if (path, *named) == resource if named else resource.module[: len(path)] == path:
                    key = (path, named) if named or not module.path else removed.range
                    found.setdefault(key, (module, removed))
    return list(found.values())
