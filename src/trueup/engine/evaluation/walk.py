"""What planning and applying share: evaluating an instance, and reaching its provider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from trueup.config.addresses import Address, ProviderAddress, unkeyed
from trueup.config.decode import decode
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, Range, Source, has_errors
from trueup.engine.evaluation.conditions import require
from trueup.engine.evaluation.effect_links import Views
from trueup.engine.evaluation.empty_pools import with_absent_member, with_unmade_absent, without_empty_indexes
from trueup.engine.evaluation.ephemerals import Ephemerals, check_storable
from trueup.engine.evaluation.ignore_changes import ignored, ignored_config
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.stored_objects import hidden_paths
from trueup.engine.evaluation.value_store import ModuleScope, ValueStore, each_value
from trueup.engine.graph.nodes import Node, ResourceNode
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed, tidy, within
from trueup.engine.runtime.events import shown_id
from trueup.engine.runtime.provider_pool import ProviderInstance, TypeBinding
from trueup.engine.runtime.scheduler import Blocked, CallFailed, Pending
from trueup.hcl.syntax import Body
from trueup.lang.scope import Host, StaticScope
from trueup.providers.changes import Note
from trueup.providers.consistency import alike
from trueup.providers.protocol import Meta, Planned, Propose, Provider, ProviderObject, ReadData
from trueup.providers.write_only import write_only_texts
from trueup.state.model import State
from trueup.state.secrets import secret_names, stored_names, stored_secrets
from trueup.values.marks import mark, paths_with, unmark
from trueup.values.model import SENSITIVE, Object, Path, Value
from trueup.values.ops import find, is_known
from trueup.values.paths import at


class Instance(NamedTuple):
    """One instance of a block, ready to be evaluated."""

    block: ResourceNode
    address: Address
    service: TypeBinding
    scope: ModuleScope
    names: Mapping[str, Value]  # count or each
    diagnostics: list[Diagnostic]  # where its errors and warnings go

    def report(self, found: Error | Iterable[Diagnostic]) -> None:
        if found:
            self.diagnostics.extend(placed(found, self.block, self.address))


class Walk:
    def __init__(self, context: RunContext, state: State, host: Host) -> None:
        self.context = context
        self.graph, self.pool, self.scheduler = context.graph, context.pool, context.scheduler
        self.observer = context.observer
        self.value_store = ValueStore(context, state, host)
        self.views = Views(self.graph)
        self.ephemerals = Ephemerals(self.value_store, self.wait_for_needs, self.ready)
        self.diagnostics: list[Diagnostic] = []
        context.secrets.update(stored_secrets(state))
        context.conceal_names(stored_names(state))
        self.create_first = self.graph.create_first
        self.deprived: set[Address] = set()  # the run takes away a target that each points at
        self._ready: dict[ProviderInstance, Pending[Provider]] = {}

    def run(self) -> None:
        self.scheduler.run(self.idle)

    def idle(self) -> None:
        for provider in self.pool.opened if self.scheduler.failure else ():
            if provider.queues:  # the others have begun all that they were given, and are left to finish it
                provider.stop()
        self.ephemerals.renew_due()
        self.observer.waiting()

    def reported(self, *more: Iterable[Diagnostic]) -> list[Diagnostic]:
        parts = self.diagnostics, self.ephemerals.diagnostics, self.value_store.failures(), *more
        return tidy([diagnostic for part in parts for diagnostic in part], self.context.secrets)

    def conceal(self, value: Value, paths: Sequence[Path]) -> None:
        """Keeps the texts at these paths out of every error."""
        for path in paths:
            self.context.secrets.update(find(at(value, path), str))

    def service(self, address: Address, stored_with: ProviderAddress) -> TypeBinding:
        """Of a stored object. One whose block is gone goes through the provider that the state names."""
        if block := self.graph.blocks.get(address.resource):
            return self.pool.of(block)
        if self.graph.lacks(stored_with):
            raise Error(
                "Provider configuration not present",
                f"{address} was made with {stored_with}, which is gone from the configuration. "
                "Put that provider block back until the object is deleted.",
            )
        return self.pool.service(stored_with, address.mode, address.type)

    def meta(self, block: ResourceNode | None) -> Meta:
        if not (block and block.module.provider_meta):
            return None
        body = block.module.provider_meta.get(block.resource.provider.source.identity)
        return (lambda schema: decode(body, schema, StaticScope())) if body else None

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]:
        """The provider, configured."""
        if provider_instance not in self._ready:
            self._ready[provider_instance] = self.scheduler.spawn(self._configure(provider_instance))
        return self._ready[provider_instance]

    async def wait_for_needs(self, node: Node) -> None:
        """Waits for what a provider block or an ephemeral block refers to."""

    async def _configure(self, provider_instance: ProviderInstance) -> Provider:
        node, block = self.graph.providers.get(provider_instance.address.identity, (None, None))
        if node:
            await self.wait_for_needs(node)
            await self.ephemerals.open(node.opens)
        found: Sequence[Diagnostic] = ()
        try:
            config = self._provider_config(
                provider_instance.provider.config_schema(), provider_instance.address
            )
            if provider_instance.config is not None and not alike(provider_instance.config, config):
                self.pool.renew(provider_instance)
            if provider_instance.config is None:
                provider = provider_instance.provider
                if secrets := self.context.secrets.intersection(find(config, str)):
                    await self.scheduler.offload(lambda: provider.hide(secrets))
                found = await self.scheduler.offload(lambda: provider.configure(config))
                provider_instance.config = config
        except Error as error:
            found = error.diagnostics
        if block:
            found = within(
                found, block.body, block.range, f'provider "{provider_instance.address.source.name}"'
            )
        self.diagnostics += found
        if has_errors(found):
            raise Blocked
        if self.value_store.host.applying and not is_known(provider_instance.config):
            del self._ready[provider_instance]  # a later step will know more
        return provider_instance.provider

    def _provider_config(self, schema: Schema, address: ProviderAddress) -> Object:
        if address.identity not in self.graph.providers:
            try:
                return decode(Body({}, [], Range(Source("", ""), 0, 0)), schema, StaticScope())
            except Error as error:
                detail = f"{error.diagnostics[0].detail} Add a provider block for {address.source}."
                raise CallFailed("Missing provider configuration", detail) from None
        node, block = self.graph.providers[address.identity]
        scope = self.value_store.scope(node.module, unkeyed(node.module.path))
        return self._unmarked(schema, decode(block.body, schema, scope))[0]

    def _unmarked(self, schema: Schema, written: Value) -> tuple[Object, tuple[Path, ...]]:
        config, marks = unmark(written)
        self.conceal(config, hidden_paths(schema, config, marks))
        return config, marks

    def instance(self, block: ResourceNode, address: Address, diagnostics: list[Diagnostic]) -> Instance:
        value = None
        if isinstance(address.key, str):
            value = each_value(
                self.value_store.instances(block, address.module, self.views.of(block)), address.key
            )
        scope = self.value_store.scope(block.module, address.module, self.views.of(block, address))
        return Instance(block, address, self.pool.of(block), scope, symbols(address.key, value), diagnostics)

    def configuration(self, instance: Instance) -> tuple[Object, tuple[Path, ...]]:
        """As the user wrote it, and its marked paths."""
        resource, schema = instance.block.resource, instance.service.schema
        if resource.lifecycle.preconditions and self.value_store.enforces_conditions:
            require(
                resource.lifecycle.preconditions,
                "Resource precondition failed",
                instance.scope,
                instance.names,
            )
        try:
            written = decode(resource.body, schema, instance.scope, instance.names)
        except Error:
            if (body := without_empty_indexes(self.value_store, instance)) is None:
                raise
            written = decode(body, schema, instance.scope, instance.names)
        config, marks = self._unmarked(schema, written)
        if marks:
            check_storable(schema, written)
            marks = tuple(paths_with(written, SENSITIVE))
        self.context.secrets.update(write_only_texts(schema, config))
        if self.context.has_failed:
            config = with_unmade_absent(instance, config)
        return with_absent_member(self.value_store, instance, config), marks

    def publish(self, instance: Instance, value: Object, paths: tuple[Path, ...]) -> None:
        """Lets expressions read the object, if its postconditions hold."""
        self.value_store.put(instance.block, instance.address, value, paths)
        conditions = instance.block.resource.lifecycle.postconditions
        if conditions and self.value_store.enforces_conditions:
            names = {**instance.names, "self": mark(value, paths)}
            require(conditions, "Resource postcondition failed", instance.scope, names)

    async def propose(
        self,
        instance: Instance,
        prior: ProviderObject | None,
        written: Object,
        marks: Sequence[Path],
        note: Note | None = None,
        *,
        is_forced: bool = False,
        planned_private: bytes = b"",
    ) -> tuple[Planned, Object]:
        """The provider's plan, and the configuration that it saw."""
        block, lifecycle = instance.block, instance.block.resource.lifecycle
        ignoring = prior if lifecycle.ignore_all or lifecycle.ignore_changes else None
        config = (
            ignored_config(lifecycle, instance.service.schema, ignoring.value, written)
            if ignoring
            else written
        )
        applying = self.value_store.host.applying
        request = Propose(
            instance.address,
            prior,
            config,
            ignoring and written,
            note,
            applying,
            self.meta(block),
            is_forced,
            sensitive=marks,
            is_deprived=instance.address in self.deprived,
            is_repair=self.context.has_failed,
            is_protected=lifecycle.is_protected,
            planned_private=planned_private,
        )
        provider = await self.ready(instance.service.provider_instance)
        planned = await self.scheduler.request(provider.plan, request)
        instance.report(planned.diagnostics)
        if ignoring and planned.legacy and planned.value:
            planned = planned._replace(value=ignored(lifecycle, ignoring.value, planned.value))
        return planned, config

    async def query(
        self, instance: Instance, config: Object, marks: tuple[Path, ...]
    ) -> tuple[Object, tuple[Path, ...]]:
        """Reads a data source."""
        provider = await self.ready(instance.service.provider_instance)
        address = instance.address
        self.observer.started(address, "read", "")
        try:
            answer = await self.scheduler.request(
                provider.query, ReadData(address, config, self.meta(instance.block))
            )
        except (Error, Blocked):
            self.observer.failed(address, "read")
            raise
        instance.report(answer.diagnostics)
        paths = hidden_paths(instance.service.schema, answer.value, marks)
        self.context.conceal_names(secret_names(answer.value, paths))
        self.observer.finished(address, "read", shown_id(answer.value, paths, self.context.secret_names()))
        return answer.value, paths
