"""Runs the checks, and lists drift and unmanaged records beside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet, is_apex_ns_or_soa, same
from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.engine.engine import Engine, Secrets
from trueup.providers.protocol import Refresh
from trueup.state.model import State
from trueup.upkeep.audit.delegations import Delegations
from trueup.upkeep.audit.report import Item, Report, Subject
from trueup.upkeep.audit.rule_findings import check_rules
from trueup.upkeep.audit.scope import AuditedZone, AuditScope, cause, is_denied
from trueup.upkeep.audit.targets import Targets
from trueup.upkeep.native import stored_of
from trueup.values.model import Object

_ZONE_ARGUMENTS = ("comment", "tags_all", "vpc")


def audit(
    engine: Engine, state: State, elsewhere: Sequence[str], rules: Settings, *, query: bool = False
) -> Report:
    report = Report()
    scope = AuditScope(engine, state, report)
    Delegations(scope).check()
    Targets(scope, elsewhere).check()
    check_rules(scope, rules)
    if query:
        from trueup.upkeep.audit.queries import check_by_queries

        check_by_queries(scope)
    for address in (*stored_of(state, ZONE), *stored_of(state, RECORD)):
        stored = RESOURCES[address.type].upgrade(Refresh(address, state.objects[address])).value
        id = names.bare_id(stored["zone_id"] or "")
        if id in scope.gone:
            subject = Subject(
                id, stored.get("fqdn") or stored["name"], stored.get("type"), None, str(address)
            )
            report.information.append(Item("drift", subject, "The zone no longer exists."))
        elif zone := scope.zones.get(id):
            drift = _zone_drift if address.type == ZONE else _record_drift
            report.information += drift(scope, zone, address, stored)
    report.information += [
        Item("unmanaged", zone.subject(found), "It is not in the state.")
        for zone in scope.zones.values()
        for found in zone.sets
        if found.key not in zone.owners and not is_apex_ns_or_soa(found, zone.live.name)
    ]
    return _without(_secrets(scope), report)


def _secrets(scope: AuditScope) -> Secrets:
    """With the full names of records whose `name` is sensitive, which may itself be too short to look for."""
    hidden = (
        names.shown(key[0])
        for zone in scope.zones.values()
        for key, owner in zone.owners.items()
        if key[0] != zone.live.name and ("name",) in scope.state.objects[owner].sensitive_paths
    )
    return scope.engine.secrets(hidden)


def _without(secrets: Secrets, report: Report) -> Report:
    def subject(found: Subject) -> Subject:
        zone_id, name, set_id = (
            text and secrets.hide(text) for text in (found.zone_id, found.name, found.set_identifier)
        )
        return found._replace(zone_id=zone_id, name=name, set_identifier=set_id)

    def items(found: list[Item]) -> list[Item]:
        return [
            Item(i.kind, subject(i.subject), secrets.hide(i.evidence), i.fix and secrets.hide(i.fix))
            for i in found
        ]

    lists = report.findings, report.warnings, report.not_checked, report.information
    return Report(list(map(subject, report.zones)), *map(items, lists))


def _zone_drift(scope: AuditScope, zone: AuditedZone, address: Address, stored: Object) -> Iterator[Item]:
    subject = Subject(zone.live.id, zone.live.name[:-1], address=str(address))
    try:
        live = zones.describe(zone.live, stored, zone.account.tagging, zone.account.client.account.partition)
    except Error as error:
        if not is_denied(error):
            raise
        scope.report.not_checked.append(Item("zone", subject, cause(error)))
        return
    if changed := [name for name in _ZONE_ARGUMENTS if (live[name] or None) != (stored[name] or None)]:
        yield Item("drift", subject, f"It differs from the state in: {', '.join(changed)}.")


def _record_drift(scope: AuditScope, zone: AuditedZone, address: Address, stored: Object) -> Iterator[Item]:
    had = to_set(stored, zone.live.name)
    found = zone.live.get(had.key)
    if same(had, found):
        return
    if found is None:
        evidence = "It was deleted."
    elif scope.is_sensitive(zone, had) or _content(had) == _content(found):
        evidence = "It differs from the state."
    else:
        evidence = f"The state has {_content(had)}, and Route 53 has {_content(found)}."
    yield Item("drift", zone.subject(had)._replace(address=str(address)), evidence)


def _content(found: RecordSet) -> str:
    if found.alias:
        return f"an alias to {found.alias.name[:-1]}"
    return f"{', '.join(sorted(found.values))} (TTL {found.ttl})"
