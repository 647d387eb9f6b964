"""Write-only arguments: a provider is given them, and no plan or state holds them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from trueup.config.schema import Nested, Schema
from trueup.providers.proposal import nested_members, objects_in, with_objects
from trueup.values.model import Object, Path, Value
from trueup.values.ops import find
from trueup.values.paths import at


def is_write_only(schema: Schema, path: Path) -> bool:
    """Whether the path leads to such an argument, or into one."""
    own, inner = _members(schema)
    if path and path[0] in own:
        return True
    nested = inner.get(str(path[0])) if path else None
    if nested is None:
        return False
    return is_write_only(nested.schema, path[1 if nested.nesting in ("single", "group") else 2 :])


def write_only_texts(schema: Schema, config: Object) -> Iterator[str]:
    own, inner = _members(schema)
    for name in own:
        yield from find(at(config, (name,)), str)
    for name, nested in inner.items():
        for item in objects_in(nested, config[name]):
            yield from write_only_texts(nested.schema, item)


def without_write_only(schema: Schema, value: Object) -> Object:
    """With a null for each. Where they are all null already, it is the same object."""
    own, inner = _members(schema)
    changes: dict[str, Value] = {name: None for name in own if value[name] is not None}
    for name, nested in inner.items():
        items = objects_in(nested, value[name])
        emptied = [without_write_only(nested.schema, item) for item in items]
        if any(new is not old for new, old in zip(emptied, items, strict=True)):
            changes[name] = with_objects(nested, value[name], emptied)
    return value.replace(changes) if changes else value


@lru_cache(maxsize=2048)
def _members(schema: Schema) -> tuple[list[str], dict[str, Nested]]:
    """Its own write-only arguments, and the other members that have one inside."""
    own = [name for name, field in schema.fields.items() if field.write_only]
    members = nested_members(schema).items()
    return own, {name: nested for name, nested in members if name not in own and any(_members(nested.schema))}
