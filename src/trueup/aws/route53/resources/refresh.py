"""Refreshes and imports objects of the native types, many at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.jobs import Jobs, attempt, each
from trueup.aws.route53.resources import delegation_sets, records, zones
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.resources.upgrade import upgrade
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.diagnostics import Error
from trueup.providers.protocol import ImportObject, ProviderObject, Refresh, Refreshed
from trueup.values.model import Object

_IDENTITIES = {
    RECORD: ("account_id", "name", "set_identifier", "type", "zone_id"),
    ZONE: ("account_id", "zone_id"),
}


class ObjectReader(NamedTuple):
    client: Client
    live: LiveZones
    tagging: Tagging

    def read(self, requests: Sequence[Refresh]) -> dict[int, Refreshed | Error]:
        """The pages are fetched while the stored records are decoded."""
        listed = {index: request for index, request in enumerate(requests) if request.address.type == RECORD}
        others = {index: request for index, request in enumerate(requests) if index not in listed}
        wanted = [request.stored.attributes or {} for request in listed.values() if request.refresh]

        def read_other(request: Refresh) -> Refreshed:
            return self._found(request, upgrade(request))

        jobs: Jobs[dict[int, Refreshed | Error]] = Jobs()
        jobs.start(partial(records.preload, self.live, wanted))
        jobs.start(lambda: jobs.emit(dict(zip(others, each(read_other, others.values()), strict=True))))
        stored = {index: attempt(partial(upgrade, request)) for index, request in listed.items()}
        (replies,) = jobs
        for index, live in stored.items():
            replies[index] = live if isinstance(live, Error) else self._found(listed[index], live)
        return replies

    def _found(self, request: Refresh, stored: ProviderObject) -> Refreshed:
        if not request.refresh:
            return Refreshed(stored, stored)
        if request.address.type == RECORD:
            return Refreshed(stored, records.refresh(self.live, stored))
        old, value = stored.value, None
        if request.address.type == DELEGATION_SET:
            if found := delegation_sets.fetch(self.client, old["id"]):
                value = delegation_sets.live(found, old["reference_name"]).value
        elif zone := self.live.find(old["id"]):
            value = self._describe(zone, old)
        if value is None:
            return Refreshed(stored, None)
        return Refreshed(stored, stored if value == old else stored._replace(value=value))

    def _describe(self, zone: LiveZone, stored: Object | None) -> Object:
        return zones.describe(zone, stored, self.tagging, self.client.account.partition)

    def import_(self, requests: Sequence[ImportObject]) -> dict[int, ProviderObject | Error]:
        checked = [attempt(partial(self._check_identity, request)) for request in requests]
        wanted = (
            attempt(partial(records.wanted_by, r))
            for r in checked
            if isinstance(r, ImportObject) and r.address.type == RECORD
        )
        records.preload(self.live, (value for value in wanted if isinstance(value, Object)))
        return dict(enumerate(each(self._import, checked)))

    def _check_identity(self, request: ImportObject) -> ImportObject:
        if request.id is not None:
            return request
        given, allowed = request.identity, _IDENTITIES.get(request.address.type)
        if not allowed:
            raise Error(
                "Invalid import identity", f"An {request.address.type} has none. Import it by its id."
            )
        if not isinstance(given, dict) or not all(
            n in allowed and isinstance(v, str | None) for n, v in given.items()
        ):
            raise Error("Invalid import identity", f"It takes these strings: {', '.join(allowed)}.")
        actual = self.client.account_id
        if actual and (given.get("account_id") or actual) != actual:
            raise Error("Invalid import identity", f"The credentials belong to another account, {actual}.")
        return request

    def _import(self, request: ImportObject | Error) -> ProviderObject:
        if isinstance(request, Error):
            raise request
        if request.address.type == DELEGATION_SET:
            return delegation_sets.live(delegation_sets.need(self.client, request.id or ""), None)
        if request.address.type == RECORD:
            return records.import_(self.live, records.wanted_by(request), self.client.account_id)
        id = request.identity.get("zone_id") if request.id is None else request.id
        return zones.live(self._describe(self.live.need(id or ""), None), self.client.account_id)
