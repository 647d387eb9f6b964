"""An audit as Markdown and as SARIF. Both are made from what the text and the JSON show."""

from __future__ import annotations

from typing import Any

from trueup.operations.audit.result import Audit
from trueup.render.audit import audit_json, audit_sections, audit_verdict, subject
from trueup.render.markdown import report_markdown
from trueup.render.sarif import Level, Result, sarif

_LEVELS: dict[str, Level] = {"findings": "error", "warnings": "warning", "information": "note"}
_RECORD = ("zone_id", "name", "type", "set_identifier")


def audit_markdown(audit: Audit) -> str:
    return report_markdown(audit_verdict(audit), audit_sections(audit))


def audit_sarif(audit: Audit, folder: str) -> dict[str, Any]:
    document = audit_json(audit)
    results = [
        Result(
            item["rule"],
            level,
            f"{subject(item)}: {item['evidence']}\n{item['fix']}",
            audit.ranges.get(item["address"]) or audit.ranges.get(item["zone_id"]),
            item["address"] or "",
            [item[key] for key in _RECORD],
            {key: item[key] for key in (*_RECORD, "claimable")},
        )
        for section, level in _LEVELS.items()
        for item in document[section]
    ]
    not_checked = (
        ": ".join(filter(None, (subject(item), item["evidence"]))) for item in document["not_checked"]
    )
    return sarif("audit", results, not_checked, folder)
