"""Remembers what was worked out from a large value, which each instance of a block may read in turn.

A value never changes once it is built, so its identity can stand for it.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Generic, TypeVar

from trueup.values.model import AbsentText, Null, Sensitive, Value

Result = TypeVar("Result")

LARGE = 32  # elements; fewer are quicker to go through again
LONG = 1024  # characters
_CAPACITY = 128
_BY_IDENTITY = (tuple, dict, Sensitive, Null, AbsentText, Decimal)  # `==` is slow for these, or too lenient

_all_results: list[OrderedDict[object, Any]] = []


class _UnderWay(threading.local):
    size = 0  # of the value that this thread is going through


class Remembered(Generic[Result]):
    """A pure function, with its latest results. Threads may share it: a race only costs time."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._results: OrderedDict[object, tuple[Result, object]] = OrderedDict()
        self._under_way = _UnderWay()
        _all_results.append(self._results)

    def __call__(self, *arguments: Any) -> Result:
        key = tuple(
            [id(each) if isinstance(each, _BY_IDENTITY) else (type(each), each) for each in arguments]
        )
        entry = self._results.pop(key, None)
        if entry is None:
            size = len(arguments[0]) if isinstance(arguments[0], tuple | dict) else LARGE
            enclosing = self._under_way.size
            if size <= enclosing:  # or the many parts of one value would push out all else
                return self._function(*arguments)
            self._under_way.size = size
            try:
                entry = self._function(*arguments), arguments  # kept, so that their ids are not reused
            finally:
                self._under_way.size = enclosing
        self._results[key] = entry
        if len(self._results) > _CAPACITY:
            self._results.popitem(last=False)
        return entry[0]


def forget_results() -> None:
    """For a process that goes on to other values, as each result keeps its arguments in memory."""
    for results in _all_results:
        results.clear()


def is_large(value: object) -> bool:
    if isinstance(value, str):
        return len(value) >= LONG
    return isinstance(value, (tuple, dict)) and len(value) >= LARGE


def is_unchanged(old: Value, new: Value) -> bool:
    """Whether one can stand for the other, as far as that can be told at once."""
    return old is new or (type(old) is type(new) and type(old) in (str, int) and old == new)
