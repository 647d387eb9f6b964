"""Which names a zone can hold, and which types of record can stand at a name."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Describe, Finding, Problem, Rule
from trueup.dns.zone import Zone

INVALID_NAME = Rule(
    "invalid-name",
    "error",
    "Invalid record name",
    "A name holds up to 255 bytes, in labels of 1 to 63.",
    Example([record("a..b", "A", IP)]),
    "Route 53 answers `DomainLabelEmpty` or `DomainLabelTooLong`.",
    needs="record",
)
WILDCARD_NS = Rule(
    "wildcard-ns",
    "warning",
    "A wildcard cannot delegate",
    "Resolvers disagree on what a wildcard NS means. AWS's guide forbids it, so Route 53 may refuse it.",
    Example([record("*", "NS", "ns.example.net")]),
    needs="record",
)
NAME_OUTSIDE_ZONE = Rule(
    "name-outside-zone",
    "error",
    "The name is outside the zone",
    "The zone's name is not added to a name that ends in the same letters, even in the middle of a label.",
    Example([record("myexample.com", "A", IP)]),
    'Route 53 answers "is not permitted in zone" (amazon-archives/service-discovery-ecs-dns#3).',
    needs="zone",
)
CNAME_AT_APEX = Rule(
    "cname-at-apex",
    "error",
    "A CNAME cannot be at the apex",
    "A CNAME must be alone at its name, and the apex always has an NS and an SOA.",
    Example([record("", "CNAME", "host.example.net")]),
    'Route 53 answers "is not permitted at apex" (cloudfoundry/bosh-bootloader#310).',
    needs="zone",
)
DS_AT_APEX = Rule(
    "ds-at-apex",
    "error",
    "A DS cannot be at the apex",
    "A zone's DS record belongs in its parent.",
    Example([record("", "DS", "12345 13 2 " + "AB" * 32)]),
    'Route 53 answers "RRSet of type DS with DNS name ... is not permitted in zone".',
    needs="zone",
)
SOA_BELOW_APEX = Rule(
    "soa-below-apex",
    "warning",
    "An SOA belongs at the apex",
    "An SOA marks the start of a zone. AWS documents one for each zone, so Route 53 may refuse another.",
    Example([record("sub", "SOA", "ns.example.net. admin.example.net. 1 7200 900 1209600 86400")]),
    needs="zone",
)
CNAME_CONFLICT = Rule(
    "cname-conflict",
    "error",
    "A CNAME cannot share its name",
    "A name with a CNAME can have no record of another type.",
    Example([record("shop", "TXT", "proof")], live=[record("shop", "CNAME", "shops.example.net")]),
    'Route 53 answers "a conflicting RRSet of type CNAME with the same DNS name already exists" '
    "(boto/boto3#1475).",
)


def check_name(name: str, type: str) -> Iterator[Finding]:
    """For a canonical name that may still lack its zone's."""
    if fault := names.fault(name):
        yield INVALID_NAME.finding(f"The name {fault}.", "name")
    elif type == "NS" and name.startswith(names.WILDCARD):
        yield WILDCARD_NS.finding("The name is a wildcard. Delegate each name by itself.", "name")


def check_in_zone(name: str, type: str, zone: str) -> Iterator[Finding]:
    """Both names are canonical."""
    shown, apex = names.to_text(name), names.to_text(zone)
    if not names.within(name, zone):
        yield NAME_OUTSIDE_ZONE.finding(
            f"{shown} is not under {apex}. A name that ends as the zone's does is taken as a full "
            f"name: write {shown}.{apex} if you mean that, or use the zone that it belongs to.",
            "name",
        )
    elif fault := names.fault(name):
        yield INVALID_NAME.finding(f"With the zone's name added, it {fault}.", "name")
    elif name == zone and type == "CNAME":
        detail = f"{shown} is the zone's apex. Use an alias of type A or AAAA."
        yield CNAME_AT_APEX.finding(detail, "name")
    elif name == zone and type == "DS":
        yield DS_AT_APEX.finding(f"{shown} is the zone's apex. It belongs in the parent zone.", "name")
    elif name != zone and type == "SOA":
        yield SOA_BELOW_APEX.finding(f"{shown} is not the zone's apex.", "name")


def cname_conflict(rrset: RecordSet, zone: Zone, describe: Describe) -> Problem | None:
    for other in zone.at(rrset.name):
        if other.type != rrset.type and "CNAME" in (other.type, rrset.type):
            detail = (
                f"{names.to_text(rrset.name)} also has a record of type {other.type}{describe(other)}.\n"
                "Put one of them on another name, or remove the other in the same apply."
            )
            return Problem(CNAME_CONFLICT.finding(detail, "name"), other)
    return None
