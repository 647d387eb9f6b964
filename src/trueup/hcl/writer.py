"""Writing HCL that `terraform fmt` leaves as it is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from trueup.hcl.lexer import is_identifier
from trueup.patterns import lazy_pattern
from trueup.values.model import Null, Value
from trueup.values.numbers import number_text

_INDENT = "  "
_LIST_WIDTH = 80
_SPECIAL = lazy_pattern(r'[$%]\{|["\\]|[^ -~]')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\", "${": "$${", "%{": "%%{"}


class Raw(NamedTuple):
    """An expression to write as it is, such as a reference."""

    text: str


def quote(text: str) -> str:
    return f'"{_SPECIAL.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    found = match[0]
    if found in _ESCAPES:
        return _ESCAPES[found]
    if found.isprintable():
        return found
    return f"\\u{ord(found):04x}" if ord(found) <= 0xFFFF else f"\\U{ord(found):08x}"


def block_text(
    type: str, labels: Sequence[str], attributes: Mapping[str, Value], blocks: Iterable[str] = ()
) -> str:
    """A block, with a final newline. Each of `blocks` is the text of a nested one."""
    header = " ".join((type, *map(quote, labels)))
    inside = "\n".join(filter(None, (_assignments(attributes.items()), *blocks)))
    return f"{header} {{\n{_indent(inside)}}}\n" if inside else f"{header} {{}}\n"


def expression_text(value: Value) -> str:
    match value:
        case Raw():
            return value.text
        case str():
            return quote(value)
        case bool():
            return "true" if value else "false"
        case int() | Decimal():
            return number_text(value)
        case None | Null():
            return "null"
        case dict():
            inside = _assignments((_key(key), item) for key, item in value.items())
            return f"{{\n{_indent(inside)}}}" if inside else "{}"
        case tuple() | list():
            items = [expression_text(item) for item in value]
            line = f"[{', '.join(items)}]"
            if "\n" not in line and (len(items) < 2 or len(line) <= _LIST_WIDTH):
                return line
            return "[\n" + _indent("".join(f"{item},\n" for item in items)) + "]"
    raise TypeError(f"{value!r} cannot be written as HCL")


def _key(key: str) -> str:
    return key if key.isascii() and is_identifier(key) and key != "for" else quote(key)


def _assignments(pairs: Iterable[tuple[str, Value]]) -> str:
    """Equals signs line up over each run of one-line values."""
    written = [(name, expression_text(value)) for name, value in pairs]
    lines = []
    for is_tall, group in groupby(written, lambda pair: "\n" in pair[1]):
        run = list(group)
        width = 0 if is_tall else max(len(name) for name, _ in run)
        lines += [f"{name.ljust(width)} = {text}\n" for name, text in run]
    return "".join(lines)


def _indent(text: str) -> str:
    return "".join(_INDENT + line if line != "\n" else line for line in text.splitlines(keepends=True))
