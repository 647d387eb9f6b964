"""The last guard: no plan deletes an object that another address still holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.evaluation.effect_links import provider_instance_of
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed
from trueup.providers.changes import Change


def is_guarded(context: RunContext, change: Change) -> bool:
    return provider_instance_of(context.pool, change).provider.traits(change.address.type).is_guarded


def still_held(context: RunContext, plan: Plan) -> Iterator[Diagnostic]:
    """It asks the whole prior state, which has what is imported, deposed, forgotten or not targeted."""
    deleting = {change.address for change in plan.changes if change.deletes and is_guarded(context, change)}
    types = {address.type for address in deleting}
    holders: dict[tuple[str, str], list[Address]] = defaultdict(list)
    for address, stored in plan.prior.objects.items():
        if address.mode == "managed" and address.type in types:
            attributes = stored.attributes or stored.extra.get("attributes_flat") or {}
            # An import keeps the id as it was typed, which may be with a path before it.
            if id := str(attributes.get("id") or "").rpartition("/")[2]:
                holders[address.type, id].append(address)
    for (_, id), addresses in holders.items():
        if keepers := [address for address in addresses if address not in deleting]:
            keeper = min(keepers, key=lambda address: address.order)
            for address in deleting.intersection(addresses):
                block = context.graph.blocks.get(address.resource)
                yield from placed([_refusal(id, address, keeper)], block, address)


def _refusal(id: str, leaver: Address, keeper: Address) -> Diagnostic:
    again = ", then import its current object again" if leaver.deposed else ""
    return Diagnostic(
        "Another address still holds this object",
        f"The plan would delete {id} for {_named(leaver)}, but {_named(keeper)} is the same object.\n"
        f"To keep it, run \"trueup state rm '{leaver}'\"{again}. "
        "To delete it, destroy both in one plan, or first take the other out of the state.",
    )


def _named(address: Address) -> str:
    return f"the deposed object {address.deposed} of {address}" if address.deposed else str(address)
