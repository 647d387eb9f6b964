"""How large a value may be, and how deeply one that goes into the state may be nested."""

from __future__ import annotations

from trueup.diagnostics import Error, Range
from trueup.values.model import Value
from trueup.values.ops import LEAVES, children

MAX_ELEMENTS = 5_000_000
MAX_DEPTH = 100  # its type is stored too, at twice the depth, and the state must stay readable


def check_size(value: Value, range: Range) -> None:
    """A part that is used twice counts twice, as whatever reads the value meets it twice."""
    level, size = [value], 0
    while level := [children(each) for each in level if type(each) not in LEAVES]:
        size += sum(map(len, level))
        if size > MAX_ELEMENTS:
            raise too_large(range)
        level = [item for items in level for item in items]


def too_large(range: Range) -> Error:
    detail = f"A value may hold {MAX_ELEMENTS:,} elements in all. Is it built from several copies of another?"
    return Error("Value too large", detail, range)


def check_depth(value: Value, range: Range) -> None:
    level, depth = [value], 0
    while level:
        level = [item for parent in level for item in children(parent) if type(item) not in LEAVES]
        depth += 1
        if level and depth >= MAX_DEPTH:
            detail = f"An argument or an output can be nested {MAX_DEPTH} levels deep. Flatten this one."
            raise Error("Nested too deeply", detail, range)
