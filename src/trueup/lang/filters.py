"""Narrows `[for host in local.hosts : ... if host.group == each.key]` to the entries that may pass.

The loop still tests each of those, so its result, errors, marks and unknowns are those of the whole loop.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from trueup.diagnostics import Error
from trueup.hcl.syntax import Call, Expression, For, Operation
from trueup.hcl.walk import descendants
from trueup.lang.context import Context, Evaluators
from trueup.lang.functions import is_pure
from trueup.lang.references import references
from trueup.lang.scope import StaticScope
from trueup.values.memo import Remembered, is_large
from trueup.values.model import Null, Set, Unknown, Value
from trueup.values.ops import LEAVES, elements

Entry: TypeAlias = tuple[Value, Value]  # what the loop's two names stand for

# Where Python calls two of these unequal, `==` is false, with no mark and no error.
_INDEXED = LEAVES | {Null}


class _Equality(NamedTuple):
    own: Expression  # reads the entry alone
    wanted: Expression  # does not read the entry


class _Index(NamedTuple):
    entries: Sequence[Entry]
    positions: dict[Value, list[int]]  # by the value of their own side
    others: list[int]  # where that fails, is unknown or marked, or is a collection


def candidates(node: For, collection: Value, context: Context) -> Iterable[Entry]:
    """In the loop's order."""
    equality = _equality(node) if node.condition and is_large(collection) else None
    if equality is None or type(wanted := _attempt(equality.wanted, context)) not in _INDEXED:
        return _entries(collection)
    entries, positions, others = _index(collection, node, equality.own, context.rules)
    return [entries[position] for position in sorted([*positions.get(wanted, ()), *others])]


def _entries(collection: Value) -> Iterable[Entry]:
    items = elements(collection)
    if isinstance(collection, dict):
        return zip(sorted(collection), items, strict=True)
    return zip(items, items, strict=True) if isinstance(collection, Set) else enumerate(items)


@lru_cache(maxsize=256)
def _equality(node: For) -> _Equality | None:
    condition = node.condition
    if not isinstance(condition, Operation) or [symbol for symbol, _ in condition.rest] != ["=="]:
        return None
    for part in descendants(condition):
        # The turns of an inner loop must be counted.
        if isinstance(part, For) or (isinstance(part, Call) and not is_pure(part.name)):
            return None
    bound = {node.key_name, node.value_name}
    left, right = condition.first, condition.rest[0][1]
    for own, wanted in ((left, right), (right, left)):
        if bound.issuperset(_roots(own)) and bound.isdisjoint(_roots(wanted)):
            return _Equality(own, wanted)
    return None


def _roots(node: Expression) -> list[object]:
    return [reference.steps[0] for reference in references(node)]


@Remembered
def _index(collection: Value, node: For, own: Expression, rules: Evaluators) -> _Index:
    index = _Index(list(_entries(collection)), {}, [])
    names: dict[str, Value] = {}
    context = Context(rules, StaticScope(), names)
    for position, (key, item) in enumerate(index.entries):
        if node.key_name:
            names[node.key_name] = key
        names[node.value_name] = item
        value = _attempt(own, context)
        (index.positions.setdefault(value, []) if type(value) in _INDEXED else index.others).append(position)
    return index


def _attempt(node: Expression, context: Context) -> Value:
    try:
        return context.evaluate(node)
    except Error:
        return Unknown()  # the loop meets the error again, in its turn
