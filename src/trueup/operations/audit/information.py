"""Where the zones and the state differ."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.recordset import POLICIES, RecordSet, is_apex_ns_or_soa, same
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.state_differences import DRIFT, UNMANAGED
from trueup.dns.zone import Zone
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope, cause, is_denied, stored_key
from trueup.operations.native import stored_of
from trueup.providers.protocol import Refresh
from trueup.values.json import dumps, plain_json
from trueup.values.model import Object

# Each attribute of a zone that is compared, with the arguments that it comes from.
_ZONE_ATTRIBUTES = {"comment": {"comment"}, "tags_all": {"tags", "tags_all"}, "vpc": {"vpc"}}
_RESTORE = 'Run "trueup apply" to put it back, or make the same change in the configuration.'


def unmanaged(scope: AuditScope) -> Iterator[Finding]:
    """A zone that the configuration has nothing to do with is not expected in its state."""
    for zone in scope.zones.values():
        if zone.id not in scope.configured:
            continue
        for rrset in zone.records.at_hand():
            if rrset.key not in zone.owners and not is_apex_ns_or_soa(rrset, zone.name):
                yield UNMANAGED.finding(
                    f"It is not in the state, and has {_content(rrset)}.\n"
                    'Take it into the configuration with "trueup adopt", or delete it.'
                ).about(zone, rrset.key)


def drift(scope: AuditScope) -> Iterator[Finding]:
    state = scope.state
    _load_tags(scope)
    for address in (*stored_of(state, ZONE), *stored_of(state, RECORD)):
        stored = RESOURCES[address.type].upgrade(Refresh(address, state.objects[address])).value
        id = bare_id(stored["zone_id"] or "")
        if id in scope.gone:
            zone = scope.unread[id]
            key = stored_key(stored, zone.name) if address.type == RECORD else None
            yield DRIFT.finding(f"The zone no longer exists.\n{_RESTORE}").about(zone, key, address)
        elif id in scope.zones and address.type == ZONE:
            yield from _zone_drift(scope, scope.zones[id], address, stored)
        elif id in scope.zones:
            yield from _record_drift(scope.zones[id], address, stored)


def _load_tags(scope: AuditScope) -> None:
    stored = (scope.state.objects[address].attributes or {} for address in stored_of(scope.state, ZONE))
    ids = {bare_id(attributes.get("zone_id") or "") for attributes in stored}
    managed = [zone for zone in scope.zones.values() if zone.id in ids]
    for account in dict.fromkeys(map(scope.account_of, managed)):
        account.zones.preload_tags(zone.id for zone in managed if scope.account_of(zone) == account)


def _zone_drift(scope: AuditScope, zone: Zone, address: Address, stored: Object) -> Iterator[Finding]:
    account = scope.account_of(zone)
    try:
        live = zones.describe(
            account.zones.need(zone.id), stored, account.tagging, account.client.account.partition
        )
    except Error as error:
        if not is_denied(error):
            raise
        scope.not_checked.append(Note("zone", cause(error), zone, address=address))
        return
    sensitive = {path[0] for path in scope.sensitive_paths(address) if path}
    differences = []
    for name, arguments in _ZONE_ATTRIBUTES.items():
        if (live[name] or None) == (stored[name] or None):
            continue
        if sensitive & arguments:
            differences.append(f"It differs from the state in {name}, which is sensitive.")
        else:
            had, has = (dumps(plain_json(value[name]), sort_keys=True) for value in (stored, live))
            differences.append(f"For {name} the state has {had}, and Route 53 has {has}.")
    if differences:
        yield DRIFT.finding(f"{' '.join(differences)}\n{_RESTORE}").about(zone, address=address)


def _record_drift(zone: Zone, address: Address, stored: Object) -> Iterator[Finding]:
    had = to_set(stored, zone.name)
    live = zone.get(had.key)
    if same(had, live):
        return
    if live is None:
        text = f"It was deleted. The state has {_content(had)}."
    elif _content(had) == _content(live):
        text = "It differs from the state."
    else:
        text = f"The state has {_content(had)}, and Route 53 has {_content(live)}."
    yield DRIFT.finding(f"{text}\n{_RESTORE}").about(zone, had.key, address)


def _content(rrset: RecordSet) -> str:
    if rrset.alias:
        data = f"an alias to {names.to_text(rrset.alias.name)}"
        settings = ["evaluates target health"] if rrset.alias.evaluate_target_health else []
    else:
        data, settings = ", ".join(sorted(rrset.values)), [f"TTL {rrset.ttl}"]
    routing = zip(POLICIES.get(rrset.policy, ()), rrset.routing, strict=False)
    settings += [f"{name} {value}" for name, value in routing if value or name == "weight"]
    if rrset.health_check:
        settings.append(f"health check {rrset.health_check}")
    return f"{data} ({', '.join(settings)})" if settings else data
