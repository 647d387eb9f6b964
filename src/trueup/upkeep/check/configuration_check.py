"""Runs the rules over a configuration. With no state, it cannot tell which live records are its own."""

from __future__ import annotations

from trueup.aws.route53.offline import OfflineRoute53
from trueup.aws.route53.rules.rule import Rule
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.rules.table import meaning, zones
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import ProviderSource, ResourceAddress
from trueup.diagnostics import Diagnostic, Error, in_order
from trueup.engine.engine import Engine
from trueup.providers.protocol import Provider
from trueup.upkeep.check.report import CheckReport, why_offline
from trueup.workdir.catalog import Providers
from trueup.workdir.run import Run

# What the live zones can show, whoever owns their records.
_LIVE_RULES = {
    *(rule.id for rule in vars(meaning).values() if isinstance(rule, Rule)),
    *(
        rule.id
        for rule in (
            zones.ALIAS_WITHOUT_TARGET,
            zones.MISSING_GLUE,
            zones.UNKNOWN_HEALTH_CHECK,
            zones.UNKNOWN_ZONE,
        )
    ),
    "cname-at-apex",
    "ds-at-apex",
    "name-outside-zone",
}


def check_configuration(run: Run, *, offline: bool) -> CheckReport:
    values = run.unknown_if_unset()
    with run.engine(values, catalog=_OfflineProviders) as engine:
        plan = engine.preview(lambda address: _is_served(engine, address))
    report = CheckReport(diagnostics=list(map(_with_its_limit, plan.diagnostics)))
    report.not_checked += (f"{resource}: {reason}." for resource, reason, _ in plan.deferred)
    if not offline and report.exit_code != 1:
        with run.engine(values) as engine:
            live = engine.preview(lambda address: _is_served(engine, address)).diagnostics
        if failures := [diagnostic for diagnostic in live if diagnostic.is_error and not diagnostic.rule]:
            report.not_checked.append(why_offline(Error.of(failures)))
        said = {(diagnostic.address, diagnostic.rule) for diagnostic in report.diagnostics}
        more = (d for d in live if d.rule in _LIVE_RULES and (d.address, d.rule) not in said)
        report.diagnostics = in_order([*report.diagnostics, *more])
    return report


def _with_its_limit(diagnostic: Diagnostic) -> Diagnostic:
    """A zone that the files make counts as new, though others may have written to the live one."""
    if diagnostic.rule != meaning.TARGET_MISSING.id:
        return diagnostic
    limit = "Only these files were searched. If the target is made elsewhere, check a plan instead."
    return diagnostic._replace(detail=f"{diagnostic.detail}\n{limit}")


def _is_served(engine: Engine, address: ResourceAddress) -> bool:
    source = engine.blocks[address].provider.source.identity
    return address.type in (RECORD, ZONE) and (source.namespace, source.name) == ("hashicorp", "aws")


class _OfflineProviders(Providers):
    def open(self, source: ProviderSource, route: str) -> Provider:
        if route == "route53":
            return OfflineRoute53(self._environment, self._rules or Settings(), {})
        return super().open(source, route)
