"""How weighted sets share the traffic of their name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone

ZERO_WEIGHTS = Rule(
    "zero-weights",
    "warning",
    "Every weight is 0",
    "A weight of 0 takes a set out of service only beside a set with more. Where all have 0, each gets an "
    "equal share of the traffic.",
    Example([record("www", "A", IP, **routed(set_id, "weighted", weight=0)) for set_id in "ab"]),
)


def check(changes: ChangeSet) -> Iterator[Finding]:
    changed = {
        (zone, change.rrset.name_and_type): change
        for zone, change in changes.records()
        if change.rrset.policy == "weighted" and change.is_placed and not zone.is_deleted
    }
    for (zone, (name, type)), change in changed.items():
        if change.after and change.after.routing != (0,):
            continue
        group = of_type(zone.after.at(name), type)
        # The finding itself would tell a sensitive weight.
        if group and all(rrset.routing == (0,) for rrset in group) and not are_sensitive(zone.after, group):
            detail = (
                f"Every set of {names.to_text(name)} {type} has weight 0, so Route 53 answers with all of "
                "them, in equal shares.\nGive a weight above 0 to those that are to serve."
            )
            yield ZERO_WEIGHTS.finding(detail).about(zone.after, change.key, change.owner)


def are_sensitive(zone: Zone, group: Sequence[RecordSet]) -> bool:
    return any("routing" in zone.sensitive_records.get(rrset.key, ()) for rrset in group)


def shares(group: Sequence[RecordSet]) -> dict[str, Fraction] | None:
    """By set identifier, while all are healthy. None if a weight is not known yet."""
    weights = {rrset.set_id: rrset.routing[0] for rrset in group if rrset.policy == "weighted"}
    if not all(isinstance(weight, int) for weight in weights.values()):
        return None
    total = sum(weights.values())
    return {id: Fraction(own, total) if total else Fraction(1, len(weights)) for id, own in weights.items()}
