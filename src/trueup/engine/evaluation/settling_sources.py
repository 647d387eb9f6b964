"""The blocks that may settle, such as DNS records, and what their values are computed from."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.diagnostics import Error
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.runtime.provider_pool import ProviderPool
from trueup.providers.protocol import Provider


def provider_of(pool: ProviderPool, block: ResourceNode) -> Provider:
    """It is not started for this, as the block may have no instances."""
    return pool.instance_for(block.resource.provider, block.address.mode, block.address.type).provider


def settles(pool: ProviderPool, block: ResourceNode) -> bool:
    try:
        return block.address.mode == "managed" and provider_of(pool, block).traits(block.address.type).settles
    except Error:  # a block with no instances needs no installed provider
        return False


def sources(blocks: Iterable[ResourceNode]) -> set[ResourceNode]:
    """A resource is read by its id, but a data source by its arguments, so what those read counts too."""

    def read_by(block: ResourceNode) -> set[ResourceNode]:
        return {other for other, _ in block.reads}

    return reachable(
        {other for block in blocks for other in read_by(block)},
        lambda block: read_by(block) if block.address.mode == "data" else (),
    )


def settling_readers(pool: ProviderPool, blocks: Iterable[ResourceNode]) -> set[ResourceNode]:
    """The blocks that settle, among these or downstream of the data sources among them."""

    def readers(block: ResourceNode) -> list[ResourceNode]:
        return [n for n in block.watchers if isinstance(n, ResourceNode) and block.address.mode == "data"]

    return {block for block in reachable(blocks, readers) if settles(pool, block)}
