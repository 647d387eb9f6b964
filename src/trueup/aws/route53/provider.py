"""The native provider. Until it is configured it imports little, so that `validate` starts quickly."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA
from trueup.aws.route53.handlers.table import HANDLERS, RESOURCES
from trueup.aws.route53.rules.settings import Settings
from trueup.config.addresses import Address, Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.environment import Environment
from trueup.providers.changes import Effect, PlanView, Review
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Planned,
    Propose,
    Provider,
    ProviderObject,
    ReadData,
    Recovered,
    Refresh,
    Refreshed,
    Replies,
)
from trueup.values.model import Object

if TYPE_CHECKING:
    from trueup.aws.route53.api.client import Client
    from trueup.aws.route53.api.zone_cache import LiveZones
    from trueup.aws.route53.resources.absent_values import OnEmpty
    from trueup.aws.route53.resources.tags import Tagging
    from trueup.aws.route53.review.name_servers import Meaning
    from trueup.aws.route53.service import Route53Service


class Route53(Provider):
    settling_types = frozenset(type for type, handler in RESOURCES.items() if handler.settles)
    shared_types = frozenset(type for type, handler in RESOURCES.items() if handler.shared)
    guarded_types = frozenset(type for type, handler in RESOURCES.items() if handler.guarded)
    pointing_arguments = frozenset({"records", "alias"})
    results_are_final = True
    journals_writes = True

    def __init__(
        self,
        environment: Environment,
        on_empty: OnEmpty = "hold",
        name_servers: Meaning = None,
        rules: Settings | None = None,
    ) -> None:
        self._environment = environment
        self._on_empty = on_empty
        self._name_servers = name_servers
        self.rules = rules or Settings()
        self._stopped = threading.Event()
        self._configured: Route53Service | None = None

    def config_schema(self) -> Schema:
        return PROVIDER_SCHEMA

    def schema(self, mode: Mode, type: str) -> Schema | None:
        handler = HANDLERS.get((mode, type))
        return handler.schema if handler else None

    def type_names(self, mode: Mode) -> Iterable[str]:
        return [type for kind, type in HANDLERS if kind == mode]

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        return self.rules.graded(HANDLERS[address.mode, address.type].validate(config), address)

    def effects(self, plan_view: PlanView) -> Iterable[tuple[Address, Effect]]:
        from trueup.aws.route53.review.name_servers import effects

        return effects(plan_view, self._name_servers)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        from trueup.aws.route53.service import Route53Service

        try:
            self._configured = Route53Service(
                config, self._on_empty, self.rules, self._stopped, self._environment
            )
        except Error as error:
            return error.diagnostics
        return ()

    @property
    def _service(self) -> Route53Service:
        assert self._configured is not None
        return self._configured

    def reach(self) -> tuple[Client, LiveZones, Tagging]:
        """For commands that look beyond the state. What it has read lasts until `expire`."""
        return self._service.client, self._service.context.live, self._service.tagging

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        return self._service.read(requests)

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        return self._service.import_(requests)

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        return self._service.query(requests)

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        return self._service.plan(requests)

    def review(self, plan_view: PlanView) -> Review:
        return self._service.review(plan_view)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied]:
        return self._service.apply(requests, journal)

    def recover(self, entries: Sequence[Any]) -> Iterable[Recovered]:
        return self._service.recover(entries)

    def remote_key(self, type: str, attributes: Mapping[str, Any]) -> Hashable:
        return RESOURCES[type].remote_key(attributes)

    def expire(self) -> None:
        if self._configured:
            self._configured.expire()

    def stop(self) -> None:
        self._stopped.set()
