"""What `-target` lets a run touch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from trueup.config.addresses import Address, ModuleInstance, ResourceAddress, Target, module_path, unkeyed
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import Node, ResourceNode
from trueup.engine.plans.model import Options
from trueup.state.model import State


class Targeting:
    """Targets bring what they need, by the configuration; in a destroy their dependents, by the state."""

    def __init__(self, graph: Graph, state: State, options: Options) -> None:
        self._graph = graph
        self._everything = not options.targets and options.exactly is None
        self._targets = frozenset(options.targets)
        self._instances = set(options.exactly or ())  # included, though no target names them
        self._whole: set[ResourceAddress] = set()  # the same, with all their instances
        self._covered: set[ResourceAddress] = set()
        if self._targets and options.exactly is None:
            self._follow(state, options)
        self._covered.update(address.resource for address in self._instances)

    def covers(self, resource: ResourceAddress) -> bool:
        """Whether any of its instances may be included."""
        return self._everything or resource in self._covered

    def includes(self, address: Address) -> bool:
        return (
            self._everything
            or address in self._instances
            or (address.resource in self._whole and not address.deposed)
            or self.names(address)
        )

    def reaches(self, node: Node) -> bool:
        """Whether an output is part of the run: under targets, it reads resources, and only covered ones."""
        if not self._targets:
            return True
        blocks = node.needs | node.loosely
        return bool(blocks) and all(self.covers(block.address) for block in blocks)

    def names(self, address: Address) -> bool:
        """Whether a target itself stands for the instance."""
        return not self._targets.isdisjoint(_targets_for(address))

    def _follow(self, state: State, options: Options) -> None:
        blocks = self._graph.blocks
        keyless = {Target(unkeyed(module_path(target.module)), target.resource) for target in self._targets}
        named = {
            block
            for (path, mode, type, name), block in blocks.items()
            if not keyless.isdisjoint(_targets_for(Address(unkeyed(path), mode, type, name)))
        }
        stored = set(filter(self.names, state.objects))
        # An object whose block is gone still needs what configures its provider.
        orphans = [address for address in stored if address.resource not in blocks]
        providers = {state.objects[address].provider.identity for address in orphans}
        starts = named.union(
            *(node.needs for p, (node, _) in self._graph.providers.items() if p in providers),
        )
        needed = {block.address for block in reachable(starts, ResourceNode.behind)}
        if options.mode == "destroy":
            dependencies = {address: each.dependencies for address, each in state.objects.items()}
            if options.refresh:
                dependencies.update(self._refreshed(state, needed))
            self._instances = _with_dependents(stored, dependencies)
        else:
            self._instances = stored
            self._covered = needed
            self._whole = needed - {block.address for block in named}

    def _refreshed(
        self, state: State, resources: set[ResourceAddress]
    ) -> Iterator[tuple[Address, tuple[str, ...]]]:
        """Terraform plans these before a destroy, which drops the dependencies that they no longer have."""
        for address, stored in state.objects.items():
            if address.resource in resources and not address.deposed:
                block = self._graph.blocks[address.resource]
                configured = self._graph.dependencies(block.needs, block.loosely)
                yield address, tuple(set(stored.dependencies).intersection(configured))


def _targets_for(address: Address) -> Iterator[Target]:
    """Every target that contains an instance. Looking these up costs the same for any number of targets."""
    resource = address.mode, address.type, address.name
    yield Target(address.module, resource, address.key)
    yield Target(address.module, resource)
    for depth, (name, key) in enumerate(address.module):
        yield Target((*address.module[:depth], (name, key)))
        yield Target((*address.module[:depth], (name, None)))


def _with_dependents(starts: Iterable[Address], dependencies: dict[Address, tuple[str, ...]]) -> set[Address]:
    """Dependencies have no keys. Within one module, they mean the same instance of it."""
    paths = {str(resource): resource.module for resource in {address.resource for address in dependencies}}
    dependents: dict[tuple[str, ModuleInstance | None], list[Address]] = defaultdict(list)
    for address, names in dependencies.items():
        path = module_path(address.module)
        for name in names:
            dependents[name, address.module if paths.get(name) == path else None].append(address)

    def take(address: Address) -> list[Address]:
        name = str(address.resource)
        return [*dependents.pop((name, address.module), ()), *dependents.pop((name, None), ())]

    return reachable(starts, take)
