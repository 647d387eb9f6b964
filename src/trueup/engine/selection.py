"""What `-target` lets a run touch."""

from __future__ import annotations

from trueup.config.addresses import Address, ResourceAddress, Target, module_path
from trueup.engine.graph import Graph
from trueup.engine.plan import Options
from trueup.state.model import State


class Selection:
    def __init__(self, graph: Graph, state: State, options: Options) -> None:
        self._targets = options.targets
        self._named: set[ResourceAddress] = set()  # only the instances that a target names
        self._whole: set[ResourceAddress] = set()
        self._exactly = options.exactly
        if self._exactly is not None:
            self._named = {address.resource for address in self._exactly}
        if not self._targets:
            return
        resources = {*graph.blocks, *(address.resource for address in state.objects)}
        self._named = {r for r in resources if any(_names(target, r) for target in self._targets)}
        blocks = frozenset(graph.blocks[r] for r in self._named if r in graph.blocks)
        if options.mode == "destroy":
            names = set(map(str, self._named))
            self._whole = {
                a.resource for a, s in state.objects.items() if not names.isdisjoint(s.dependencies)
            }
            self._whole |= {block.address for block in graph.with_dependents(blocks)}
        else:
            self._whole = {block.address for block in graph.ancestors(blocks)}
        self._whole -= self._named

    def covers(self, resource: ResourceAddress) -> bool:
        """Whether any of its instances may be included."""
        if self._exactly is not None:
            return resource in self._named
        return not self._targets or resource in self._whole or resource in self._named

    def includes(self, address: Address) -> bool:
        if self._exactly is not None:
            return address in self._exactly
        if not self._targets or address.resource in self._whole:
            return True
        return any(target.contains(address) for target in self._targets)


def _names(target: Target, resource: ResourceAddress) -> bool:
    path = module_path(target.module)
    return (path, *target.resource) == resource if target.resource else resource.module[: len(path)] == path
