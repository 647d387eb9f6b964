"""The native provider: routes each request to the module for its type."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from trueup.aws.credentials import Account
from trueup.aws.route53 import (
    delegation_sets,
    lookups,
    name_servers,
    names,
    record_rules,
    records,
    writer,
    zones,
)
from trueup.aws.route53.absence import OnEmpty
from trueup.aws.route53.client import Client
from trueup.aws.route53.jobs import Jobs, attempt, each
from trueup.aws.route53.live import LiveZones
from trueup.aws.route53.pacing import pacer
from trueup.aws.route53.preflight import Memory
from trueup.aws.route53.schemas import SCHEMAS
from trueup.aws.route53.tags import Tagging
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.aws.route53.upgrade import upgrade
from trueup.aws.route53.whole_plan import WholePlan
from trueup.aws.route53.zone_writer import ZoneWriter
from trueup.aws.settings import PROVIDER_SCHEMA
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
    Replies,
)
from trueup.values.model import Object, Unknown, Value


class Route53(Provider):
    settling_types = shared_types = frozenset({RECORD})
    exact = True

    _client: Client
    _live: LiveZones
    _tagging: Tagging

    def __init__(self, on_empty: OnEmpty = "hold", name_servers: name_servers.Meaning = None) -> None:
        self._on_empty = on_empty
        self._name_servers = name_servers
        self._stopped = threading.Event()
        self._planned = False
        self._coming: dict[str, str] = {}  # the names of zones that are planned, by address
        self._memories: dict[str, Memory] = {}

    def config_schema(self) -> Schema:
        return PROVIDER_SCHEMA

    def schema(self, mode: Mode, type: str) -> Schema | None:
        return SCHEMAS.get((mode, type))

    def type_names(self, mode: Mode) -> Iterable[str]:
        return [type for kind, type in SCHEMAS if kind == mode]

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        try:
            account = Account.from_provider(config)
            paced = pacer(account.role_account)
            account.check()
            self._region = account.region
        except Error as error:
            return error.diagnostics
        self._client = Client(account, paced, self._stopped)
        self._live = LiveZones(self._client)
        self._tagging = Tagging(config)
        return ()

    def reach(self) -> tuple[Client, LiveZones, Tagging]:
        """For commands that look beyond the state. What it has read lasts until `expire`."""
        return self._client, self._live, self._tagging

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        if address.mode == "data":
            return list(lookups.check(address.type, config))
        if address.type == RECORD:
            return record_rules.check(config)
        return list((zones if address.type == ZONE else delegation_sets).check(config))

    def read(self, requests: Sequence[Read]) -> Replies[Found]:
        stored = [attempt(partial(upgrade, request)) for request in requests]
        replies: dict[int, Found | Error] = {}
        wanted: dict[int, Live] = {}
        others: list[int] = []
        for index, (request, object) in enumerate(zip(requests, stored, strict=True)):
            if isinstance(object, Error) or not request.refresh:
                replies[index] = object if isinstance(object, Error) else Found(object, object)
            else:
                wanted[index] = object
                others += [index] if request.address.type != RECORD else []

        def refresh(index: int) -> Found:
            return Found(wanted[index], self._refresh(requests[index].address.type, wanted[index]))

        jobs: Jobs[dict[int, Found | Error]] = Jobs()
        jobs.start(lambda: jobs.emit(dict(zip(others, each(refresh, others), strict=True))))
        mine = {index: object for index, object in wanted.items() if requests[index].address.type == RECORD}
        failures = records.preload(self._live, (object.value for object in mine.values()))
        for failure in failures.values():
            list(jobs)
            raise failure
        replies |= {index: attempt(partial(refresh, index)) for index in mine}
        for found in jobs:
            replies |= found
        yield replies

    def _refresh(self, type: str, stored: Live) -> Live | None:
        if type == RECORD:
            return records.refresh(self._live, stored)
        value, partition = None, self._client.account.partition
        if type == DELEGATION_SET:
            if found := delegation_sets.fetch(self._client, stored.value["id"]):
                value = delegation_sets.live(found, stored.value["reference_name"]).value
        elif zone := self._live.find(stored.value["id"]):
            value = zones.describe(zone, stored.value, self._tagging, partition)
        if value is None:
            return None
        return stored if value == stored.value else stored._replace(value=value)

    def adopt(self, requests: Sequence[Adopt]) -> Replies[Live]:
        wanted = [attempt(partial(records.wanted_by, r)) for r in requests if r.address.type == RECORD]
        for failure in records.preload(self._live, (w for w in wanted if isinstance(w, Object))).values():
            raise failure
        yield dict(enumerate(each(self._adopt, requests)))

    def _adopt(self, request: Adopt) -> Live:
        type, identity = request.address.type, request.identity if request.id is None else {}
        if request.id is None and (type == DELEGATION_SET or not isinstance(identity, dict)):
            raise Error("Invalid import identity", f"Import this {type} by its id.")
        if type == DELEGATION_SET:
            return delegation_sets.live(delegation_sets.need(self._client, request.id or ""), None)
        account_id = self._client.account_id
        allowed = {"zone_id", "account_id"} | (
            {"name", "type", "set_identifier"} if type == RECORD else set()
        )
        if not identity.keys() <= allowed or not all(isinstance(v, str | None) for v in identity.values()):
            raise Error("Invalid import identity", f"It takes these strings: {', '.join(sorted(allowed))}.")
        if account_id and (identity.get("account_id") or account_id) != account_id:
            raise Error(
                "Invalid import identity", f"The credentials belong to another account, {account_id}."
            )
        if type == RECORD:
            return records.adopt(self._live, records.wanted_by(request), account_id)
        zone = self._live.need(request.id or identity.get("zone_id") or "")
        return zones.live(
            zones.describe(zone, None, self._tagging, self._client.account.partition), account_id
        )

    def query(self, requests: Sequence[Query]) -> Replies[Answer]:
        # A data source that is read during apply may be waiting for what another provider writes.
        live = LiveZones(self._client) if self._planned else self._live
        live.forget_listing()

        def answer(request: Query) -> Answer:
            return Answer(
                lookups.query(request.address.type, request.config, self._client, live, self._tagging)
            )

        yield dict(enumerate(each(answer, requests)))

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        ids = {r.config["zone_id"] for r in requests if r.config and r.address.type == RECORD}
        for zone in each(self._live.find, [id for id in ids if isinstance(id, str)]):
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
        planned = zones.plan(request, self._tagging, self._region)
        if isinstance(request.config["name"], str):
            self._coming[str(request.address)] = names.canonical(request.config["name"])
        return planned

    def _zone_name(self, zone_id: Value) -> str | None:
        if not isinstance(zone_id, Unknown):
            return self._live.need(zone_id).name if zone_id else None
        addresses = {origin.address for origin in zone_id.origins}
        return self._coming.get(addresses.pop()) if len(addresses) == 1 else None

    def effects(self, survey: Survey) -> Iterable[tuple[Address, Effect]]:
        return name_servers.effects(survey, self._name_servers)

    def review(self, survey: Survey) -> Review:
        self._memories, self._planned = {}, True
        return WholePlan(survey, self._client, self._live, self._on_empty).review()

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], None]) -> Replies[Applied]:
        self._planned = True
        jobs: Jobs[writer.Results] = Jobs()
        by_zone: dict[str, dict[int, Apply]] = defaultdict(dict)

        def write(index: int) -> None:
            request = requests[index]
            if request.address.type == ZONE:
                work = partial(ZoneWriter(self._client, self._live, self._tagging).apply, request, journal)
            else:
                work = partial(delegation_sets.apply, self._client, request, journal)
            jobs.emit({index: attempt(work)})

        def write_records(zone_id: str) -> None:
            wanted = by_zone[zone_id]
            creates = any(request.planned.value for request in wanted.values())
            zone = attempt(partial(self._live.need if creates else self._live.find, zone_id))
            if zone is None or isinstance(zone, Error):
                jobs.emit(dict.fromkeys(wanted, zone or Applied(None)))
            else:
                memory = self._memories.setdefault(zone_id, Memory())
                writer.Writer(self._client, zone, memory, self._on_empty, journal, jobs).run(wanted)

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

    def recover(self, entries: Sequence[Any]) -> Iterator[tuple[Any, Live | None]]:
        self.expire()  # after a failure in this run, what was read may be from before the write
        results = {entry["token"]: entry["sent"] for entry in entries if entry["kind"] == "result"}
        for entry in entries:
            if entry["kind"] == "batch":
                yield from writer.recover(self._client, self._live, entry, results.get(entry["token"]))
            elif entry["kind"] == "zone":
                yield from ZoneWriter(self._client, self._live, self._tagging).recover(entry)
            elif entry["kind"] == "delegation set":
                yield from delegation_sets.recover(self._client, entry)

    def expire(self) -> None:
        self._coming, self._memories, self._planned = {}, {}, False
        if hasattr(self, "_client"):
            self._live = LiveZones(self._client)

    def stop(self) -> None:
        self._stopped.set()
