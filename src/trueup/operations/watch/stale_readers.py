"""Resources that keep an address which has moved, and that only an apply may change."""

from __future__ import annotations

from collections.abc import Collection

from trueup.config.addresses import Address
from trueup.engine.engine import Engine, Options
from trueup.operations.watch.addresses import addresses_in
from trueup.operations.watch.sources import read_by
from trueup.providers.changes import Action
from trueup.state.model import State
from trueup.values.model import Object
from trueup.values.ops import is_null


def stale_readers(
    engine: Engine, fresh: State, sources: Collection[Address], followed: Collection[Address]
) -> list[Address]:
    """Among those that read a source or a followed record. Most passes ask their providers nothing."""
    watched = {address.resource for address in (*sources, *followed)}
    blocks = {resource for resource in engine.blocks if read_by(engine, resource) & watched}
    readers = [
        address
        for address in fresh.objects
        if address.resource in blocks and not address.deposed and address not in followed
        if address.mode == "managed" or address not in sources
    ]
    configs = engine.configurations(fresh, readers)
    suspects = {address for address, config in configs.items() if _differs(config, fresh, address)}
    # A provider may store an argument in another form, and `ignore_changes` may excuse it.
    if managed := frozenset(address for address in suspects if address.mode == "managed"):
        plan = engine.plan(fresh, Options(refresh=False, exactly=managed))
        suspects -= {c.address for c in plan.changes if c.action is Action.NO_OP and not c.held}
    return sorted(suspects, key=lambda address: address.order)


def _differs(config: Object, state: State, address: Address) -> bool:
    stored = state.objects[address].attributes or {}
    return any(
        addresses_in(given) != addresses_in(stored.get(name))
        for name, given in config.items()
        if not is_null(given) and given != ()
    )
