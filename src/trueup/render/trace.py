"""A trace, as two trees and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from trueup.dns import names
from trueup.dns.changes import RecordChange
from trueup.dns.references import to_text
from trueup.dns.zone import Zone
from trueup.operations.trace.objects import AwsObject
from trueup.operations.trace.sources import Source
from trueup.operations.trace.steps import End, RecordStep, Step
from trueup.operations.trace.tracing import Trace
from trueup.render.dns.json import change_json
from trueup.render.dns.parts import Parts, zone_id, zone_name
from trueup.render.dns.rows import set_text
from trueup.render.history import origin_lines, run_heading, stamp_json
from trueup.render.style import bold, counted, grey, yellow
from trueup.secrets import HIDDEN
from trueup.values.text import one_line

_REMARKS = {
    "not_reached": "no query reaches it",
    "repeated": "followed above",
    "loop": "a loop",
    "too_deep": "not followed further",
    "no_name": "does not exist in",
    "no_data": "has no record of that type in",
    "unread": "could not be read in",
}
_NOUNS = {
    "address": "EC2 address",
    "load_balancer": "load balancer",
    "environment": "Beanstalk environment",
    "mail_identity": "SES identity",
}


def trace_text(trace: Trace) -> str:
    subject = one_line(trace.secrets.hide(to_text(trace.subject)))
    lines = [bold(f"Where {subject} leads:"), *_tree(trace, trace.forward), ""]
    lines += bold(f"What leads to {subject}:"), *_tree(trace, trace.backward)
    if not trace.backward:
        lines.append("No record in the zones that were read.")
    lines += "", f"Read {counted(trace.zones_read, 'zone')}."
    if trace.not_read:
        lines += (
            yellow("These were not read, and may hold more:"),
            *(f"  {one_line(t)}" for t in trace.not_read),
        )
    return "\n".join(lines)


def _tree(trace: Trace, steps: Sequence[Step]) -> Iterator[str]:
    for position, step in enumerate(steps, 1):
        fork, stem = ("└── ", "    ") if position == len(steps) else ("├── ", "│   ")
        below = step.steps if isinstance(step, RecordStep) else ()
        line = _record_line(trace, step) if isinstance(step, RecordStep) else _end_line(trace, step)
        yield fork + one_line(line)
        for detail in _source_lines(trace.source_of(step)):
            yield stem + ("│ " if below else "  ") + grey(one_line(trace.secrets.hide(detail)))
        yield from (stem + each for each in _tree(trace, below))


def _record_line(trace: Trace, step: RecordStep) -> str:
    zone, rrset = step.record
    remarks = [
        step.term and f"by {trace.secrets.hide(step.term)}",
        step.wildcard_for and f"answers for {trace.secrets.hide(names.to_text(step.wildcard_for))}",
        _REMARKS.get(step.status, ""),
    ]
    text = set_text(rrset, Parts(zone, rrset.key, trace.secrets))
    return f"{text}  [{_zone_text(trace, zone)}]" + "".join(f" ({each})" for each in remarks if each)


def _end_line(trace: Trace, end: End) -> str:
    if end.status == "sensitive":
        return HIDDEN
    target = trace.secrets.hide(to_text(end.target))
    if end.zone:
        return f"{target} {_REMARKS[end.status]} {_zone_text(trace, end.zone)}"
    if aws_object := trace.objects.get(end):
        return f"{target}: {trace.secrets.hide(_object_text(aws_object))}"
    return f"{target}: outside these zones" if isinstance(end.target, str) else target


def _object_text(aws_object: AwsObject) -> str:
    kind, status, text = aws_object
    if status == "found":
        return text
    if status == "not_checked":
        return f"not checked. {text}"
    if kind == "bucket":
        return "there is no bucket of the name that is asked for"
    return f"no {_NOUNS.get(kind, kind)} of the account{f' in {text}' if text else ''}"


def _zone_text(trace: Trace, zone: Zone) -> str:
    return trace.secrets.hide(f"{'private ' * zone.is_private}zone {zone_name(zone)}, {zone_id(zone)}")


def _source_lines(source: Source) -> Iterator[str]:
    if source.resource:
        yield f"{source.resource}, {source.range}" if source.range else str(source.resource)
    if source.last_run:
        yield f"Last run: {run_heading(source.last_run)}"
        yield from origin_lines(source.last_run.stamp)


def trace_json(trace: Trace) -> dict[str, Any]:
    return {
        "format_version": "1.0",
        "subject": trace.secrets.hide(to_text(trace.subject)),
        "leads_to": [_step_json(trace, step) for step in trace.forward],
        "led_to_by": [_step_json(trace, step) for step in trace.backward],
        "zones_read": trace.zones_read,
        "not_read": list(trace.not_read),
    }


def _step_json(trace: Trace, step: Step) -> dict[str, Any]:
    hide, (resource, range, last_run) = trace.secrets.hide, trace.source_of(step)
    zone = step.record.zone if isinstance(step, RecordStep) else step.zone
    return {
        "kind": "record" if isinstance(step, RecordStep) else "end",
        "status": step.status,
        "zone": zone and {"id": zone_id(zone), "name": hide(zone_name(zone)), "private": zone.is_private},
        "spf_term": hide(step.term) or None,
        "resource": resource and hide(str(resource)),
        "file": range and range.source.name,
        "line": range and range.line,
        "last_run": last_run and stamp_json(last_run),
        **(_record_json(trace, step) if isinstance(step, RecordStep) else _end_json(trace, step)),
    }


def _record_json(trace: Trace, step: RecordStep) -> dict[str, Any]:
    zone, rrset = step.record
    change = change_json(zone, RecordChange(None, rrset), trace.secrets)
    return {
        **{key: change[key] for key in ("name", "type", "set_identifier")},
        **change["after"],
        "wildcard_for": trace.secrets.hide(names.to_text(step.wildcard_for)) or None,
        "steps": [_step_json(trace, each) for each in step.steps],
    }


def _end_json(trace: Trace, end: End) -> dict[str, Any]:
    aws_object = trace.objects.get(end)
    return {
        "target": HIDDEN if end.status == "sensitive" else trace.secrets.hide(to_text(end.target)),
        "object": aws_object
        and {**aws_object._asdict(), "text": trace.secrets.hide(_object_text(aws_object))},
    }
