"""Past runs and an undo, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from trueup.dns.changes import RecordChange
from trueup.dns.zone import Zone
from trueup.operations.history.draining import undo_again
from trueup.operations.history.other_clients import UPSERTED, OtherBatch
from trueup.operations.history.planning import UndoPlan
from trueup.operations.history.runs import UNCONFIRMED, DnsRun
from trueup.operations.history.undo import UndoResult
from trueup.render.dns.json import change_json
from trueup.render.dns.parts import zone_id, zone_name
from trueup.render.dns.text import changes_text, changes_totals
from trueup.render.style import bold, counted, green
from trueup.secrets import Secrets
from trueup.state.journal_lines import RunStamp
from trueup.values.text import one_line

_SHOWN = 12  # lines of each run, where all runs are listed


def history_text(runs: Sequence[DnsRun], others: Sequence[OtherBatch], subject: str | None) -> str:
    if not (runs or others):
        return f"The history has no change{f' to {one_line(subject)}' if subject else ''}."
    entries = [(batch.time, _other_text(batch, in_full=bool(subject))) for batch in others]
    # Route 53 may give whole seconds, so a run in the same second counts as the earlier.
    entries += [(run.time.replace(microsecond=0), _run_text(run, in_full=bool(subject))) for run in runs]
    return "\n\n".join(text for _, text in sorted(entries, key=lambda entry: entry[0], reverse=True))


def _other_text(batch: OtherBatch, *, in_full: bool) -> str:
    who = f" by {batch.who}" if batch.who else ""
    heading = one_line(f"{batch.id}  {batch.time:%Y-%m-%d %H:%M:%S} UTC  outside this history{who}")
    lines = changes_text(batch.changes).splitlines()
    if not in_full and len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"... and {counted(len(lines) - _SHOWN, 'more line')}: trueup history NAME"]
    return "\n".join([bold(heading), *(f"  {line}".rstrip() for line in lines)])


def run_heading(run: DnsRun) -> str:
    stamp = run.stamp
    return one_line(f"{stamp.id}  {run.time:%Y-%m-%d %H:%M:%S} UTC  {stamp.operation} by {_author(stamp)}")


def origin_lines(stamp: RunStamp) -> list[str]:
    parts = {"Commit": stamp.origin.commit, "Job": stamp.origin.job}
    return [one_line(f"{label}: {text}") for label, text in parts.items() if text]


def _author(stamp: RunStamp) -> str:
    return f"{stamp.origin.actor} ({stamp.who})" if stamp.origin.actor else stamp.who


def _run_text(run: DnsRun, *, in_full: bool) -> str:
    id = run.stamp.id
    lines = [*map(one_line, _zone_lines(run)), *changes_text(run.changes).splitlines()]
    if not in_full and len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"... and {counted(len(lines) - _SHOWN, 'more line')}: trueup history {id}"]
    elif in_full and run.change_ids:
        lines.append(f"Route 53 changes: {', '.join(run.change_ids)}")
    unfinished = "" if run.is_finished else " (unfinished)"
    indented = (f"  {line}".rstrip() for line in (*origin_lines(run.stamp), *lines))
    return "\n".join([bold(run_heading(run) + unfinished), *indented])


def _zone_lines(run: DnsRun) -> Iterator[str]:
    remarks = dict.fromkeys(run.unconfirmed_zones, f" ({UNCONFIRMED})")
    for zone in run.created_zones:
        yield f"Created the zone {zone_name(zone)}{remarks.get(zone.name, '')}."
    for zone in run.deleted_zones:
        yield f"Destroyed the zone {zone_name(zone)} ({zone_id(zone)}){remarks.get(zone.name, '')}."


def history_json(runs: Sequence[DnsRun], others: Sequence[OtherBatch]) -> dict[str, Any]:
    return {
        "format_version": "1.0",
        "runs": list(map(_run_json, runs)),
        "other_changes": list(map(_other_json, others)),
    }


def _other_json(batch: OtherBatch) -> dict[str, Any]:
    return {
        "change_id": batch.id,
        "time": f"{batch.time:%Y-%m-%dT%H:%M:%SZ}",
        "who": batch.who or None,
        "changes": [
            _change_json(zone.before, change, batch.changes.secret_names)
            | {"upsert": change.remark == UPSERTED}
            for zone, change in batch.changes.records()
        ],
    }


def stamp_json(run: DnsRun) -> dict[str, Any]:
    origin = {name: text or None for name, text in run.stamp.origin._asdict().items()}
    return {**run.stamp.to_json(), **origin, "time": f"{run.time:%Y-%m-%dT%H:%M:%SZ}"}


def _run_json(run: DnsRun) -> dict[str, Any]:
    by_name = {zone.name: zone for zone in (*run.created_zones, *run.deleted_zones)}
    return {
        **stamp_json(run),
        "finished": run.is_finished,
        "change_ids": run.change_ids,
        "created_zones": list(map(zone_name, run.created_zones)),
        "destroyed_zones": [
            {"zone_id": zone_id(zone), "name": zone_name(zone)} for zone in run.deleted_zones
        ],
        "unconfirmed_zones": [zone_name(by_name[name]) for name in run.unconfirmed_zones if name in by_name],
        "changes": [
            _change_json(zone.before, change, run.changes.secret_names)
            for zone, change in run.changes.records()
        ],
    }


def _change_json(zone: Zone, change: RecordChange, secrets: Secrets) -> dict[str, Any]:
    shown = change_json(zone, change, secrets)
    return {"zone_id": zone_id(zone), **shown, "confirmed": change.remark != UNCONFIRMED}


def undo_text(plan: UndoPlan) -> str:
    stamp, time = plan.run.stamp, f"{plan.run.time:%Y-%m-%d %H:%M:%S} UTC"
    what = f"one name of {stamp.id}" if plan.name else stamp.id
    heading = one_line(f"Undoing {what}, the {stamp.operation} by {_author(stamp)} at {time}.")
    for earlier in plan.run.finishes:
        heading += f"\nWith it goes {earlier.id}, which ended early and whose work it took up."
    return "\n\n".join(filter(None, [heading, changes_text(plan.changes), changes_totals(plan.changes)]))


def undo_result_text(result: UndoResult) -> str:
    plan, stamp = result.plan, result.plan.run.stamp
    if result.status == "refused":
        return "\nNothing was put back."
    if result.status == "cancelled":
        return "Undo cancelled."
    if result.status == "failed":
        return f"\nThe undo is not finished. To do the rest, run {undo_again(plan.run, plan.name)}."
    count = sum(len(zone.records) for zone in plan.changes.zones)
    lines = ["", green(f"Put back {counted(count, 'record')}.") if count else "Nothing to put back."]
    if not plan.is_whole:
        lines.append("Part of the run is left alone.")
    if plan.stages and stamp.operation != "undo":
        lines.append("Revert the change in the files too, or the next apply will make it again.")
    return "\n".join(lines)
