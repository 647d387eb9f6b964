"""A record that is no longer as the plan saw it, when its turn comes in the apply."""

from __future__ import annotations

from trueup.dns.recordset import RecordSet
from trueup.dns.rules.rule import Finding, Rule

EDITED_SINCE_PLAN = Rule(
    "edited-since-plan",
    "error",
    "The record was changed by someone else",
    "The record was edited or deleted after the plan was made, so it is left alone. A new plan shows the "
    "difference.",
    evidence="Route 53 refuses a delete that does not match the record. An overwrite would lose an edit that "
    "no plan has shown.",
    is_refusal=False,
    fixed=True,
)


def edited(seen: RecordSet, present: RecordSet | None) -> Finding:
    return EDITED_SINCE_PLAN.finding(
        f"{seen} was {'edited' if present else 'deleted'} after the plan was made, so trueup left it alone.\n"
        "Plan again to see the difference."
    )
