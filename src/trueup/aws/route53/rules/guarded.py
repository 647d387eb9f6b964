"""What a zone's own guardrails and protections refuse."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

from trueup.aws.route53 import guardrails
from trueup.aws.route53.guardrails import ADVICE, occludes
from trueup.dns import names
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.recordset import PENDING, RecordSet, of_type
from trueup.dns.rules.rule import Finding, Rule
from trueup.values.text import go_quote, one_line

RECORD_PROTECTED = Rule(
    "record-protected",
    "error",
    "The record is protected",
    "The zone has a [protection](guardrails.md#protections) for this name and type.",
    evidence="By the API reference, Route 53 refuses every write to a protected name and type.",
)
ZONE_PROTECTED = Rule(
    "zone-protected",
    "error",
    "The zone has protections",
    "The plan deletes a zone that has a [protection](guardrails.md#protections).",
    evidence="By the API reference, Route 53 does not delete such a zone.",
)
GUARDRAIL_REFUSES = Rule(
    "guardrail-refuses",
    "error",
    "A guardrail refuses this change",
    "The zone has a [guardrail](guardrails.md) on that this change cannot pass, in any order.",
    evidence="The Developer Guide's page on Change Guardrails says that Route 53 refuses it.",
)
GUARDRAIL_MAY_REFUSE = Rule(
    "guardrail-may-refuse",
    "warning",
    "A guardrail may refuse this delete",
    "The zone has a [guardrail](guardrails.md) on that keeps what is still queried, which a plan cannot see.",
)

_WAY_OUT = "trueup never lifts a protection. If the change is meant, remove that first, and apply again."
# Only the plain misspellings. How far Route 53's own idea of a lookalike goes is not documented.
_MISSPELLED = re.compile(r"ns-\d+\.awsdns-\d+(?!\d|\.(com|net|org|co\.uk)\.?$)", re.IGNORECASE).match


def check_protections(zone: ZoneChange, protections: Mapping[tuple[str, str], str]) -> Iterator[Finding]:
    if zone.is_deleted and protections:
        is_sensitive = any(key[:2] in protections for key in zone.before.sensitive_records)
        yield undeletable(zone.before.name, protections).about(zone.before).sensitive_if(is_sensitive)
        return
    for change in zone.records:
        if (comment := protections.get(change.rrset.name_and_type)) is not None:
            detail = f"{change.rrset} is protected{_quoted(comment)}.\n{_WAY_OUT}"
            yield RECORD_PROTECTED.finding(detail).about(zone.before, change.key, change.owner)


def undeletable(zone_name: str, protections: Mapping[tuple[str, str], str]) -> Finding:
    lines = [f"  {RecordSet(*key)}{_quoted(comment)}" for key, comment in protections.items()]
    if len(lines) > 5:
        lines[5:] = [f"  and {len(lines) - 5} more"]
    heading = f"{names.to_text(zone_name)} cannot be deleted while these are protected:"
    return ZONE_PROTECTED.finding("\n".join([heading, *lines, _WAY_OUT]))


def _quoted(comment: str) -> str:
    return f", with the comment {go_quote(comment)}" if comment else ""


def check_guardrails(
    zone: ZoneChange, enabled: Set[str], whole_zone: Callable[[], Sequence[RecordSet]]
) -> Iterator[Finding]:
    """`whole_zone` reads the sets as they are before, and is called only where no less will do."""
    refusals = {
        guardrails.NS_FORMAT: _misspelled_servers(zone),
        guardrails.NS_OCCLUSION: _occlusions(zone),
        guardrails.ALIAS_TARGET: _lost_targets(zone, whole_zone),
    }
    for name in sorted(enabled & refusals.keys()):
        for change, why in refusals[name]:
            detail = f"{why}, and the zone has {name} on.\n{ADVICE[name]}"
            yield GUARDRAIL_REFUSES.finding(detail).about(zone.before, change.key, change.owner)
    for name in sorted(enabled & {guardrails.ACTIVE_RECORD, guardrails.ACTIVE_DELEGATION}):
        is_for_cuts = name == guardrails.ACTIVE_DELEGATION
        if going := [c for c in _unanswered(zone) if (c.rrset.type == "NS") == is_for_cuts]:
            listed = zone.before.listed([change.rrset for change in going])
            detail = f"The zone has {name} on, which keeps these while in use: {listed}.\n{ADVICE[name]}"
            yield GUARDRAIL_MAY_REFUSE.finding(detail).about(zone.before, address=going[0].owner)


def _misspelled_servers(zone: ZoneChange) -> Iterator[tuple[RecordChange, str]]:
    for change in zone.records:
        if change.after and change.after.type == "NS":
            for server in filter(_MISSPELLED, map(str.strip, change.after.values)):
                yield change, f"{one_line(server)} looks like a server of Route 53 but is none"


def _occlusions(zone: ZoneChange) -> Iterator[tuple[RecordChange, str]]:
    """Route 53 judges what is added, so an edit of a record that is occluded already is left to it."""
    after = zone.after
    added = [change for change in zone.records if change.is_placed and not change.before]
    after.records.load(name for change in added for name in names.ancestors(change.rrset.name, after.name))
    for change in added:
        rrset = change.rrset
        above = (other for name in names.ancestors(rrset.name, after.name) for other in after.at(name))
        if cuts := [cut for cut in of_type(above, "NS") if _surely_occludes(cut, rrset)]:
            yield change, f"The delegation of {names.to_text(cuts[-1].name)} would hide {rrset}"
        elif rrset.type == "NS" and rrset.name != after.name:
            below = [rrset.name, *after.records.names_below(rrset.name)]
            sets = (other for name in below for other in after.at(name) if zone.before.get(other.key))
            if hidden := [other for other in sets if _surely_occludes(rrset, other)]:
                yield change, f"{rrset} would hide {after.listed(hidden)}"


def _surely_occludes(cut: RecordSet, rrset: RecordSet) -> bool:
    """Servers that are not known yet are nearly always Route 53's, but any address could be their glue."""
    return occludes(cut, rrset) and not (cut.is_pending and rrset.type in ("A", "AAAA"))


def _lost_targets(
    zone: ZoneChange, whole_zone: Callable[[], Sequence[RecordSet]]
) -> Iterator[tuple[RecordChange, str]]:
    after = zone.after
    gone = {c.rrset.name_and_type: c for c in _deletes(zone) if not _remaining(zone, c.rrset)}
    if not gone or zone.is_deleted or zone.may_get_more or not all(c.is_placed for c in zone.records):
        return
    changed = {change.key for change in zone.records}
    for rrset in whole_zone():
        target = after.alias_target(rrset) or PENDING
        if rrset.key not in changed and (change := gone.get((target, rrset.type))):
            yield change, f"{change.rrset} is the target of an alias that stays ({after.listed([rrset])})"


def _unanswered(zone: ZoneChange) -> Iterator[RecordChange]:
    """The deletes that leave some clients with no record."""
    for change in _deletes(zone):
        remaining = _remaining(zone, change.rrset)
        if "*" in change.rrset.routing:  # no other place's record answers the clients of the default
            remaining = [s for s in remaining if s.policy != change.rrset.policy or "*" in s.routing]
        if not remaining:
            yield change


def _deletes(zone: ZoneChange) -> Iterable[RecordChange]:
    return (change for change in zone.records if not change.after)


def _remaining(zone: ZoneChange, rrset: RecordSet) -> list[RecordSet]:
    return of_type(zone.after.at(rrset.name), rrset.type)
