"""The resource types that write or delete records: one row for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import TypeAlias

from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.zone_note import ZoneNote
from trueup.aws.route53.review.claims import target_zone, zone_key
from trueup.aws.route53.spelling import expand_name
from trueup.aws.route53.types import EXCLUSIVE, RECORD, ZONE
from trueup.dns import names
from trueup.dns.changes import RecordChange
from trueup.dns.recordset import PENDING, RecordKey, RecordSet, is_apex_ns_or_soa
from trueup.dns.zone import Zone
from trueup.dns_plan import exclusive
from trueup.providers.changes import Change
from trueup.values.model import Object
from trueup.values.ops import is_known, origins

# Gives what one change takes away and what it writes, each with the id of its zone.
Reader: TypeAlias = Callable[[Change, Mapping[str, Zone]], Iterator[tuple[str, RecordChange]]]
APEX_RESET = "back to the assigned servers"
_NAMED = 3  # of the attributes that a name waits for


def full_name(record: Object, zone_name: str) -> str:
    if isinstance(record["fqdn"], str) and record["fqdn"]:
        return names.canonical(record["fqdn"])
    if not isinstance(record["name"], str):
        return f"{PENDING}.{zone_name.lstrip('.')}"
    return expand_name(record["name"], zone_name)


def key_of(record: Object, zone_name: str) -> RecordKey:
    type, set_id = (
        PENDING if not is_known(text) else text or "" for text in (record["type"], record["set_identifier"])
    )
    return full_name(record, zone_name), type, set_id


def set_of(record: Object, zone_name: str) -> RecordSet:
    name, type, _ = key_of(record, zone_name)
    return to_set(record.replace({"name": "", "type": type}), name)


def wanted_set(change: Change, zone: Zone) -> RecordSet:
    """An alias into a zone that has no id yet gets what stands for that id."""
    assert change.after is not None
    rrset, blocks = set_of(change.after, zone.name), change.config and change.config["alias"]
    if rrset.alias and rrset.alias.zone_id == PENDING and isinstance(blocks, tuple):
        block = blocks[0]
        if isinstance(block, dict) and zone.id and zone_key(block["zone_id"]) == zone.id:
            return rrset._replace(alias=rrset.alias._replace(zone_id=zone.id))
    return rrset


def _record(change: Change, zones: Mapping[str, Zone]) -> Iterator[tuple[str, RecordChange]]:
    note = RecordNote.of(change.note)
    if change.before and not change.keep_old:
        zone = zones[zone_key(change.before["zone_id"])]
        if old := note.gives_up if note.old_set_reviewed else set_of(change.before, zone.name):
            remark = change.held and f"until it has a value: {change.held}"
            remark = APEX_RESET if note.resets_to else remark
            yield zone.id, RecordChange(old, note.resets_to, change.address, remark=remark)
    if change.writes and change.after:
        zone, old = zones[zone_key(target_zone(change))], note.takes_over
        remark = "; ".join([*_name_waits(change), *(f"because {reason}" for reason in change.follows)])
        yield zone.id, RecordChange(old, wanted_set(change, zone), change.address, bool(old), remark=remark)


def _name_waits(change: Change) -> Iterator[str]:
    name = change.config["name"] if change.config else None
    if sources := sorted({f"{origin.address}.{origin.attribute}" for origin in origins(name)}):
        more = f" and {len(sources) - _NAMED} more" if len(sources) > _NAMED else ""
        yield f"its name waits for {', '.join(sources[:_NAMED])}{more}"


def _zone(change: Change, zones: Mapping[str, Zone]) -> Iterator[tuple[str, RecordChange]]:
    """With `force_destroy`, its delete empties it first."""
    if id := emptied_zone(change):
        yield from _deletes(change, zones[id], _sets_seen(change, zones[id]))


def _exclusive(change: Change, zones: Mapping[str, Zone]) -> Iterator[tuple[str, RecordChange]]:
    """It writes the records that it lists, and deletes every other one of its zone."""
    if not (change.writes and change.config):
        return
    zone = zones[zone_key(change.config["zone_id"])]
    is_same_zone = change.before and zone_key(change.before["zone_id"]) == zone.id
    refreshed = {rrset.key: rrset for rrset in exclusive.listed_sets(change.before)} if is_same_zone else {}
    present = refreshed | {rrset.key: rrset for rrset in _sets_seen(change, zone)}
    listed = exclusive.listed_sets(change.config)
    for rrset in listed:
        old = present.get(rrset.key)
        is_unmanaged = bool(old) and rrset.key not in refreshed and rrset.key not in zone.owners
        yield zone.id, RecordChange(old, rrset, change.address, is_unmanaged)
    if emptied_zone(change) and exclusive.are_keys_known(change.config):
        kept = {rrset.key for rrset in listed}
        yield from _deletes(change, zone, (rrset for key, rrset in present.items() if key not in kept))


def _sets_seen(change: Change, zone: Zone) -> Iterable[RecordSet]:
    noted = ZoneNote.of(change.note).sets
    return zone.records.at_hand() if noted is None else noted


def _deletes(change: Change, zone: Zone, sets: Iterable[RecordSet]) -> Iterator[tuple[str, RecordChange]]:
    for rrset in sets:
        if not is_apex_ns_or_soa(rrset, zone.name):
            is_unmanaged = rrset.key not in zone.owners
            yield zone.id, RecordChange(rrset, None, change.address, is_unmanaged)


def emptied_zone(change: Change) -> str:
    """The id of the zone from which it deletes records that it does not name, or nothing."""
    if change.address.type == ZONE and change.deletes and change.before and not change.keep_old:
        return zone_key(change.before["zone_id"]) if change.before["force_destroy"] else ""
    if change.address.type == EXCLUSIVE and change.writes and change.config:
        return zone_key(change.config["zone_id"]) if isinstance(change.config["zone_id"], str) else ""
    return ""


# Where two of them speak of one key, the earlier one counts.
RECORD_TYPES: Mapping[str, Reader] = {RECORD: _record, EXCLUSIVE: _exclusive, ZONE: _zone}

_OTHER_HOSTS = {
    "Akamai": "akamai_dns_record akamai_dns_zone",
    "Alibaba Cloud": "alicloud_alidns_record alicloud_dns_record alicloud_pvtz_zone_record",
    "Azure": "azurerm_dns_*_record azurerm_dns_zone azurerm_private_dns_*_record azurerm_private_dns_zone",
    "Cloudflare": "cloudflare_dns_record cloudflare_record cloudflare_zone cloudflare_zone_dnssec",
    "DigitalOcean": "digitalocean_domain digitalocean_record",
    "DNSimple": "dnsimple_record dnsimple_zone dnsimple_zone_record",
    "Gandi": "gandi_livedns_domain gandi_livedns_record",
    "Google Cloud": "google_dns_managed_zone google_dns_record_set",
    "Hetzner": "hcloud_zone hcloud_zone_record hcloud_zone_rrset hetznerdns_record hetznerdns_zone",
    "Infoblox": "infoblox_*_record",
    "Lightsail": "aws_lightsail_domain aws_lightsail_domain_entry",
    "Linode": "linode_domain linode_domain_record",
    "Namecheap": "namecheap_domain_records",
    "NS1": "ns1_record ns1_zone",
    "OpenStack": "openstack_dns_recordset_v2 openstack_dns_zone_v2",
    "Oracle Cloud": "oci_dns_record oci_dns_rrset oci_dns_zone",
    "OVHcloud": "ovh_domain_zone_record",
    "PowerDNS": "powerdns_record powerdns_zone",
    "Scaleway": "scaleway_domain_record scaleway_domain_zone",
    "Vercel": "vercel_dns_record",
    "Vultr": "vultr_dns_domain vultr_dns_record",
    "a server that takes dynamic updates": "dns_*_record dns_*_record_set",
}
# The types that change DNS in a way that no reader above follows. A `*` stands for any text.
_UNREAD_TYPES = {
    **{
        pattern: f"its DNS is hosted by {host}, and trueup reads only Route 53"
        for host, patterns in _OTHER_HOSTS.items()
        for pattern in patterns.split()
    },
    "aws_route53_traffic_policy_instance": "its traffic policy writes records that are not shown",
    "aws_service_discovery_instance": "Cloud Map writes records for it that are not shown",
    "aws_service_discovery_service": "Cloud Map writes records for it that are not shown",
    "aws_service_discovery_*_dns_namespace": "Cloud Map keeps a zone for it that is not shown",
    "awscc_route53_hosted_zone": "trueup reads only the zones of the aws provider",
    "awscc_route53_record_set": "trueup reads only the records of the aws provider",
}


@cache
def why_unread(type: str) -> str:
    """Why what a resource of this type does to DNS is not in the change set. Nothing for any other type."""
    return next((reason for pattern, reason in _UNREAD_TYPES.items() if fnmatchcase(type, pattern)), "")
