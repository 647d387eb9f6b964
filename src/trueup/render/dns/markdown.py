"""The DNS view, for a comment on a pull request. Whatever others wrote stands in a code block."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from trueup.engine.plans.model import Plan
from trueup.render.dns.edits import Edit, edits_of
from trueup.render.dns.rows import by_zone
from trueup.render.dns.text import aligned, edits_totals, other_lines
from trueup.render.style import counted, plain
from trueup.render.text.plan import plan_text, totals_line

# In bytes. GitHub takes 65,536 characters, and warnings need room too.
_RECORDS, _OTHER, _LINE = 36_000, 6_000, 1_500


def plan_markdown(plan: Plan) -> str:
    if plan.is_empty or plan.options.mode == "refresh-only":
        return code_block(plan_text(plan))
    edits = edits_of(plan.changes)
    parts = [f"**{plain(edits_totals(edits))}** {plain(totals_line(plan))}", edits_markdown(edits)]
    if others := other_lines(plan, edits):
        parts += ["Other changes:", code_block("\n".join(others))]
    return "\n\n".join(filter(None, parts))


def edits_markdown(edits: Sequence[Edit]) -> str:
    lines: list[str] = []
    for zone in by_zone(edits):
        lines += ["", f"@@ {zone.heading} @@", *aligned(zone.rows)]
        lines += [f"# {zone.caching}"] if zone.caching else []
    return code_block("\n".join(lines), "diff", _RECORDS) if lines else ""


def code_block(text: str, language: str = "text", room: int = _OTHER) -> str:
    """Its fence is longer than any in the text. What does not fit is counted."""
    lines = plain(text).strip("\n").split("\n")
    kept = _fitting((line if len(line) <= _LINE else f"{line[:_LINE]}..." for line in lines), room)
    fence = "`" * max([3, *(len(run) + 1 for line in kept for run in re.findall("`+", line))])
    block = "\n".join([fence + language, *kept, fence])
    if left := len(lines) - len(kept):
        block += f"\n\n{counted(left, 'more line')} did not fit. `-format=dns` shows all."
    return block


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            break
        kept.append(line)
    return kept
