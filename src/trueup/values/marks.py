"""Taking sensitive marks off a value, and putting them back."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.values.model import Path, Sensitive, Set, Value
from trueup.values.ops import contains, rebuild
from trueup.values.paths import has, with_items


def is_sensitive(value: Value) -> bool:
    return contains(value, Sensitive)


def unmark(value: Value) -> tuple[Value, tuple[Path, ...]]:
    if not is_sensitive(value):
        return value, ()
    return plain(value), tuple(_paths(value, ()))


def plain(value: Value) -> Value:
    """The value without a mark at any depth."""
    if isinstance(value, Sensitive):
        value = value.value
    return rebuild(value, plain) if is_sensitive(value) else value


def _paths(value: Value, path: Path) -> Iterable[Path]:
    if isinstance(value, Sensitive) or (isinstance(value, Set) and is_sensitive(value)):
        yield path
    if isinstance(value, Sensitive):
        value = value.value
    if isinstance(value, dict):
        for key in sorted(value):
            yield from _paths(value[key], (*path, key))
    elif isinstance(value, tuple) and not isinstance(value, Set):
        for index, item in enumerate(value):
            yield from _paths(item, (*path, index))


def mark(value: Value, paths: Iterable[Path]) -> Value:
    """Paths that lead nowhere are skipped. One that leads into a set marks the set."""
    here = isinstance(value, Sensitive)
    inner = value.value if here else value
    below: dict[str | int, list[Path]] = {}
    for path in paths:
        if not path or isinstance(inner, Set):
            here = True
        elif has(inner, path[0]):
            below.setdefault(path[0], []).append(path[1:])
    if below:
        inner = with_items(inner, {key: mark(inner[key], rest) for key, rest in below.items()})
    return Sensitive(inner) if here else inner
