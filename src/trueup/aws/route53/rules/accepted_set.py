"""Runs the rules for a record set that Route 53 once accepted: one that it holds, or an undo puts back."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.rules import conflicts
from trueup.dns.recordset import RecordSet
from trueup.dns.rules import placement, values
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone


def check(rrset: RecordSet, before: Zone, after: Zone) -> Iterator[Finding]:
    """A plan runs these on a resource's arguments, and such a set may have no resource."""
    yield from placement.check_name(rrset.name, rrset.type)
    yield from values.check_set(rrset)
    yield from (problem.finding for problem in conflicts.problems(rrset, before, after))
