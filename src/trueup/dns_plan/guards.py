"""Asks the zones that a change set changes for their guardrails, protections and change history."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from typing import TypeAlias

from trueup.aws.route53.api.client import Refused
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.rules.guarded import check_guardrails, check_protections
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import PROTECTION
from trueup.concurrency import map_counted
from trueup.dns import names
from trueup.dns.changes import ChangeSet, ZoneChange
from trueup.dns.rules.drift import EDIT_REVERTED
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.providers.changes import Change, Wait, delete_of

FindZone: TypeAlias = Callable[[str], LiveZone | None]  # by id
_Protection: TypeAlias = tuple[str, str, str]  # a zone's id, a name and a type


def check_guards(changes: ChangeSet, find: FindZone, lifted: Set[_Protection] = frozenset()) -> list[Finding]:
    """`lifted` are the protections that the configuration itself takes away in this run."""

    def check(zone: ZoneChange, live: LiveZone) -> list[Finding]:
        findings = _protected(zone, live, lifted)
        with suppress(Refused):  # what cannot be read proves nothing
            findings += check_guardrails(zone, live.guardrails, live.everything)
        return findings

    return _in_changed_zones(changes, find, check)


def check_protected(changes: ChangeSet, find: FindZone, lifted: Set[_Protection]) -> list[Finding]:
    """The same, without the guardrails."""
    return _in_changed_zones(changes, find, lambda zone, live: _protected(zone, live, lifted))


def _protected(zone: ZoneChange, live: LiveZone, lifted: Set[_Protection]) -> list[Finding]:
    protections = {key: text for key, text in live.protections.items() if (live.id, *key) not in lifted}
    return list(check_protections(zone, protections))


def _in_changed_zones(
    changes: ChangeSet, find: FindZone, check: Callable[[ZoneChange, LiveZone], list[Finding]]
) -> list[Finding]:
    def check_if_found(zone: ZoneChange) -> list[Finding]:
        live = find(zone.before.id)
        return check(zone, live) if live else []

    changed = [zone for zone in changes.zones if (zone.records or zone.is_deleted) and not zone.is_new]
    by_zone = map_counted("Checking guardrails", check_if_found, changed)
    return [finding for findings in by_zone for finding in findings]


def with_withdrawals_excused(findings: Iterable[Finding], changes: Sequence[Change]) -> Iterator[Finding]:
    """Terraform would not withdraw a record, so the run goes on when that is refused."""
    withdrawn = {change.address for change in changes if change.held and change.deletes}
    for finding in findings:
        if finding.is_error and finding.address in withdrawn:
            detail = f"{finding.detail}\nUntil then it cannot be withdrawn, and stays on its old value."
            yield finding._replace(severity="warning", detail=detail)
        else:
            yield finding


def lifted_protections(changes: Sequence[Change]) -> dict[_Protection, Change]:
    lifted = {}
    for change in changes:
        if change.address.type == PROTECTION and change.deletes and not change.keep_old and change.before:
            value = change.before
            zone_id, name = bare_id(value["zone_id"]), names.canonical(value["record_name"])
            lifted[zone_id, name, value["record_type"]] = change
    return lifted


def waits_for_lifting(steps: PlanSteps, changes: Sequence[Change]) -> Iterator[Wait]:
    """A protection that names its record in plain text has no reference to order the two."""
    for (zone_id, name, type), protection in lifted_protections(changes).items():
        if zone := steps.zones.get(zone_id):
            covered = (change for change in zone.records if change.rrset.name_and_type == (name, type))
            for half in (*map(steps.of_record, covered), *steps.deletes_of(zone)):
                yield half, delete_of(protection)


def with_authors(findings: Iterable[Finding], find: FindZone) -> Iterator[Finding]:
    """Says who made each edit that is reverted."""
    for finding in findings:
        live = find(finding.zone.id) if finding.rule is EDIT_REVERTED and finding.zone else None
        if live and finding.key and (author := live.author_of(finding.key)):
            what, *way_out = finding.detail.split("\n")
            yield finding._replace(detail="\n".join([what, author, *way_out]))
        else:
            yield finding
