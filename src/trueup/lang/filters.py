"""Narrows `[for host in local.hosts : ... if host.group == each.key && ...]` to the entries that may pass.

The loop still tests each of those, so its result, errors, marks and unknowns are those of the whole loop.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from trueup.diagnostics import Error
from trueup.hcl.syntax import For
from trueup.lang.conditions import Side, split_condition
from trueup.lang.context import Context, Evaluators
from trueup.lang.scope import StaticScope
from trueup.values.marks import marks_in
from trueup.values.memo import Remembered, is_large
from trueup.values.model import Null, Set, Value
from trueup.values.ops import LEAVES, elements

Entry: TypeAlias = tuple[Value, Value]  # what the loop's two names stand for
_Key: TypeAlias = tuple[Value, ...]

# Where Python calls two of these unequal, `==` is false, with no mark and no error.
_INDEXED = LEAVES | {Null}


class _Index(NamedTuple):
    entries: Sequence[Entry]
    positions: dict[_Key | None, list[int]]


def candidates(node: For, collection: Value, context: Context) -> Iterable[Entry]:
    """In the loop's order."""
    condition = split_condition(node) if node.condition and is_large(collection) else None
    if condition is None or (wanted := _key(condition.outer, context)) is None:
        return _entries(collection)
    entries, positions = _index(collection, node, condition.entry, context.rules)
    return [entries[position] for position in sorted([*positions.get(wanted, ()), *positions.get(None, ())])]


def _entries(collection: Value) -> Iterable[Entry]:
    items = elements(collection)
    if isinstance(collection, dict):
        return zip(sorted(collection), items, strict=True)
    return zip(items, items, strict=True) if isinstance(collection, Set) else enumerate(items)


@Remembered
def _index(collection: Value, node: For, side: Side, rules: Evaluators) -> _Index:
    index = _Index(list(_entries(collection)), {})
    names: dict[str, Value] = {}
    context = Context(rules, StaticScope(), names)
    for position, (key, item) in enumerate(index.entries):
        if node.key_name:
            names[node.key_name] = key
        names[node.value_name] = item
        index.positions.setdefault(_key(side, context), []).append(position)
    return index


def _key(side: Side, context: Context) -> _Key | None:
    """None if an entry that does not match could still fail the loop, or leave a mark or an unknown on it."""
    try:
        key = tuple([context.evaluate(part) for part in side.compared])
        is_marked = any(marks_in(context.evaluate(part)) for part in side.others)
    except Error:
        return None  # the loop meets the error again, in its turn
    return key if not is_marked and _INDEXED.issuperset(map(type, key)) else None
