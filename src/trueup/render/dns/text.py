"""The DNS view, for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.events import Operation
from trueup.providers.changes import Action
from trueup.render.dns.edits import Edit, edits_of, is_record
from trueup.render.dns.rows import Row, by_zone
from trueup.render.style import bold, counted, green, red, yellow
from trueup.render.text.plan import held_lines, plan_text, summary_lines, totals_line
from trueup.render.text.progress import Progress

_COLOURS = {"!": red, "-": red, "~": yellow, "+": green}
_ALIGNED = 48  # a longer name does not push the others' columns along


def dns_plan_text(plan: Plan) -> str:
    if plan.is_empty or plan.options.mode == "refresh-only":
        return plan_text(plan)
    edits = edits_of(plan.changes)
    sections = [edits_text(edits)] if edits else []
    if others := other_lines(plan, edits):
        sections.append("\n".join([bold("Other changes"), *(f"  {line}" for line in others)]))
    return "\n" + "\n\n".join([*sections, f"{edits_totals(edits)}\n{totals_line(plan)}"])


def edits_text(edits: Iterable[Edit]) -> str:
    sections = []
    for zone in by_zone(edits):
        lines = [f"  {_COLOURS[line[0]](line[0])}{line[1:]}" for line in aligned(zone.rows)]
        sections.append("\n".join([bold(zone.heading), *lines, *filter(str.strip, [f"  {zone.caching}"])]))
    return "\n\n".join(sections)


def aligned(rows: Sequence[Row]) -> Iterator[str]:
    name_width = max((len(row.name) for row in rows if len(row.name) <= _ALIGNED), default=0)
    type_width = max((len(row.type) for row in rows if len(row.type) <= _ALIGNED), default=0)
    return (f"{row.sign} {row.name:{name_width}}  {row.type:{type_width}}  {row.detail}" for row in rows)


def other_lines(plan: Plan, edits: Sequence[Edit]) -> list[str]:
    """All of a plan that its edits do not show."""
    others = replace(plan, changes=[change for change in plan.changes if not is_record(change)])
    records = [change for change in plan.pending if is_record(change)]
    counts = {
        "will be imported": sum(change.import_id is not None for change in records),
        "will move to another address": sum(bool(change.moved_from) for change in records),
        "will no longer be managed": sum(change.action is Action.FORGET for change in records),
    }
    if not (edits or any(counts.values())):
        counts["will change only in the state"] = len(records)
    held = held_lines([change for change in plan.changes if change.held and change.action is Action.NO_OP])
    return [
        *summary_lines(others),
        *(f"{counted(count, 'record')} {fate}" for fate, count in counts.items() if count),
        *(text.replace("\n  #", "").removeprefix("  # ") for text in held),
    ]


def edits_totals(edits: Sequence[Edit]) -> str:
    added, deleted = sum(not edit.old for edit in edits), sum(not edit.new for edit in edits)
    return f"{bold('DNS:')} {added} to add, {len(edits) - added - deleted} to change, {deleted} to delete."


class QuietProgress(Progress):
    """No line for what is only read, nor for each record. A long wait is still reported."""

    def _is_listed(self, address: Address, operation: Operation) -> bool:
        return operation in ("create", "update", "delete") and address.type != RECORD
