"""A check's report: as text, Markdown, JSON, and GitHub's annotations."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from trueup.diagnostics import Diagnostic, in_order
from trueup.engine.runtime.secrets import Secrets
from trueup.render.diagnostics import diagnostic_json, diagnostics_text
from trueup.render.dns.edits import edits_of
from trueup.render.dns.json import change_json
from trueup.render.dns.markdown import code_block, edits_markdown
from trueup.render.dns.text import edits_text, edits_totals
from trueup.render.style import bold, counted, green, plain, red
from trueup.upkeep.check.report import CheckReport
from trueup.values.text import one_line

_ROOM = 20_000  # bytes of a comment, for the findings


def check_text(report: CheckReport) -> str:
    edits = edits_of(report.changes or ())
    view = [] if report.changes is None else [edits_text(edits), edits_totals(edits)]
    return "\n\n".join(filter(None, [*view, _findings(report), _not_checked(report), _verdict(report)]))


def check_markdown(report: CheckReport) -> str:
    edits = edits_of(report.changes or ())
    heading = f"**{plain(_verdict(report))}**" + (
        "" if report.changes is None else f" {plain(edits_totals(edits))}"
    )
    blocks = (code_block(text, room=_ROOM) for text in (_findings(report), _not_checked(report)) if text)
    return "\n\n".join(filter(None, [heading, edits_markdown(edits), *blocks]))


def check_json(report: CheckReport) -> dict[str, Any]:
    return {
        "format_version": "1.0",
        "changes": [
            {"zone": edit.zone, **change_json(edit.old, edit.new, Secrets(edit.secrets, shortest=1))}
            for edit in edits_of(report.changes or ())
        ],
        "diagnostics": [diagnostic_json(diagnostic) for diagnostic in in_order(report.diagnostics)],
        "not_checked": report.not_checked,
    }


def check_annotations(report: CheckReport, folder: str) -> str:
    """`folder` leads from the repository's top to the configuration."""
    lines = [_annotation(diagnostic, folder) for diagnostic in in_order(report.diagnostics)]
    lines += (f"::notice title=Not checked::{_escaped(text)}" for text in report.not_checked)
    return "\n".join([*lines, plain(_verdict(report))])


def _annotation(diagnostic: Diagnostic, folder: str) -> str:
    def properties() -> Iterator[tuple[str, str]]:
        if range := diagnostic.range:
            yield "file", os.path.normpath(os.path.join(folder, range.source.name))
            yield "line", str(range.line)
        yield "title", diagnostic.title + (f" ({diagnostic.rule})" if diagnostic.rule else "")

    listed = ",".join(f"{name}={_escaped(text, ':,')}" for name, text in properties())
    message = ": ".join(filter(None, (diagnostic.address, diagnostic.detail or diagnostic.title)))
    return f"::{diagnostic.severity} {listed}::{_escaped(message)}"


def _escaped(text: str, more: str = "") -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{more}"})


def _findings(report: CheckReport) -> str:
    return diagnostics_text(report.diagnostics).strip("\n")


def _not_checked(report: CheckReport) -> str:
    return "\n".join(f"Not checked: {one_line(text)}" for text in report.not_checked)


def _verdict(report: CheckReport) -> str:
    if report.exit_code == 1:
        return bold(red("The check failed."))
    count = len(in_order(report.findings))
    return bold(red(f"{counted(count, 'finding')}.") if count else green("No findings."))
