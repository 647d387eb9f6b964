"""Which runs make up the change that a command is about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueup.activity import counted
from trueup.diagnostics import Error, warning
from trueup.operations.history.runs import DnsRun, read_runs
from trueup.state.history import is_explained
from trueup.state.past_runs import PastRun, PastRuns

_NAME_A_RUN = 'To undo a run all the same, name it: "trueup history" lists them.'


def named_change(past: PastRuns, id: str) -> DnsRun:
    """That run, with those that it finishes or that finish it."""
    if id not in past.ids:
        raise Error("No such run", f'The history has no run "{id}". "trueup history" lists the runs.')
    parts = next(parts for parts in _changes(past) if any(part.stamp.id == id for part in parts))
    faults = [fault for part in parts for fault in part.faults]
    if faults and not any(part.entries for part in parts):
        raise Error(faults[-1].title, faults[-1].detail)
    return _read(past, parts)


def last_change(past: PastRuns, name: str = "") -> DnsRun:
    """The last that changed that name, or with none any record or zone.

    Raises where a later one may have been missed.
    """

    def counts(run: DnsRun) -> bool:
        return run.changes_name(name) if name else bool(run.changes_records or run.deleted_zones)

    for parts in _changes(past):
        run = read_runs(parts)
        if run.faults:
            raise Error(run.faults[0].title, f"{run.faults[0].detail}\n{_NAME_A_RUN}")
        # Runs that cancel out are still the last change, and not a reason to go further back.
        pieces = [read_runs([part]) for part in parts] if len(parts) > 1 else [run]
        if any(map(counts, pieces)):
            _require_latest(past, parts[-1])
            return _read(past, parts)
    if name:
        raise no_change_to_name("No run in the history has")
    raise Error("The history is empty", "No run of trueup 0.2 or later has changed a record with this state.")


def no_change_to_name(subject: str) -> Error:
    detail = f'{subject} changed that name. Give it in full, as "trueup history" shows it.'
    return Error("No change to that name", detail)


def _require_latest(past: PastRuns, run: PastRun) -> None:
    state = past.state
    if not state.lineage or _leads_to(past, run, state.lineage, state.serial):
        return
    if run.lineage != state.lineage:
        cause = f"belongs to the state with lineage {run.lineage}, and the stored one has {state.lineage}."
    else:
        cause = (
            f"left the state at serial {run.saves.last}, and it is now at {state.serial}. "
            "Terraform, or a run that this history lacks, has stored it since."
        )
    raise Error(
        "The state has moved on",
        f"The last run in this history, {run.stamp.id}, {cause} So that run may not be the last change. "
        "Undo a later one where it was made. To undo this one all the same, name it:\n"
        f"  trueup undo {run.stamp.id}",
    )


def _leads_to(past: PastRuns, run: PastRun, lineage: str, serial: int) -> bool:
    """Whether only this history's own runs took the state from the end of that run to this serial."""
    later = map(past.fetch, counted("Reading later runs", past.ids[past.ids.index(run.stamp.id) + 1 :]))
    saves = [*past.index.saves, *(each.saves for each in later if each.lineage == lineage)]
    return run.lineage == lineage and is_explained(run.saves.last, serial, saves)


def _changes(past: PastRuns) -> Iterator[list[PastRun]]:
    """Newest first: each run, after those whose work it finishes."""
    taken: set[str] = set()
    for id in reversed(past.ids):
        if id not in taken:
            parts = [past.fetch(id)]
            while (earlier := _partial_before(past, parts[0])) and _follows(past, earlier, parts[0]):
                parts.insert(0, earlier)
            taken.update(part.stamp.id for part in parts)
            yield parts


def _follows(past: PastRuns, earlier: PastRun, run: PastRun) -> bool:
    return _leads_to(past, earlier, run.lineage, max(run.saves.first, earlier.saves.last))


def _partial_before(past: PastRuns, run: PastRun) -> PastRun | None:
    """The run of the same kind before it, if that left work to do."""
    if run.stamp.operation == "watch":  # a pass follows the world, and finishes nobody's work
        return None
    for earlier in map(past.fetch, reversed(past.ids[: past.ids.index(run.stamp.id)])):
        if earlier.stamp.id in past.index.finished:
            return None
        if earlier.stamp.operation != "watch":
            is_same_kind = earlier.stamp.operation == run.stamp.operation or not earlier.entries
            return earlier if earlier.is_partial and is_same_kind else None
    return None


def _read(past: PastRuns, parts: Sequence[PastRun]) -> DnsRun:
    run, earlier = read_runs(parts), _partial_before(past, parts[0])
    run.finishes = [part.stamp for part in parts[:-1] if not read_runs([part]).is_empty]
    if earlier and (earlier.faults or read_runs([earlier]).changes_records):
        id = earlier.stamp.id
        detail = (
            f"Run {id} ended early, and may be the first half of this change. It is not included, as it "
            f"cannot be read or the state moved on between the two. To undo it too, run:\n  trueup undo {id}"
        )
        run.left_out.append(warning("An earlier run is left alone", detail))
    return run
