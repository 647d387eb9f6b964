"""Upgrades, refreshes and imports objects, each once, into a working copy of the state."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby

from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.engine.evaluation.stored_objects import hidden_paths, with_marks, with_provider_object
from trueup.engine.evaluation.walk import Walk
from trueup.engine.planning.removals import is_kept
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.events import shown_id, stored_id
from trueup.engine.runtime.provider_pool import ProviderInstance, TypeBinding
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import ImportObject, Provider, ProviderObject, Refresh, Refreshed
from trueup.state.model import State, Stored
from trueup.values.ops import equal


class Refresher:
    def __init__(
        self,
        walk: Walk,
        state: State,
        origins: Mapping[Address, Address],
        refresh: bool,
        *,
        is_minimal: bool = False,
    ) -> None:
        self.state = state
        self.drift: list[Change] = []
        self.imported: dict[Address, str] = {}
        self.origins = origins
        self._walk = walk
        self._refresh, self._is_minimal = refresh, is_minimal
        self._due: set[Address] = set()  # under a minimal refresh, those that are read after all
        self._reads: dict[Address, Pending[Refreshed]] = {}
        self._live: dict[Address, ProviderObject | None] = {}

    def start(self, addresses: Iterable[Address]) -> None:
        """Asks each provider for all its objects in one list, so that it can read by the page."""
        lists: dict[ProviderInstance, list[Address]] = {}
        objects = self.state.objects
        for (_, provider), group in groupby(addresses, lambda a: (a[:4], objects[a].provider)):
            members = list(group)
            with suppress(Error):  # `get` meets it again, where it has a place
                provider_instance = self._walk.service(members[0], provider).provider_instance
                lists.setdefault(provider_instance, []).extend(members)
        for provider_instance, members in lists.items():
            self._walk.scheduler.spawn(self._ask_all(provider_instance, members))

    async def get(self, address: Address, service: TypeBinding) -> ProviderObject | None:
        if address not in self._live and address in self.state.objects:
            provider = await self._walk.ready(service.provider_instance)
            try:
                found = await (self._reads.get(address) or self._ask(provider, address))
            except (Error, Blocked):
                self._walk.observer.failed(address, "refresh")
                raise
            del self._reads[address]
            is_upgraded = self.state.objects[address].schema_version != service.schema.version
            self._take(address, service, found)
            if is_upgraded and self.is_put_off(address):
                return await self.refresh(address, service)
        return self._live.get(address)

    def is_put_off(self, address: Address) -> bool:
        """Whether it is to be refreshed only if it turns out to change."""
        return self._is_minimal and address not in self._due and address not in self.imported

    async def refresh(self, address: Address, service: TypeBinding) -> ProviderObject | None:
        """Reads an object that `get` has given as it was stored."""
        self._due.add(address)
        del self._live[address]
        return await self.get(address, service)

    async def import_(self, request: ImportObject, service: TypeBinding) -> ProviderObject:
        walk, address = self._walk, request.address
        provider = await walk.ready(service.provider_instance)
        walk.observer.started(address, "import", "")
        try:
            live = await walk.scheduler.request(provider.import_, request)
        except (Error, Blocked):
            walk.observer.failed(address, "import")
            raise
        paths = hidden_paths(service.schema, live.value, ())
        walk.observer.finished(address, "import", shown_id(live.value, paths, walk.context.secret_names()))
        stored = with_provider_object(Stored(service.provider_instance.address, None), live, service.schema)
        self.state.objects[address] = with_marks(stored, live.value, paths)
        self._live[address], self.imported[address] = live, request.id or ""
        return live

    async def _ask_all(self, provider_instance: ProviderInstance, addresses: list[Address]) -> None:
        provider = await self._walk.ready(provider_instance)
        for address in addresses:
            self._ask(provider, address)

    def _ask(self, provider: Provider, address: Address) -> Pending[Refreshed]:
        walk, origin = self._walk, self.origins.get(address, address)
        old_type = origin.type if origin.type != address.type and address not in self._due else ""
        meta = walk.meta(walk.graph.blocks.get(address.resource))
        request = Refresh(address, self.state.objects[address], self._refreshes(address), old_type, meta)
        if request.refresh:
            walk.observer.started(address, "refresh", stored_id(request.stored, walk.context.secret_names()))
        pending = self._reads[address] = walk.scheduler.request(provider.read, request)
        return pending

    def _refreshes(self, address: Address) -> bool:
        """What is being forgotten is not read, as it may already be out of reach."""
        graph = self._walk.graph
        return (self._refresh or address in self._due) and (
            address.resource in graph.blocks or not is_kept(graph, address, self.state.objects[address])
        )

    def _take(self, address: Address, service: TypeBinding, found: Refreshed) -> None:
        walk, (provider_instance, schema) = self._walk, service
        stored, before, live = self.state.objects[address], found.upgraded.value, found.current
        paths = hidden_paths(schema, before, stored.sensitive_paths)
        walk.conceal(before, paths)
        if found.diagnostics:
            walk.diagnostics += placed(found.diagnostics, walk.graph.blocks.get(address.resource), address)
        if self._refreshes(address):
            walk.observer.finished(address, "refresh", "")
        self._live[address] = live
        if live is not found.upgraded and not address.deposed and not (live and equal(before, live.value)):
            action, after = (Action.UPDATE, live.value) if live else (Action.DELETE, None)
            self.drift.append(
                Change(address, provider_instance.address, schema, action, before, after, None, paths, paths)
            )
        if live is None:
            del self.state.objects[address]
            return
        if (
            stored.provider != provider_instance.address
            and stored.provider.identity != provider_instance.address.identity
        ):
            stored = stored._replace(provider=provider_instance.address)
        # Most objects come back as they were stored, and turning them into JSON again is not free.
        unchanged = (
            live is found.upgraded
            and stored.attributes is not None
            and address not in self.origins
            and (schema.version, live.private, live.identity)
            == (stored.schema_version, stored.private, stored.identity)
            and stored.attributes.keys() == before.keys()
        )
        self.state.objects[address] = stored if unchanged else with_provider_object(stored, live, schema)
