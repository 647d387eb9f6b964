"""How large a value may be, and how deeply one that goes into the state may be nested."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.diagnostics import Error, Range
from trueup.values.memo import LARGE, Remembered
from trueup.values.model import Value
from trueup.values.ops import LEAVES, children

MAX_ELEMENTS = 5_000_000
MAX_DEPTH = 100  # its type is stored too, at twice the depth, and the state must stay readable


def check_size(value: Value, range: Range) -> None:
    """A part that is used twice counts twice, as whatever reads the value meets it twice."""
    if type(value) not in LEAVES and _size([value]) > MAX_ELEMENTS:
        raise too_large(range)


def _size(level: Iterable[Value]) -> int:
    """How many elements these hold. It stops counting once they are too many."""
    size = 0
    while level:
        below: list[Value] = []
        for each in level:
            if type(each) in LEAVES:
                continue
            items = children(each)
            if len(items) >= LARGE:
                size += _size_of_large(each)
            else:
                size += len(items)
                below += items
            if size > MAX_ELEMENTS:
                return size
        level = below
    return size


@Remembered
def _size_of_large(value: Value) -> int:
    return len(value) + _size(children(value))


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
