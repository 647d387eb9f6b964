"""The providers of one run, each opened when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from trueup.config.addresses import Mode, ProviderAddress, ProviderSource
from trueup.config.schema import Schema
from trueup.diagnostics import Error, Range, did_you_mean
from trueup.engine.graph.nodes import BlockNode
from trueup.engine.runtime.scheduler import CallFailed
from trueup.providers.protocol import Catalog, Provider
from trueup.values.model import Object, Value


class ProviderInstance:
    """One implementation serving one provider configuration."""

    def __init__(self, address: ProviderAddress, route: str, provider: Provider) -> None:
        self.address = address  # as new objects get it in the state
        self.route = route
        self.provider = provider
        self.config: Object | None = None  # what `provider` was configured with
        self.failure: CallFailed | None = None  # a provider that did not start is not tried again


class TypeBinding(NamedTuple):
    """Who serves a type, and its schema."""

    provider_instance: ProviderInstance
    schema: Schema


class ProviderPool:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.workers = catalog.workers
        self.reviewers = catalog.reviewers
        self.shape = catalog.shape
        self._instances: dict[tuple[ProviderAddress, str], ProviderInstance] = {}
        self._services: dict[tuple[ProviderAddress, Mode, str], TypeBinding] = {}
        self.opened: list[Provider] = []

    def provider_instance(self, address: ProviderAddress, route: str) -> ProviderInstance:
        key = address.identity, route
        if key not in self._instances:
            provider = self._open(address.source, route)
            named = address._replace(source=self._catalog.installed_as(address.source))
            self._instances[key] = ProviderInstance(named, route, provider)
        return self._instances[key]

    def instance_for(self, address: ProviderAddress, mode: Mode, type: str) -> ProviderInstance:
        return self.provider_instance(address, self._catalog.route(address.source, mode, type))

    def service(self, address: ProviderAddress, mode: Mode, type: str) -> TypeBinding:
        key = address, mode, type
        if key not in self._services:
            provider_instance = self.instance_for(address, mode, type)
            self._services[key] = TypeBinding(provider_instance, _schema(provider_instance, mode, type))
        return self._services[key]

    def of(self, block: BlockNode) -> TypeBinding:
        return self.service(block.resource.provider, block.address.mode, block.address.type)

    def renew(self, provider_instance: ProviderInstance) -> None:
        """A provider is configured only once. The old one stays open, as it may have calls in flight."""
        provider_instance.provider, provider_instance.config = (
            self._open(provider_instance.address.source, provider_instance.route),
            None,
        )

    def call(self, source: ProviderSource, name: str, arguments: Sequence[Value], range: Range) -> Value:
        try:
            return self.instance_for(ProviderAddress((), source), "data", "").provider.call(name, arguments)
        except Error as error:
            raise Error.of(d._replace(range=d.range or range) for d in error.diagnostics) from None

    def _open(self, source: ProviderSource, route: str) -> Provider:
        try:
            provider = self._catalog.open(source, route)
        except Error as error:
            raise CallFailed.of(error.diagnostics) from None
        self.opened.append(provider)
        return provider


def _schema(provider_instance: ProviderInstance, mode: Mode, type: str) -> Schema:
    if provider_instance.failure is None:
        try:
            if schema := provider_instance.provider.schema(mode, type):
                return schema
        except Error as error:
            provider_instance.failure = CallFailed.of(error.diagnostics)
    if provider_instance.failure:
        raise provider_instance.failure
    kind = {"managed": "resource type", "data": "data source", "ephemeral": "ephemeral resource"}[mode]
    hint = did_you_mean(type, provider_instance.provider.type_names(mode))
    raise Error(
        f"Invalid {kind}", f'The provider {provider_instance.address.source} has no {kind} "{type}".{hint}'
    )
