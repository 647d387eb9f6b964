"""`aws_route53_zone`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from trueup.aws.route53.handlers.base import HandlerContext, OnAccepted, UnbatchedHandler
from trueup.aws.route53.journal_entries import (
    Entry,
    Journal,
    ZoneEntry,
)
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.schemas import ZONE_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.resources.zone_note import ZoneNote
from trueup.aws.route53.rules.arguments import check_timeouts
from trueup.aws.route53.rules.zones import check_arguments
from trueup.aws.route53.spelling import bare_id, stored_domain
from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.dns import names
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
from trueup.values.model import Object, Path, Set, Unknown, Value
from trueup.values.ops import equal, make_set

if TYPE_CHECKING:
    from trueup.aws.route53.apply.zone_writer import ZoneWriter

_COMMENT = "Managed by Terraform"
# In the object's private data, which the real provider reads as JSON and otherwise ignores.
_IMPORTED = b'{"trueup_imported":1}'
_COMPUTED = ("arn", "id", "name_servers", "primary_name_server", "zone_id")


class ZoneHandler(UnbatchedHandler):
    plural = "zones"
    schema = ZONE_SCHEMA
    identity_attributes = ("account_id", "zone_id")
    entry_type = ZoneEntry
    traits = Traits(is_guarded=True)

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        return check_timeouts(config)

    def findings(self, config: Object) -> Iterable[Finding]:
        return check_arguments(config)

    def upgrade(self, request: Refresh) -> ProviderObject:
        stored = super().upgrade(request)
        # What an older provider's shape leaves out. One from before default_tags has only the zone's own.
        implied = {"tags_all": stored.value["tags"], "enable_accelerated_recovery": False}
        lacking = {name: v for name, v in implied.items() if name not in (request.stored.attributes or {})}
        return stored._replace(value=stored.value.replace(lacking)) if lacking else stored

    def refresh_all(
        self, context: HandlerContext, requests: Mapping[int, Refresh]
    ) -> dict[int, Refreshed | Error]:
        ids = (
            (request.stored.attributes or {}).get("id") for request in requests.values() if request.refresh
        )
        with suppress(Error):  # each zone's own read reports it
            context.live.preload_tags(id for id in ids if isinstance(id, str))
        return super().refresh_all(context, requests)

    def refresh(self, context: HandlerContext, stored: Object) -> Object | None:
        zone = context.live.find(stored["id"])
        if zone is None:
            return None
        return zones.describe(zone, stored, context.tagging, context.client.account.partition)

    def import_(self, context: HandlerContext, request: ImportObject) -> ProviderObject:
        id = request.identity.get("zone_id") if request.id is None else request.id
        zone = context.live.need(id or "")
        value = zones.describe(zone, None, context.tagging, context.client.account.partition)
        imported = zones.live(value, context.client.account_id)
        return imported._replace(private=_IMPORTED) if value["delegation_set_id"] else imported

    def plan(self, context: HandlerContext, request: Propose) -> Planned:
        assert request.config is not None
        faults = self.diagnostics(request.address, request.written or request.config, context.rules)
        if has_errors(faults):
            raise Error.of(faults)
        planned = _plan(request, context.tagging, context.client.account.region)
        if isinstance(name := request.config["name"], str):
            context.planned_zone_names[str(request.address)] = names.canonical(name)
        return planned._replace(diagnostics=[*faults, *planned.diagnostics])

    async def apply(
        self, context: HandlerContext, request: Apply, journal: Journal, accepted: OnAccepted
    ) -> Applied:
        return await _writer(context).apply(request, journal, accepted)

    def recover(self, context: HandlerContext, entry: Any, entries: Sequence[Entry]) -> Iterable[Recovered]:
        return (Recovered(key, made, is_new=True) for key, made in _writer(context).recover(entry))


def _writer(context: HandlerContext) -> ZoneWriter:
    from trueup.aws.route53.apply.zone_writer import ZoneWriter

    return ZoneWriter(context.client, context.live, context.tagging)


def _plan(request: Propose, tagging: Tagging, region: str) -> Planned:
    config, prior = request.config, request.prior and request.prior.value
    assert config is not None
    name, tags_all = config["name"], tagging.merged(config["tags"])
    changes: dict[str, Value] = {
        "name": stored_domain(name) if isinstance(name, str) else name,
        "comment": _COMMENT if config["comment"] is None else config["comment"],
        "force_destroy": config["force_destroy"] or False,
        "enable_accelerated_recovery": config["enable_accelerated_recovery"] or False,
        "tags_all": tags_all,
        "vpc": _with_regions(config["vpc"], prior, region),
    }
    if not prior:
        unknowns = {name: Unknown(ZONE_SCHEMA.fields[name].type, not_null=True) for name in _COMPUTED}
        return Planned(config.replace(changes | unknowns))

    value = config.replace(changes | {name: prior[name] for name in _COMPUTED})
    value.update(
        {
            name: prior[name]
            for name in (*changes, "delegation_set_id", "tags")
            if not value[name] and not prior[name]
        }
    )
    if config["enable_accelerated_recovery"] is None:
        value["enable_accelerated_recovery"] = prior["enable_accelerated_recovery"]
    assert request.prior is not None
    if config["delegation_set_id"] is None and request.prior.private == _IMPORTED:
        value["delegation_set_id"] = prior["delegation_set_id"]  # it was left out, and not taken out
    value = zones.with_vpcs(value, prior, ZoneNote.of(request.note).kept_vpcs)
    respelled = [name for name in ("name", "delegation_set_id") if _respells(name, prior[name], value[name])]
    paths: list[Path] = [
        (name,)
        for name in ("name", "delegation_set_id")
        if name not in respelled and value[name] != prior[name]
    ]
    changes_kind = not isinstance(value["vpc"], Unknown) and bool(value["vpc"]) != bool(prior["vpc"])
    if changes_kind and not (paths or request.is_forced):
        # Replacing it unasked could publish a private zone's records.
        raise Error(
            "A zone cannot go between public and private",
            f"Put its `vpc` blocks back as they were, or pass -replace='{request.address}'",
            path=("vpc",),
        )
    equivalent = bool(respelled) and all(equal(value[n], prior[n]) for n in value if n not in respelled)
    return Planned(value, replace_paths=paths, identity=request.prior.identity, equivalent=equivalent)


def _respells(argument: str, old: Value, new: Value) -> bool:
    plain = names.canonical if argument == "name" else bare_id
    return isinstance(old, str) and isinstance(new, str) and old != new and plain(old) == plain(new)


def _with_regions(blocks: Value, prior: Object | None, region: str) -> Value:
    if not isinstance(blocks, Set):
        return blocks
    had = {block["vpc_id"]: block["vpc_region"] for block in (prior and prior["vpc"]) or ()}

    def complete(block: Value) -> Value:
        if not isinstance(block, Object) or block["vpc_region"]:
            return block
        id = block["vpc_id"]
        return block.replace(
            {
                "vpc_region": Unknown(block.type.attributes["vpc_id"])
                if had and isinstance(id, Unknown)
                else had.get(id, region)
            }
        )

    return make_set(map(complete, blocks), blocks.element)
