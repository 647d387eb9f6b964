"""Runs the rules of plain DNS over a change set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.pointers import pointers
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules import (
    answers,
    certificates,
    delegation,
    drift,
    loss,
    mail,
    record_names,
    spf,
    targets,
    weights,
)
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone

RecordCheck: TypeAlias = Callable[[Resolver, Zone, RecordSet], Iterable[Finding]]

# These need only the set.
_BY_VALUE: Mapping[str, Sequence[RecordCheck]] = {
    "CAA": (certificates.check,),
    "MX": (mail.check,),
    "SPF": (spf.check,),
    "TXT": (spf.check, mail.check),
}
# These need to know where it stands among other names.
_FOR_ALL: Sequence[RecordCheck] = (record_names.check, targets.check)
_BY_PLACE: Mapping[str, Sequence[RecordCheck]] = {
    "DS": (delegation.check_keys,),
    "NS": (delegation.check_servers,),
}


def check_changes(changes: ChangeSet, settings: Settings) -> Report:
    """Speaks only of what the changes write, take away or break."""
    zones = [zone for change in changes.zones for zone in (change.before, change.after)]
    report = Report(settings, _check_written(changes), zones)
    for zone in changes.zones:
        report.add(loss.check(changes, zone, settings.thresholds))
        report.add(drift.check(zone))
    report.add(answers.check(changes))
    report.add(weights.check(changes))
    report.add(delegation.check_kept_keys(changes))
    return report


def check_zones(zones: Sequence[Zone], settings: Settings, host_checks: Sequence[RecordCheck] = ()) -> Report:
    """Every set of zones that are read whole. `host_checks` are those of whoever hosts them."""
    resolver, report = Resolver(zones), Report(settings, zones=zones)
    for zone in zones:
        for rrset in zone.records.at_hand():
            for check in (*host_checks, *_checks_for(zone, rrset)):
                report.add(finding.about(zone, rrset.key) for finding in check(resolver, zone, rrset))
    return report


def _check_written(changes: ChangeSet) -> Iterator[Finding]:
    written = [(zone, change) for zone, change in changes.records() if change.after and change.is_placed]
    _load(changes.after, [(zone.after, change.rrset) for zone, change in written])
    for zone, change in written:
        rrset, checks = change.rrset, _checks_for(zone.after, change.rrset)
        findings = [finding for check in checks for finding in check(changes.after, zone.after, rrset)]
        if (
            rrset.type == "NS"
            and zone.after.name != names.ROOT
            and not of_type(zone.before.at(rrset.name), "NS")
        ):
            findings += record_names.check_new_delegation(zone, rrset)
        for finding in findings:
            yield finding.about(zone.after, rrset.key, change.owner)


def _checks_for(zone: Zone, rrset: RecordSet) -> Sequence[RecordCheck]:
    if zone.name == names.ROOT:
        return _BY_VALUE.get(rrset.type, ())
    if not names.within(rrset.name, zone.name):
        return ()
    return (*_FOR_ALL, *_BY_PLACE.get(rrset.type, ()), *_BY_VALUE.get(rrset.type, ()))


def _load(resolver: Resolver, written: Iterable[tuple[Zone, RecordSet]]) -> None:
    """Names that are asked for together can share pages."""
    wanted: dict[Zone, set[str]] = defaultdict(set)
    for zone, rrset in written:
        wanted[zone].update(names.ancestors(rrset.name, zone.name))
        for pointer in pointers(zone, rrset):
            for holder in resolver.holding(pointer.name)[:1]:
                wanted[holder].update([pointer.name, *names.ancestors(pointer.name, holder.name)])
    for zone, wanted_names in wanted.items():
        zone.records.load(wanted_names)
