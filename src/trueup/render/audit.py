"""An audit's report, as text and as JSON."""

from __future__ import annotations

from typing import Any

from trueup.render.style import bold, counted, green, red, yellow
from trueup.upkeep.audit.report import Item, Report, Subject
from trueup.values.text import go_quote, one_line

_LISTED = 50  # of each kind that is no finding
_TITLES = {
    "delegation": "The delegation does not match the child zone",
    "address": "The account no longer has this address",
    "load_balancer": "The account no longer has this load balancer",
    "missing_target": "The target does not exist",
}


def report_text(report: Report) -> str:
    parts = [*map(_finding, report.findings)]
    for title, items in ((yellow("Not checked:"), report.not_checked), ("Information:", report.information)):
        if items:
            parts.append("\n".join([bold(title), *_lines(items)]))
    verdict = red(counted(len(report.findings), "finding")) if report.findings else "No findings"
    summary = f"{verdict} in {counted(len(report.zones), 'zone')}"
    if report.not_checked:
        summary += f"; {len(report.not_checked)} not checked"
    return "\n\n".join(
        [*parts, bold(f"{summary}." if report.findings or report.not_checked else green(f"{summary}."))]
    )


def report_json(report: Report) -> dict[str, Any]:
    def items(found: list[Item]) -> list[dict[str, Any]]:
        return [{"kind": i.kind, **i.subject._asdict(), "evidence": i.evidence, "fix": i.fix} for i in found]

    return {
        "format_version": "1.0",
        "zones": [{"zone_id": zone.zone_id, "name": zone.name} for zone in report.zones],
        "findings": items(report.findings),
        "not_checked": items(report.not_checked),
        "information": items(report.information),
    }


def _finding(item: Item) -> str:
    place = f"{_subject(item.subject)}, in zone {item.subject.zone_id}"
    body = "\n".join(
        f"  {one_line(line)}" for line in (place, f"Evidence: {item.evidence}", f"Fix: {item.fix}")
    )
    return f"{bold(red('Finding:'))} {bold(_TITLES[item.kind])}\n\n{body}"


def _lines(items: list[Item]) -> list[str]:
    lines = []
    for kind in dict.fromkeys(item.kind for item in items):
        alike = [item for item in items if item.kind == kind]
        label = kind.replace("_", " ")
        lines += [one_line(f"  {label}: {_subject(i.subject)}: {i.evidence}") for i in alike[:_LISTED]]
        if len(alike) > _LISTED:
            lines.append(f"  {label}: and {len(alike) - _LISTED:,} more, which -json lists")
    return lines


def _subject(subject: Subject) -> str:
    set_id = subject.set_identifier and go_quote(subject.set_identifier)
    record = " ".join(filter(None, (subject.name or subject.zone_id, subject.type, set_id)))
    return f"{record} ({subject.address})" if record and subject.address else record or subject.address or ""
