"""Runs the rules for a record set among the others in its zone."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.rules import aliases, routed_groups
from trueup.dns.recordset import RecordSet
from trueup.dns.rules import glue, placement
from trueup.dns.rules.rule import Describe, Problem
from trueup.dns.zone import Zone


def problems(
    rrset: RecordSet,
    before: Zone,
    after: Zone,
    describe: Describe = lambda _: "",
    chains: aliases.AliasChains | None = None,
) -> Iterator[Problem]:
    """For a set that is written."""
    if conflict := placement.cname_conflict(rrset, after, describe):
        yield conflict
        return
    yield from routed_groups.check(rrset, after, describe)
    yield from aliases.check(rrset, after, chains)
    yield from glue.check(rrset, before, after)


def names_needed(zone: Zone, rrset: RecordSet) -> Iterator[str]:
    """The names that `problems` looks at, so that they can be read together."""
    yield rrset.name
    if target := zone.alias_target(rrset):
        yield target
    yield from glue.inner_servers(zone, rrset)
