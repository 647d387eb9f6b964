"""CSV, as strictly as Terraform reads it, with errors that say what a spreadsheet did to the file."""

from __future__ import annotations

import csv
import io
import re
import sys
from collections import Counter

from trueup.lang.functions.encoding import BOM
from trueup.lang.functions.function import FunctionError, function
from trueup.values.model import List
from trueup.values.types import STRING, ObjectType

_FIELD = r'(?:"(?:[^"]|"")*+"|[^",\n]*+)'
_ROWS = re.compile(rf"(?:{_FIELD}(?:[,\n]|\Z))*+")
_SEPARATORS = {";": "semicolons", "\t": "tabs"}

csv.field_size_limit(sys.maxsize)  # Terraform has no limit on a cell, and Python's is for the whole process


@function(STRING)
def csvdecode(text: str) -> List:
    text = text.removeprefix(BOM).replace("\r\n", "\n").removesuffix("\r")
    _check_first_line(text.lstrip("\n").partition("\n")[0])
    valid = _ROWS.match(text)
    if valid and valid.end() < len(text):
        line = text.count("\n", 0, valid.end()) + 1
        raise FunctionError(f"CSV line {line} has a quote that is not closed, or is not around a whole field")
    reader = csv.reader(io.StringIO(text, newline="\n"))
    try:
        rows = [(reader.line_num, row) for row in reader if row]
    except csv.Error as error:
        raise FunctionError(f"CSV line {reader.line_num} ends in a bare CR", 0) from error
    if not rows:
        raise FunctionError("the CSV is empty, so it has no header line", 0)
    (_, header), *records = rows
    [(commonest, count)] = Counter(header).most_common(1)
    if count > 1 and not commonest:
        raise FunctionError(
            "the first CSV line must name every column, but several of its cells are empty", 0
        )
    if count > 1:
        raise FunctionError("duplicate column name", 0, commonest)
    for line, row in records:
        if len(row) != len(header):
            counts = f"{len(row)} fields, but the header has {len(header)}"
            raise FunctionError(f"CSV line {line} has {counts}{_hint(header, row)}", 0)
    items = (dict(zip(header, row, strict=True)) for _, row in records)
    return List(items, ObjectType(dict.fromkeys(header, STRING)))


def _check_first_line(line: str) -> None:
    """With another separator, each line would pass for a single column."""
    if re.fullmatch("sep=.", line):
        raise FunctionError('the CSV starts with a "sep=" line, which only Excel reads; delete it', 0)
    for separator, name in _SEPARATORS.items():
        if separator in line and "," not in line:
            raise FunctionError(f"the CSV is separated by {name}; save it with commas", 0)


def _hint(header: list[str], row: list[str]) -> str:
    if "".join(row).isspace():
        return "; it holds only spaces, so delete it"
    if any(field.startswith("\u201c") for field in row):
        return '; a curly quote does not enclose a field, so write "'
    return "; delete any title above the header" if len(header) == 1 else ""
