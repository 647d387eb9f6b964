"""The rules that one record must pass before it is written. A plan that writes none does not load them."""

from __future__ import annotations

from trueup.aws.route53.rules import aliases, arguments, single_record
from trueup.aws.route53.spelling import expand_name
from trueup.diagnostics import Diagnostic, has_errors
from trueup.dns.rules import placement
from trueup.dns.rules.report import as_diagnostics
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns.rules.values import EMPTY_TEXT
from trueup.providers.protocol import Propose
from trueup.values.model import Object


def check(request: Propose, config: Object, zone: str | None, rules: Settings) -> list[Diagnostic]:
    """`config` is what would be sent, and `zone` the zone's name if that can be told."""
    prior, written = request.prior and request.prior.value, request.written or config
    diagnostics = list(arguments.check_timeouts(written))
    diagnostics += as_diagnostics(_faults(written, config, prior), rules, request.address, request.sensitive)
    if zone and type(config["name"]) is str and not has_errors(diagnostics):
        name = expand_name(config["name"], zone)
        faults = list(placement.check_in_zone(name, config["type"], zone))
        faults += () if prior else arguments.check_zone_name_added(config["name"], name)
        diagnostics += as_diagnostics(faults, rules, request.address, request.sensitive)
    return diagnostics


def _faults(written: Object, sent: Object, prior: Object | None) -> list[Finding]:
    """Route 53 cannot refuse what `ignore_changes` keeps from it, and has accepted what it holds."""
    faults = single_record.check(written)
    if not (faults and prior):
        return faults
    if "" in (prior["records"] or ()):
        faults = [fault for fault in faults if fault.rule is not EMPTY_TEXT]
    if written["ttl"] is None and sent["ttl"] is not None:
        faults = [fault for fault in faults if fault.path != ("ttl",)]
    broken = {fault.rule.id for fault in single_record.check(sent)}
    # The table of zone ids ages, and a live alias is better evidence.
    accepted = list(aliases.check_service_zone(prior))
    return [f for f in faults if f.rule.fixed or (f.rule.id in broken and f not in accepted)]
