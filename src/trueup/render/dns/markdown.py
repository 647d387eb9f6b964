"""The DNS view, for a comment on a pull request. Whatever others wrote stands in a code block."""

from __future__ import annotations

import re
from collections.abc import Iterable

from trueup.dns_plan.cutover import Cutover
from trueup.engine.plans.model import Plan
from trueup.render.dns.rows import by_zone
from trueup.render.dns.text import aligned, changes_totals, other_lines
from trueup.render.dns.timeline import TimelineView, plan_cutover
from trueup.render.style import counted, plain
from trueup.render.text.plan import plan_text, totals_line

# In bytes. GitHub takes 65,536 characters, and warnings need room too.
_RECORDS, _TIMELINE, _OTHER, _LINE = 36_000, 3_000, 6_000, 1_500


def plan_markdown(plan: Plan) -> str:
    if plan.is_empty or plan.options.mode == "refresh-only":
        return code_block(plan_text(plan))
    cutover = plan_cutover(plan)
    changes = cutover.changes
    parts = [f"**{plain(changes_totals(changes))}** {plain(totals_line(plan))}", changes_markdown(cutover)]
    if others := other_lines(plan, changes):
        parts += ["Other changes:", code_block("\n".join(others))]
    return "\n\n".join(filter(None, parts))


def changes_markdown(cutover: Cutover) -> str:
    lines: list[str] = []
    for zone in by_zone(cutover):
        lines += ["", f"@@ {zone.heading} @@", *aligned(zone.rows)]
        lines += [f"# {line}" for line in zone.caching]
    parts = [code_block("\n".join(lines), "diff", _RECORDS)] if lines else []
    if timeline := TimelineView(cutover).lines():
        parts += ["Timeline:", code_block("\n".join(timeline), room=_TIMELINE)]
    return "\n\n".join(parts)


def code_block(text: str, language: str = "text", room: int = _OTHER, shows_all: str = "-format=dns") -> str:
    """Its fence is longer than any in the text. What does not fit is counted."""
    lines = plain(text).strip("\n").split("\n")
    kept = _fitting((line if len(line) <= _LINE else f"{line[:_LINE]}..." for line in lines), room)
    fence = "`" * max([3, *(len(run) + 1 for line in kept for run in re.findall("`+", line))])
    block = "\n".join([fence + language, *kept, fence])
    if left := len(lines) - len(kept):
        block += f"\n\n{counted(left, 'more line')} did not fit. `{shows_all}` shows all."
    return block


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            break
        kept.append(line)
    return kept
