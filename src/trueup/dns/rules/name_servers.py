"""What only an audit can see: a delegation beside its child zone, and the answers of name servers."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone

DELEGATION_MISMATCH = Rule(
    "delegation-mismatch",
    "error",
    "The delegation does not match the child zone",
    "A parent must name the servers of its child zone, and no others.",
    Example(
        [record("sub", "NS", "ns.example.net")],
        blocks='resource "aws_route53_zone" "sub" {\n  name = "sub.example.com"\n}\n',
    ),
    "The parent's NS record and the child zone are both read, or the zone is shown to be gone.",
    is_refusal=False,
)
LAME_SERVER = Rule(
    "lame-server",
    "error",
    "A delegated server does not host the zone",
    "With `-query`: each server that the parent names must answer for the zone with authority.",
    Example(),
    "The server is asked for the zone's SOA.",
    is_refusal=False,
)
STALE_PARENT_DS = Rule(
    "stale-parent-ds",
    "error",
    "The parent's DS has no key behind it",
    "With `-query`: resolvers that validate reject a zone that has no active key for its parent's DS.",
    Example(),
    "The parent's servers are asked for the DS, and the zone's keys are read.",
    is_refusal=False,
)
ANSWER_DIFFERS = Rule(
    "answer-differs",
    "error",
    "The name servers give another answer",
    "With `-query`: a zone's servers must answer with the values that the zone has.",
    Example(),
    "The servers are asked for the record.",
    is_refusal=False,
)


def mismatch(delegation: RecordSet, child: Zone) -> Finding | None:
    apex = child.get((child.name, "NS", ""))
    given, own = hosts(delegation.values), hosts(apex.values if apex else child.servers())
    if given != own:
        return DELEGATION_MISMATCH.finding(
            f"The parent gives {listed(given)}, but zone {child.id} names {listed(own)}.\n"
            f"Set the parent's NS record to {listed(own)}, or mend the child's."
        )
    # Other names than AWS's own may be white-label ones, or another provider's.
    if foreign := {server for server in given if ".awsdns-" in server} - set(child.servers()):
        return DELEGATION_MISMATCH.finding(
            f"Both name {listed(foreign)}, which AWS did not assign to zone {child.id}.\n"
            f"Set both NS records to {listed(child.servers())}."
        )
    return None


def hosts(values: Iterable[str]) -> set[str]:
    return set(map(names.canonical, values))


def listed(servers: Iterable[str]) -> str:
    return ", ".join(sorted(map(names.to_text, hosts(servers))))
