"""Most values in most files have one of a few simple forms, which one match reads whole."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial

from trueup.diagnostics import Range, Source
from trueup.hcl.syntax import Expression, Literal, Traversal, TupleLiteral

KEYWORDS = {"true": True, "false": False, "null": None}

NAME = r"[A-Za-z_][A-Za-z0-9_-]*+"
STRING = r'"[ !#&-\[\]-~]*+"'  # printable ASCII with nothing to escape or interpolate
VALUE = rf"""(?:
    (?P<string>{STRING})
  | (?P<number>[0-9]{{1,18}}+)
  | (?P<traversal>(?!(?:true|false|null)\.){NAME}(?:\.{NAME})*+)
  | (?P<strings>\[{STRING}(?:,[ ]*+{STRING})*+\])
)"""
_STRINGS = re.compile(STRING).finditer

# A named tuple's own constructor is a Python function, which costs more than the rest of a node.
make_range: Callable[[tuple[Source, int, int]], Range] = partial(tuple.__new__, Range)


def value(source: Source, match: re.Match[str], form: str) -> Expression:
    """`form` is the group of VALUE that matched."""
    start, end = match.span(form)
    range, written = make_range((source, start, end)), match[form]
    if form == "string":
        return Literal(range, written[1:-1])
    if form == "number":
        return Literal(range, int(written))
    if form == "strings":
        found = _STRINGS(source.text, start, end)
        items = [Literal(make_range((source, each.start(), each.end())), each[0][1:-1]) for each in found]
        return TupleLiteral(range, tuple(items), constant=tuple([item.value for item in items]))
    if written in KEYWORDS:
        return Literal(range, KEYWORDS[written])
    return Traversal(range, *_steps(written))


@lru_cache(maxsize=256)
def _steps(reference: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All the names, and those after the first. Thousands of blocks often share one reference."""
    names = tuple(reference.split("."))
    return names, names[1:]
