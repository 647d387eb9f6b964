"""The DNS view, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trueup.aws.route53.resources.zone_note import ZoneNote
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.dns.changes import ChangeSet
from trueup.dns_plan.cutover import Cutover
from trueup.dns_plan.record_types import emptied_zone
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.events import Operation
from trueup.providers.changes import Action, Change
from trueup.render.dns.rows import Row, by_zone
from trueup.render.dns.timeline import TimelineView, plan_cutover
from trueup.render.secrets import with_names_marked
from trueup.render.style import bold, counted, green, red, yellow
from trueup.render.text.plan import held_lines, plan_text, summary_lines, totals_line

_COLOURS = {"!": red, "-": red, "~": yellow, "+": green}
_ALIGNED = 48  # a longer name does not push the others' columns along


def dns_plan_text(plan: Plan) -> str:
    if plan.is_empty or plan.options.mode == "refresh-only":
        return plan_text(plan)
    cutover = plan_cutover(plan)
    changes = cutover.changes
    sections = list(filter(None, [zones_text(cutover), timeline_text(cutover)]))
    if others := other_lines(plan, changes):
        sections.append("\n".join([bold("Other changes"), *(f"  {line}" for line in others)]))
    return "\n" + "\n\n".join([*sections, f"{changes_totals(changes)}\n{totals_line(plan)}"])


def changes_text(changes: ChangeSet) -> str:
    return zones_text(Cutover(changes))


def timeline_text(cutover: Cutover) -> str:
    lines = TimelineView(cutover).lines()
    return "\n  ".join([bold("Timeline"), *lines]) if lines else ""


def zones_text(cutover: Cutover) -> str:
    sections = []
    for zone in by_zone(cutover):
        lines = [f"  {_COLOURS[line[0]](line[0])}{line[1:]}" for line in aligned(zone.rows)]
        sections.append("\n".join([bold(zone.heading), *lines, *(f"  {line}" for line in zone.caching)]))
    return "\n\n".join(sections)


def aligned(rows: Sequence[Row]) -> Iterator[str]:
    name_width = max((len(row.name) for row in rows if len(row.name) <= _ALIGNED), default=0)
    type_width = max((len(row.type) for row in rows if len(row.type) <= _ALIGNED), default=0)
    return (f"{row.sign} {row.name:{name_width}}  {row.type:{type_width}}  {row.detail}" for row in rows)


def other_lines(plan: Plan, changes: ChangeSet) -> list[str]:
    """All of a plan that its DNS changes do not show."""
    plan = with_names_marked(plan)
    others = replace(plan, changes=[change for change in plan.changes if not _is_record(change)])
    records = [change for change in plan.pending if _is_record(change)]
    counts = {
        "will be imported": sum(change.import_id is not None for change in records),
        "will move to another address": sum(bool(change.moved_from) for change in records),
        "will no longer be managed": sum(c.action is Action.FORGET or c.forgets_old for c in records),
    }
    if not (any(changes.records()) or any(counts.values())):
        counts["will change only in the state"] = len(records)
    held = held_lines([change for change in plan.changes if change.held and change.action is Action.NO_OP])
    return [
        *summary_lines(others),
        *(
            f"{change.address} also deletes any other records of its zone, which this plan has not read"
            for change in plan.pending
            if emptied_zone(change) and ZoneNote.of(change.note).sets is None
        ),
        *(f"{counted(count, 'record')} {fate}" for fate, count in counts.items() if count),
        *(text.replace("\n  #", "").removeprefix("  # ") for text in held),
    ]


def changes_totals(changes: ChangeSet) -> str:
    records = [change for _, change in changes.records()]
    added, deleted = sum(not change.before for change in records), sum(not change.after for change in records)
    return f"{bold('DNS:')} {added} to add, {len(records) - added - deleted} to change, {deleted} to delete."


def _is_record(change: Change) -> bool:
    return change.address.type == RECORD and change.address.mode == "managed"


def is_listed(address: Address, operation: Operation) -> bool:
    """Progress has no line for what is only read, nor for each record. A long wait is still reported."""
    return operation in ("create", "update", "delete") and address.type != RECORD
