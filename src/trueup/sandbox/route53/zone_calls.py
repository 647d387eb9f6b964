"""The operations on hosted zones, their VPCs, and delegation sets."""

import random

from trueup.sandbox.route53 import guard_calls, names
from trueup.sandbox.route53.account import Account, Call, new_id
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.route53.zone import DelegationSet, Zone
from trueup.sandbox.wire import ACCOUNT_ID, AwsError, Document, sized

_DOMAINS = ("com", "net", "org", "co.uk")
_PRIVATE_SERVERS = [f"ns-{512 * index}.awsdns-00.{domain}" for index, domain in enumerate(_DOMAINS)]


def create_hosted_zone(call: Call) -> Document:
    account, body = call.account, call.body
    call.spend(2)
    name = _zone_name(body["Name"])
    reference = sized(body["CallerReference"], "CallerReference", 1, 128)
    if ("zone", reference) in account.references:
        message = f"A hosted zone has already been created with the specified caller reference: {reference}"
        raise AwsError("HostedZoneAlreadyExists", message)
    account.check_quota("MAX_HOSTED_ZONES_BY_OWNER", len(account.zones), "TooManyHostedZones")
    config = body.get("HostedZoneConfig") or {}
    comment = sized(config.get("Comment", ""), "Comment", 0, 256)
    if "VPC" in body:
        if "DelegationSetId" in body:
            raise AwsError("InvalidInput", "A private hosted zone cannot use a reusable delegation set")
        zone = Zone(new_id("Z"), name, reference, comment, None, [_free_vpc(call, name)])
    elif config.get("PrivateZone") == "true":
        raise AwsError("InvalidInput", "A private hosted zone needs a VPC")
    else:
        zone = Zone(new_id("Z"), name, reference, comment, _delegation_set_for(call, name), [])
    guard_calls.configure(zone, config.get("HostedZoneTier", "STANDARD"), body.get("ChangeGuardrails", []))
    zone.switch_features(body)
    servers = zone.delegation_set.name_servers if zone.delegation_set else _PRIVATE_SERVERS
    soa = f"{servers[0]}. awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"
    apex = [
        RecordSet(name, "NS", 172800, tuple(f"{s}." for s in servers)),
        RecordSet(name, "SOA", 900, (soa,)),
    ]
    zone.store(name, {record.key: record for record in apex})
    account.zones[zone.id] = zone
    account.references.add(("zone", reference))
    reply = account.new_change()
    zone.remember(reply["ChangeInfo"], "CreateHostedZone", call.caller, "", [])
    return reply | {
        "HostedZone": zone.document_with_features(),
        "DelegationSet": zone.delegation_set and zone.delegation_set.document(),
        "VPC": zone.vpcs[0] if zone.vpcs else None,
    }


def get_hosted_zone(call: Call) -> Document:
    zone = call.zone
    return {
        "HostedZone": zone.document_with_features(),
        "DelegationSet": zone.delegation_set and zone.delegation_set.document(),
        "VPCs": zone.vpcs or None,
    }


def update_hosted_zone_comment(call: Call) -> Document:
    call.zone.comment = sized(call.body.get("Comment", ""), "Comment", 0, 256)
    return {"HostedZone": call.zone.document()}


def delete_hosted_zone(call: Call) -> Document:
    zone = call.zone
    call.spend(2)
    if zone.count > 2 or zone.signing:
        raise AwsError(
            "HostedZoneNotEmpty",
            "The specified hosted zone contains non-required resource record sets, or has DNSSEC on,"
            " and so cannot be deleted.",
        )
    if zone.protections:
        raise AwsError("HostedZoneNotEmpty", "The hosted zone has protections, and so cannot be deleted.")
    if zone.delegation_set:
        call.account.retired_servers.update(zone.delegation_set.name_servers)
    del call.account.zones[zone.id]
    return call.account.new_change()


def list_hosted_zones(call: Call) -> Document:
    zones = list(call.account.zones.values())
    if set_id := call.params.get("delegationsetid"):
        zones = _zones_on(call.account, call.account.delegation_set(set_id))
    if call.params.get("hostedzonetype") == "PrivateHostedZone":
        zones = [zone for zone in zones if zone.is_private]
    return call.page("HostedZones", {zone.id: zone.document() for zone in zones}, 100)


def list_hosted_zones_by_name(call: Call) -> Document:
    name, id_, size = call.params.get("dnsname"), call.params.get("hostedzoneid"), call.max_items(100)
    if id_ and not name:
        raise AwsError("InvalidInput", "HostedZoneId needs DNSName")
    start = (names.sort_key(_zone_name(name)) if name else "", id_ or "")
    by_position = {(names.sort_key(zone.name), zone.id): zone for zone in call.account.zones.values()}
    zones = [by_position[position] for position in sorted(by_position) if position >= start]
    page = {
        "HostedZones": [zone.document() for zone in zones[:size]],
        "DNSName": name,
        "HostedZoneId": id_,
        "IsTruncated": len(zones) > size,
        "MaxItems": size,
    }
    if len(zones) > size:
        page |= {"NextDNSName": zones[size].name, "NextHostedZoneId": zones[size].id}
    return page


def list_hosted_zones_by_vpc(call: Call) -> Document:
    vpc = {"VPCRegion": call.params.get("vpcregion"), "VPCId": call.params.get("vpcid")}
    size, start = call.max_items(100), call.params.get("nexttoken", "")
    zones = [zone for id_, zone in sorted(call.account.zones.items()) if vpc in zone.vpcs and id_ >= start]
    return {
        "HostedZoneSummaries": [
            {"HostedZoneId": zone.id, "Name": zone.name, "Owner": {"OwningAccount": ACCOUNT_ID}}
            for zone in zones[:size]
        ],
        "MaxItems": size,
        "NextToken": zones[size].id if len(zones) > size else None,
    }


def get_hosted_zone_count(call: Call) -> Document:
    return {"HostedZoneCount": len(call.account.zones)}


def associate_vpc(call: Call) -> Document:
    zone = call.zone
    call.spend(2)
    if not zone.is_private:
        raise AwsError("PublicZoneVPCAssociation", "A public hosted zone cannot be associated with a VPC")
    call.account.check_quota("MAX_VPCS_ASSOCIATED_BY_ZONE", len(zone.vpcs), "LimitsExceeded")
    zone.vpcs.append(_free_vpc(call, zone.name))
    return call.account.new_change()


def disassociate_vpc(call: Call) -> Document:
    zone, vpc = call.zone, _vpc(call)
    call.spend(2)
    if vpc not in zone.vpcs:
        raise AwsError("VPCAssociationNotFound", f"The VPC {vpc['VPCId']} is not associated with {zone.id}")
    if len(zone.vpcs) == 1:
        raise AwsError("LastVPCAssociation", "Cannot remove the last VPC association of a private zone")
    zone.vpcs.remove(vpc)
    return call.account.new_change()


def create_vpc_authorization(call: Call) -> Document:
    if _vpc(call) not in call.zone.authorized_vpcs:
        call.zone.authorized_vpcs.append(_vpc(call))
    return {"HostedZoneId": call.zone.id, "VPC": _vpc(call)}


def delete_vpc_authorization(call: Call) -> Document:
    if _vpc(call) not in call.zone.authorized_vpcs:
        raise AwsError("VPCAssociationAuthorizationNotFound", "The VPC is not authorized for this zone")
    call.zone.authorized_vpcs.remove(_vpc(call))
    return {}


def list_vpc_authorizations(call: Call) -> Document:
    return {"HostedZoneId": call.zone.id, "VPCs": call.zone.authorized_vpcs}


def create_delegation_set(call: Call) -> Document:
    account = call.account
    reference = sized(call.body["CallerReference"], "CallerReference", 1, 128)
    if ("delegation set", reference) in account.references:
        message = f"A delegation set has already been created with the caller reference {reference}"
        raise AwsError("DelegationSetAlreadyCreated", message)
    account.check_quota(
        "MAX_REUSABLE_DELEGATION_SETS_BY_OWNER", len(account.delegation_sets), "LimitsExceeded"
    )
    if "HostedZoneId" in call.body:
        created = account.zone(call.body["HostedZoneId"]).delegation_set
        if created is None:
            raise AwsError("InvalidArgument", "A private hosted zone has no delegation set")
        if created.id:
            raise AwsError("DelegationSetAlreadyReusable", "The zone's delegation set is already reusable")
    else:
        created = _new_delegation_set(account)
    created.id, created.caller_reference = new_id("N"), reference
    account.delegation_sets[created.id] = created
    account.references.add(("delegation set", reference))
    return {"DelegationSet": created.document()}


def get_delegation_set(call: Call) -> Document:
    return {"DelegationSet": call.account.delegation_set(call.ids[0]).document()}


def list_delegation_sets(call: Call) -> Document:
    sets = {id_: found.document() for id_, found in call.account.delegation_sets.items()}
    return call.page("DelegationSets", sets, 100)


def delete_delegation_set(call: Call) -> Document:
    if _zones_on(call.account, call.account.delegation_set(call.ids[0])):
        raise AwsError("DelegationSetInUse", "The delegation set has hosted zones, and cannot be deleted")
    del call.account.delegation_sets[call.ids[0]]
    return {}


def get_account_limit(call: Call) -> Document:
    account = call.account
    counts = {
        "MAX_HEALTH_CHECKS_BY_OWNER": len(account.health_checks),
        "MAX_HOSTED_ZONES_BY_OWNER": len(account.zones),
        "MAX_REUSABLE_DELEGATION_SETS_BY_OWNER": len(account.delegation_sets),
    }
    return _limit(call, counts)


def get_hosted_zone_limit(call: Call) -> Document:
    zone = call.zone
    if call.ids[1] == "MAX_VPCS_ASSOCIATED_BY_ZONE" and not zone.is_private:
        raise AwsError("HostedZoneNotPrivate", "The specified hosted zone is public")
    return _limit(call, {"MAX_RRSETS_BY_ZONE": zone.count, "MAX_VPCS_ASSOCIATED_BY_ZONE": len(zone.vpcs)})


def get_delegation_set_limit(call: Call) -> Document:
    zones = _zones_on(call.account, call.account.delegation_set(call.ids[0]))
    return _limit(call, {"MAX_ZONES_BY_REUSABLE_DELEGATION_SET": len(zones)})


def _limit(call: Call, counts: dict[str, int]) -> Document:
    quota = call.ids[-1]
    if quota not in counts:
        raise AwsError("InvalidInput", f"Unknown limit type {quota}")
    return {"Limit": {"Type": quota, "Value": call.account.quotas[quota]}, "Count": counts[quota]}


def _zone_name(text: str) -> str:
    try:
        name = names.from_text(text)
    except ValueError as error:
        raise AwsError("InvalidDomainName", f"{error} encountered with '{text}'") from None
    if name.startswith(names.WILDCARD):
        raise AwsError("InvalidDomainName", f"A hosted zone name cannot begin with a wildcard: '{text}'")
    return name


def _vpc(call: Call) -> Document:
    vpc = call.body["VPC"] or {}
    if not vpc.get("VPCRegion") or not vpc.get("VPCId", "").startswith("vpc-"):
        raise AwsError("InvalidVPCId", "The VPC id is invalid, or its region is missing")
    return {"VPCRegion": vpc["VPCRegion"], "VPCId": vpc["VPCId"]}


def _free_vpc(call: Call, name: str) -> Document:
    vpc = _vpc(call)
    for zone in call.account.zones.values():
        if zone.name == name and vpc in zone.vpcs:
            message = f"The VPC {vpc['VPCId']} is already associated with {zone.id}, also named {name}"
            raise AwsError("ConflictingDomainExists", message)
    return vpc


def _zones_on(account: Account, delegation_set: DelegationSet) -> list[Zone]:
    return [zone for zone in account.zones.values() if zone.delegation_set is delegation_set]


def _delegation_set_for(call: Call, name: str) -> DelegationSet:
    if "DelegationSetId" not in call.body:
        return _new_delegation_set(call.account)
    chosen = call.account.delegation_set(call.body["DelegationSetId"])
    zones = _zones_on(call.account, chosen)
    call.account.check_quota("MAX_ZONES_BY_REUSABLE_DELEGATION_SET", len(zones), "TooManyHostedZones")
    for zone in zones:
        if names.is_within(name, zone.name) or names.is_within(zone.name, name):
            raise AwsError("ConflictingDomainExists", f"{name} cannot share name servers with {zone.name}")
    return chosen


def _new_delegation_set(account: Account) -> DelegationSet:
    """Four servers that nothing else in the account has, in no particular order."""
    taken = account.name_servers()
    chance = random.SystemRandom()
    while True:
        servers = [
            f"ns-{512 * index + chance.randrange(1, 512)}.awsdns-{chance.randrange(1, 64):02}.{domain}"
            for index, domain in enumerate(_DOMAINS)
        ]
        if taken.isdisjoint(servers):
            return DelegationSet(chance.sample(servers, 4))
