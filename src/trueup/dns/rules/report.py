"""The findings of one command, as a team's settings grade them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns.secrets import secret_names, secret_texts
from trueup.dns.zone import Zone
from trueup.secrets import Secrets
from trueup.values.model import Path


class Report:
    def __init__(
        self, settings: Settings, findings: Iterable[Finding] = (), zones: Sequence[Zone] = ()
    ) -> None:
        """`zones` are all that a finding may quote from, at every moment that it may speak of."""
        self.settings, self._zones = settings, zones
        self.findings: list[Finding] = []
        self.add(findings)

    def add(self, findings: Iterable[Finding]) -> None:
        """Grades each, drops those that are off or ignored, and hides what is sensitive."""
        settings = self.settings
        for finding in findings:
            id = finding.rule.id
            grade = settings.grades.get(id, finding.severity)
            is_ignored = finding.address and id in settings.ignored.get(finding.address.resource, ())
            if grade != "off" and not is_ignored:
                severity = "error" if settings.strict else grade
                self.findings.append(self._without_secrets(finding)._replace(severity=severity))

    @cached_property
    def _secrets(self) -> Secrets:
        texts = (text for zone in self._zones for text in secret_texts(zone))
        return Secrets([*secret_names(self._zones), *texts])

    def _without_secrets(self, finding: Finding) -> Finding:
        """A detail may quote any part of its own record in any form, and whole parts of others."""
        zone, detail = finding.zone, finding.detail
        # Without the zones there is nothing to search for, so a sensitive zone then hides the whole detail.
        is_hidden = zone and (finding.key in zone.sensitive_records or (zone.sensitive and not self._zones))
        if finding.is_sensitive or is_hidden:
            detail = f"{finding.rule.reason} The record is sensitive, so nothing of it is shown."
            if (flag := f"-rule={finding.rule.id}=warning") in finding.detail:
                detail += f"\nTo go on regardless, pass {flag}."
        else:
            detail = self._secrets.hide(detail)
        return finding._replace(detail=detail)

    def diagnostics(self) -> list[tuple[Address | None, Diagnostic]]:
        """Each with the resource to show it at."""
        return [(finding.address, _as_diagnostic(finding)) for finding in self.findings]


def _as_diagnostic(finding: Finding) -> Diagnostic:
    return Diagnostic(
        finding.title,
        finding.detail,
        severity=finding.severity,
        path=finding.path,
        rule=finding.rule.id,
        is_raised=finding.is_error and finding.rule.grade == "warning",
    )


def as_diagnostics(
    findings: Iterable[Finding], settings: Settings, address: Address, sensitive: Sequence[Path] = ()
) -> list[Diagnostic]:
    """For findings that are all about one resource, whose `sensitive` arguments they must not quote."""
    placed = [finding.at(address).sensitive_if(_may_quote(finding, sensitive)) for finding in findings]
    return [diagnostic for _, diagnostic in Report(settings, placed).diagnostics()] if placed else []


def _may_quote(finding: Finding, sensitive: Sequence[Path]) -> bool:
    """Any finding may quote the record's name or settings, but only one about its values quotes those.

    A zone's id is always quoted whole, so the search for sensitive texts finds it.
    """
    arguments = {path[:1] for path in sensitive} - {("zone_id",)}
    return finding.path[:1] in arguments or bool(arguments - {("records",)})
