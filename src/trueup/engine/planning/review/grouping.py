"""The groups of changes that go to their provider in one call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from trueup.config.addresses import Address
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import components
from trueup.providers.changes import Action, Change


def groups(
    graph: Graph,
    changes: Mapping[Address, Change],
    needed: Iterable[Sequence[Address]],
    preferred: Iterable[Sequence[Address]],
) -> list[tuple[Address, ...]]:
    """No two of them overlap."""

    def acting(group: Sequence[Address]) -> list[Address]:
        return [a for a in group if a in changes and changes[a].action is not Action.NO_OP]

    def can_go_at_once(group: Iterable[Address]) -> bool:
        """It cannot if a write has to wait for an outsider that waits for another of its writes."""
        own = {graph.blocks[address.resource] for address in group if changes[address].writes}
        behind = graph.ancestors(frozenset(need for block in own for need in block.needs))
        return all(own.isdisjoint(block.needs) for block in behind - own)

    group_of = {address: group for group in _merged(map(acting, needed)) for address in group}
    for wanted in map(acting, preferred):
        parts = list({part[0]: part for part in (group_of.get(a, (a,)) for a in wanted)}.values())
        joined = tuple(address for part in parts for address in part)
        if parts and not can_go_at_once(joined):
            joined = parts[0]
            for part in parts[1:]:
                joined += part if can_go_at_once(joined + part) else ()
        for group in (*parts, joined):  # a replacement that is left out still has both its halves in one call
            group_of.update(dict.fromkeys(group, group))
    return _merged({group[0]: group for group in group_of.values()}.values())


def _merged(groups: Iterable[Sequence[Address]]) -> list[tuple[Address, ...]]:
    neighbours: dict[Address, list[Address]] = {}
    for group in groups:
        for address in group:
            neighbours.setdefault(address, []).append(group[0])
            neighbours[group[0]].append(address)
    return [
        tuple(sorted(group, key=lambda a: a.order))
        for group in components(neighbours, neighbours.__getitem__)
    ]
