"""Runs the rules of a plan over every record of the audited zones."""

from __future__ import annotations

from functools import cache, partial

from trueup.aws.route53.api.dnssec import read_signing
from trueup.aws.route53.dns import names
from trueup.aws.route53.rules.judge import judge_everything
from trueup.aws.route53.rules.registry import RULES
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.rules.table.meaning import LAME_DELEGATION, TARGET_MISSING
from trueup.aws.route53.rules.zone_states import Signing, Zone
from trueup.upkeep.audit.report import Item
from trueup.upkeep.audit.scope import AuditedZone, AuditScope


def check_rules(scope: AuditScope, settings: Settings) -> None:
    """An error is a finding. Call it after the audit's own checks, which see more of the account."""
    report = scope.report
    reported = {item.subject for item in report.findings}
    for finding in judge_everything([_judged(scope, zone) for zone in scope.zones.values()]):
        zone, rule = scope.zones[finding.zone.id], RULES[finding.diagnostic.rule]
        found = zone.live.get(finding.key)
        assert found is not None
        subject = zone.subject(found)
        if (rule is TARGET_MISSING and found.type == "CNAME") or (
            rule is LAME_DELEGATION and subject in reported
        ):
            continue
        for diagnostic in settings.graded([finding.diagnostic], finding.address):
            evidence, _, fix = diagnostic.detail.partition("\n")
            item = Item(rule.id, subject, evidence, fix or rule.reason)
            (report.findings if diagnostic.is_error else report.warnings).append(item)


def _judged(scope: AuditScope, zone: AuditedZone) -> Zone:
    live = zone.live
    return Zone(
        live.id,
        live.name,
        zone.sets,
        owners=zone.owners,
        sensitive={found.key for found in zone.sets if scope.is_sensitive(zone, found)},
        is_private=live.private,
        servers=set(map(names.canonical, live.assigned)),
        signing=cache(partial(_signing, zone)),
    )


def _signing(zone: AuditedZone) -> Signing:
    return Signing(*(read_signing(zone.account.client, zone.live.id) or ()))
