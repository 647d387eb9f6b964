"""Runs the rules of meaning and of loss over zones. What it finds is not yet graded by the `Settings`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet
from trueup.aws.route53.rules import conflicts, loss, single_record
from trueup.aws.route53.rules.meaning import certificates, delegation, mail, record_names, spf, targets
from trueup.aws.route53.rules.registry import RULES
from trueup.aws.route53.rules.settings import Thresholds
from trueup.aws.route53.rules.zone_states import Dns, Finding, Zone, of_type, upwards
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic

_Check = Callable[[Dns, Zone, RecordSet], Iterable[Diagnostic]]
_FOR_ALL: Sequence[_Check] = (record_names.check, targets.check)
_BY_TYPE: Mapping[str, Sequence[_Check]] = {
    "CAA": (certificates.check,),
    "DS": (delegation.check_keys,),
    "MX": (mail.check,),
    "NS": (delegation.check_servers,),
    "SPF": (spf.check,),
    "TXT": (spf.check, mail.check),
}


def judge_changes(zones: Sequence[Zone], thresholds: Thresholds) -> Iterator[Finding]:
    """Speaks only of what the diffs write, take away or break."""
    before, after = Dns(zones, after=False), Dns(zones, after=True)
    written = [(zone, diff.new) for zone in zones for diff in zone.diffs if diff.new]
    _load(after, written)
    for zone, found in written:
        yield from _findings(zone, found.key, _meaning(after, zone, found))
        if found.type == "NS" and zone.name != names.ROOT and not of_type(zone.before(found.name), "NS"):
            yield from _findings(
                zone, found.key, record_names.check_new_delegation(before, after, zone, found)
            )
    for zone in zones:
        for key, diagnostic in loss.check(zone, thresholds):
            yield from _findings(zone, key, [diagnostic])
    yield from _broken_pointers(before, after, zones)
    yield from _broken_keys(after, zones)


def judge_everything(zones: Sequence[Zone]) -> Iterator[Finding]:
    """For whole zones with no diffs. As Route 53 holds their records, no rule of refusal applies."""
    dns = Dns(zones, after=True)
    for zone in zones:
        draft = conflicts.ZoneDraft(zone.id, zone.name, lambda _: ())
        draft.change((), zone.sets)
        for found in zone.sets:
            problems = (problem.diagnostic for problem in conflicts.problems(found, draft, lambda _: ""))
            warnings = (d for d in (*single_record.flaws(found), *problems) if not d.is_error)
            yield from _findings(zone, found.key, [*warnings, *_meaning(dns, zone, found)])


def _meaning(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    if zone.name != names.ROOT:
        checks = (*_FOR_ALL, *_BY_TYPE.get(found.type, ())) if names.within(found.name, zone.name) else ()
    else:  # where its records stand among other names cannot be told
        checks = tuple(_BY_TYPE.get(found.type, ()) if found.type not in ("DS", "NS") else ())
    for check in checks:
        yield from check(dns, zone, found)


def _findings(
    zone: Zone, key: RecordKey, diagnostics: Iterable[Diagnostic], address: Address | None = None
) -> Iterator[Finding]:
    for diagnostic in diagnostics:
        if key in zone.sensitive:
            detail = f"{RULES[diagnostic.rule].reason} The record is sensitive, so nothing of it is shown."
            diagnostic = diagnostic._replace(detail=detail)
        yield Finding(zone, key, diagnostic, address or zone.owners.get(key))


def _load(dns: Dns, written: Iterable[tuple[Zone, RecordSet]]) -> None:
    """Names that are asked for together can share pages."""
    wanted: dict[Zone, set[str]] = defaultdict(set)
    for zone, found in written:
        wanted[zone].update(upwards(found.name, zone.name))
        for pointer in targets.pointers(zone, found):
            for holder in dns.holding(pointer.name)[:1]:
                wanted[holder].update([pointer.name, *upwards(pointer.name, holder.name)])
    for zone, found_names in wanted.items():
        if zone.reader:
            zone.reader.load(found_names)


def _broken_pointers(before: Dns, after: Dns, zones: Sequence[Zone]) -> Iterator[Finding]:
    # By name, who makes a set there appear or go. A wildcard counts for the name above it.
    causes = {
        diff.key[0].removeprefix(names.WILDCARD): zone.owners.get(diff.key)
        for zone in zones
        for diff in zone.diffs
        if not (diff.old and diff.new)
    }
    for zone in zones if causes else ():
        for found in () if zone.is_deleted else zone.untouched:
            for pointer in targets.pointers(zone, found):
                touched = next((name for name in upwards(pointer.name) if name in causes), None)
                if touched and (broken := targets.check_bystander(before, after, zone, found, pointer)):
                    yield from _findings(
                        zone, found.key, [broken], zone.owners.get(found.key) or causes[touched]
                    )


def _broken_keys(after: Dns, zones: Sequence[Zone]) -> Iterator[Finding]:
    """A DS that stays, while its delegation goes or its child's signing changes."""
    causes = [
        (zone, diff.key[0], zone.owners.get(diff.key))
        for zone in zones
        for diff in zone.diffs
        if diff.key[1] == "NS" and not diff.new and not zone.is_deleted
    ]
    for child in zones:
        if child.signer and not child.is_deleted:
            parents = (zone for zone in after.holding(child.name.partition(".")[2]) if not zone.is_private)
            causes += [(parent, child.name, child.signer) for parent in parents]
    for zone, name, cause in causes:
        for found in of_type(zone.after(name), "DS"):
            if found in (zone.before(name) or ()):
                yield from _findings(zone, found.key, delegation.check_keys(after, zone, found), cause)
