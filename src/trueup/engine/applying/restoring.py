"""Writes that no configuration asks for, as an undo makes them. They are journalled as an apply's are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from trueup.activity import counting
from trueup.diagnostics import Bug, Diagnostic, Error, has_errors
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.stored.state_updates import Restoration, journal_entry
from trueup.engine.stored.state_walk import StateWalk
from trueup.providers.protocol import Accepted, Apply, Planned, ProviderObject
from trueup.state.backend import Backend
from trueup.state.model import State
from trueup.values.model import Path


def restore(
    walk: StateWalk, state: State, backend: Backend, stages: Sequence[Sequence[Restoration]]
) -> list[Diagnostic]:
    """Each stage waits for the one before, and for it to succeed. The results are entered in `state`."""
    diagnostics: list[Diagnostic] = []
    with counting("Putting back records", sum(map(len, stages))) as advance:
        for stage in stages:
            groups: dict[ProviderInstance, list[Restoration]] = {}
            for restoration in stage:
                address = restoration.update.address
                provider = walk.pool.instance_for(restoration.provider, address.mode, address.type)
                groups.setdefault(provider, []).append(restoration)
            for provider, group in groups.items():
                diagnostics += _send(walk, state, backend, provider, group, advance)
            if has_errors(diagnostics):
                break
    return diagnostics


def _send(
    walk: StateWalk,
    state: State,
    backend: Backend,
    provider_instance: ProviderInstance,
    group: Sequence[Restoration],
    advance: Callable[[int], None],
) -> list[Diagnostic]:
    provider = walk.configured(provider_instance)
    diagnostics: list[Diagnostic] = []
    requests = [
        Apply(
            restoration.update.address,
            ProviderObject(restoration.prior) if restoration.prior else None,
            Planned(restoration.value),
            restoration.config,
            restoration.note,
            restoration.update.journal_key,
            sensitive=_sensitive_paths(restoration),
        )
        for restoration in group
    ]
    for replies in provider.apply(requests, partial(_journal, backend, provider_instance)):
        advance(len(replies))
        for index, reply in replies.items():
            update = group[index].update
            assert not isinstance(reply, Accepted)  # no request wants it
            if isinstance(reply, Bug):
                raise reply.exception
            diagnostics += (d._replace(address=str(update.address)) for d in reply.diagnostics)
            if not isinstance(reply, Error):
                schema = provider.schema(update.address.mode, update.address.type)
                assert schema is not None
                restored = reply.object
                if restored and update.new:  # it gets back the private data that it had then
                    restored = restored._replace(private=update.new.private)
                update.enter(state, restored, schema)
    return diagnostics


def _sensitive_paths(restoration: Restoration) -> list[Path]:
    versions = filter(None, (restoration.update.old, restoration.update.new))
    return [path for stored in versions for path in stored.sensitive_paths]


def _journal(backend: Backend, provider_instance: ProviderInstance, entry: Any) -> str:
    return backend.journal.append(journal_entry(provider_instance, entry))
