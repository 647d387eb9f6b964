"""The native provider. Until it is configured it imports little, so that `validate` starts quickly."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA
from trueup.aws.route53.resources import validation
from trueup.aws.route53.resources.schemas import SCHEMAS
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.config.addresses import Address, Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.changes import Effect, Review, Survey
from trueup.providers.protocol import (
    Adopt,
    Answer,
    Applied,
    Apply,
    Found,
    Live,
    Planned,
    Propose,
    Provider,
    Query,
    Read,
    Recovered,
    Replies,
)
from trueup.values.model import Object

if TYPE_CHECKING:
    from trueup.aws.route53.api.client import Client
    from trueup.aws.route53.api.zone_cache import LiveZones
    from trueup.aws.route53.resources.absent_values import OnEmpty
    from trueup.aws.route53.resources.tags import Tagging
    from trueup.aws.route53.review.name_servers import Meaning
    from trueup.aws.route53.service import Service


class Route53(Provider):
    settling_types = shared_types = frozenset({RECORD})
    guarded_types = frozenset({ZONE, DELEGATION_SET})
    exact = True

    def __init__(self, on_empty: OnEmpty = "hold", name_servers: Meaning = None) -> None:
        self._on_empty = on_empty
        self._name_servers = name_servers
        self._stopped = threading.Event()
        self._configured: Service | None = None

    def config_schema(self) -> Schema:
        return PROVIDER_SCHEMA

    def schema(self, mode: Mode, type: str) -> Schema | None:
        return SCHEMAS.get((mode, type))

    def type_names(self, mode: Mode) -> Iterable[str]:
        return [type for kind, type in SCHEMAS if kind == mode]

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        return validation.check(address, config)

    def effects(self, survey: Survey) -> Iterable[tuple[Address, Effect]]:
        from trueup.aws.route53.review.name_servers import effects

        return effects(survey, self._name_servers)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        from trueup.aws.route53.service import Service

        try:
            self._configured = Service(config, self._on_empty, self._stopped)
        except Error as error:
            return error.diagnostics
        return ()

    @property
    def _service(self) -> Service:
        assert self._configured is not None
        return self._configured

    def reach(self) -> tuple[Client, LiveZones, Tagging]:
        """For commands that look beyond the state. What it has read lasts until `expire`."""
        return self._service.client, self._service.live, self._service.tagging

    def read(self, requests: Sequence[Read]) -> Replies[Found]:
        yield self._service.reader.read(requests)

    def adopt(self, requests: Sequence[Adopt]) -> Replies[Live]:
        yield self._service.reader.adopt(requests)

    def query(self, requests: Sequence[Query]) -> Replies[Answer]:
        return self._service.query(requests)

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        return self._service.plan(requests)

    def review(self, survey: Survey) -> Review:
        return self._service.review(survey)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], None]) -> Replies[Applied]:
        return self._service.apply(requests, journal)

    def recover(self, entries: Sequence[Any]) -> Iterable[Recovered]:
        return self._service.recover(entries)

    def remote_key(self, type: str, attributes: Mapping[str, Any]) -> Hashable:
        from trueup.aws.route53.apply.recovery import remote_key

        return remote_key(type, attributes)

    def expire(self) -> None:
        if self._configured:
            self._configured.expire()

    def stop(self) -> None:
        self._stopped.set()
