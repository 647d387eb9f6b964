"""Public zones that the internet does not ask."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from typing import TypeAlias

from trueup.aws.named_types import REGISTRATIONS
from trueup.dns import names
from trueup.dns.resolver import name_servers
from trueup.dns.rules.example import Example
from trueup.dns.rules.name_servers import listed
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.dns_plan.reach.subjects import Resource, Subjects
from trueup.values.ops import is_known

# The ids of the public zones of a zone's name in its account. It may cost a request.
Namesakes: TypeAlias = Callable[[Zone], Iterable[str]]

DUPLICATE_ZONE = Rule(
    "duplicate-zone",
    "warning",
    "The domain already has a public zone",
    "Route 53 takes a second public zone of one name, and gives it other name servers. The internet asks "
    "only the zone that the registrar or the parent names.",
    Example(blocks='resource "aws_route53_zone" "second" {\n  name = "example.com"\n}\n'),
)
REGISTRAR_MISMATCH = Rule(
    "registrar-mismatch",
    "warning",
    "The registrar names other servers than the zone's",
    "An `aws_route53domains_registered_domain` or `aws_route53domains_domain` lists Route 53 servers that "
    "the domain's zone does not have, so the queries that go to them never reach it.",
)


def check_duplicates(subjects: Subjects, namesakes: Namesakes) -> Iterator[Finding]:
    for zone in subjects.judged_zones:
        if zone.is_private or zone.name == names.ROOT:
            continue
        known = (other.id for other in subjects.resolver.public_zones(zone.name))
        others = sorted({*known, *namesakes(zone)} - {zone.id})
        if others and not _is_delegated(subjects, zone):
            detail = (
                f"{names.to_text(zone.name)} also has the public zone {', '.join(others)}, and no "
                "delegation to this one is in sight. Without one, nobody sees its records.\n"
                "Import the other zone or read it with a data source. To move the domain, point its "
                "registrar or its parent zone at this one."
            )
            yield DUPLICATE_ZONE.finding(detail, "name").about(zone)


def _is_delegated(subjects: Subjects, zone: Zone) -> bool:
    for domain in subjects.of_type(*REGISTRATIONS):
        is_open = not is_known(domain.value.get("name_server"))
        if zone.name in domain.names and (is_open or _servers(domain) & name_servers(zone)):
            return True
    parents = (above for above in subjects.resolver.holding(zone.name) if above.name != zone.name)
    cuts = (parent.get((zone.name, "NS", "")) for parent in parents if not parent.is_private)
    return any(cut and zone in subjects.resolver.delegated_to(cut) for cut in cuts)


def check_registrars(subjects: Subjects, may_have_any_servers: Set[str]) -> Iterator[Finding]:
    """`may_have_any_servers` has the ids of the new zones that get those of a delegation set."""
    for domain in subjects.of_type(*REGISTRATIONS):
        zones = [zone for name in domain.names for zone in subjects.resolver.public_zones(name)]
        if not (zones and (domain.is_judged or any(zone in subjects.judged_zones for zone in zones))):
            continue
        # Other names than AWS's own may be white-label ones, or another provider's.
        given = {server for server in _servers(domain) if ".awsdns-" in server}
        if not given or any(zone.id in may_have_any_servers or given <= zone.servers() for zone in zones):
            continue
        zone = max(zones, key=lambda zone: len(given & zone.servers()))
        own = f"has {listed(zone.servers())}" if zone.servers() else "is new, and will get others"
        detail = (
            f"The registrar of {names.to_text(zone.name)} names {listed(given - zone.servers())}, but zone "
            f"{zone.id} {own}.\nTake each name_server from the zone's name_servers."
        )
        finding = REGISTRAR_MISMATCH.finding(detail, "name_server").sensitive_if(domain.is_sensitive)
        yield finding.about(zone, address=domain.address)


def _servers(domain: Resource) -> set[str]:
    return domain.hosts("name_server.name")
