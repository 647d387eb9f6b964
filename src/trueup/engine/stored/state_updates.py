"""How the result of a write is entered in the state, and how the journal keeps that for later."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Address, ProviderAddress
from trueup.config.parse_address import parse_address, parse_provider_address
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.engine.evaluation.stored_objects import with_provider_object
from trueup.engine.runtime.provider_pool import ProviderInstance, ProviderPool
from trueup.providers.changes import Note
from trueup.providers.protocol import ProviderObject
from trueup.state.instances import object_from_json, object_to_json
from trueup.state.model import State, Stored
from trueup.values.json import dumps
from trueup.values.model import Object


class StateUpdate(NamedTuple):
    """How one write is to be entered."""

    address: Address
    old: Stored | None  # what it changes, replaces or deletes
    new: Stored | None  # all but what the provider will say; None for a delete
    aside: str = ""  # the deposed key for the old object, should the new one be made before that is deleted

    @property
    def deposed(self) -> Address:
        return self.address._replace(deposed=self.aside) if self.aside else self.address

    def enter(self, state: State, live: ProviderObject | None, schema: Schema) -> None:
        objects, address, deposed = state.objects, self.address, self.deposed
        if self.new is None:
            objects.pop(deposed if deposed in objects else address, None)
        elif live:
            if self.aside and address in objects:
                objects[deposed] = objects[address]
            new, had = self.new, self.old and self.old.attributes
            if had and not new.attributes and had.get("id") == live.value.get("id"):
                new = new._replace(attributes=had)  # a journal has them only with the old object
            objects[address] = with_provider_object(new, live, schema)

    def journal_key(self) -> dict[str, Any]:
        """Its form in the journal. The keys are part of that format."""
        new = self.new and object_to_json(self.new._replace(attributes={}))
        return {
            "address": str(self.address),
            "deposed": self.address.deposed,
            "aside": self.aside,
            "provider": self.new and str(self.new.provider),
            "old": fingerprint(self.old),
            "was": self.old and [str(self.old.provider), object_to_json(self.old)],
            "new": new,
        }

    @classmethod
    def from_journal_key(cls, key: Mapping[str, Any]) -> StateUpdate:
        """A key from 0.1.0 has only the fingerprint of the old object."""
        address = parse_address(key["address"])._replace(deposed=key["deposed"])
        new = key["new"] and object_from_json(key["new"], parse_provider_address(key["provider"]))
        provider, was = key.get("was") or (None, None)
        return cls(
            address, was and object_from_json(was, parse_provider_address(provider)), new, key["aside"]
        )


class Restoration(NamedTuple):
    """A write that no configuration asks for."""

    provider: ProviderAddress
    update: StateUpdate  # with neither an old nor a new object, it leaves the state alone
    prior: Object | None
    value: Object | None  # what the state gets
    config: Object | None  # what is sent
    note: Note | None


def fingerprint(stored: Stored | None) -> str:
    import hashlib  # it loads OpenSSL, which `validate` need not wait for

    if stored is None:
        return ""
    return hashlib.sha256(dumps(stored.attributes, sort_keys=True).encode()).hexdigest()[:16]


def journal_entry(provider_instance: ProviderInstance, entry: Any) -> dict[str, Any]:
    return {"provider": str(provider_instance.address), "route": provider_instance.route, "write": entry}


def by_provider_instance(
    pool: ProviderPool, entries: Iterable[Mapping[str, Any]]
) -> dict[ProviderInstance, list[Any]]:
    found: dict[ProviderInstance, list[Any]] = {}
    for entry in entries:
        if entry.get("kind") == "saving":
            continue
        if not {"provider", "route", "write"} <= entry.keys():
            raise Error(
                "Unknown journal entry",
                "An entry names no provider. If a newer trueup wrote it, finish with that version. "
                "If not, check the resources by hand, then delete the journal.",
            )
        found.setdefault(
            pool.provider_instance(parse_provider_address(entry["provider"]), entry["route"]), []
        ).append(entry["write"])
    return found
