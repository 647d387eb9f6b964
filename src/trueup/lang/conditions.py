"""Splits the condition of a `for` into what reads the entry alone, and what does not read it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from trueup.hcl.syntax import Call, Expression, For, Operation, Unary
from trueup.hcl.walk import children, descendants
from trueup.lang.functions import is_pure
from trueup.lang.references import references

_BOOL_OPERATORS = {"==", "!=", "<", "<=", ">", ">=", "||", "!"}
_BOOL_FUNCTIONS = {"can", "contains", "endswith", "startswith", "strcontains"}


class Side(NamedTuple):
    compared: list[Expression]  # with `==`, each to the other side's at the same place
    others: list[Expression]  # all that the rest of the condition is made from


class Condition(NamedTuple):
    """If one of its comparisons is false and nothing in it has a mark, it is plainly false."""

    entry: Side
    outer: Side


@lru_cache(maxsize=256)
def split_condition(loop: For) -> Condition | None:
    """For one or more `==` between the entry and something else, joined by `&&` to other tests."""
    if loop.condition is None or not all(map(_may_be_skipped, descendants(loop.condition))):
        return None
    condition = Condition(Side([], []), Side([], []))
    for test in _joined_by_and(loop.condition):
        if pair := _equality(test, loop):
            condition.entry.compared.append(pair[0])
            condition.outer.compared.append(pair[1])
            continue
        if _reads_entry_alone(test, loop) or _ignores_entry(test, loop):
            test = Unary(test.range, "!", test)  # which fails unless it is a bool
        if not _gives_bool(test):
            return None
        pending: list[Expression] = [test]
        for part in pending:
            if _ignores_entry(part, loop):
                condition.outer.others.append(part)
            elif _reads_entry_alone(part, loop):
                condition.entry.others.append(part)
            elif isinstance(part, Operation | Unary | Call):
                pending += children(part)
            else:
                return None
    return condition if condition.entry.compared else None


def _may_be_skipped(node: Expression) -> bool:
    if isinstance(node, Call):
        return is_pure(node.name) and node.name.removeprefix("core::") != "sensitive"
    return not isinstance(node, For)  # its turns must be counted


def _joined_by_and(node: Expression) -> list[Expression]:
    tests, pending = [], [node]
    for part in pending:
        if sides := _sides(part, "&&"):
            pending += sides
        else:
            tests.append(part)
    return tests


def _equality(test: Expression, loop: For) -> tuple[Expression, Expression] | None:
    """With the entry's side first."""
    if sides := _sides(test, "=="):
        for first, second in (sides, sides[::-1]):
            if _reads_entry_alone(first, loop) and _ignores_entry(second, loop):
                return first, second
    return None


def _sides(node: Expression, operator: str) -> tuple[Expression, Expression] | None:
    """If this operator is the last to be applied."""
    if not isinstance(node, Operation) or node.rest[-1][0] != operator:
        return None
    before = node.rest[:-1]
    return Operation(node.range, node.first, before) if before else node.first, node.rest[-1][1]


def _gives_bool(node: Expression) -> bool:
    if isinstance(node, Operation):
        return node.rest[-1][0] in _BOOL_OPERATORS
    if isinstance(node, Unary):
        return node.operator in _BOOL_OPERATORS
    return isinstance(node, Call) and node.name in _BOOL_FUNCTIONS


def _reads_entry_alone(node: Expression, loop: For) -> bool:
    return _roots(node) <= {loop.key_name, loop.value_name}


def _ignores_entry(node: Expression, loop: For) -> bool:
    return _roots(node).isdisjoint({loop.key_name, loop.value_name})


def _roots(node: Expression) -> set[object]:
    return {reference.steps[0] for reference in references(node)}
