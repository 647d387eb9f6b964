"""The history command."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from trueup.activity import counted
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.dns import names, txt
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordSet
from trueup.dns.references import overlap, references, to_target
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone
from trueup.operations.history.other_clients import OtherBatch, OtherClients
from trueup.operations.history.runs import DnsRun, read_runs
from trueup.operations.history.sensitivity import Sensitivity
from trueup.project.project import Project
from trueup.state.model import State
from trueup.state.past_runs import PastRuns
from trueup.values.model import Path


class Listing(NamedTuple):
    runs: list[DnsRun]  # newest first
    faults: list[Diagnostic]  # about what could not be read
    others: list[OtherBatch]  # other clients' changes, newest first


def list_history(
    project: Project, subject: str | None, *, is_value: bool = False, offline: bool = False
) -> Listing:
    """`subject` is a run's id, a DNS name, or else a value."""
    past = PastRuns(project.backend.journal, project.backend.read())
    require_state(project, past)
    all_runs = every_run(past)
    faults = [*past.faults, *(fault for run in all_runs for fault in run.faults)]
    sensitivity = Sensitivity(past.state, all_runs, _marks(project, past.state))
    runs = [sensitivity.mark_run(run) for run in reversed(all_runs) if not run.is_empty]
    if faults and not runs:  # "no change" would be a guess
        raise Error(faults[0].title, "\n".join(fault.detail for fault in faults))
    if subject in past.ids:
        return Listing([run for run in runs if run.stamp.id == subject], faults, [])
    others = OtherClients(all_runs, sensitivity)
    if not offline:
        with suppress(Error), project.engine(only_reads=True) as engine:
            others.read(engine, past.state)
    listing = Listing(runs, [*faults, *others.faults], others.batches)
    if not subject:
        return listing
    named = _narrowed(listing, partial(_at_or_below, names.canonical(subject)), names.canonical(subject))
    is_name = not is_value and (named.runs or named.others)
    return named if is_name else _narrowed(listing, partial(_with_value, subject), None)


def require_state(project: Project, past: PastRuns) -> None:
    if not (past.state.lineage or past.ids or past.faults):  # "no change" would be taken for an answer
        raise Error(
            "No state here",
            f"There is no state at {project.backend.name}, and so no history. Run trueup in the folder of "
            "the configuration, or name that with -chdir. Check the workspace too.",
        )


def _narrowed(listing: Listing, narrow: Callable[[ChangeSet], ChangeSet], top: str | None) -> Listing:
    """Of the zones that were created, it keeps those at or below `top`."""
    runs = [
        replace(
            run,
            changes=narrow(run.changes),
            created_zones=[zone for zone in run.created_zones if top and names.within(zone.name, top)],
        )
        for run in listing.runs
    ]
    others = [batch._replace(changes=narrow(batch.changes)) for batch in listing.others]
    return listing._replace(
        runs=[run for run in runs if not run.is_empty],
        others=[batch for batch in others if any(batch.changes.records())],
    )


def _marks(project: Project, state: State) -> Mapping[Address, Sequence[Path]]:
    """What the files mark as sensitive, as far as they can be evaluated."""
    project.rules = Settings()  # none is run, so a broken setting must not matter
    project.environment = project.environment._replace(native=True)  # the schemas need no binary
    with suppress(Error), project.engine(only_reads=True) as engine:
        return engine.marks(state, (RECORD, ZONE))
    return {}


def every_run(past: PastRuns) -> list[DnsRun]:
    """Oldest first."""
    return [read_runs([past.fetch(id)]) for id in counted("Reading the history", past.ids)]


def _at_or_below(top: str, changes: ChangeSet) -> ChangeSet:
    zones = [
        replace(
            zone,
            records=[change for change in zone.records if names.within(change.rrset.name, top)],
            is_deleted=zone.is_deleted and names.within(zone.before.name, top),
        )
        for zone in changes.zones
    ]
    return replace(changes, zones=zones)


def _with_value(value: str, changes: ChangeSet) -> ChangeSet:
    """With only the changes to and from that value."""
    target = to_target(value)

    def holds(zone: Zone, rrset: RecordSet | None) -> bool:
        if rrset is None:
            return False
        texts = rrset.texts() if rrset.type in txt.TYPES else []
        words = [word for text in (*texts, *rrset.values) for word in (text, *text.split())]
        return value in words or any(overlap(each.target, target) for each in references(zone, rrset))

    def matching(zone: ZoneChange) -> list[RecordChange]:
        return [c for c in zone.records if holds(zone.before, c.before) or holds(zone.before, c.after)]

    zones = [replace(zone, records=matching(zone), is_deleted=False) for zone in changes.zones]
    return replace(changes, zones=zones)
