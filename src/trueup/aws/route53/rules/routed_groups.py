"""What Route 53 asks of the record sets that share a name and a type."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns.recordset import PENDING, RecordSet, of_type
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Describe, Finding, Problem, Rule
from trueup.dns.zone import Zone


def _two_alike(policy: str, **block: object) -> Example:
    return Example([record("www", "A", IP, **routed(set_id, policy, **block)) for set_id in "ab"])


MIXED_ROUTING = Rule(
    "mixed-routing",
    "error",
    "One name and type takes one routing policy",
    "The records of one name and type are all routed in the same way, or there is only one.",
    Example([record("www", "A", IP), record("www", "A", IP, **routed("a", "weighted", weight=1))]),
    'Route 53 answers "a non-weighted set exists with the same name and type" '
    "(kubernetes-sigs/external-dns#3141).",
)
WEIGHTED_TTL = Rule(
    "weighted-ttl",
    "error",
    "Weighted records must share one TTL",
    "The weighted records of one name and type have the same TTL, so change them in one apply.",
    Example([record("www", "A", IP, ttl=n, **routed(str(n), "weighted", weight=1)) for n in (60, 300)]),
    'Route 53 answers "weighted sets must contain the same TTL" (aws/aws-sdk-go-v2#518).',
)
DUPLICATE_ROUTE = Rule(
    "duplicate-route",
    "error",
    "Two records have one region",
    "A name and type has one latency record for each region, and one record for each failover type.",
    _two_alike("latency", region="eu-west-1"),
    'Route 53 answers "a latency RRSet with the same name, type and region already exists" '
    "(hashicorp/terraform-provider-aws#1668), and refuses a second primary (boto/boto3#1347).",
)
DUPLICATE_LOCATION = Rule(
    "duplicate-location",
    "warning",
    "Two records have one location",
    "AWS documents one record for each location, and one CIDR collection for each name and type. "
    "Route 53 may refuse more.",
    _two_alike("geolocation", country="DE"),
)
TOO_MANY_WEIGHTED = Rule(
    "too-many-weighted",
    "error",
    "Too many routed records",
    "A name and type has up to 100 weighted records.",
    Example([record("www", "A", IP, **routed(str(n), "weighted", weight=1)) for n in range(101)]),
    'Route 53 answers "Exceeded limit on number of weighted RRSets" (airbnb/zonify#16).',
)
TOO_MANY_ROUTED = Rule(
    "too-many-routed",
    "warning",
    "Too many routed records",
    "AWS documents a limit of 30 geoproximity records for a name and type, and of 100 for other policies.",
    Example(
        [
            record("www", "A", IP, set_identifier=str(n), multivalue_answer_routing_policy=True)
            for n in range(101)
        ]
    ),
)

# For these policies, what no two sets of a group may share.
_ONE_EACH = {
    "cidr": "location",
    "failover": "failover type",
    "geolocation": "location",
    "latency": "region",
}


def check(rrset: RecordSet, zone: Zone, describe: Describe) -> Iterator[Problem]:
    group = [other for other in of_type(zone.at(rrset.name), rrset.type) if other.set_id != rrset.set_id]
    for other in group:
        if finding := _clash(rrset, other, describe):
            # It may quote any part of the other set but its values.
            is_sensitive = any(part != "values" for part in zone.sensitive_records.get(other.key, ()))
            yield Problem(finding.sensitive_if(is_sensitive), other)
            return
    most = 30 if rrset.policy == "geoproximity" else 100
    if len(group) >= most:
        detail = f"This name and type would have {len(group) + 1}, and the limit is {most}."
        rule = TOO_MANY_WEIGHTED if rrset.policy == "weighted" else TOO_MANY_ROUTED
        yield Problem(rule.finding(detail, _path(rrset)))


def _clash(rrset: RecordSet, other: RecordSet, describe: Describe) -> Finding | None:
    policy, path = rrset.policy, _path(rrset)
    if PENDING in (policy, other.policy):
        return None
    named = f"{other._replace(set_id='') if PENDING in other.set_id else other}{describe(other)}"
    if other.policy != policy:
        detail = (
            f"This one is {policy or 'simple'}, and another {other.policy or 'simple'}: {named}.\n"
            "Change them in the same apply."
        )
        return MIXED_ROUTING.finding(detail, path)
    if policy == "weighted" and None not in (rrset.ttl, other.ttl) and rrset.ttl != other.ttl:
        detail = f"Another has a TTL of {other.ttl}: {named}.\nGive them all the same one, in the same apply."
        return WEIGHTED_TTL.finding(detail, "ttl")
    if policy in _ONE_EACH and rrset.routing == other.routing and PENDING not in rrset.routing:
        rule = DUPLICATE_ROUTE if policy in ("failover", "latency") else DUPLICATE_LOCATION
        detail = f"The other is {named}.\nEach record of a group needs its own."
        return rule.finding(detail, path, title=f"Two records have one {_ONE_EACH[policy]}")
    if policy == "cidr" and len({rrset.routing[0], other.routing[0]} - {PENDING}) > 1:
        title = "One name and type takes one CIDR collection"
        return DUPLICATE_LOCATION.finding(f"Another collection is used by {named}.", path, title=title)
    return None


def _path(rrset: RecordSet) -> str:
    return "set_identifier" if rrset.set_id else "name"
