"""What the plan says where no order keeps a name answering."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.queries import shown_name
from trueup.dns.resolver import Query
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Roles

_PRIVATE_ZONE = """resource "aws_route53_zone" "inner" {
  name = "example.com"

  vpc {
    vpc_id = "vpc-0123456789abcdef0"
  }
}
"""
NAME_OUTAGE = Rule(
    "name-outage",
    "warning",
    "A name will go unanswered on the way",
    "The name answers before the apply and after it, but its new answer depends on the very step that takes "
    "the old one away.",
    Example(
        [
            record("www", "A", IP),
            {**record("www", "A", "10.0.0.1"), "zone_id": "aws_route53_zone.inner.zone_id"},
        ],
        applied=[record("www", "A", IP)],
        blocks=_PRIVATE_ZONE,
    ),
)
_SET = 'resource "aws_route53_delegation_set" "brand" {}\n\n'
_IN_SET = """resource "aws_route53_zone" "%s" {
  name              = "sub.example.com"
  delegation_set_id = aws_route53_delegation_set.brand.id
}
"""
ZONE_OUTAGE = Rule(
    "zone-outage",
    "warning",
    "The zone's names will go unanswered",
    "Route 53 refuses a second zone of one name in one delegation set or VPC, so the old zone is deleted "
    "before its successor is made.",
    Example(blocks=_SET + _IN_SET % "new", applied_blocks=_SET + _IN_SET % "old"),
)


def name_outage(query: Query, roles: Roles) -> Finding:
    switch = (roles.switches or roles.teardowns or roles.builds)[0]
    name = shown_name(query)
    if query.vpc:
        place, way_out = (
            " in a VPC",
            "Fill a private zone before a VPC joins it, and let the VPC leave before the zone is emptied: an "
            "aws_route53_zone_association does both.",
        )
    else:
        place, way_out = (
            "",
            "Make the new records and what they point at in one apply, and switch in the next.",
        )
    detail = (
        f"{name} {query.type} answers{place} before and after this apply, but no order of its steps keeps it "
        f"answering in between.\n{way_out}"
    )
    old = roles.before
    zone = old.zone or switch.zone.before
    address = switch.halves[0].address if switch.halves else switch.zone.before.address
    return NAME_OUTAGE.finding(detail).about(zone, old.sets[0].key if old.sets else None, address)


def undo_outage(query: Query, roles: Roles) -> Finding:
    old, place = roles.before, " in a VPC" if query.vpc else ""
    switch = (roles.switches or roles.teardowns or roles.builds)[0]
    detail = (
        f"{shown_name(query)} {query.type} answers{place} before and after this undo, but not in between.\n"
        "To choose the order, put back one name at a time with -name."
    )
    zone = old.zone or switch.zone.before
    key = old.sets[0].key if old.sets else None
    return NAME_OUTAGE.finding(detail).about(zone, key, zone.owners.get(key) if key else None)


def zone_outages(steps: PlanSteps) -> Iterator[Finding]:
    for id in sorted(steps.going_first):
        zone = steps.zones[id]
        if is_still_wanted(steps, zone):
            way_out = "another VPC at first" if zone.before.is_private else "another delegation set"
            detail = (
                f"{names.to_text(zone.before.name)} is deleted first, so its names get no answer until they "
                f"are in their new zone.\nTo keep them answering, give the new zone {way_out}."
            )
            yield ZONE_OUTAGE.finding(detail).about(zone.before)


def is_still_wanted(steps: PlanSteps, zone: ZoneChange) -> bool:
    """Whether another zone has a deleted one's name afterwards, or a record at or below that."""
    name = zone.before.name
    others = [
        other for other in steps.changes.after.zones.values() if other.is_private == zone.before.is_private
    ]
    related = [other for other in others if names.within(name, other.name) or names.within(other.name, name)]
    # A delegation that stays is no sign that the name is wanted: it dangles.
    sets = (
        rrset
        for other in related
        for rrset in other.records.at_hand()
        if rrset.type not in ("NS", "DS", "SOA")
    )
    return any(other.name == name for other in related) or any(
        names.within(rrset.name, name) for rrset in sets
    )
