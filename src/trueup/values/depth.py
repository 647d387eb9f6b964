"""How deeply a value that goes into the state may be nested."""

from __future__ import annotations

from trueup.diagnostics import Error, Range
from trueup.values.model import Value
from trueup.values.ops import LEAVES, children

MAX_DEPTH = 100  # its type is stored too, at twice the depth, and the state must stay readable


def check_depth(value: Value, range: Range) -> None:
    level, depth = [value], 0
    while level:
        level = [item for parent in level for item in children(parent) if type(item) not in LEAVES]
        depth += 1
        if level and depth >= MAX_DEPTH:
            detail = f"An argument or an output can be nested {MAX_DEPTH} levels deep. Flatten this one."
            raise Error("Nested too deeply", detail, range)
