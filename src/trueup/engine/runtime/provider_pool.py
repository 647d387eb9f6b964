"""The providers of one run, each opened when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from trueup.config.addresses import Mode, ProviderAddress, ProviderSource
from trueup.config.schema import Schema
from trueup.diagnostics import Error, Range, did_you_mean
from trueup.engine.graph.nodes import Block
from trueup.engine.runtime.scheduler import CallFailed
from trueup.providers.protocol import Catalog, Provider
from trueup.values.model import Object, Value


class Station:
    """One implementation serving one provider configuration."""

    def __init__(self, address: ProviderAddress, route: str, provider: Provider) -> None:
        self.address = address  # as new objects get it in the state
        self.route = route
        self.provider = provider
        self.config: Object | None = None  # what `provider` was configured with
        self.failure: CallFailed | None = None  # a provider that did not start is not tried again


class Service(NamedTuple):
    """Who serves a type, and its schema."""

    station: Station
    schema: Schema


class Pool:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._stations: dict[tuple[ProviderAddress, str], Station] = {}
        self._services: dict[tuple[ProviderAddress, Mode, str], Service] = {}
        self.opened: list[Provider] = []

    def station(self, address: ProviderAddress, route: str) -> Station:
        key = address.identity, route
        if key not in self._stations:
            provider = self._open(address.source, route)
            named = address._replace(source=self._catalog.installed_as(address.source))
            self._stations[key] = Station(named, route, provider)
        return self._stations[key]

    def station_for(self, address: ProviderAddress, mode: Mode, type: str) -> Station:
        return self.station(address, self._catalog.route(address.source, mode, type))

    def service(self, address: ProviderAddress, mode: Mode, type: str) -> Service:
        key = address, mode, type
        if key not in self._services:
            station = self.station_for(address, mode, type)
            self._services[key] = Service(station, _schema(station, mode, type))
        return self._services[key]

    def of(self, block: Block) -> Service:
        return self.service(block.resource.provider, block.address.mode, block.address.type)

    def renew(self, station: Station) -> None:
        """A provider is configured only once. The old one stays open, as it may have calls in flight."""
        station.provider, station.config = self._open(station.address.source, station.route), None

    def call(self, source: ProviderSource, name: str, arguments: Sequence[Value], range: Range) -> Value:
        try:
            return self.station_for(ProviderAddress((), source), "data", "").provider.call(name, arguments)
        except Error as error:
            raise Error.of(d._replace(range=d.range or range) for d in error.diagnostics) from None

    def _open(self, source: ProviderSource, route: str) -> Provider:
        try:
            provider = self._catalog.open(source, route)
        except Error as error:
            raise CallFailed.of(error.diagnostics) from None
        self.opened.append(provider)
        return provider


def _schema(station: Station, mode: Mode, type: str) -> Schema:
    if station.failure is None:
        try:
            if schema := station.provider.schema(mode, type):
                return schema
        except Error as error:
            station.failure = CallFailed.of(error.diagnostics)
    if station.failure:
        raise station.failure
    kind = "data source" if mode == "data" else "resource type"
    hint = did_you_mean(type, station.provider.type_names(mode))
    raise Error(f"Invalid {kind}", f'The provider {station.address.source} has no {kind} "{type}".{hint}')
