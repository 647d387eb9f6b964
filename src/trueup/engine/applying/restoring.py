"""Writes that no configuration asks for, as an undo makes them. They are journalled as an apply's are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

from trueup.diagnostics import Bug, Diagnostic, Error, has_errors
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.stored.state_updates import Restoration, journal_entry
from trueup.engine.stored.state_walk import StateWalk
from trueup.providers.protocol import Apply, Planned, ProviderObject
from trueup.state.backends.protocol import Backend
from trueup.state.model import State


def restore(
    walk: StateWalk, state: State, backend: Backend, stages: Sequence[Sequence[Restoration]]
) -> list[Diagnostic]:
    """Each stage waits for the one before, and for it to succeed. The results are entered in `state`."""
    found: list[Diagnostic] = []
    for stage in stages:
        groups: dict[ProviderInstance, list[Restoration]] = {}
        for each in stage:
            address = each.update.address
            groups.setdefault(walk.pool.instance_for(each.provider, address.mode, address.type), []).append(
                each
            )
        found += chain.from_iterable(_send(walk, state, backend, *group) for group in groups.items())
        if has_errors(found):
            break
    return found


def _send(
    walk: StateWalk,
    state: State,
    backend: Backend,
    provider_instance: ProviderInstance,
    group: Sequence[Restoration],
) -> list[Diagnostic]:
    provider = walk.configured(provider_instance)
    found: list[Diagnostic] = []
    requests = [
        Apply(
            each.update.address,
            ProviderObject(each.prior) if each.prior else None,
            Planned(each.value),
            each.config,
            each.note,
            each.update.journal_key,
        )
        for each in group
    ]
    for replies in provider.apply(requests, partial(_journal, backend, provider_instance)):
        for index, reply in replies.items():
            update = group[index].update
            if isinstance(reply, Bug):
                raise reply.exception
            found += (d._replace(address=str(update.address)) for d in reply.diagnostics)
            if not isinstance(reply, Error):
                schema = provider.schema(update.address.mode, update.address.type)
                assert schema is not None
                update.enter(state, reply.object, schema)
    return found


def _journal(backend: Backend, provider_instance: ProviderInstance, entry: Any) -> str:
    return backend.journal.append(journal_entry(provider_instance, entry))
