"""The trace command."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from trueup.diagnostics import Diagnostic, Error, warning
from trueup.dns import names
from trueup.dns.references import Target, to_target, to_text
from trueup.dns.rules.settings import Settings
from trueup.dns.secrets import secret_names, secret_texts
from trueup.engine.engine import stored_secrets
from trueup.operations.accounts import AccountZones, read_accounts
from trueup.operations.history.listing import every_run
from trueup.operations.history.runs import DnsRun
from trueup.operations.trace.answers import Answers
from trueup.operations.trace.backward import led_to_by
from trueup.operations.trace.forward import leads_to
from trueup.operations.trace.objects import AwsObject, AwsObjects, first_line
from trueup.operations.trace.sources import Source, Sources
from trueup.operations.trace.steps import End, Step, every_step
from trueup.project.project import Project
from trueup.secrets import Secrets
from trueup.state.model import State
from trueup.state.past_runs import PastRuns
from trueup.values.text import go_quote

_NOT_A_NAME = re.compile(r"[\s/:@]|^[0-9.]*$").search


class Trace(NamedTuple):
    subject: Target
    forward: Sequence[Step]
    backward: Sequence[Step]
    objects: Mapping[End, AwsObject]
    source_of: Callable[[Step], Source]
    zones_read: int
    not_read: Sequence[str]  # each zone or account that may hold more, with the cause
    warnings: Sequence[Diagnostic]
    secrets: Secrets


def trace(project: Project, text: str) -> Trace:
    """It takes no lock, since it is wanted most while another run is going wrong."""
    subject = _subject(text)
    project.rules = Settings()  # none is run, so a broken setting must not matter
    project.environment = project.environment._replace(native=True)  # reading needs no binary
    state, runs, warnings = _stored(project)
    with project.engine(only_reads=True) as engine:
        sources = Sources(engine, state, runs)
        accounts = read_accounts(engine, state)
        zones = [*accounts.zones.values(), *(unread.zone for unread in accounts.denied.values())]
        zones = list(map(sources.marked, zones))
        hidden = [*secret_names([*zones, *sources.sensitivity.zones]), *stored_secrets(state)]
        secrets = engine.secrets([*hidden, *(text for zone in zones for text in secret_texts(zone))])
        if len(accounts.unlisted) == len(accounts.accounts):
            first = next(iter(accounts.unlisted.values())).diagnostics[0]
            raise Error(secrets.hide(first.title), secrets.hide(first.detail), first.range)

        answers = Answers(zones)
        forward, backward = leads_to(answers, subject), led_to_by(answers, zones, subject)
        finder = AwsObjects(
            [a if isinstance(a, Error) else a.client.account for a in accounts.accounts.values()]
        )
        ends = (step for step in every_step(forward) if isinstance(step, End))
        objects = {end: aws_object for end in ends if (aws_object := finder.at(end))}

    warnings += _short_name_warnings(subject, forward)
    not_read = list(map(secrets.hide, _not_read(accounts)))
    warnings = list(map(secrets.hide_in, project.unreported(warnings)))
    count = len(accounts.zones)
    return Trace(subject, forward, backward, objects, sources.of, count, not_read, warnings, secrets)


def _subject(text: str) -> Target:
    subject = to_target(text.strip())
    if isinstance(subject, str) and (_NOT_A_NAME(text.strip()) or names.fault(subject)):
        raise Error(
            "Invalid name or address",
            f"{go_quote(text)} is neither a DNS name nor an IP address or network. Give one such as "
            "www.example.com or 192.0.2.1, with no scheme, port or path.",
        )
    return subject


def _short_name_warnings(subject: Target, forward: Sequence[Step]) -> Iterator[Diagnostic]:
    """A record's block may give a name without its zone, so people try that here too."""
    name = to_text(subject)
    is_one_label = isinstance(subject, str) and "." not in name
    if is_one_label and all(step.status == "outside" for step in forward):
        yield warning(
            "A full name is needed",
            f"{go_quote(name)} is in none of the zones. Add its zone's name, as in {name}.example.com.",
        )


def _stored(project: Project) -> tuple[State, list[DnsRun], list[Diagnostic]]:
    """Only the state says what is sensitive, so a trace can do without the history but not without that."""
    try:
        state = project.backend.read()
    except Error as error:
        raise Error(
            "The state was not read",
            f"{first_line(error)}\nWithout it, trace cannot tell which records are sensitive. To see all "
            "that Route 53 shows, with nothing hidden, run it in a folder that has no configuration.",
        ) from None
    try:
        past = PastRuns(project.backend.journal, state)
        runs = every_run(past)
    except Error as error:
        return state, [], [warning("The history was not read", f"{first_line(error)}\nSo no run is named.")]
    return state, runs, [*past.faults, *(fault for run in runs for fault in run.faults)]


def _not_read(accounts: AccountZones) -> Iterator[str]:
    for provider, error in accounts.unlisted.items():
        yield f"The zones of {provider}: {first_line(error)}"
    for zone, error in accounts.denied.values():
        yield f"{names.to_text(zone.name)} ({zone.id}): {first_line(error)}"
