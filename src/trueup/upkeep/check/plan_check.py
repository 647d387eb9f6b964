"""Runs the rules over a plan of Terraform's, against the live zones where those can be read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA
from trueup.aws.route53.dns import names
from trueup.aws.route53.handlers.table import DATA_SOURCES
from trueup.aws.route53.offline import KnownZone, OfflineRoute53
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.review.claims import zone_name, zones_of
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.rules.table.terraform import EMPTY_ADDRESS, RESPELLING
from trueup.aws.route53.types import RECORD, ZONE
from trueup.concurrency import map_or_raise
from trueup.config.addresses import Address, ProviderAddress
from trueup.config.parse_address import parse_address
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.engine import Engine
from trueup.providers.changes import Action, Change, PlanView
from trueup.providers.protocol import Propose, ProviderObject
from trueup.state.model import State
from trueup.upkeep.check.foretelling import Foreteller
from trueup.upkeep.check.references import AWS
from trueup.upkeep.check.report import CheckReport, why_offline
from trueup.upkeep.check.terraform_plan import TerraformPlan
from trueup.values.json import from_json
from trueup.values.model import List, Object
from trueup.values.ops import find
from trueup.values.paths import at


def check_plan(engine: Engine, document: Mapping[str, Any], rules: Settings, *, offline: bool) -> CheckReport:
    """`engine` has the configuration's files, as far as they are at hand."""
    plan = TerraformPlan(document, engine.blocks)
    report = CheckReport()
    by_address = {str(change.address): change for change in plan.changes}
    providers = sorted({change.provider for change in plan.changes if change.writes or change.deletes})
    views = [PlanView(plan.changes, provider, (), by_address) for provider in providers]
    found: list[tuple[Address, Diagnostic]] = []
    zone_names = _implied_zone_names(plan.changes)
    for view in views:
        if mine := [c for c in plan.changes if c.provider == view.me and _changes_dns(c)]:
            if not offline:
                try:
                    provider = _online(engine, view.me, mine)
                    live = provider.reach()[1]
                    zone_names |= {id: zone.name for id in _zone_ids(mine) if (zone := live.find(id))}
                    found += list(_judge(provider, view, mine))
                    continue
                except Error as error:
                    report.not_checked.append(why_offline(error))
            found += _judge(_offline(engine, view, rules, zone_names), view, mine)
    declared = zones_of(views[0]) if views else {}
    report.changes = [
        *plan.changes,
        *(_looked_up(*zone) for zone in zone_names.items() if zone[0] not in declared),
    ]
    foretold = list(Foreteller(plan, views, zone_names).findings()) if views else []
    # It says more than the error of the empty value itself does.
    explained = {address for address, diagnostic in foretold if diagnostic.rule == EMPTY_ADDRESS.id}
    found = [(a, d) for a, d in found if not (a in explained and d.rule == "empty-value")]
    found += [(address, graded) for address, each in foretold for graded in rules.graded([each], address)]
    secrets = engine.secrets(_sensitive_texts(plan.changes))
    report.diagnostics = [
        secrets.hide_in(engine.placed(diagnostic, address)) for address, diagnostic in found
    ]
    return report


def _changes_dns(change: Change) -> bool:
    return change.address.type.startswith("aws_route53_") and (change.writes or change.deletes)


def _zone_ids(changes: Sequence[Change]) -> set[str]:
    values = (v for c in changes if c.address.type in (RECORD, ZONE) for v in (c.before, c.after) if v)
    return {names.bare_id(value["zone_id"]) for value in values if isinstance(value["zone_id"], str)}


def _implied_zone_names(changes: Sequence[Change]) -> dict[str, str]:
    """By id. A zone's name is what the `fqdn` of a stored record adds to its `name`."""
    found = {}
    for value in (change.before for change in changes if change.address.type == RECORD):
        if value and value.get("fqdn"):
            own = names.canonical(value["name"]) if value["name"] else ""
            whole = names.canonical(value["fqdn"])
            if whole != own and whole.startswith(own):
                found[names.bare_id(value["zone_id"])] = whole.removeprefix(own)
    return found


def _looked_up(id: str, name: str) -> Change:
    """Gives the DNS view the name of a zone that the plan has only as an id."""
    schema = DATA_SOURCES[ZONE].schema
    value = from_json({"zone_id": id, "name": name}, schema.type)
    address = parse_address(f"data.{ZONE}.by_id")._replace(key=id)
    return Change(address, ProviderAddress((), AWS), schema, Action.NO_OP, value, value)


def _online(engine: Engine, address: ProviderAddress, mine: Sequence[Change]) -> Route53:
    provider = engine.provider(State(), engine.nearest_provider(address), RECORD)
    assert isinstance(provider, Route53)
    # The plan has just read these, so credentials that cannot see one are those of another account.
    known = _zone_ids([replace(change, after=None) for change in mine])
    map_or_raise(provider.reach()[1].need, known)
    map_or_raise(provider.reach()[1].find, _zone_ids(mine))
    return provider


def _offline(engine: Engine, view: PlanView, rules: Settings, zone_names: Mapping[str, str]) -> Route53:
    zones = defaultdict(KnownZone, {id: KnownZone(name) for id, name in zone_names.items()})
    for key, zone in zones_of(view).items():
        value: Mapping[str, Any] = zone.before or zone.after or {}
        zones[key] = KnownZone(
            zone_name(key, zone) or names.ROOT, bool(value.get("vpc") or value.get("private_zone"))
        )
    sets = defaultdict(list)
    for change in view.changes:
        if change.address.type == RECORD and change.before:
            id = names.bare_id(change.before["zone_id"])
            sets[id].append(to_set(change.before, zones[id].name))
    known = {id: zone._replace(sets=sets[id]) for id, zone in zones.items()}
    provider = OfflineRoute53(engine.context.environment, rules, known)
    provider.configure(from_json({}, PROVIDER_SCHEMA.type))
    return provider


def _judge(provider: Route53, view: PlanView, mine: Sequence[Change]) -> Iterator[tuple[Address, Diagnostic]]:
    writes = [change for change in mine if change.address.type == RECORD and change.after]
    for change in writes:
        change.config = change.after and _as_written(change.after)
    requests = [Propose(c.address, ProviderObject(c.before) if c.before else None, c.config) for c in writes]
    refused = set()
    for replies in provider.plan(requests):
        for index, reply in replies.items():
            change = writes[index]
            yield from ((change.address, diagnostic) for diagnostic in reply.diagnostics)
            if isinstance(reply, Error):
                refused.add(change)
                continue
            is_same = reply.equivalent or (reply.value is change.before and change.action is Action.UPDATE)
            if is_same and set(change.sensitive_before) == set(change.sensitive_after):
                detail = "The record means the same before and after.\nSpell it as the plan's old value does."
                for graded in provider.rules.graded([RESPELLING.broken(detail)], change.address):
                    yield change.address, graded
    review = provider.review(
        view._replace(changes=[change for change in view.changes if change not in refused])
    )
    yield from review.diagnostics
    for change in () if isinstance(provider, OfflineRoute53) else mine:
        change.note = review.notes.get(change.address)


def _as_written(value: Object) -> Object:
    """The provider stores an empty value for each argument that is not set."""
    unset = {
        name: None
        for name, item in value.items()
        if name in ("id", "fqdn")
        or (item == "" and name != "name")
        or (name.startswith("multivalue") and not item)
    }
    if value.get("alias"):
        unset |= {name: None for name in ("records", "ttl") if not value[name]}
    blocks = {
        name: List([_as_written(block) for block in item], item.element)
        for name, item in value.items()
        if name.startswith("geo") and isinstance(item, List)
    }
    return value.replace(unset | blocks)


def _sensitive_texts(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        for value, paths in (
            (change.before, change.sensitive_before),
            (change.after, change.sensitive_after),
        ):
            yield from (text for path in paths if value for text in find(at(value, path), str))
