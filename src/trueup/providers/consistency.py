"""What a provider has promised: its plan follows the configuration, and its result follows its plan."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.config.schema import Field, Nested, Schema
from trueup.providers.proposal import objects_in, with_objects
from trueup.values.model import List, Map, Null, Object, Path, Set, Unknown, Value
from trueup.values.ops import equal, is_known, is_null, type_of
from trueup.values.types import DYNAMIC, Primitive


def incompatible(schema: Schema, planned: Object | None, actual: Object | None) -> list[Path]:
    """Where `actual` is not what `planned` could have turned into."""
    if planned is None or actual is None:
        return [] if planned is actual else [()]
    return [
        path
        for name in schema.type.attributes
        if not _plainly_same(planned[name], actual[name])
        for path in _departures(planned[name], actual[name], (name,))
    ]


def _plainly_same(planned: Value, actual: Value) -> bool:
    """True of most attributes, which then need no walk."""
    return planned is actual or (
        type(planned) is type(actual) and (type(planned) is str or not planned) and planned == actual
    )


def _departures(planned: Value, actual: Value, path: Path) -> Iterator[Path]:
    if planned is actual:
        return
    if isinstance(planned, Unknown):
        if not _resolves(planned, actual):
            yield path
    elif isinstance(planned, Set) and isinstance(actual, Set):
        if not _set_resolves(planned, actual):
            yield path
    elif isinstance(planned, dict) and isinstance(actual, dict) and planned.keys() == actual.keys():
        for key, item in planned.items():
            yield from _departures(item, actual[key], (*path, key))
    elif isinstance(planned, tuple) and isinstance(actual, tuple) and len(planned) == len(actual):
        for index, item in enumerate(planned):
            yield from _departures(item, actual[index], (*path, index))
    elif not equal(planned, actual):
        yield path


def _resolves(planned: Unknown, actual: Value) -> bool:
    if actual is None or isinstance(actual, Null):
        return not planned.not_null
    # Both sides were read against one schema, so types can only part under a dynamic attribute.
    if planned.type is DYNAMIC or not isinstance(planned.type, Primitive):
        return True
    return type_of(actual) in (planned.type, DYNAMIC)


def _set_resolves(planned: Set, actual: Set) -> bool:
    """Elements may merge as they become known, so a set can shrink but never grow."""
    if equal(planned, actual):
        return True
    if len(actual) > len(planned):
        return False

    def fits(before: Value, after: Value) -> bool:
        return next(_departures(before, after, ()), None) is None

    # Strings are matched by hash, which keeps a large set of them cheap.
    same = {item for item in planned if isinstance(item, str)} & {i for i in actual if isinstance(i, str)}

    def rest(items: Set) -> list[Value]:
        return [item for item in items if not (isinstance(item, str) and item in same)]

    return all(any(fits(before, after) for after in actual) for before in rest(planned)) and all(
        any(fits(before, after) for before in planned) for after in rest(actual)
    )


def unfaithful(schema: Schema, prior: Value, config: Value, planned: Value, path: Path = ()) -> list[Path]:
    """Where a plan has neither the configured nor the prior value, and the provider had no say."""
    if not (isinstance(config, dict) and isinstance(planned, dict)):
        return [] if alike(config, planned) else [path]
    found: list[Path] = []
    for name in schema.type.attributes:
        before = prior[name] if isinstance(prior, dict) else None
        values = before, config[name], planned[name]
        if name in schema.blocks:
            if schema.blocks[name].computed and config[name] is None:
                continue
            found += _unfaithful_nested(schema.blocks[name], *values, (*path, name))
        else:
            found += _unfaithful_field(schema.fields[name], *values, (*path, name))
    return found


def _unfaithful_field(field: Field, prior: Value, config: Value, planned: Value, path: Path) -> list[Path]:
    if is_null(config):
        return [] if field.computed or is_null(planned) else [path]
    if alike(config, planned) or (not is_null(prior) and equal(prior, planned)):
        return []
    return _unfaithful_nested(field.nested, prior, config, planned, path) if field.nested else [path]


def _unfaithful_nested(nested: Nested, prior: Value, config: Value, planned: Value, path: Path) -> list[Path]:
    if nested.nesting in ("single", "group"):
        return unfaithful(nested.schema, prior, config, planned, path)
    if not (isinstance(config, tuple | dict) and isinstance(planned, tuple | dict)):
        return [] if alike(config, planned) else [path]
    if nested.nesting == "set":
        # Elements have no identity to pair them by, and unknown ones may merge.
        return [path] if is_known(config) and len(planned) != len(config) else []
    before, wanted, got = _keyed(prior), _keyed(config), _keyed(planned)
    if wanted.keys() != got.keys():
        return [path]
    return [
        found
        for key in wanted
        for found in unfaithful(nested.schema, before.get(key), wanted[key], got[key], (*path, key))
    ]


def _keyed(value: Value) -> dict[str | int, Value]:
    if isinstance(value, tuple):
        return dict(enumerate(value))
    return dict(value) if isinstance(value, dict) else {}


def alike(a: Value, b: Value) -> bool:
    """Equal, with unknowns in the same places."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return isinstance(a, Unknown) and isinstance(b, Unknown)
    if isinstance(a, Set) and isinstance(b, Set):
        return all(any(alike(x, y) for y in b) for x in a) and all(any(alike(x, y) for x in a) for y in b)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(alike(a[key], b[key]) for key in a)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(alike, a, b))
    return equal(a, b)


def with_empty_blocks(schema: Schema, value: Object) -> Object:
    """Old providers read an absent list of blocks as null, where a configuration has an empty one."""
    changes: dict[str, Value] = {}
    for name, block in schema.blocks.items():
        if value[name] is None and block.nesting in ("list", "set"):
            changes[name] = (List if block.nesting == "list" else Set)((), block.schema.type)
        elif value[name] is None and block.nesting == "map":
            changes[name] = Map({}, block.schema.type)
        elif block.schema.blocks and (inner := objects_in(block, value[name])):
            mended = [with_empty_blocks(block.schema, item) for item in inner]
            changes[name] = with_objects(block, value[name], mended)
    return value.replace(changes) if changes else value
