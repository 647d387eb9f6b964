"""A configured provider: routes each request to the module for its type."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from trueup.aws.auth.account import Account
from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.rate_limit import pacer
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.apply import batch_sender, recovery
from trueup.aws.route53.apply.preflight import Memory
from trueup.aws.route53.apply.zone_writer import ZoneWriter
from trueup.aws.route53.dns import names
from trueup.aws.route53.jobs import Jobs, attempt, each
from trueup.aws.route53.resources import data_sources, delegation_sets, records, zones
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.resources.refresh import ObjectReader
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.review import plan_review
from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.diagnostics import Bug, Error
from trueup.environment import Environment
from trueup.providers.changes import PlanView, Review
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    Planned,
    Propose,
    ReadData,
    Recovered,
    Replies,
)
from trueup.values.model import Object, Unknown, Value


class Route53Service:
    def __init__(
        self,
        config: Object,
        on_empty: OnEmpty,
        stopped: threading.Event,
        environment: Environment | None = None,
    ) -> None:
        environment = environment or Environment.read()
        account = Account.from_provider(config, environment)
        self.client = Client(account, pacer(account.role_account, environment), stopped)
        self.tagging = Tagging(config, environment)
        self._on_empty = on_empty
        account.check()
        self._region = account.region
        self.expire()

    def expire(self) -> None:
        self.live = LiveZones(self.client)
        self._planned = False
        self._coming: dict[str, str] = {}  # the names of zones that are planned, by address
        self._memories: dict[str, Memory] = {}

    @property
    def reader(self) -> ObjectReader:
        return ObjectReader(self.client, self.live, self.tagging)

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        # A data source that is read during apply may be waiting for what another provider writes.
        live = LiveZones(self.client) if self._planned else self.live
        live.forget_listing()

        def answer(request: ReadData) -> DataResult:
            return DataResult(data_sources.query(request, self.client, live, self.tagging))

        yield dict(enumerate(each(answer, requests)))

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        ids = {r.config["zone_id"] for r in requests if r.config and r.address.type == RECORD}
        for zone in each(self.live.find, [id for id in ids if isinstance(id, str)]):
            if isinstance(zone, Error):
                raise zone
        yield {index: attempt(partial(self._plan, request)) for index, request in enumerate(requests)}

    def _plan(self, request: Propose) -> Planned:
        if request.config is None:
            return Planned(None)
        if request.address.type == RECORD:
            return records.plan(request, self._zone_name, self._on_empty)
        if request.address.type == DELEGATION_SET:
            return delegation_sets.plan(request)
        planned = zones.plan(request, self.tagging, self._region)
        if isinstance(request.config["name"], str):
            self._coming[str(request.address)] = names.canonical(request.config["name"])
        return planned

    def _zone_name(self, zone_id: Value) -> str | None:
        if not isinstance(zone_id, Unknown):
            return self.live.need(zone_id).name if zone_id else None
        return self._coming.get(zone_key(zone_id))

    def review(self, plan_view: PlanView) -> Review:
        self._memories, self._planned = {}, True
        return plan_review.review(plan_view, self.client, self.live, self._on_empty)

    def apply(self, requests: Sequence[Apply], store: Callable[[Any], None]) -> Replies[Applied]:
        self._planned = True
        jobs: Jobs[batch_sender.Results] = Jobs(lambda exception: {0: Bug(exception)})
        by_zone: dict[str, dict[int, Apply]] = defaultdict(dict)

        def journal(entry: Any) -> None:
            store(recovery.stamped(self.client, entry))

        def write(index: int) -> None:
            request = requests[index]
            if request.address.type == ZONE:
                work = partial(ZoneWriter(self.client, self.live, self.tagging).apply, request, journal)
            else:
                work = partial(delegation_sets.apply, self.client, request, journal)
            jobs.emit({index: attempt(work)})

        def write_records(zone_id: str) -> None:
            wanted = by_zone[zone_id]
            creates = any(request.planned.value for request in wanted.values())
            zone = attempt(partial(self.live.need if creates else self.live.find, zone_id))
            if zone is None or isinstance(zone, Error):
                jobs.emit(dict.fromkeys(wanted, zone or Applied(None)))
            else:
                memory = self._memories.setdefault(zone_id, Memory())
                batch_sender.BatchSender(self.client, zone, memory, self._on_empty, journal, jobs).run(wanted)

        for index, request in enumerate(requests):
            if request.address.type == RECORD:
                value = request.planned.value or (request.prior and request.prior.value)
                assert value is not None
                by_zone[names.bare_id(value["zone_id"])][index] = request
            else:
                jobs.start(partial(write, index))
        for zone_id in by_zone:
            jobs.start(partial(write_records, zone_id))
        yield from jobs

    def recover(self, entries: Sequence[Any]) -> Iterator[Recovered]:
        self.expire()  # after a failure in this run, what was read may be from before the write
        return recovery.recover(self.client, self.live, self.tagging, entries)
