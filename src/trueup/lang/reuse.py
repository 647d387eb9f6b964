"""Gives an expression's last result again, for as long as all that it read is the same.

In `merge(local.a, local.b)[each.key]`, only the index is then worked out for each instance.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Call, Expression, For, Steps
from trueup.hcl.walk import descendants
from trueup.lang.context import Context
from trueup.lang.functions import is_pure
from trueup.lang.references import references
from trueup.lang.scope import Host, Reference, Scope
from trueup.values.memo import is_unchanged
from trueup.values.model import Value

Rule = Callable[[Any, Context], Value]

_TRIAL = 4  # evaluations before a node is looked into, as most have no more
_LONGEST_PAUSE = 32
_UNBOUND = object()


class _Read(NamedTuple):
    reference: Reference
    value: Value
    steps: int


class _Recorder:
    """A scope that notes what is read from it, in order."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.reads: dict[Steps, _Read] = {}
        self.is_complete = True

    @property
    def host(self) -> Host:
        return self._scope.host

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        try:
            value, steps = self._scope.lookup(reference)
        except Error:
            self.is_complete = False  # `try` may go on without it
            raise
        self.reads[reference.steps] = _Read(reference, value, steps)
        return value, steps

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        return self._scope.call(name, arguments, range)


class _Evaluation(NamedTuple):
    names: dict[str, Value]
    reads: list[_Read]
    result: Value
    on_call: object

    def holds(self, context: Context) -> bool:
        """It stops at the first difference, so it reads nothing that evaluating would not."""
        if context.scope.host.on_call is not self.on_call:
            return False
        # Whoever hears the calls tells equal strings apart by their identity.
        is_same = operator.is_ if self.on_call else is_unchanged
        for name, value in self.names.items():
            if not is_same(value, context.names.get(name, _UNBOUND)):
                return False
        try:
            for read in self.reads:
                value, steps = context.scope.lookup(read.reference)
                if steps != read.steps or not is_same(read.value, value):
                    return False
        except Error:
            return False
        return True


class _Memo:
    __slots__ = ("has_loop", "is_pure", "last", "next_pause", "pause", "roots")

    def __init__(self, node: Expression) -> None:
        nodes = descendants(node)
        self.is_pure = all(is_pure(each.name) for each in nodes if isinstance(each, Call))
        self.has_loop = any(isinstance(each, For) for each in nodes)
        self.roots = {str(reference.steps[0]) for reference in references(node)}
        self.last: _Evaluation | None = None
        # A node that reads something else each time is left alone for longer and longer.
        self.pause = self.next_pause = 0

    def evaluate(self, rule: Rule, node: Expression, context: Context) -> Value:
        if last := self.last:
            if last.holds(context):
                self.next_pause = 0
                return last.result
            self.last = None
            self.pause, self.next_pause = self.next_pause, min(2 * self.next_pause + 2, _LONGEST_PAUSE)
            if self.pause:
                return rule(node, context)
        recorder = _Recorder(context.scope)
        result = rule(node, Context(context.rules, recorder, context.names, context.loops))
        if recorder.is_complete:
            names = {root: context.names.get(root, _UNBOUND) for root in self.roots}
            self.last = _Evaluation(names, list(recorder.reads.values()), result, recorder.host.on_call)
        return result


def reusing(rule: Rule) -> Rule:
    """For nodes with a `memo`. That counts their first evaluations, and then holds a `_Memo`."""

    def evaluate(node: Any, context: Context) -> Value:
        memo = node.memo
        if type(memo) is int:
            node.memo = memo + 1 if memo < _TRIAL else _Memo(node)
        elif memo.pause > 0:
            memo.pause -= 1
        # The turns of a loop inside another must be counted, or its result could outgrow any memory.
        elif memo.is_pure and not (memo.has_loop and context.loops):
            return memo.evaluate(rule, node, context)
        return rule(node, context)

    return evaluate
