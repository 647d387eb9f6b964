"""What a watch reports. The names here are those of its JSON lines."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from trueup.aws.route53.types import HEALTH_CHECK
from trueup.diagnostics import Code, Diagnostic
from trueup.engine.engine import HIDDEN, Secrets
from trueup.providers.changes import Action, Change
from trueup.values.model import Object

Kind: TypeAlias = Literal[
    "started", "stopped",
    "changed",  # a record was written
    "pending",  # it would be, but for approval or the limit
    "held",  # what it points at has no address
    "unapplied",  # the configuration and the state disagree about it
    "edited",  # it was changed by hand
    "blocked",  # following it takes an apply
    "recovered",  # an interrupted run's journal brought the state up to date
    "abandoned",  # that run made an object which the state does not get
    "warning",  # about the run and no one record, such as where its journal is kept
    "resumed",  # the errors have ended
    "limit", "locked", "error",
]  # fmt: skip


class Event(NamedTuple):
    event: Kind
    message: str = ""
    address: str | None = None
    name: str | None = None
    type: str | None = None
    before: tuple[str, ...] | None = None  # empty where there is no record
    after: tuple[str, ...] | None = None


def about(kind: Kind, change: Change, message: str = "") -> Event:
    record = change.before or change.after or change.config
    assert record is not None
    if change.address.type == HEALTH_CHECK:
        return Event(kind, message, str(change.address))
    name = HIDDEN if _hides(change, "name") else record["fqdn"]
    return Event(kind, message, str(change.address), name if isinstance(name, str) else None, record["type"])


def with_values(kind: Kind, change: Change, message: str = "") -> Event:
    after = None if change.action is Action.DELETE else change.after
    return about(kind, change, message)._replace(
        before=_values(change, change.before), after=_values(change, after)
    )


def errors(diagnostics: Iterable[Diagnostic]) -> list[Event]:
    return [
        Event("error", f"{d.title}{f' ({d.range})' if d.range else ''}: {d.detail}", d.address or None)
        for d in diagnostics
        if d.is_error and d.code is not Code.INTERRUPTED  # that is how a watch ends
    ]


def run_warnings(diagnostics: Iterable[Diagnostic]) -> list[Event]:
    return [Event("warning", f"{d.title}: {d.detail}") for d in diagnostics if not (d.is_error or d.address)]


def result_of(events: Iterable[Event]) -> Literal["ok", "error", "locked"]:
    """Of the pass that gave these events."""
    kinds = {event.event for event in events}
    return "error" if "error" in kinds else "locked" if "locked" in kinds else "ok"


def of_recovery(diagnostics: Iterable[Diagnostic]) -> list[Event]:
    return [
        Event("abandoned" if d.code is Code.LEFT_BEHIND else "recovered", f"{d.title}: {d.detail}")
        for d in diagnostics
    ]


def without(secrets: Secrets, event: Event) -> Event:
    """A secret can also be in what is not marked: a zone's name, or a value that someone pasted by hand."""
    before, after = (side and tuple(map(secrets.hide, side)) for side in (event.before, event.after))
    name = event.name and secrets.hide(event.name)
    return event._replace(message=secrets.hide(event.message), name=name, before=before, after=after)


def _hides(change: Change, *names: str) -> bool:
    return any(not path or path[0] in names for path in (*change.sensitive_before, *change.sensitive_after))


def _values(change: Change, record: Object | None) -> tuple[str, ...]:
    if record is None:
        return ()
    if _hides(change, "records", "alias", "ip_address"):
        return (HIDDEN,)
    if change.address.type == HEALTH_CHECK:
        return (record["ip_address"] or (HIDDEN if _hides(change, "fqdn") else record["fqdn"]) or "",)
    return tuple(block["name"] for block in record["alias"] or ()) or tuple(record["records"] or ())
