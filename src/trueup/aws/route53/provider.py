"""The native provider: hands each request to the handler of its type.

The client, the review and the writers are imported where they are used, so that `validate` starts quickly.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA
from trueup.aws.route53.handlers.base import HandlerContext, ResourceHandler
from trueup.aws.route53.handlers.table import DATA_SOURCES, HANDLERS, RESOURCES
from trueup.aws.route53.journal import outcomes, recover, with_account
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.resources.tags import Tagging
from trueup.concurrency import Jobs, Pool, attempt, map_counted_or_errors
from trueup.config.addresses import Address, Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Bug, Diagnostic, Error
from trueup.dns.rules.settings import Settings
from trueup.environment import Environment
from trueup.providers.changes import Effect, PlanView, Review
from trueup.providers.protocol import (
    Accepted,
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
    Traits,
)
from trueup.values.json import from_json, plain_json
from trueup.values.model import Object

if TYPE_CHECKING:
    from trueup.aws.auth.account import Account
    from trueup.aws.route53.api.client import Client
    from trueup.aws.route53.api.zone_cache import LiveZones
    from trueup.aws.route53.apply.batch_sender import Results
    from trueup.aws.route53.apply.owners import Writer
    from trueup.aws.route53.offline import FixedZones
    from trueup.aws.route53.review.name_servers import Meaning

Request = TypeVar("Request", Refresh, ImportObject, Propose, Apply)


class Route53(Provider):
    has_standing_effects = True
    results_are_final = True
    journals_writes = True

    def __init__(
        self,
        environment: Environment,
        on_empty: OnEmpty = "auto",
        name_servers: Meaning = None,
        rules: Settings | None = None,
        fixed_zones: FixedZones | None = None,
    ) -> None:
        """With `fixed_zones` it uses no account, and can only plan, review and look up a zone."""
        self._fixed_zones = fixed_zones
        self._environment = environment
        self._on_empty = on_empty
        self._name_servers = name_servers
        self.rules = rules or Settings()
        self._stopped = threading.Event()
        self._configured: HandlerContext | None = None
        self._is_planned = False

    def traits(self, type: str) -> Traits:
        return RESOURCES[type].traits if type in RESOURCES else Traits()

    def config_schema(self) -> Schema:
        return PROVIDER_SCHEMA

    def schema(self, mode: Mode, type: str) -> Schema | None:
        handler = HANDLERS.get((mode, type))
        return handler.schema if handler else None

    def type_names(self, mode: Mode) -> Iterable[str]:
        return [type for kind, type in HANDLERS if kind == mode]

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        return HANDLERS[address.mode, address.type].diagnostics(address, config, self.rules)

    def effects(self, plan_view: PlanView) -> Iterable[tuple[Address, Effect]]:
        from trueup.aws.route53.review.name_servers import effects

        return effects(plan_view, self._name_servers)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        from trueup.aws.route53.api.client import Client
        from trueup.aws.route53.api.rate_limit import pacer

        environment = self._environment
        try:
            account = self._account(config)
            pacing = pacer(account.role_account, environment)
            client = Client(account, pacing, self._stopped, self._fixed_zones)
            tagging = Tagging(config, environment)
        except Error as error:
            return error.diagnostics
        self._configured = HandlerContext(client, _unread(client), tagging, self._on_empty, self.rules)
        return ()

    def _account(self, config: Object) -> Account:
        from trueup.aws.auth.account import Account

        if self._fixed_zones:
            return Account({"region": "us-east-1", "skip_requesting_account_id": True}, self._environment)
        account = Account.from_provider(config, self._environment)
        account.check()
        return account

    @property
    def _context(self) -> HandlerContext:
        assert self._configured is not None
        return self._configured

    def reach(self) -> tuple[Client, LiveZones, Tagging]:
        """For commands that look beyond the state. What it has read lasts until `expire`."""
        return self._context.client, self._context.live, self._context.tagging

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        """Zones answer before their records are listed, so what reads them is evaluated meanwhile."""
        ids = ((request.stored.attributes or {}).get("zone_id") for request in requests if request.refresh)
        self._context.live.preload({id for id in ids if isinstance(id, str)})
        groups = _by_handler(enumerate(requests))
        jobs: Jobs[Mapping[int, Refreshed | Error]] = Jobs(Pool(len(RESOURCES)))

        def refresh_all(handler: ResourceHandler) -> None:
            jobs.emit(handler.refresh_all(self._context, groups[handler]))

        for handler in groups:
            jobs.start(partial(refresh_all, handler))
        return jobs

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        def import_one(request: ImportObject | Error) -> ProviderObject:
            if isinstance(request, Error):
                raise request
            return RESOURCES[request.address.type].import_(self._context, request)

        checked = [attempt(partial(self._check_identity, request)) for request in requests]
        valid = ((index, request) for index, request in enumerate(checked) if not isinstance(request, Error))
        for handler, group in _by_handler(valid).items():
            handler.before_import(self._context, list(group.values()))
        yield dict(enumerate(map_counted_or_errors("Importing", import_one, checked)))

    def _check_identity(self, request: ImportObject) -> ImportObject:
        if request.id is not None:
            return request
        given, allowed = request.identity, RESOURCES[request.address.type].identity_attributes
        if not allowed:
            raise Error(
                "Invalid import identity", f"An {request.address.type} has none. Import it by its id."
            )
        if not isinstance(given, dict) or not all(
            n in allowed and isinstance(v, str | None) for n, v in given.items()
        ):
            raise Error("Invalid import identity", f"It takes these strings: {', '.join(allowed)}.")
        actual = self._context.client.account_id
        if actual and (given.get("account_id") or actual) != actual:
            raise Error("Invalid import identity", f"The credentials belong to another account, {actual}.")
        return request

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        # A data source that is read during apply may be waiting for what another provider writes.
        context = self._context
        if self._is_planned:
            context = replace(context, live=_unread(context.client))
        context.live.forget_listing()

        def answer(request: ReadData) -> DataResult:
            if self._fixed_zones:
                return DataResult(self._fixed_zones.look_up(request.config))
            handler = DATA_SOURCES[request.address.type]
            handler.require_valid(request.config)
            attributes = handler.read(context, request.config)
            return DataResult(from_json(plain_json(request.config) | attributes, handler.schema.type))

        yield dict(enumerate(map_counted_or_errors("Reading data sources", answer, requests)))

    def present(self, address: Address, value: Object) -> Object:
        if self._fixed_zones and address.mode == "data":
            return self._fixed_zones.present(value)
        return value

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        for handler, group in _by_handler(enumerate(requests)).items():
            handler.before_plan(self._context, list(group.values()))
        yield {index: attempt(partial(self._plan, request)) for index, request in enumerate(requests)}

    def _plan(self, request: Propose) -> Planned:
        if request.config is None:
            return Planned(None)
        return RESOURCES[request.address.type].plan(self._context, request)

    def review(self, plan_view: PlanView) -> Review:
        from trueup.aws.route53.review.plan_review import review

        context = self._context
        context.zone_progress, self._is_planned = {}, True
        return review(plan_view, context.client, context.live, self._on_empty, self.rules)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied | Accepted]:
        self._is_planned = True
        context, write_journal = self._context, self._writer(journal).journal
        owners = {
            request.address: request.owner.provider._writer(request.owner.journal)
            for request in requests
            if request.owner and isinstance(request.owner.provider, Route53)
        }
        if owners:
            context = replace(context, owners=owners)
        jobs: Jobs[Results] = Jobs(self._context.client.record_pool, lambda exception: {0: Bug(exception)})
        for handler, group in _by_handler(enumerate(requests)).items():
            handler.start_writes(context, group, write_journal, jobs)
        return jobs

    def _writer(self, journal: Callable[[Any], str]) -> Writer:
        from trueup.aws.route53.apply.owners import Writer

        client = self._context.client
        return Writer(client, lambda entry: journal(with_account(client, entry)))

    def recover(self, entries: Sequence[Any]) -> Iterator[Recovered]:
        self.expire()  # after a failure in this run, what was read may be from before the write
        return recover(self._context, entries)

    def outcomes(self, entries: Sequence[Any]) -> Iterator[Any]:
        return outcomes(self._context, entries)

    def remote_key(self, type: str, attributes: Mapping[str, Any]) -> Hashable:
        return RESOURCES[type].remote_key(attributes)

    def expire(self) -> None:
        if old := self._configured:
            self._configured = HandlerContext(
                old.client, _unread(old.client), old.tagging, old.on_empty, old.rules
            )
        self._is_planned = False

    def stop(self) -> None:
        self._stopped.set()


def _unread(client: Client) -> LiveZones:
    from trueup.aws.route53.api.zone_cache import LiveZones

    return LiveZones(client)


def _by_handler(numbered: Iterable[tuple[int, Request]]) -> dict[ResourceHandler, dict[int, Request]]:
    """In the table's order."""
    by_type: dict[str, dict[int, Request]] = defaultdict(dict)
    for index, request in numbered:
        by_type[request.address.type][index] = request
    return {handler: by_type[type] for type, handler in RESOURCES.items() if type in by_type}
