"""What a handler is given, and what it must answer.

`validate` loads every handler, so a handler imports anything heavy, and `route53.apply`, where it uses it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from trueup.aws.route53.journal_entries import Entry, Journal
from trueup.aws.route53.resources.upgrade import upgrade
from trueup.aws.route53.spelling import bare_id
from trueup.concurrency import Jobs, map_counted_or_errors
from trueup.config.addresses import Address
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.rules.report import as_diagnostics
from trueup.dns.rules.rule import Finding
from trueup.providers.protocol import (
    Accepted,
    Applied,
    Apply,
    ImportObject,
    Planned,
    Propose,
    ProviderObject,
    Recovered,
    Refresh,
    Refreshed,
    Traits,
)
from trueup.values.model import Object

if TYPE_CHECKING:
    from trueup.aws.route53.api.client import Client
    from trueup.aws.route53.api.zone_cache import LiveZones
    from trueup.aws.route53.apply.batch_sender import Results
    from trueup.aws.route53.apply.owners import Writer
    from trueup.aws.route53.apply.preflight import ZoneProgress
    from trueup.aws.route53.resources.absent_values import OnEmpty
    from trueup.aws.route53.resources.tags import Tagging
    from trueup.dns.rules.settings import Settings

OnAccepted: TypeAlias = Callable[[Object], None]


@dataclass
class HandlerContext:
    """What the handlers of one configured provider share. Handlers themselves keep nothing."""

    client: Client
    live: LiveZones
    tagging: Tagging
    on_empty: OnEmpty
    rules: Settings
    planned_zone_names: dict[str, str] = field(default_factory=dict)  # by the zone's address
    zone_progress: dict[str, ZoneProgress] = field(default_factory=dict)  # by the zone's id
    owners: Mapping[Address, Writer] = field(default_factory=dict)  # of one call's requests that name theirs


class Handler(ABC):
    schema: ClassVar[Schema]

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        """What can be checked without asking AWS. Unknown values pass."""
        return ()

    def findings(self, config: Object) -> Iterable[Finding]:
        """The same, for what a rule finds."""
        return ()

    def diagnostics(self, address: Address, config: Object, rules: Settings) -> list[Diagnostic]:
        return [*self.validate(config), *as_diagnostics(self.findings(config), rules, address)]

    def require_valid(self, config: Object) -> None:
        if faults := list(self.validate(config)):
            raise Error.of(faults)


class DataHandler(Handler):
    @abstractmethod
    def read(self, context: HandlerContext, config: Object) -> dict[str, Any]:
        """The attributes that it finds, as JSON. The others keep their configured values."""


class ResourceHandler(Handler):
    """Where requests come in a mapping, the answers go under the same keys."""

    key_attributes: ClassVar[tuple[str, ...]] = ("id",)  # a stored object that lacks one is damaged
    identity_attributes: ClassVar[tuple[str, ...]] = ()  # what an `import` block's `identity` may hold
    entry_type: ClassVar[type[Entry]]  # of the journal entries that `recover` is given
    traits: ClassVar[Traits] = Traits()

    def upgrade(self, request: Refresh) -> ProviderObject:
        return upgrade(request, self.schema, self.key_attributes)

    def remote_key(self, attributes: Mapping[str, Any]) -> Hashable:
        """Equal for two stored objects that mean the same thing in AWS."""
        return bare_id(str(attributes.get("id") or ""))

    @abstractmethod
    def refresh_all(
        self, context: HandlerContext, requests: Mapping[int, Refresh]
    ) -> dict[int, Refreshed | Error]: ...

    def before_import(self, context: HandlerContext, requests: Sequence[ImportObject]) -> None:
        """A chance to read at once what many imports need."""

    @abstractmethod
    def import_(self, context: HandlerContext, request: ImportObject) -> ProviderObject: ...

    def before_plan(self, context: HandlerContext, requests: Sequence[Propose]) -> None:
        """A chance to read at once what many plans need."""

    @abstractmethod
    def plan(self, context: HandlerContext, request: Propose) -> Planned:
        """For a create or an update. A delete needs no planning."""

    @abstractmethod
    def start_writes(
        self, context: HandlerContext, requests: Mapping[int, Apply], journal: Journal, jobs: Jobs[Results]
    ) -> None:
        """Starts jobs that emit a result for each request."""

    @abstractmethod
    def recover(self, context: HandlerContext, entry: Any, entries: Sequence[Entry]) -> Iterable[Recovered]:
        """What became of one of its entries in the journal of an interrupted run."""

    def confirms_account(self, context: HandlerContext, entry: Any) -> bool:
        """Whether the entry names something that these credentials can see."""
        return False


class UnbatchedHandler(ResourceHandler):
    """For a type whose objects are each read and written by calls of their own, as most are."""

    plural: ClassVar[str]  # what progress calls its objects

    @abstractmethod
    def refresh(self, context: HandlerContext, stored: Object) -> Object | None:
        """Its live value, or None if it is gone."""

    @abstractmethod
    async def apply(
        self, context: HandlerContext, request: Apply, journal: Journal, accepted: OnAccepted
    ) -> Applied:
        """Journals a create before it sends it. It may call `accepted` before it waits for INSYNC."""

    def refresh_all(
        self, context: HandlerContext, requests: Mapping[int, Refresh]
    ) -> dict[int, Refreshed | Error]:
        def refresh_one(request: Refresh) -> Refreshed:
            stored = self.upgrade(request)
            value = self.refresh(context, stored.value) if request.refresh else stored.value
            if value is None:
                return Refreshed(stored, None)
            # What an older provider's shape leaves out has not drifted.
            if unstored := value.keys() - (request.stored.attributes or {}).keys():
                stored = stored._replace(value=stored.value.replace({name: value[name] for name in unstored}))
            return Refreshed(stored, stored if value == stored.value else stored._replace(value=value))

        replies = map_counted_or_errors(f"Reading {self.plural}", refresh_one, requests.values())
        return dict(zip(requests, replies, strict=True))

    def start_writes(
        self, context: HandlerContext, requests: Mapping[int, Apply], journal: Journal, jobs: Jobs[Results]
    ) -> None:
        def accepted(index: int, value: Object) -> None:
            if requests[index].wants_acceptance:
                jobs.emit({index: Accepted(value)})

        async def write(index: int) -> None:
            try:
                jobs.emit(
                    {index: await self.apply(context, requests[index], journal, partial(accepted, index))}
                )
            except Error as error:
                jobs.emit({index: error})

        for index in requests:
            jobs.start(partial(write, index), context.client.zone_pool)
