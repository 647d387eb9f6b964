"""A configured provider: hands each request to the handler of its type."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from trueup.aws.auth.account import Account
from trueup.aws.route53 import journal
from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.rate_limit import pacer
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.apply.batch_sender import Results
from trueup.aws.route53.handlers.base import HandlerContext, ResourceHandler
from trueup.aws.route53.handlers.table import DATA_SOURCES, RESOURCES
from trueup.aws.route53.journal_entries import Entry
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.review import plan_review
from trueup.aws.route53.rules.settings import Settings
from trueup.concurrency import Jobs, attempt, map_or_errors, map_or_raise
from trueup.diagnostics import Bug, Error
from trueup.environment import Environment
from trueup.providers.changes import PlanView, Review
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Planned,
    Propose,
    ProviderObject,
    ReadData,
    Recovered,
    Refresh,
    Refreshed,
    Replies,
)
from trueup.values.json import from_json, plain_json
from trueup.values.model import Object

Request = TypeVar("Request", Refresh, ImportObject, Propose, Apply)


class Route53Service:
    def __init__(
        self,
        config: Object,
        on_empty: OnEmpty,
        rules: Settings,
        stopped: threading.Event,
        environment: Environment,
    ) -> None:
        account = Account.from_provider(config, environment)
        self.client = Client(account, pacer(account.role_account, environment), stopped)
        self.tagging = Tagging(config, environment)
        self._on_empty, self._rules = on_empty, rules
        account.check()
        self.expire()

    def expire(self) -> None:
        self.context = HandlerContext(
            self.client, LiveZones(self.client), self.tagging, self._on_empty, self._rules
        )
        self._planned = False

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        ids = ((request.stored.attributes or {}).get("zone_id") for request in requests if request.refresh)
        self.context.live.preload({id for id in ids if isinstance(id, str)})
        groups = _by_handler(enumerate(requests))
        replies = map_or_raise(lambda handler: handler.refresh_all(self.context, groups[handler]), groups)
        yield {index: reply for group in replies for index, reply in group.items()}

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        def import_one(request: ImportObject | Error) -> ProviderObject:
            if isinstance(request, Error):
                raise request
            return RESOURCES[request.address.type].import_(self.context, request)

        checked = [attempt(partial(self._check_identity, request)) for request in requests]
        valid = ((index, request) for index, request in enumerate(checked) if not isinstance(request, Error))
        for handler, group in _by_handler(valid).items():
            handler.before_import(self.context, list(group.values()))
        yield dict(enumerate(map_or_errors(import_one, checked)))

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
        actual = self.client.account_id
        if actual and (given.get("account_id") or actual) != actual:
            raise Error("Invalid import identity", f"The credentials belong to another account, {actual}.")
        return request

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        # A data source that is read during apply may be waiting for what another provider writes.
        context = replace(self.context, live=LiveZones(self.client)) if self._planned else self.context
        context.live.forget_listing()

        def answer(request: ReadData) -> DataResult:
            handler = DATA_SOURCES[request.address.type]
            handler.require_valid(request.config)
            found = handler.read(context, request.config)
            return DataResult(from_json(plain_json(request.config) | found, handler.schema.type))

        yield dict(enumerate(map_or_errors(answer, requests)))

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        for handler, group in _by_handler(enumerate(requests)).items():
            handler.before_plan(self.context, list(group.values()))
        yield {index: attempt(partial(self._plan, request)) for index, request in enumerate(requests)}

    def _plan(self, request: Propose) -> Planned:
        if request.config is None:
            return Planned(None)
        return RESOURCES[request.address.type].plan(self.context, request)

    def review(self, plan_view: PlanView) -> Review:
        self.context.zone_progress, self._planned = {}, True
        return plan_review.review(plan_view, self.client, self.context.live, self._on_empty, self._rules)

    def apply(self, requests: Sequence[Apply], store: Callable[[Any], str]) -> Replies[Applied]:
        def write_journal(entry: Entry) -> str:
            return store(journal.with_account(self.client, entry))

        self._planned = True
        jobs: Jobs[Results] = Jobs(self.client.record_pool, lambda exception: {0: Bug(exception)})
        for handler, group in _by_handler(enumerate(requests)).items():
            handler.start_writes(self.context, group, write_journal, jobs)
        return jobs

    def recover(self, entries: Sequence[Any]) -> Iterator[Recovered]:
        self.expire()  # after a failure in this run, what was read may be from before the write
        return journal.recover(self.context, entries)


def _by_handler(numbered: Iterable[tuple[int, Request]]) -> dict[ResourceHandler, dict[int, Request]]:
    """In the table's order."""
    by_type: dict[str, dict[int, Request]] = defaultdict(dict)
    for index, request in numbered:
        by_type[request.address.type][index] = request
    return {handler: by_type[type] for type, handler in RESOURCES.items() if type in by_type}
