"""The configuration on the stored state alone, with nothing planned."""

from __future__ import annotations

from collections.abc import Container, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from trueup.config.addresses import Address, ModuleInstance, module_path, module_text
from trueup.diagnostics import Error, interruption
from trueup.engine.evaluation.effect_links import Views, find_links, stored_view
from trueup.engine.evaluation.value_store import EVERYTHING, ModuleScope
from trueup.engine.evaluation.walk import Walk
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.planning.imports import wanted_imports
from trueup.engine.planning.refresh import Refresher
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.lang.scope import Host, Reference, Scope
from trueup.providers.protocol import ImportObject, Provider
from trueup.state.model import State, Stored
from trueup.values.model import Object, Path, Unknown, Value

T = TypeVar("T")


class StateWalk(Walk):
    def __init__(self, context: RunContext, state: State) -> None:
        super().__init__(context, state, Host(applying=True))
        self._state = state

    def configured(self, provider_instance: ProviderInstance) -> Provider:
        if self.graph.lacks(provider_instance.address):
            detail = (
                f"An interrupted run wrote through {provider_instance.address}. Put that provider block back."
            )
            raise Error("Provider configuration not present", detail)
        return self._result(self.ready(provider_instance))

    def import_(self, block: ResourceNode, address: Address, id: str) -> Stored:
        try:
            is_declared = self._may_have(block, address)
        except Blocked:
            raise Error.of(self.reported()) from None
        if not is_declared:
            detail = f"The configuration has no instance {address}, so the next apply would delete it."
            raise Error("Resource not in the configuration", f"{detail} Check the keys.", block.range)
        refresher = Refresher(self, State(), {}, refresh=True)
        self._complete(refresher.import_(ImportObject(address, id), self.pool.of(block)), block, address)
        return refresher.state.objects[address]

    def configurations(self, addresses: Iterable[Address]) -> dict[Address, Object]:
        """Of those instances that can be evaluated."""
        return {address: config for address, (config, _) in self._evaluated(addresses).items()}

    def marks(self, addresses: Iterable[Address]) -> dict[Address, tuple[Path, ...]]:
        """The sensitive paths in the same configurations."""
        return {address: marks for address, (_, marks) in self._evaluated(addresses).items()}

    def _evaluated(self, addresses: Iterable[Address]) -> dict[Address, tuple[Object, tuple[Path, ...]]]:
        evaluated = {}
        for address in addresses:
            if block := self.graph.blocks.get(address.resource):
                with suppress(Error, Blocked):
                    evaluated[address] = self.configuration(self.instance(block, address, []))
        return evaluated

    def scope(self, instance: ModuleInstance = ()) -> Scope:
        self._overlay_effects()
        module = self.graph.names.modules.get(module_path(instance))
        try:
            instances = self.value_store.module_instances(module.path) if module else []
        except Blocked:
            raise Error.of(self.value_store.failures()) from None
        if module is None or not (isinstance(instances, Unknown) or instance in instances):
            detail = (
                f"The configuration has no {module_text(instance)}. With count or for_each, give the key."
            )
            raise Error("No such module instance", detail)
        return _Console(self.value_store, module, instance, EVERYTHING)

    def wanted_imports(self, types: Container[str]) -> list[ImportObject]:
        self._overlay_effects()
        requests = []
        for resource, blocks in self.graph.imports.items():
            if resource.type in types:
                with suppress(Error, Blocked):
                    targets = wanted_imports(blocks, self.value_store, EVERYTHING)
                    requests += [target.request for target in targets.values()]
        return requests

    def _overlay_effects(self) -> None:
        links = [
            link
            for link, _ in find_links(
                self.graph, self.pool, stored_view(self.value_store, self._state, lambda _: True)
            )
        ]
        self.views = Views(self.graph, links)
        self.value_store.overlay(links)

    def _may_have(self, block: ResourceNode, address: Address) -> bool:
        modules = self.value_store.module_instances(block.module.path)
        if isinstance(modules, Unknown) or address.module not in modules:
            return isinstance(modules, Unknown)
        keys = self.value_store.instances(block, address.module, EVERYTHING)
        return address.key is not None if isinstance(keys, Unknown) else address.key in keys

    def _complete(self, work: Coroutine[Any, Any, T], block: ResourceNode, address: Address) -> T:
        async def attempt() -> T:
            try:
                return await work
            except Error as error:
                self.diagnostics += placed(error, block, address)
                raise Blocked from None

        return self._result(self.scheduler.spawn(attempt()))

    def _result(self, pending: Pending[T]) -> T:
        self.run()
        if not pending.succeeded:
            raise Error.of(self.reported() or [interruption("Nothing was changed.")])
        result: T = pending.result
        return result


class _Console(ModuleScope):
    """No walk follows to report a failed local or variable, so the expression does."""

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        try:
            return super().lookup(reference)
        except Blocked:
            raise Error.of(self._value_store.failures()) from None
