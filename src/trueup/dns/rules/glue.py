"""The addresses that a zone must hold for servers inside a zone that it delegates."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Problem, Rule
from trueup.dns.zone import Zone

MISSING_GLUE = Rule(
    "missing-glue",
    "warning",
    "The delegation has no glue",
    "Resolvers cannot find a server inside the zone that it serves, unless the parent has its address.",
    Example([record("sub", "NS", "ns.sub.example.com")]),
    needs="zone",
)
MOVED_WITHOUT_GLUE = Rule(
    "moved-without-glue",
    "error",
    "The delegation has no glue",
    "This is `missing-glue`, where the change replaces a live delegation.",
    Example([record("sub", "NS", "ns.sub.example.com")], applied=[record("sub", "NS", "ns.example.net")]),
    "Route 53 accepts it, and every name in the child zone is lost to resolvers.",
    is_refusal=False,
)


def inner_servers(zone: Zone, rrset: RecordSet) -> list[str]:
    """The servers of a delegation that lie inside the zone that it delegates."""
    if rrset.type != "NS" or rrset.name == zone.name:
        return []
    return [server for server in map(names.canonical, rrset.values) if names.within(server, rrset.name)]


def check(rrset: RecordSet, before: Zone, after: Zone) -> Iterator[Problem]:
    """Servers that the delegation already named are not reported."""
    unreachable = [host for host in inner_servers(after, rrset) if not of_type(after.at(host), "A", "AAAA")]
    if not unreachable:
        return
    live = of_type(before.at(rrset.name), "NS")
    already_named = {host for delegation in live for host in inner_servers(after, delegation)}
    if added := [host for host in unreachable if host not in already_named]:
        parent = names.to_text(after.name)
        detail = (
            f"Resolvers cannot find servers inside {names.to_text(rrset.name)} unless {parent} has "
            f"their addresses{', so this would take a live delegation down' if live else ''}.\n"
            f"Add A or AAAA records to {parent} for {', '.join(map(names.to_text, added))}."
        )
        rule = MOVED_WITHOUT_GLUE if live else MISSING_GLUE
        yield Problem(rule.finding(detail, "records"), lacks=added[0])
