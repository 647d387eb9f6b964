"""Reads what a configuration and its state use in Route 53, for a rehearsal. It makes no other call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from trueup.aws.auth.errors import DENIED
from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.xml import to_request
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.handlers.table import HANDLERS
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import (
    DELEGATION_SET,
    DNSSEC,
    HEALTH_CHECK,
    PROTECTION,
    RECORD,
    SIGNING_KEY,
    ZONE,
)
from trueup.concurrency import map_counted
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Diagnostic, warning
from trueup.dns import names
from trueup.engine.engine import Engine, Options, Plan
from trueup.operations.native import Route53Access, reach
from trueup.state.model import State

_TYPES = {HEALTH_CHECK, *(type for _, type in HANDLERS)}
_GUARDS = (DNSSEC, PROTECTION, SIGNING_KEY)
_FEW = 20  # zones, up to which each is copied with its details
# The type of object whose id each attribute holds.
_POINTERS = {
    "zone_id": ZONE,
    "ids": ZONE,
    "delegation_set_id": DELEGATION_SET,
    "health_check_id": HEALTH_CHECK,
    "child_healthchecks": HEALTH_CHECK,
}


@dataclass
class LiveCopy:
    """By id, as boto3 describes them."""

    account_id: str = ""
    zones: dict[str, Any] = field(default_factory=dict)
    delegation_sets: dict[str, Any] = field(default_factory=dict)
    health_checks: dict[str, Any] = field(default_factory=dict)
    warnings: list[Diagnostic] = field(default_factory=list)


def read_live(engine: Engine, state: State) -> LiveCopy:
    # Only a plan can tell which zones the configuration looks up, imports or is about to write to.
    plan = engine.plan(state, Options(refresh=False))
    reader = _Reader()
    for provider, ids in _wanted(engine, state, plan).items():
        reader.read(reach(engine, plan.prior, provider), ids)
    reader.read_details(_zones_in_use(state, plan), _planned_ds_names(plan))
    if failure := next((d for d in plan.diagnostics if d.is_error), None):
        detail = (
            f"The plan against the real account fails: {failure.title}. "
            "A zone that it did not get to was not copied."
        )
        reader.copy.warnings.append(warning("The copy may be incomplete", detail, failure.range))
    if reader.denied:
        listed = ", ".join(f"route53:{action}" for action in sorted(reader.denied))
        detail = f"The credentials do not allow {listed}, so the rehearsal lacks what that would read."
        reader.copy.warnings.append(warning("The copy is incomplete", detail))
    if reader.abridged:
        detail = (
            f"The protections and DNSSEC status of {reader.abridged:,} zones were not read, "
            "as the plan leaves those alone.\nTo rehearse a change to one of them, edit the files first."
        )
        reader.copy.warnings.append(warning("Some zones are copied without their details", detail))
    return reader.copy


def _zones_in_use(state: State, plan: Plan) -> set[str]:
    """The ids of those that the plan changes, or that the state protects or signs."""
    values = [stored.attributes for at, stored in state.objects.items() if at.type in _GUARDS]
    values += [value for change in plan.pending for value in (change.before, change.after)]
    ids = (value.get(name) for value in values if value for name in ("zone_id", "hosted_zone_id"))
    return {bare_id(id) for id in ids if isinstance(id, str)}


def _planned_ds_names(plan: Plan) -> set[str]:
    """As they are written, so perhaps without their zone's name."""
    records = (change.after for change in plan.pending if change.address.type == RECORD and change.after)
    written = (record["name"] for record in records if record["type"] == "DS")
    return {names.canonical(name) for name in written if isinstance(name, str)}


def _wanted(engine: Engine, state: State, plan: Plan) -> dict[ProviderAddress, dict[str, set[str]]]:
    """For each provider configuration, the ids by type."""
    wanted: dict[ProviderAddress, dict[str, set[str]]] = {
        block.provider.identity: defaultdict(set) for at, block in engine.blocks.items() if at.type in _TYPES
    }
    objects = [(at, stored.provider, stored.attributes) for at, stored in state.objects.items()]
    objects += [(change.address, change.provider, change.after or change.before) for change in plan.changes]
    for address, provider, value in objects:
        if address.type in _TYPES and value:
            block = engine.blocks.get(address.resource)
            ids = wanted.setdefault((block.provider if block else provider).identity, defaultdict(set))
            for type, id in _ids(address.type, value):
                ids[type].add(bare_id(id))
    for request in engine.wanted_imports(plan.prior, [HEALTH_CHECK]):
        if request.id and (block := engine.blocks.get(request.address.resource)):
            wanted[block.provider.identity][HEALTH_CHECK].add(request.id)
    return wanted


def _ids(own_type: str, value: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, type in {**_POINTERS, "id": own_type}.items():
        attribute = value.get(name)
        ids = attribute if isinstance(attribute, list | tuple) else [attribute]
        for id in ids:
            if isinstance(id, str) and id:
                yield type, id


def _worth_details(zones: list[LiveZone], in_use: set[str], secured: tuple[str, ...]) -> list[LiveZone]:
    """Details cost three requests a zone. A DS record is judged by them, and so is the fullest zone."""
    if len(zones) <= _FEW:
        return zones
    fullest = max(zones, key=lambda zone: zone.count)
    return [zone for zone in zones if zone.id in in_use or zone.name.startswith(secured) or zone is fullest]


class _Reader:
    def __init__(self) -> None:
        self._zones: list[tuple[Client, list[LiveZone]]] = []  # of each provider configuration
        self.copy = LiveCopy()
        self.abridged = 0  # zones that are copied without their details
        self.denied: set[str] = set()

    def read(self, account: Route53Access, ids: Mapping[str, set[str]]) -> None:
        client, copy = account.client, self.copy
        copy.account_id = copy.account_id or client.account_id
        zone_ids = sorted((ids[ZONE] | account.zones.asked_for()) - copy.zones.keys())
        account.zones.preload(zone_ids)
        account.zones.preload_tags(zone_ids)
        zones = [zone for zone in map_counted("Finding zones", account.zones.find, zone_ids) if zone]
        seconds = client.seconds_for(2 * len(zones))  # its servers, and a page of records
        copies = map_counted("Copying zones", lambda zone: self._zone(client, zone), zones, seconds)
        for zone, described in zip(zones, copies, strict=True):
            copy.zones[zone.id] = described
        self._zones.append((client, zones))
        for id in sorted(ids[DELEGATION_SET] - copy.delegation_sets.keys()):
            if reply := self._get(client, "get_reusable_delegation_set", f"read delegation set {id}", Id=id):
                copy.delegation_sets[id] = reply["DelegationSet"]
        used = {rrset.health_check for zone in zones for rrset in zone.everything() if rrset.health_check}
        self._health_checks(client, ids[HEALTH_CHECK] | used)

    def read_details(self, in_use: set[str], planned_ds: set[str]) -> None:
        """Call it last, as a zone's DS record may be in another account."""
        sets = (rrset for _, zones in self._zones for zone in zones for rrset in zone.at_hand())
        secured = planned_ds | {rrset.name for rrset in sets if rrset.type == "DS"}
        for client, zones in self._zones:
            detailed = _worth_details(zones, in_use, tuple(secured))
            seconds = client.seconds_for(3 * len(detailed))
            map_counted("Copying details of zones", partial(self._add_details, client), detailed, seconds)
            self.abridged += len(zones) - len(detailed)

    def _zone(self, client: Client, zone: LiveZone) -> dict[str, Any]:
        described = dict(zone.description)
        described["ResourceRecordSets"] = [to_request(rrset) for rrset in zone.everything()]
        described["Tags"] = zone.tags if zone.knows_tags else self._tags(client, "hostedzone", zone.id)
        return described

    def _add_details(self, client: Client, zone: LiveZone) -> None:
        described = self.copy.zones[zone.id]
        described["Protections"] = zone.protections
        quota = {"Type": "MAX_RRSETS_BY_ZONE", "HostedZoneId": zone.id}
        if reply := self._get(client, "get_hosted_zone_limit", "read a quota", **quota):
            described["Limit"] = reply["Limit"]["Value"]
        if not zone.private:
            purpose = f"read the DNSSEC status of zone {zone.id}"
            described["DNSSEC"] = self._get(client, "get_dnssec", purpose, HostedZoneId=zone.id) or {}

    def _health_checks(self, client: Client, ids: Iterable[str]) -> None:
        for id in sorted(ids):
            if id not in self.copy.health_checks and (
                reply := self._get(client, "get_health_check", f"read health check {id}", HealthCheckId=id)
            ):
                check = reply["HealthCheck"]
                self.copy.health_checks[id] = check | {"Tags": self._tags(client, "healthcheck", id)}
                self._health_checks(client, check["HealthCheckConfig"].get("ChildHealthChecks", ()))

    def _tags(self, client: Client, type: str, id: str) -> dict[str, str]:
        reply = self._get(
            client, "list_tags_for_resource", f"read the tags of {id}", ResourceType=type, ResourceId=id
        )
        tags = reply["ResourceTagSet"].get("Tags", ()) if reply else ()
        return {tag["Key"]: tag.get("Value", "") for tag in tags}

    def _get(self, client: Client, action: str, purpose: str, **parameters: str) -> Any:
        """Nothing for what is gone, or denied."""
        try:
            return client.call(action, purpose, **parameters)
        except Refused as refusal:
            if refusal.code in DENIED:
                self.denied.add(client.account.client("route53").meta.method_to_api_mapping[action])
            elif not refusal.code.startswith("NoSuch"):
                raise
            return None
