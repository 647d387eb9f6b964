"""Opens ephemeral resources for one walk, and keeps their values out of whatever is stored."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial

from trueup.config.addresses import Address, Key, ModuleInstance
from trueup.config.decode import decode
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.evaluation.conditions import require
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.evaluation.value_store import ValueStore
from trueup.engine.graph.nodes import EphemeralNode, Node
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.leases import OpenResource
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked, Pending, finish
from trueup.providers.protocol import Provider, ReadData
from trueup.providers.write_only import is_write_only
from trueup.values.marks import is_ephemeral, mark, paths_with, plain
from trueup.values.model import EPHEMERAL, SENSITIVE, Object, Sensitive, Unknown, Value
from trueup.values.ops import find, is_known


def check_storable(schema: Schema, config: Value) -> None:
    """Refuses an ephemeral value in any argument of a resource or data source that is not write-only."""
    paths = paths_with(config, EPHEMERAL) if is_ephemeral(config) else ()
    found = [
        Diagnostic(
            "Invalid use of ephemeral value",
            f'"{path[0]}" is stored in the state. An ephemeral value can go only to a write-only argument.',
            path=path,
        )
        for path in paths
        if not is_write_only(schema, path)
    ]
    if found:
        raise Error.of(found)


class Ephemerals:
    """Each block is opened once, when the first thing needs it. The run's `Leases` close it."""

    def __init__(
        self,
        value_store: ValueStore,
        wait_for: Callable[[Node], Awaitable[None]],
        ready: Callable[[ProviderInstance], Awaitable[Provider]],
    ) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.may_open = True  # if not, they all read as unknown
        self._value_store, self._context = value_store, value_store.context
        self._scheduler = self._context.scheduler
        self._wait_for, self._ready = wait_for, ready
        self._opening: dict[EphemeralNode, Pending[None]] = {}

    async def open(self, blocks: Iterable[EphemeralNode]) -> None:
        """One whose configuration is unknown stays closed, and reads as unknown."""
        if not self.may_open:
            return
        pending = []
        for block in blocks:
            if block not in self._opening:
                self._opening[block] = self._scheduler.spawn(self._block(block))
            pending.append(self._opening[block])
        await finish(pending)

    def open_rest(self, is_ready: Callable[[Node], bool], idle: Callable[[], None]) -> None:
        """Also those that no resource reads: a check may, and they can have conditions of their own."""
        if blocks := list(filter(is_ready, self._context.graph.ephemerals.values())):
            self._scheduler.spawn(self.open(blocks))
            self._scheduler.run(idle)

    def renew_due(self) -> None:
        for resource in self._context.leases.take_due():
            self._scheduler.spawn(self._renew(resource))

    async def _block(self, block: EphemeralNode) -> None:
        await self._wait_for(block)
        await self.open(block.opens)
        try:
            instances = self._instances(block)
        except Error as error:
            self.diagnostics += placed(error, block)
            raise Blocked from None
        pending = [self._scheduler.spawn(self._attempt(block, *each)) for each in instances or ()]
        await finish(pending)
        if self._value_store.host.applying and (instances is None or not all(p.result for p in pending)):
            del self._opening[block]  # a later step will know more

    def _instances(self, block: EphemeralNode) -> list[tuple[ModuleInstance, Key, Value]] | None:
        """None while they are unknown."""
        by_module = self._value_store.expansion(block)
        if isinstance(by_module, Unknown):
            return None
        return [(module, key, value) for module, keys in by_module.items() for key, value in keys.items()]

    async def _attempt(self, block: EphemeralNode, module: ModuleInstance, key: Key, each: Value) -> bool:
        """Whether the instance is open."""
        address = Address(module, *block.address[1:], key)
        try:
            if address not in self._value_store.opened:
                await self._instance(block, address, symbols(key, each))
        except Error as error:
            self.diagnostics += placed(error, block, address)
            raise Blocked from None
        return address in self._value_store.opened

    async def _instance(self, block: EphemeralNode, address: Address, names: Mapping[str, Value]) -> None:
        provider_instance, schema = self._context.pool.of(block)
        scope, lifecycle = self._value_store.scope(block.module, address.module), block.resource.lifecycle
        require(lifecycle.preconditions, "Resource precondition failed", scope, names)
        written = decode(block.resource.body, schema, scope, names)
        self._context.secrets.update(text for part in find(written, Sensitive) for text in find(part, str))
        config = plain(written)
        if not is_known(config):
            return
        provider = await self._ready(provider_instance)
        if not is_known(provider_instance.config):
            return
        value = await self._call(block, address, provider, config)
        self._context.secrets.update(set(find(value, str)).difference(find(config, str)))
        marked = mark(value, hidden_paths(schema, value, paths_with(written, SENSITIVE)))
        self._value_store.put_ephemeral(block, address, marked)
        itself = {**names, "self": Sensitive(marked, EPHEMERAL)}
        require(lifecycle.postconditions, "Resource postcondition failed", scope, itself)

    async def _call(
        self, block: EphemeralNode, address: Address, provider: Provider, config: Object
    ) -> Object:
        observer = self._context.observer
        observer.started(address, "open", "")
        try:
            opened = await self._scheduler.request(provider.open_ephemeral, ReadData(address, config))
        except (Error, Blocked):
            observer.failed(address, "open")
            raise
        self._context.leases.add(OpenResource(block, address, provider, opened.lease))
        observer.finished(address, "open", "")
        self.diagnostics += placed(opened.diagnostics, block, address)
        return opened.value

    async def _renew(self, resource: OpenResource) -> None:
        observer, address = self._context.observer, resource.address
        observer.started(address, "renew", "")
        try:
            lease, said = await self._scheduler.offload(
                partial(resource.provider.renew_ephemeral, address, resource.lease)
            )
        except (Error, Blocked) as error:
            observer.failed(address, "renew")
            said = error.diagnostics if isinstance(error, Error) else ()
        else:
            observer.finished(address, "renew", "")
            self._context.leases.renewed(resource, lease)
        self.diagnostics += placed(said, resource.block, address)
