"""An audit, as JSON and as text. The text is made from the JSON's items, so both hide the same."""

from __future__ import annotations

from typing import Any, TypeAlias

from trueup.aws.route53.rules.lost_targets import ADDRESS_NOT_HELD, ADDRESS_RELEASED, LOAD_BALANCER_GONE
from trueup.dns import names
from trueup.dns.rules.name_servers import ANSWER_DIFFERS, DELEGATION_MISMATCH, LAME_SERVER, STALE_PARENT_DS
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.operations.audit.result import Audit, Note
from trueup.operations.audit.targets import is_missing_target
from trueup.render.dns import parts
from trueup.render.style import bold, counted, green, red, yellow
from trueup.values.text import go_quote, one_line

_Json: TypeAlias = dict[str, Any]
_LISTED = 50  # of each kind of information
_NAMED = 3  # records in a folded line
# These kinds were released before they had rules. Any other finding's kind is its rule's id.
_KINDS = {
    DELEGATION_MISMATCH.id: "delegation",
    ADDRESS_RELEASED.id: "address",
    ADDRESS_NOT_HELD.id: "address",
    LOAD_BALANCER_GONE.id: "load_balancer",
    LAME_SERVER.id: "lame",
    STALE_PARENT_DS.id: "ds",
    ANSWER_DIFFERS.id: "answer",
}


def audit_json(audit: Audit) -> _Json:
    findings = audit.report.findings
    return {
        "format_version": "1.0",
        "zones": [_zone_json(audit, zone) for zone in audit.zones],
        "findings": [_finding_json(audit, finding) for finding in findings if finding.is_error],
        "warnings": [_finding_json(audit, finding) for finding in findings if not finding.is_error],
        "not_checked": [_note_json(audit, note) for note in audit.not_checked],
        "information": [_finding_json(audit, finding) for finding in audit.information],
    }


def _finding_json(audit: Audit, finding: Finding) -> _Json:
    rule = finding.rule
    evidence, _, fix = audit.secrets.hide(finding.detail).partition("\n")
    kind = "missing_target" if is_missing_target(finding) else _KINDS.get(rule.id, rule.id)
    place = _place_json(audit, finding)
    texts = {"evidence": evidence, "fix": fix or rule.reason}
    return {"kind": kind, "rule": rule.id, **place, **texts, "claimable": finding.is_claimable}


def _note_json(audit: Audit, note: Note) -> _Json:
    texts = {"evidence": audit.secrets.hide(note.text), "fix": None}
    return {"kind": note.kind, "rule": None, **_place_json(audit, note), **texts, "claimable": None}


def _zone_json(audit: Audit, zone: Zone) -> _Json:
    name = None if zone.name == names.ROOT else audit.secret_names.hide(parts.zone_name(zone))
    return {"zone_id": parts.zone_id(zone) or None, "name": name}


def _place_json(audit: Audit, about: Finding | Note) -> _Json:
    zone, address = about.zone or Zone("", names.ROOT), about.address
    place = _zone_json(audit, zone) | {"type": None, "set_identifier": None}
    if about.key:
        name, type, set_id = about.key
        hiding = parts.Parts(zone, about.key, audit.secret_names)
        place["name"] = hiding.name(name)
        place["type"] = hiding.shown("type", type)
        place["set_identifier"] = hiding.shown("set_id", set_id) or None
        address = address or zone.owners.get(about.key)
    return place | {"address": str(address) if address else None}


def audit_text(audit: Audit) -> str:
    return "\n\n".join(filter(None, [*audit_sections(audit), audit_verdict(audit)]))


def audit_sections(audit: Audit) -> list[str]:
    errors = [finding for finding in audit.report.findings if finding.is_error]
    warnings = [finding for finding in audit.report.findings if not finding.is_error]
    errors.sort(key=lambda finding: not finding.is_claimable)
    sections = ["\n\n".join(_in_full(audit, finding) for finding in (*errors, *warnings))]
    if audit.not_checked:
        lines = _folded([_note_json(audit, note) for note in audit.not_checked])
        sections.append("\n".join([bold(yellow("Not checked:")), *lines]))
    if audit.information:
        lines = _lines([_finding_json(audit, finding) for finding in audit.information])
        sections.append("\n".join([bold("Information:"), *lines]))
    return sections


def audit_verdict(audit: Audit) -> str:
    errors = [finding for finding in audit.report.findings if finding.is_error]
    warnings = [finding for finding in audit.report.findings if not finding.is_error]
    verdict = red(counted(len(errors), "finding")) if errors else "No findings"
    summary = f"{verdict} in {counted(len(audit.zones), 'zone')}"
    if claimable := sum(finding.is_claimable for finding in errors):
        summary += f"; {claimable} that a stranger can claim"
    if warnings:
        summary += f"; {counted(len(warnings), 'warning')}"
    if audit.not_checked:
        summary += f"; {len(audit.not_checked)} not checked"
    is_clean = not (errors or warnings or audit.not_checked)
    return bold(green(f"{summary}.") if is_clean else f"{summary}.")


def _in_full(audit: Audit, finding: Finding) -> str:
    item = _finding_json(audit, finding)
    label = red("Finding:") if finding.is_error else yellow("Warning:")
    risk = ["Risk: A stranger can claim it."] if finding.is_claimable else []
    lines = [
        f"{subject(item)}, in zone {item['zone_id']}",
        f"Evidence: {item['evidence']}",
        *risk,
        f"Fix: {item['fix']}",
        f"Rule: {item['rule']}",
    ]
    body = "\n".join(f"  {one_line(line)}" for line in lines)
    return f"{bold(label)} {bold(finding.rule.title)}\n\n{body}"


def _folded(items: list[_Json]) -> list[str]:
    """A line for each reason. Most records of a sound zone point elsewhere, so those count as one reason."""
    groups: dict[tuple[str, str], list[_Json]] = {}
    for item in items:
        is_outside = item["kind"] == "outside_target"
        reason = "They point outside what audit can see." if is_outside else item["evidence"]
        groups.setdefault((item["kind"], reason), []).append(item)
    lines = []
    for (kind, reason), alike in groups.items():
        subjects = list(dict.fromkeys(map(subject, alike)))
        more = f" and {len(subjects) - _NAMED:,} more" if len(subjects) > _NAMED else ""
        why = reason if len(alike) > 1 else alike[0]["evidence"]
        fields = (kind.replace("_", " "), ", ".join(subjects[:_NAMED]) + more, why)
        lines.append(one_line(f"  {': '.join(filter(None, fields))}"))
    return lines


def _lines(items: list[_Json]) -> list[str]:
    lines = []
    for kind in dict.fromkeys(item["kind"] for item in items):
        alike = [item for item in items if item["kind"] == kind]
        lines += [one_line(f"  {kind}: {subject(item)}: {item['evidence']}") for item in alike[:_LISTED]]
        if len(alike) > _LISTED:
            lines.append(f"  {kind}: and {len(alike) - _LISTED:,} more, which -json lists")
    return lines


def subject(item: _Json) -> str:
    set_id = item["set_identifier"] and go_quote(item["set_identifier"])
    record = " ".join(filter(None, (item["name"] or item["zone_id"], item["type"], set_id)))
    address: str = item["address"] or ""
    return f"{record} ({address})" if record and address else record or address
