"""`ignore_changes`: the prior values are copied into the configuration before the provider sees it."""

from __future__ import annotations

from trueup.config.model import Lifecycle, MapKey
from trueup.config.schema import Schema
from trueup.diagnostics import Error, did_you_mean
from trueup.providers.proposal import nested_members, objects_in, with_objects
from trueup.values.model import Map, Object, Path, Set, Unknown, Value
from trueup.values.ops import type_of
from trueup.values.paths import has, with_items
from trueup.values.types import MapType


def check_ignored(lifecycle: Lifecycle, schema: Schema) -> None:
    for name, *_ in lifecycle.ignore_changes:
        if name not in schema.type.attributes:
            hint = did_you_mean(str(name), schema.type.attributes)
            raise Error(
                "Unsupported attribute", f'ignore_changes names "{name}", which this type lacks.{hint}'
            )


def ignored_config(lifecycle: Lifecycle, schema: Schema, prior: Object, config: Object) -> Object:
    return _arguments(schema, prior) if lifecycle.ignore_all else ignored(lifecycle, prior, config)


def ignored(lifecycle: Lifecycle, prior: Object, value: Object) -> Object:
    if lifecycle.ignore_all:
        return prior
    for path in lifecycle.ignore_changes:
        value = _copied(prior, value, path)
    return value


def ignored_marks(lifecycle: Lifecycle, prior: tuple[Path, ...], marks: tuple[Path, ...]) -> tuple[Path, ...]:
    """Marks go with the values."""

    def is_ignored(path: Path) -> bool:
        return lifecycle.ignore_all or any(path[: len(start)] == start for start in lifecycle.ignore_changes)

    return (*filter(is_ignored, prior), *(path for path in marks if not is_ignored(path)))


def _copied(prior: Value, value: Value, path: Path) -> Value:
    if not path:
        return prior
    step, rest = path[0], path[1:]
    like = prior if value is None else value
    if isinstance(step, MapKey) and not isinstance(type_of(like), MapType):
        return prior  # Terraform picks a key only out of a map, and ignores all of any other value
    if isinstance(value, Unknown | Set):
        return value
    if not rest and isinstance(step, str) and isinstance(like, Map):
        # A key's absence is kept as well as its value.
        items = {key: item for key, item in (value or {}).items() if key != step}
        if has(prior, step):
            items[str(step)] = prior[step]
        return Map(sorted(items.items()), like.element) if items or value is not None else None
    if has(prior, step) and has(value, step):
        return with_items(value, {step: _copied(prior[step], value[step], rest)})
    return value


def _arguments(schema: Schema, value: Object) -> Object:
    """The object without what only the provider can set."""
    changes: dict[str, Value] = {}
    for name, nested in nested_members(schema).items():
        if inner := objects_in(nested, value[name]):
            changes[name] = with_objects(nested, value[name], [_arguments(nested.schema, i) for i in inner])
    changes |= {name: None for name, field in schema.fields.items() if field.computed and not field.optional}
    return value.replace(changes)
