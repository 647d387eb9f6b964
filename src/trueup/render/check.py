"""A check's report: as text, Markdown, JSON, SARIF, and GitHub's annotations."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from trueup.diagnostics import Diagnostic, in_order
from trueup.dns.changes import ChangeSet
from trueup.dns_plan.cutover import Cutover
from trueup.operations.check.result import CheckResult
from trueup.render.diagnostics import diagnostic_json, diagnostics_text
from trueup.render.dns.json import change_json
from trueup.render.dns.markdown import changes_markdown
from trueup.render.dns.parts import heading
from trueup.render.dns.text import changes_totals, timeline_text, zones_text
from trueup.render.dns.timeline import TimelineView
from trueup.render.markdown import report_markdown
from trueup.render.sarif import Result, sarif
from trueup.render.style import bold, counted, green, plain, red
from trueup.values.text import one_line


def check_text(result: CheckResult) -> str:
    cutover = _cutover(result)
    totals = "" if result.changes is None else changes_totals(result.changes)
    view = [zones_text(cutover), timeline_text(cutover), totals]
    return "\n\n".join(filter(None, [*view, _findings(result), _not_checked(result), _verdict(result)]))


def check_markdown(result: CheckResult) -> str:
    return report_markdown(
        _verdict(result),
        [_findings(result), _not_checked(result)],
        totals="" if result.changes is None else changes_totals(result.changes),
        view=changes_markdown(_cutover(result)),
    )


def check_sarif(result: CheckResult, folder: str) -> dict[str, Any]:
    results = [
        Result(
            each.rule,
            each.severity,
            ": ".join(filter(None, (each.address, each.title, each.detail))),
            each.value_range or each.range,
            each.address,
            (each.address, *each.path[:1]),
            related=each.range if each.value_range else None,
        )
        for each in in_order(result.diagnostics)
    ]
    return sarif("check", results, result.not_checked, folder)


def check_json(result: CheckResult) -> dict[str, Any]:
    changes = result.changes or ChangeSet()
    secrets = changes.secret_names
    return {
        "format_version": "1.0",
        "changes": [
            {"zone": heading(zone, secrets), **change_json(zone.before, change, secrets)}
            for zone, change in changes.records()
        ],
        "timeline": TimelineView(_cutover(result)).to_json(),
        "diagnostics": [diagnostic_json(diagnostic) for diagnostic in in_order(result.diagnostics)],
        "not_checked": result.not_checked,
    }


def check_annotations(result: CheckResult, folder: str) -> str:
    """`folder` leads from the repository's top to the configuration."""
    lines = [_annotation(diagnostic, folder) for diagnostic in in_order(result.diagnostics)]
    lines += (f"::notice title=Not checked::{_escaped(text)}" for text in result.not_checked)
    return "\n".join([*lines, plain(_verdict(result))])


def _cutover(result: CheckResult) -> Cutover:
    return result.cutover or Cutover(result.changes or ChangeSet())


def _annotation(diagnostic: Diagnostic, folder: str) -> str:
    def properties() -> Iterator[tuple[str, str]]:
        if range := diagnostic.value_range or diagnostic.range:
            yield "file", os.path.normpath(os.path.join(folder, range.source.name))
            yield "line", str(range.line)
        yield "title", diagnostic.title + (f" ({diagnostic.rule})" if diagnostic.rule else "")

    listed = ",".join(f"{name}={_escaped(text, ':,')}" for name, text in properties())
    message = ": ".join(filter(None, (diagnostic.address, diagnostic.detail or diagnostic.title)))
    return f"::{diagnostic.severity} {listed}::{_escaped(message)}"


def _escaped(text: str, more: str = "") -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{more}"})


def _findings(result: CheckResult) -> str:
    return diagnostics_text(result.diagnostics).strip("\n")


def _not_checked(result: CheckResult) -> str:
    return "\n".join(f"Not checked: {one_line(text)}" for text in result.not_checked)


def _verdict(result: CheckResult) -> str:
    if result.exit_code == 1:
        return bold(red("The check failed."))
    count = len(in_order(result.findings))
    if count:
        return bold(red(f"{counted(count, 'finding')}."))
    return bold("No findings in what was checked." if result.not_checked else green("No findings."))
