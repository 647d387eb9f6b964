"""A zone as the text of a zone file."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from trueup.aws.route53.zone_files.comments import to_comment
from trueup.diagnostics import Error
from trueup.dns.recordset import RecordSet
from trueup.dns.zonefile.writer import zone_file_text
from trueup.operations.adopt.zone_choice import choose
from trueup.operations.history.choosing import named_change
from trueup.operations.history.runs import destroyed_zone
from trueup.operations.native import provider_address, reach
from trueup.project.project import Project
from trueup.state.past_runs import PastRuns


def export_live(project: Project, zone: str, provider: str) -> str:
    """`zone` is a name or an id."""
    address = provider_address(project.config.root, provider)
    with project.engine(only_reads=True) as engine:
        live = choose(reach(engine, project.backend.read(), address).zones, zone)
        return _text(live.name, live.id, live.everything())


def export_destroyed(project: Project, zone: str, run_id: str) -> str:
    """As it was before the run that destroyed it."""
    change = named_change(PastRuns(project.backend.journal, project.backend.read()), run_id)
    if change.faults:  # a zone file that lacks records must not pass for the whole zone
        raise Error(change.faults[0].title, change.faults[0].detail)
    past, sets = destroyed_zone(change, zone)
    return _text(past.name, past.id, sets)


def _text(name: str, id: str, sets: Iterable[RecordSet]) -> str:
    return zone_file_text(name, sets, partial(to_comment, zone_id=id))
