"""An audit's report, as text and as JSON."""

from __future__ import annotations

from typing import Any

from trueup.aws.route53.rules.registry import RULES
from trueup.render.style import bold, counted, green, red, yellow
from trueup.upkeep.audit.report import Item, Report, Subject
from trueup.values.text import go_quote, one_line

_LISTED = 50  # of each kind of information
_NAMED = 3  # records in a folded line
_TITLES = {
    "delegation": "The delegation does not match the child zone",
    "address": "The account no longer has this address",
    "load_balancer": "The account no longer has this load balancer",
    "missing_target": "The target does not exist",
    "lame": "A delegated server does not host the zone",
    "ds": "The parent's DS has no key behind it",
    "answer": "The name servers give another answer",
}


def report_text(report: Report) -> str:
    parts = [_in_full(red("Finding:"), item) for item in report.findings]
    parts += [_in_full(yellow("Warning:"), item) for item in report.warnings]
    if report.not_checked:
        parts.append("\n".join([bold(yellow("Not checked:")), *_folded(report.not_checked)]))
    if report.information:
        parts.append("\n".join([bold("Information:"), *_lines(report.information)]))
    verdict = red(counted(len(report.findings), "finding")) if report.findings else "No findings"
    summary = f"{verdict} in {counted(len(report.zones), 'zone')}"
    if report.warnings:
        summary += f"; {counted(len(report.warnings), 'warning')}"
    if report.not_checked:
        summary += f"; {len(report.not_checked)} not checked"
    is_clean = not (report.findings or report.warnings or report.not_checked)
    return "\n\n".join([*parts, bold(green(f"{summary}.") if is_clean else f"{summary}.")])


def report_json(report: Report) -> dict[str, Any]:
    def items(found: list[Item]) -> list[dict[str, Any]]:
        return [{"kind": i.kind, **i.subject._asdict(), "evidence": i.evidence, "fix": i.fix} for i in found]

    return {
        "format_version": "1.0",
        "zones": [{"zone_id": zone.zone_id, "name": zone.name} for zone in report.zones],
        "findings": items(report.findings),
        "warnings": items(report.warnings),
        "not_checked": items(report.not_checked),
        "information": items(report.information),
    }


def _in_full(label: str, item: Item) -> str:
    place = f"{_subject(item.subject)}, in zone {item.subject.zone_id}"
    lines = [place, f"Evidence: {item.evidence}", f"Fix: {item.fix}"]
    rule = RULES.get(item.kind)
    body = "\n".join(f"  {one_line(line)}" for line in lines + ([f"Rule: {rule.id}"] if rule else []))
    return f"{bold(label)} {bold(rule.title if rule else _TITLES[item.kind])}\n\n{body}"


def _folded(items: list[Item]) -> list[str]:
    """A line for each reason. Most records of a sound zone point elsewhere, so those count as one reason."""
    groups: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        reason = "They point outside what audit can see." if item.kind == "outside_target" else item.evidence
        groups.setdefault((item.kind, reason), []).append(item)
    lines = []
    for (kind, reason), alike in groups.items():
        subjects = list(dict.fromkeys(_subject(item.subject) for item in alike))
        more = f" and {len(subjects) - _NAMED:,} more" if subjects[_NAMED:] else ""
        why = reason if alike[1:] else alike[0].evidence
        lines.append(one_line(f"  {kind.replace('_', ' ')}: {', '.join(subjects[:_NAMED])}{more}: {why}"))
    return lines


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
