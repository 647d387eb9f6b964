"""`aws_route53_record`. Records are read by the page, and written in batches, zone by zone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from trueup.aws.route53.handlers.base import HandlerContext, ResourceHandler
from trueup.aws.route53.journal_entries import (
    BatchEntry,
    Entry,
    Journal,
    ResultEntry,
)
from trueup.aws.route53.resources import records
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.rules import arguments, zones
from trueup.aws.route53.spelling import bare_id
from trueup.concurrency import Jobs, attempt, map_counted, map_or_raise
from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.dns import names
from trueup.dns.rules.report import as_diagnostics
from trueup.dns.rules.rule import Finding
from trueup.providers.protocol import (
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
from trueup.values.model import Object, Unknown, Value

if TYPE_CHECKING:
    from trueup.aws.route53.apply.batch_sender import Results


class RecordHandler(ResourceHandler):
    schema = RECORD_SCHEMA
    key_attributes = ("zone_id", "type")
    identity_attributes = ("account_id", "name", "set_identifier", "type", "zone_id")
    entry_type = BatchEntry
    traits = Traits(settles=True, pointing_arguments=frozenset({"records", "alias"}), is_shared=True)

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        return arguments.check_timeouts(config)

    def findings(self, config: Object) -> Iterable[Finding]:
        from trueup.aws.route53.rules import single_record

        return single_record.check(config)

    def upgrade(self, request: Refresh) -> ProviderObject:
        stored = super().upgrade(request)
        if stored.value["name"] is None:
            return stored._replace(value=stored.value.replace({"name": ""}))
        return stored

    def remote_key(self, attributes: Mapping[str, Any]) -> Hashable:
        def text(name: str) -> str:
            return str(attributes.get(name) or "")

        name = names.canonical(text("fqdn") or text("name"))
        return bare_id(text("zone_id")), name, text("type"), text("set_identifier")

    def refresh_all(
        self, context: HandlerContext, requests: Mapping[int, Refresh]
    ) -> dict[int, Refreshed | Error]:
        """The pages are fetched while the stored records are decoded."""
        wanted = [request.stored.attributes or {} for request in requests.values() if request.refresh]
        decoded: dict[int, ProviderObject | Error] = {}

        def decode() -> None:
            for index, request in requests.items():
                decoded[index] = attempt(partial(self.upgrade, request))

        def fetch() -> None:
            records.preload(context.live, wanted)

        map_or_raise(lambda part: part(), [fetch, decode])
        replies: dict[int, Refreshed | Error] = {}
        for index, stored in decoded.items():
            if isinstance(stored, Error):
                replies[index] = stored
            else:
                live = records.refresh(context.live, stored) if requests[index].refresh else stored
                replies[index] = Refreshed(stored, live)
        return replies

    def before_import(self, context: HandlerContext, requests: Sequence[ImportObject]) -> None:
        wanted = (attempt(partial(records.wanted_by, request)) for request in requests)
        records.preload(context.live, (value for value in wanted if isinstance(value, Object)))

    def import_(self, context: HandlerContext, request: ImportObject) -> ProviderObject:
        return records.import_(context.live, records.wanted_by(request), context.client.account_id)

    def before_plan(self, context: HandlerContext, requests: Sequence[Propose]) -> None:
        ids = {request.config["zone_id"] for request in requests if request.config}
        known = [id for id in ids if isinstance(id, str)]
        context.live.preload(known)
        map_counted("Finding zones", context.live.find, known)

    def plan(self, context: HandlerContext, request: Propose) -> Planned:
        assert request.config is not None
        zone_id, unknown = request.config["zone_id"], []
        if isinstance(zone_id, str) and zone_id and not context.live.find(zone_id):
            unknown = as_diagnostics([zones.unknown(zone_id)], context.rules, request.address)
            if has_errors(unknown):
                raise Error.of(unknown)
        planned = records.plan(request, partial(_zone_name, context), context.on_empty, context.rules)
        return planned._replace(diagnostics=[*unknown, *planned.diagnostics]) if unknown else planned

    def start_writes(
        self, context: HandlerContext, requests: Mapping[int, Apply], journal: Journal, jobs: Jobs[Results]
    ) -> None:
        from trueup.aws.route53.apply.batch_sender import BatchSender
        from trueup.aws.route53.apply.owners import Owners, Writer
        from trueup.aws.route53.apply.preflight import ZoneProgress

        owners = Owners(Writer(context.client, journal), context.owners)

        def write_zone(zone_id: str) -> None:
            wanted = by_zone[zone_id]
            creates = any(request.planned.value for request in wanted.values())
            zone = attempt(partial(context.live.need if creates else context.live.find, zone_id))
            if zone is None or isinstance(zone, Error):
                jobs.emit(dict.fromkeys(wanted, zone or Applied(None)))
            else:
                progress = context.zone_progress.setdefault(zone_id, ZoneProgress())
                BatchSender(owners, zone, progress, context.on_empty, context.rules, jobs).run(wanted)

        by_zone: dict[str, dict[int, Apply]] = defaultdict(dict)
        for index, request in requests.items():
            value = request.planned.value or (request.prior and request.prior.value)
            assert value is not None
            by_zone[bare_id(value["zone_id"])][index] = request
        for zone_id in by_zone:
            jobs.start(partial(write_zone, zone_id))

    def recover(self, context: HandlerContext, entry: Any, entries: Sequence[Entry]) -> Iterable[Recovered]:
        from trueup.aws.route53.apply.recovery import recover_batch

        results = {other.token: other.sent for other in entries if isinstance(other, ResultEntry)}
        return recover_batch(context.live, entry, results.get(entry.token))

    def confirms_account(self, context: HandlerContext, entry: Any) -> bool:
        return context.live.find(entry.zone_id) is not None


def _zone_name(context: HandlerContext, zone_id: Value) -> str | None:
    if not isinstance(zone_id, Unknown):
        zone = context.live.find(zone_id) if zone_id else None
        return zone.name if zone and zone.name != names.ROOT else None
    from trueup.aws.route53.review.claims import zone_key

    return context.planned_zone_names.get(zone_key(zone_id))
