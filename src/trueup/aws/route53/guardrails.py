"""Route 53's guardrails: their names, what a delegation occludes, and the way out of each refusal."""

from __future__ import annotations

from trueup.dns import names
from trueup.dns.recordset import RecordSet

NS_FORMAT = "NS_FORMAT_CHECK"
NS_AUTHORITY = "NS_DELEGATION_AUTHORITY_CHECK"
NS_OCCLUSION = "NS_OCCLUSION_CHECK"
ALIAS_TARGET = "ALIAS_TARGET_CHECK"
ACTIVE_RECORD = "ACTIVE_RECORD_CHECK"
ACTIVE_DELEGATION = "ACTIVE_DELEGATION_CHECK"

_IN_USE = "counts as in use for 15 minutes plus its TTL after the last query, and for an hour at most."
_ONCE_QUIET = "Apply again once the queries have stopped for that long, or turn {} off for the zone."
ADVICE = {
    NS_FORMAT: "Take the servers from the zone's name_servers, one in each value.",
    NS_AUTHORITY: "Create the child zone first, and take the servers from its name_servers.",
    NS_OCCLUSION: "Move the records to the delegated zone, or remove the delegation, in the same apply.",
    ALIAS_TARGET: "Delete the alias or point it elsewhere, in the same apply or an earlier one.",
    ACTIVE_RECORD: f"A record {_IN_USE} {_ONCE_QUIET.format(ACTIVE_RECORD)}",
    ACTIVE_DELEGATION: f"A delegation {_IN_USE} {_ONCE_QUIET.format(ACTIVE_DELEGATION)}",
}


def advice_for(refusal: str) -> list[str]:
    """For each guardrail that Route 53's message names, be it as a constant or in words."""
    text = refusal.upper().replace(" ", "_")
    return [advice for name, advice in ADVICE.items() if name.removeprefix("NS_") in text]


def is_glue(cut: RecordSet, rrset: RecordSet) -> bool:
    return rrset.type in ("A", "AAAA") and rrset.name in map(names.canonical, cut.values)


def occludes(cut: RecordSet | None, rrset: RecordSet | None) -> bool:
    """`cut` is an NS set below the apex."""
    if not (cut and rrset and names.within(rrset.name, cut.name)):
        return False
    belongs = rrset.name == cut.name and rrset.type in ("NS", "DS")
    return not (belongs or is_glue(cut, rrset))
