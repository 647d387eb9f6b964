"""Enters the result of each write in the state: as it returns, or later from the journal."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Address
from trueup.config.parse_address import parse_address, parse_provider_address
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.objects import with_live
from trueup.engine.pool import Pool, Station
from trueup.providers.protocol import Live, Provider
from trueup.state.instances import object_from_json, object_to_json
from trueup.state.model import State, Stored
from trueup.values.json import dumps


class Slip(NamedTuple):
    """How one write is to be entered."""

    address: Address
    old: Stored | None  # what it changes, replaces or deletes
    new: Stored | None  # all but what the provider will say; None for a delete
    aside: str = ""  # the deposed key for the old object, should the new one be made before that is deleted

    def enter(self, state: State, live: Live | None, schema: Schema) -> None:
        objects, address = state.objects, self.address
        deposed = address._replace(deposed=self.aside) if self.aside else address
        if self.new is None:
            objects.pop(deposed if deposed in objects else address, None)
        elif live:
            if self.aside and address in objects:
                objects[deposed] = objects[address]
            objects[address] = with_live(self.new, live, schema)

    def ticket(self) -> dict[str, Any]:
        """Its form in the journal."""
        new = self.new and object_to_json(self.new._replace(attributes={}))
        return {
            "address": str(self.address),
            "deposed": self.address.deposed,
            "aside": self.aside,
            "provider": self.new and str(self.new.provider),
            "old": _fingerprint(self.old),
            "new": new,
        }


def _fingerprint(stored: Stored | None) -> str:
    if stored is None:
        return ""
    return hashlib.sha256(dumps(stored.attributes, sort_keys=True).encode()).hexdigest()[:16]


def journal_entry(station: Station, entry: Any) -> dict[str, Any]:
    return {"provider": str(station.address), "route": station.route, "write": entry}


def by_station(pool: Pool, entries: Iterable[Mapping[str, Any]]) -> dict[Station, list[Any]]:
    found: dict[Station, list[Any]] = {}
    for entry in entries:
        if not {"provider", "route", "write"} <= entry.keys():
            raise Error(
                "The journal is damaged", "An entry names no provider. Check DNS by hand, then delete it."
            )
        found.setdefault(pool.station(parse_provider_address(entry["provider"]), entry["route"]), []).append(
            entry["write"]
        )
    return found


def replay(
    state: State, lists: Mapping[Station, list[Any]], configured: Callable[[Station], Provider]
) -> list[Diagnostic]:
    """Enters the journalled writes that did happen, unless the state has moved on. Gives warnings."""
    found = []
    for station, entries in lists.items():
        provider = configured(station)
        for ticket, live in provider.recover(entries):
            address = parse_address(ticket["address"])._replace(deposed=ticket["deposed"])
            new = ticket["new"] and object_from_json(
                ticket["new"], parse_provider_address(ticket["provider"])
            )
            slip, current = Slip(address, None, new, ticket["aside"]), state.objects.get(address)
            if new is None and slip.aside:
                current = state.objects.get(address._replace(deposed=slip.aside), current)
            schema = provider.schema(address.mode, address.type)
            if schema and (current is None or _fingerprint(current) == ticket["old"]):
                slip.enter(state, live, schema)
            elif new and live and current:
                found += _twin(address, live, current)
        provider.expire()
    return found


def _twin(address: Address, live: Live, current: Stored) -> list[Diagnostic]:
    if live.value.get("id") == (current.attributes or {}).get("id"):
        return []
    detail = (
        f"An interrupted run created {live.value.get('id')} for {address}, which now holds another object. "
        "Nothing manages the first one: delete it, or import it."
    )
    return [warning("An object was left behind", detail)]
