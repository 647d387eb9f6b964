"""What the real provider asks of Route 53 for each step, put to an account of the sandbox."""

from dataclasses import replace

from tests.model.estates.files import KEY, RECORD, ZONE
from tests.model.playthrough.provider import ASSOCIATION, DNSSEC, SERVERS
from trueup.sandbox.route53 import feature_calls, names, zone_calls
from trueup.sandbox.route53.account import Account, Call
from trueup.sandbox.route53.batch import Change, Draft
from trueup.sandbox.route53.guardrails import Hosts
from trueup.sandbox.route53.records import Alias, RecordSet
from trueup.sandbox.route53.zone import DelegationSet


def served(account, type, old, new):
    """Another account, in which the step is done. Raises AwsError if Route 53 refuses it."""
    zones = {
        id: replace(
            zone,
            vpcs=list(zone.vpcs),
            signing_keys={name: dict(key) for name, key in zone.signing_keys.items()},
            nodes=dict(zone.nodes),
            _order=list(zone._order),
        )
        for id, zone in account.zones.items()
    }
    account = Account(zones=zones, delegation_sets=dict(account.delegation_sets))
    if type in _STEPS:
        _STEPS[type](account, old, new)
    return account


def _call(account, handler, *ids, **body):
    return handler(Call(account, ids, {}, body, lambda tokens: None))


def _record(account, old, new):
    zone, changes = account.zone((new or old)["zone_id"]), []
    before, after = (value and _record_set(value) for value in (old, new))
    if before and after and before.key == after.key:
        changes.append(Change("UPSERT", after))
    else:
        if live := before and zone.nodes.get(names.from_text(before.name), {}).get(before.key):
            changes.append(Change("DELETE", live))
        if after:
            changes.append(Change("CREATE", after))
    Draft(zone).apply(changes, quota=100, hosts=Hosts({}, set()))


def _record_set(value):
    texts = tuple(f'"{text}"' if value["type"] == "TXT" else text for text in value["records"] or ())
    policy, routing = "", ""
    for block in value["weighted_routing_policy"]:
        policy, routing = "Weight", str(block["weight"])
    for block in value["failover_routing_policy"]:
        policy, routing = "Failover", block["type"]
    for block in value["geolocation_routing_policy"]:
        policy = "GeoLocation"
        routing = {"CountryCode": "*"} if block["country"] else {"ContinentCode": block["continent"]}
    alias = next((Alias(block["zone_id"], block["name"], False) for block in value["alias"]), None)
    set_id, check = value["set_identifier"] or "", value["health_check_id"]
    return RecordSet(value["name"], value["type"], value["ttl"], texts, alias, set_id, policy, routing, check)


def _zone(account, old, new):
    if not new:
        _call(account, zone_calls.delete_hosted_zone, old["id"])
        return
    wanted = [block["vpc_id"] for block in new["vpc"]]
    had = [block["vpc_id"] for block in old["vpc"]] if old else wanted[:1]
    if not old:
        _create_zone(account, new, *had)
    for vpc in sorted({*wanted} - {*had}):
        _call(account, zone_calls.associate_vpc, new["id"], VPC=_vpc(vpc))
    for vpc in sorted({*had} - {*wanted}):
        _call(account, zone_calls.disassociate_vpc, new["id"], VPC=_vpc(vpc))


def _create_zone(account, value, vpc=None):
    """It gets the id and the servers that it had in the real apply."""
    given = {"VPC": vpc and _vpc(vpc), "DelegationSetId": value["delegation_set_id"]}
    body = {name: item for name, item in given.items() if item}
    made = _call(account, zone_calls.create_hosted_zone, Name=value["name"], CallerReference="-", **body)
    zone = account.zones.pop(made["HostedZone"]["Id"].rpartition("/")[2])
    zone.id = value["id"]
    account.zones[zone.id] = zone
    if not body:
        zone.delegation_set = DelegationSet(value["name_servers"])
        servers = RecordSet(zone.name, "NS", 172800, tuple(f"{host}." for host in value["name_servers"]))
        zone.store(zone.name, zone.nodes[zone.name] | {servers.key: servers})


def _delegation_set(account, old, new):
    if new:
        account.delegation_sets[new["id"]] = DelegationSet(new["name_servers"], new["id"], new["id"])
    else:
        _call(account, zone_calls.delete_delegation_set, old["id"])


def _key(account, old, new):
    if new:
        key = {"Name": new["name"], "KeyManagementServiceArn": "", "Status": "ACTIVE"}
        made = _call(account, feature_calls.create_signing_key, HostedZoneId=new["hosted_zone_id"], **key)
        tag, *_, digest = new["ds_record"].split()
        made["KeySigningKey"].update(DSRecord=new["ds_record"], KeyTag=int(tag), DigestValue=digest)
    elif old["hosted_zone_id"] in account.zones:
        for handler in (feature_calls.deactivate_signing_key, feature_calls.delete_signing_key):
            _call(account, handler, old["hosted_zone_id"], old["name"])


def _dnssec(account, old, new):
    handler = feature_calls.enable_dnssec if new else feature_calls.disable_dnssec
    _call(account, handler, (new or old)["hosted_zone_id"])


def _association(account, old, new):
    handler, value = zone_calls.associate_vpc if new else zone_calls.disassociate_vpc, new or old
    _call(account, handler, value["zone_id"], VPC=_vpc(value["vpc_id"]))


def _vpc(id):
    return {"VPCId": id, "VPCRegion": "us-east-1"}


_STEPS = {
    RECORD: _record,
    ZONE: _zone,
    SERVERS: _delegation_set,
    KEY: _key,
    DNSSEC: _dnssec,
    ASSOCIATION: _association,
}
