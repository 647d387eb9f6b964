"""What an apply has taken away so far, and the records that it has left on such a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.lost_targets import write_lost_targets
from trueup.engine.runtime.lost_values import LostValues
from trueup.engine.stored.state_walk import StateWalk
from trueup.providers.protocol import Provider
from trueup.state.model import State, Stored

_NAMED = 20


class Losses(NamedTuple):
    targets: LostValues  # what records can point at, such as a released address
    values: LostValues  # of any attribute


def losses(context: RunContext, plan: Plan, state: State) -> Losses:
    """From the plan's prior state to this one."""
    targets, values = LostValues(), LostValues()
    # A data source that is read during apply is missing from the prior state.
    moved = {link.target for link in plan.links if link.target.mode == "data"} & plan.stored.objects.keys()
    earlier = {address: plan.stored.objects[address] for address in moved & state.objects.keys()}
    deposed = {
        address._replace(deposed=""): kept for address, kept in state.objects.items() if address.deposed
    }
    forgotten = {change.address for change in plan.changes if change.before and not change.deletes}
    succeeded = {change.address for change in plan.changes if change.forgets_old}
    for address, old in (earlier | plan.prior.objects).items():
        new = state.objects.get(address)
        if new is old or address in succeeded or (new is None and address in forgotten):
            continue
        provider = _provider(context, address, old)
        is_kept = address in deposed and deposed[address].attributes == old.attributes
        if provider and not (provider.results_are_final or is_kept):
            before, after = old.attributes or {}, (new and new.attributes) or {}
            targets.add(address, provider.traits(address.type).target_attributes, before, after)
            values.add(address, before, before, after)
    return Losses(targets, values)


def stale_records(context: RunContext, state: State, lost: LostValues) -> set[Address]:
    """Those that have a lost value from what they read, where their configuration gives it no more."""
    return set(_stale_readers(context, state, lost))


def _stale_readers(context: RunContext, state: State, lost: LostValues) -> dict[Address, set[str]]:
    """Each with the lost values that it has."""
    suspects = dict(_readers(context, state, lost)) if lost else {}
    configs = StateWalk(context, state).configurations(suspects) if suspects else {}
    return {address: texts for address, texts in suspects.items() if texts - lost.among(configs.get(address))}


def remember_lost_targets(context: RunContext, state: State) -> None:
    """Those that a record is still on, so that the next run withdraws it if it has no other."""
    lost, texts = context.lost_targets, set[str]()
    for address, named in _stale_readers(context, state, lost).items():
        block = context.graph.blocks.get(address.resource)
        if block and not block.resource.lifecycle.is_protected:
            texts |= named
    write_lost_targets(state, lost, texts)


def _readers(context: RunContext, state: State, lost: LostValues) -> Iterator[tuple[Address, set[str]]]:
    for address, stored in state.objects.items():
        if address.mode == "managed" and (provider := _provider(context, address, stored)):
            texts = lost.named_by(stored.attributes, provider.traits(address.type).pointing_arguments)
            if any(str(owner.resource) in stored.dependencies for owner in lost.owners(texts)):
                yield address, texts


def _provider(context: RunContext, address: Address, stored: Stored) -> Provider | None:
    with suppress(Error):  # it may not even be installed
        return context.pool.instance_for(stored.provider, address.mode, address.type).provider
    return None


def stale_warning(addresses: Iterable[Address]) -> Diagnostic:
    detail = (
        f"These still have a value that this run moved or gave up: {listed(addresses)}.\n"
        'Mend the error and run "trueup apply" again. Meanwhile "trueup watch" follows an address that moved.'
    )
    return warning("Records are left out of date", detail)


def listed(addresses: Iterable[Address]) -> str:
    names = [str(address) for address in sorted(addresses, key=lambda address: address.order)]
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
