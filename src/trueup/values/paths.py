"""Reaching into a value by a path."""

from __future__ import annotations

from trueup.values.model import List, Map, Object, Path, Set, Unknown, Value


def at(value: Value, path: Path) -> Value:
    """Null where the path leads nowhere. It stops at an unknown, and at a set, whose elements have no key."""
    for step in path:
        if isinstance(value, Unknown | Set):
            break
        value = value[step] if has(value, step) else None
    return value


def has(container: Value, key: str | int) -> bool:
    if isinstance(container, dict):
        return key in container
    return isinstance(container, tuple) and isinstance(key, int) and 0 <= key < len(container)


def with_items(container: Value, changes: dict[str | int, Value]) -> Value:
    if isinstance(container, tuple):
        items = [changes.get(index, item) for index, item in enumerate(container)]
        return List(items, container.element) if isinstance(container, List) else tuple(items)
    merged = {key: changes.get(key, item) for key, item in container.items()}
    if isinstance(container, Object):
        return Object(merged, container.type)
    return Map(merged, container.element) if isinstance(container, Map) else merged
