"""Errors and warnings, as text and in the JSON of `validate -json`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from trueup.diagnostics import Diagnostic, Range, in_order
from trueup.render.style import bold, printable, red, yellow

IN_FULL = 5  # of one title; each further one gets a line
_LINES = 3  # of source
_WIDTH = 160  # of a source line


def diagnostics_text(diagnostics: Iterable[Diagnostic], *, compact: bool = False) -> str:
    groups: dict[tuple[str, str, str], list[Diagnostic]] = {}
    for diagnostic in in_order(diagnostics):
        groups.setdefault((diagnostic.severity, diagnostic.title, diagnostic.rule), []).append(diagnostic)
    if compact:
        lines = "\n".join(_compact(group) for group in groups.values())
        return (
            f"\n{bold(yellow('Warnings:'))}\n\n{lines}\n\nRun without -compact-warnings to read them in full."
        )
    parts: list[str] = []
    for group in groups.values():
        parts += map(_full, group[:IN_FULL])
        if rest := group[IN_FULL:]:
            parts.append(_summary(rest))
    return "\n" + "\n\n".join(parts)


def _full(diagnostic: Diagnostic) -> str:
    label = red("Error:") if diagnostic.is_error else yellow("Warning:")
    place = [f"  with {diagnostic.address}{',' if diagnostic.range else ''}"] if diagnostic.address else []
    if range := diagnostic.range:
        context = diagnostic.context or _context(range)
        if _is_private(range):
            place.append(f"  on {range}, column {range.source.position(range.start)[1]}")
        else:
            place.append(f"  on {range}{', in ' + context if context else ''}:")
            place += (f"{n:4}: {line}" for n, line in enumerate(_excerpt(range), range.line))
    if diagnostic.value_range:  # the line is not shown, as it may hold secrets beside the value
        place.append(f"  The value is from {diagnostic.value_range}.")
    detail = diagnostic.detail.rstrip() + (f"\nRule: {diagnostic.rule}" if diagnostic.rule else "")
    body = [printable(part) for part in ("\n".join(place), detail) if part]
    return "\n\n".join([f"{bold(label)} {bold(printable(diagnostic.title))}", *body])


def _summary(rest: list[Diagnostic]) -> str:
    """A line for each different cause, so that nothing goes unreported."""
    causes: dict[str, list[Diagnostic]] = {}
    for diagnostic in rest:
        causes.setdefault(diagnostic.detail.partition("\n")[0], []).append(diagnostic)
    lines = [f'And {len(rest)} more like "{rest[0].title}":']
    for cause, alike in causes.items():
        places = "; ".join(filter(None, map(_place, alike[:IN_FULL])))
        more = f" and {len(alike) - IN_FULL} more" if len(alike) > IN_FULL else ""
        lines.append("  - " + ": ".join(filter(None, (places + more, cause))))
    return printable("\n".join(lines))


def _place(diagnostic: Diagnostic) -> str:
    return ", ".join(
        str(part) for part in (diagnostic.value_range or diagnostic.range, diagnostic.address) if part
    )


def _compact(group: list[Diagnostic]) -> str:
    place = f"\n  on {group[0].range}" if group[0].range else ""
    more = f" (and {len(group) - 1} more)" if len(group) > 1 else ""
    rule = f" ({group[0].rule})" if group[0].rule else ""
    return printable(f"- {group[0].title}{rule}{place}{more}")


def _is_private(range: Range) -> bool:
    """Whether the source holds the values of variables or backend settings, where secrets are kept."""
    name = range.source.name
    return name.endswith((".tfvars", ".tfvars.json", ".tfbackend")) or name.startswith("<value")


def _span(range: Range) -> tuple[int, int]:
    """The offsets of the whole lines that a range touches."""
    text = range.source.text
    end = text.find("\n", max(range.start, range.end - 1))
    return text.rfind("\n", 0, range.start) + 1, len(text) if end < 0 else end


def _excerpt(range: Range) -> list[str]:
    start, end = _span(range)
    lead = ""
    if range.start - start > _WIDTH:
        start, lead = range.start - _WIDTH // 4, "..."
    lines = (lead + range.source.text[start:end]).split("\n", _LINES)[:_LINES]
    return [line.rstrip() if len(line) <= _WIDTH else line[:_WIDTH] + "..." for line in lines]


def _context(range: Range) -> str:
    """The enclosing top-level block, as far as the layout of the file tells."""
    text = range.source.text
    start = _span(range)[0]
    while start and text[start : start + 1] in (" ", "\t", "\r", "\n", "#", ""):
        start = text.rfind("\n", 0, start - 1) + 1
    header = re.compile(r'([a-z]+(?: +"[^"\n]*")*) *\{').match(text, start)
    return header[1] if header else ""


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Any]:
    document: dict[str, Any] = {
        "severity": diagnostic.severity,
        "summary": diagnostic.title,
        "detail": diagnostic.detail,
    }
    if diagnostic.rule:
        document["rule"] = diagnostic.rule
    if diagnostic.address:
        document["address"] = diagnostic.address
    if range := diagnostic.range:
        document["range"] = _range_json(range)
    if diagnostic.value_range:
        document["value_range"] = _range_json(diagnostic.value_range)
    if range and not _is_private(range):
        start, end = _span(range)
        text = range.source.text
        document["snippet"] = {
            "context": diagnostic.context or _context(range) or None,
            "code": text[start:end],
            "start_line": range.line,
            "highlight_start_offset": _size(text[start : range.start]),
            "highlight_end_offset": _size(text[start : range.end]),
            "values": [],
        }
    return document


def _range_json(range: Range) -> dict[str, Any]:
    start, end = _position(range, range.start), _position(range, range.end)
    return {"filename": range.source.name, "start": start, "end": end}


def _position(range: Range, offset: int) -> dict[str, int]:
    line, column = range.source.position(offset)
    return {"line": line, "column": column, "byte": _size(range.source.text[:offset])}


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
