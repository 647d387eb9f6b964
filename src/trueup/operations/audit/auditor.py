"""Runs the checks, and lists drift and unmanaged records beside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from trueup.aws.route53.rules import accepted_set
from trueup.aws.route53.rules.aliases import ALIAS_WITHOUT_TARGET
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.rules.delegation import LAME_DELEGATION
from trueup.dns.rules.name_servers import DELEGATION_MISMATCH
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.run import check_zones
from trueup.dns.rules.settings import Settings
from trueup.dns.secrets import secret_names, secret_texts
from trueup.dns.zone import Zone
from trueup.operations.accounts import AccountZones, read_accounts
from trueup.operations.audit import information
from trueup.operations.audit.delegations import Delegations
from trueup.operations.audit.outside import check_outside_names
from trueup.operations.audit.ranges import block_ranges
from trueup.operations.audit.reach import check_reach
from trueup.operations.audit.result import Audit
from trueup.operations.audit.scope import AuditScope
from trueup.operations.audit.targets import Targets, is_missing_target
from trueup.project.project import Project
from trueup.secrets import Secrets


def audit(
    project: Project, elsewhere: Sequence[str] = (), *, query: bool = False, account: bool = False
) -> Audit:
    """`elsewhere` has patterns for the targets that the user knows to be in other accounts."""
    if not account:
        project.require_files()
    # With no configuration there is no state that a run could be changing.
    with (
        project.engine(only_reads=True) as engine,
        project.locked("audit") if project.config.files else nullcontext(),
    ):
        state, _ = engine.recover(project.backend)
        listed = read_accounts(engine, state) if account else AccountZones({})
        scope = AuditScope(engine, state, listed)
        targets = Targets(scope, elsewhere)
        findings = [*Delegations(scope).check(), *targets.check(), *check_reach(scope)]
        if query:
            from trueup.operations.audit.queries import check_by_queries, check_children

            findings += check_by_queries(scope, findings)
            findings += check_children(scope, targets.is_elsewhere)
            findings += check_outside_names(scope, targets.open)
        known = [*scope.zones.values(), *scope.unread.values()]
        settings = project.rules
        report = Report(settings, findings, known)
        report.findings += _check_rules(scope, targets, settings, report)
        differences = [*information.drift(scope), *information.unmanaged(scope)]
        report.add(finding for finding in differences if finding.rule.id in settings.grades)
        ungraded = (finding for finding in differences if finding.rule.id not in settings.grades)
        notes = Report(Settings(ignored=settings.ignored), ungraded, known).findings

    names = list(secret_names(known))
    secrets = engine.secrets([*names, *(text for zone in known for text in secret_texts(zone))])
    ranges = block_ranges(engine, state, [*report.findings, *notes])
    return Audit(
        list(scope.zones.values()), report, scope.not_checked, notes, Secrets(names), secrets, ranges
    )


def _check_rules(scope: AuditScope, targets: Targets, settings: Settings, said: Report) -> Iterator[Finding]:
    """The rules of a plan, over every record. What has been said already is left out."""
    mismatched = {(f.zone, f.key) for f in said.findings if f.rule is DELEGATION_MISMATCH}
    for finding in check_zones(list(scope.resolver.zones.values()), settings, [_check_held]).findings:
        if finding.rule is LAME_DELEGATION and (finding.zone, finding.key) in mismatched:
            continue
        if not is_missing_target(finding):
            yield finding
        elif targets.is_checked(finding):
            # A plan only warns, as the target may be on its way. Here the name is down.
            is_graded = finding.rule.id in settings.grades
            yield finding if is_graded else finding._replace(severity="error")


def _check_held(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    """Route 53 holds the set, so it has refused nothing. An alias can still have lost its target since."""
    for finding in accepted_set.check(rrset, Zone(zone.id, zone.name), zone):
        if not finding.is_error or finding.rule is ALIAS_WITHOUT_TARGET:
            yield finding
