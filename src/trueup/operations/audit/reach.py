"""Gives an audit's zones and state to the rules for valid records that do not work."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns.rules.rule import Finding
from trueup.dns_plan.reach import run, subjects
from trueup.operations.audit.scope import AuditScope


def check_reach(scope: AuditScope) -> Iterator[Finding]:
    listings = run.Listings()
    return run.check(
        subjects.of_audit(list(scope.zones.values()), scope.state),
        lambda zone: listings.public_ids(scope.account_of(zone).zones, zone.name),
    )
