"""Which `removed` blocks speak of an object."""

from __future__ import annotations

from trueup.config.addresses import Address, ResourceAddress, module_path
from trueup.config.model import Module, Removed
from trueup.engine.graph.build import Graph
from trueup.state.model import Stored


def is_kept(graph: Graph, address: Address, stored: Stored) -> bool:
    """Whether it is forgotten instead of deleted. One block that says so is enough."""
    if found := removals(graph, address.resource):
        return not all(removed.destroy for _, removed in found)
    return bool(stored.extra.get("skip_destroy"))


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
