"""Looks for the protections that were put on a saved plan's records after it was made."""

from __future__ import annotations

from contextlib import suppress

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.types import ZONE
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.rules.report import Report
from trueup.dns.rules.settings import Settings
from trueup.dns_plan.build import build
from trueup.dns_plan.guards import check_protected, lifted_protections, with_withdrawals_excused
from trueup.dns_plan.live import LiveSource
from trueup.dns_plan.record_types import RECORD_TYPES
from trueup.engine.engine import Engine, Plan
from trueup.operations.native import reach
from trueup.providers.changes import Action


def refusals(engine: Engine, plan: Plan, settings: Settings) -> list[Diagnostic]:
    """What cannot be read proves nothing, and is left for the apply to meet."""
    # Without the records that stay as they are, no zone is read for their sake.
    changes = [c for c in plan.changes if c.action is not Action.NO_OP or c.address.type == ZONE]
    providers = {c.provider for c in changes if c.address.type in RECORD_TYPES and (c.writes or c.deletes)}
    accounts: dict[ProviderAddress, LiveZones] = {}
    for provider in sorted(providers):
        with suppress(Error):
            accounts[provider.identity] = reach(engine, plan.prior, provider).zones
    source = LiveSource(accounts)
    try:
        change_set = build(changes, source=source)
        findings = check_protected(change_set, source.by_id, lifted_protections(changes).keys())
    except Error:
        return []
    if not findings:
        return []
    zones = [zone for change in change_set.zones for zone in (change.before, change.after)]
    report = Report(settings, with_withdrawals_excused(findings, changes), zones)
    return [
        engine.placed(diagnostic, address) if address else diagnostic
        for address, diagnostic in report.diagnostics()
        if diagnostic.is_error
    ]
