"""Taking marks off a value, and putting them back."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import or_

from trueup.values.memo import Remembered, is_large
from trueup.values.model import EPHEMERAL, SENSITIVE, Marks, Path, Sensitive, Set, Value
from trueup.values.ops import children, contains, rebuild
from trueup.values.paths import has, with_items


def is_sensitive(value: Value) -> bool:
    """Whether it has a mark of either kind, at any depth."""
    return contains(value, Sensitive)


def is_ephemeral(value: Value) -> bool:
    return bool(marks_in(value) & EPHEMERAL)


def marks_in(value: Value) -> Marks:
    """Those at any depth."""
    if not is_sensitive(value):
        return 0
    value, marks = unwrap(value)
    return marks | (_marks_in_large(value) if is_large(value) else _marks_inside(value))


def _marks_inside(value: Value) -> Marks:
    return reduce(or_, map(marks_in, children(value)), 0)


_marks_in_large = Remembered(_marks_inside)


def unwrap(value: Value) -> tuple[Value, Marks]:
    """The value without its outermost marks, and those."""
    return (value.value, value.marks) if type(value) is Sensitive else (value, 0)


def wrap(value: Value, marks: Marks) -> Value:
    return Sensitive(value, marks) if marks else value


def unmark(value: Value) -> tuple[Value, tuple[Path, ...]]:
    if not is_sensitive(value):
        return value, ()
    return plain(value), tuple(paths_with(value, SENSITIVE | EPHEMERAL))


def plain(value: Value) -> Value:
    """The value without a mark at any depth."""
    if isinstance(value, Sensitive):
        value = value.value
    if not is_sensitive(value):
        return value
    return _rebuild_large(value, plain) if is_large(value) else rebuild(value, plain)


_rebuild_large = Remembered(rebuild)


def paths_with(value: Value, marks: Marks, path: Path = ()) -> Iterable[Path]:
    value, own = unwrap(value)
    if marks & (own | marks_in(value) if isinstance(value, Set) else own):
        yield path
    if isinstance(value, dict):
        for key in sorted(value):
            yield from paths_with(value[key], marks, (*path, key))
    elif isinstance(value, tuple) and not isinstance(value, Set):
        for index, item in enumerate(value):
            yield from paths_with(item, marks, (*path, index))


def mark(value: Value, paths: Iterable[Path]) -> Value:
    """As sensitive. Paths that lead nowhere are skipped. One that leads into a set marks the set."""
    inner, marks = unwrap(value)
    below: dict[str | int, list[Path]] = {}
    for path in paths:
        if not path or isinstance(inner, Set):
            marks |= SENSITIVE
        elif has(inner, path[0]):
            below.setdefault(path[0], []).append(path[1:])
    if below:
        inner = with_items(inner, {key: mark(inner[key], rest) for key, rest in below.items()})
    return wrap(inner, marks)
