"""Past runs and the plan of an undo, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from trueup.aws.route53.dns.recordset import RecordSet
from trueup.engine.runtime.secrets import Secrets
from trueup.render.dns.edits import Edit
from trueup.render.dns.json import change_json
from trueup.render.dns.text import edits_text, edits_totals
from trueup.render.style import bold, counted
from trueup.upkeep.history.runs import DnsRun, PastZone, SetChange
from trueup.upkeep.history.undo import UndoPlan
from trueup.values.text import one_line

_SHOWN = 12  # lines of each run, where all runs are listed


def history_text(runs: Sequence[DnsRun], secrets: Iterable[str], *, in_full: bool) -> str:
    texts = tuple(secrets)
    return "\n\n".join(_run_text(run, texts, in_full) for run in reversed(runs))


def _run_text(run: DnsRun, secrets: tuple[str, ...], in_full: bool) -> str:
    id, who, operation = run.stamp
    heading = f"{id}  {run.time:%Y-%m-%d %H:%M:%S} UTC  {operation} by {who}"
    facts = [f"Created the zone {name[:-1]}." for name in run.created_zones]
    facts += (f"Destroyed the zone {zone.name[:-1]} ({zone.id})." for zone in run.deleted_zones)
    edits = (
        _edit(c.zone, c.before, c.after, secrets, "" if c.is_confirmed else "unconfirmed")
        for c in run.changes
    )
    lines = [*(one_line(Secrets(secrets).hide(fact)) for fact in facts), *edits_text(edits).splitlines()]
    if not in_full and len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"... and {counted(len(lines) - _SHOWN, 'more line')}: trueup history {id}"]
    elif in_full and run.change_ids:
        lines.append(f"Route 53 changes: {', '.join(run.change_ids)}")
    unfinished = "" if run.is_finished else " (unfinished)"
    return "\n".join([bold(one_line(heading) + unfinished), *(f"  {line}".rstrip() for line in lines)])


def undo_text(plan: UndoPlan, secrets: Iterable[str]) -> str:
    texts, (id, who, operation) = tuple(secrets), plan.run.stamp
    edits = [
        _edit(each.change.zone, each.present, each.change.before, texts)
        for each in plan.reversals
        if each.writes
    ]
    heading = one_line(f"Undoing {id}, the {operation} by {who} at {plan.run.time:%Y-%m-%d %H:%M:%S} UTC.")
    return "\n\n".join(filter(None, [heading, edits_text(edits), edits_totals(edits)]))


def _edit(
    zone: PastZone, old: RecordSet | None, new: RecordSet | None, secrets: tuple[str, ...], remark: str = ""
) -> Edit:
    return Edit(
        f"{Secrets(secrets).hide(zone.name[:-1])} ({zone.id})", old, new, remark=remark, secrets=secrets
    )


def history_json(runs: Sequence[DnsRun], secrets: Iterable[str]) -> dict[str, Any]:
    hidden = Secrets(secrets, shortest=1)
    hide = hidden.hide

    def with_zone(change: SetChange) -> dict[str, Any]:
        sets = change_json(change.before, change.after, hidden)
        return {"zone_id": change.zone.id, **sets, "confirmed": change.is_confirmed}

    def run_json(run: DnsRun) -> dict[str, Any]:
        return {
            **run.stamp._asdict(),
            "time": f"{run.time:%Y-%m-%dT%H:%M:%SZ}",
            "finished": run.is_finished,
            "change_ids": run.change_ids,
            "created_zones": [hide(name[:-1]) for name in run.created_zones],
            "destroyed_zones": [{"zone_id": z.id, "name": hide(z.name[:-1])} for z in run.deleted_zones],
            "changes": list(map(with_zone, run.changes)),
        }

    return {"format_version": "1.0", "runs": [run_json(run) for run in reversed(runs)]}
