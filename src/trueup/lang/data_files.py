"""Tells from which line of a YAML or CSV file a string came.

It watches the function calls of one evaluation, and knows each decoded string by its identity. So a string
that merely equals one in a file has no line, and neither has one that was put together from several.
"""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from trueup.diagnostics import Range, Source
from trueup.lang.functions.encoding import BOM
from trueup.values.model import Value
from trueup.values.ops import find

# What these give is still the value of one argument, or a piece of it.
_SUBJECTS = {
    "split": 1,
    **dict.fromkeys(("chomp", "lower", "trim", "trimprefix", "trimspace", "trimsuffix", "upper"), 0),
}
_ODD_BREAKS = re.compile("\r(?!\n)|[\x85\u2028\u2029]")  # YAML counts these as lines, and editors do not


class DataFiles:
    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._sources: dict[tuple[str, str], Source] = {}
        # By identity. Each entry holds its string, so that no other can get its id.
        self._files: dict[int, tuple[str, Source | None]] = {}
        self._lines: dict[int, tuple[str, tuple[Source, int] | None]] = {}

    def called(self, name: str, arguments: Sequence[Value], result: Value) -> None:
        if name == "file" and isinstance(path := arguments[0], str) and isinstance(result, str):
            _note(self._files, result, self._source(path, result))
        elif name in _DECODERS and (source := _noted(self._files, arguments[0])):
            for text, line in _DECODERS[name](source.text, result):
                _note(self._lines, text, (source, line))
        elif name in _SUBJECTS and (place := _noted(self._lines, arguments[_SUBJECTS[name]])):
            for text in find(result, str):
                _note(self._lines, text, place)

    def line_of(self, text: str) -> Range | None:
        if not (place := _noted(self._lines, text)):
            return None
        return Source.line_range(*place)

    def _source(self, path: str, text: str) -> Source:
        name = os.path.relpath(os.path.join(self._directory, os.path.expanduser(path)), self._directory)
        return self._sources.setdefault((name, text), Source(name, text.removeprefix(BOM)))


def _note(table: dict[int, tuple[str, Any]], text: str, place: object) -> None:
    """A string with two places has none. Python shares all those of one character."""
    if len(text) > 1 and table.setdefault(id(text), (text, place))[1] != place:
        table[id(text)] = text, None


def _noted(table: dict[int, tuple[str, Any]], value: Value) -> Any:
    return table.get(id(value), ("", None))[1]


def _csv_lines(text: str, rows: Value) -> Iterator[tuple[str, int]]:
    reader = csv.reader(io.StringIO(text.replace("\r\n", "\n").removesuffix("\r"), newline="\n"))
    (_, header), *records = ((reader.line_num, cells) for cells in reader if cells)
    for (last_line, cells), row in zip(records, rows, strict=True):
        line = last_line - sum(cell.count("\n") for cell in cells)
        for column, cell in zip(header, cells, strict=True):
            yield row[column], line
            line += cell.count("\n")


def _yaml_lines(text: str, document: Value) -> Iterator[tuple[str, int]]:
    """Walks the nodes beside the values. What an alias or a merge repeats is met at its anchor."""
    if _ODD_BREAKS.search(text):
        return
    try:
        pending = [(yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), document)]
    except yaml.YAMLError:  # an anchor that is used twice, which Terraform allows
        return
    seen = set()
    for node, value in pending:
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode) and isinstance(value, str) and node.value == value:
            yield value, node.start_mark.line + 1
        elif isinstance(node, yaml.SequenceNode) and isinstance(value, tuple):
            pending += zip(node.value, value, strict=False)
        elif isinstance(node, yaml.MappingNode) and isinstance(value, dict):
            pairs = {key.value: (key, item) for key, item in node.value}  # of two alike, the last counts
            merge = pairs.get("<<")
            for name, member in value.items():
                key, item = pairs.get(name, (None, None))
                if key and not (merge and merge[0].start_mark.index > key.start_mark.index):
                    pending += (key, name), (item, member)


_DECODERS = {"csvdecode": _csv_lines, "yamldecode": _yaml_lines}
