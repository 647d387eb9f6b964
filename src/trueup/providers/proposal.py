"""The proposed new state: what an object would be if the provider had no opinion."""

from __future__ import annotations

from trueup.config.schema import Nested, Schema
from trueup.values.model import List, Map, Object, Set, Unknown, Value
from trueup.values.ops import equal, make_set


def proposed(schema: Schema, prior: Object | None, config: Object) -> Object:
    """The configuration, with the prior value of each computed attribute that it leaves unset."""
    if prior is None:
        return config
    values = dict(config)
    for name, field in schema.fields.items():
        if field.computed and config[name] is None:
            # Only the user can have written such data, so they have now removed it.
            removed = field.optional and field.nested and _holds_arguments(field.nested, prior[name])
            values[name] = None if removed else prior[name]
        elif field.nested:
            values[name] = _proposed_nested(field.nested, prior[name], config[name])
    for name, block in schema.blocks.items():
        values[name] = _proposed_nested(block, prior[name], config[name])
    return Object(values, schema.type)


def unknown_computed(schema: Schema, config: Object) -> Object:
    """The configuration, with an unknown for each computed attribute that it leaves unset."""
    values = dict(config)
    for name, field in schema.fields.items():
        if field.computed and config[name] is None:
            values[name] = Unknown(field.type)
    for name, nested in nested_members(schema).items():
        inner = [unknown_computed(nested.schema, item) for item in objects_in(nested, config[name])]
        if inner:
            values[name] = with_objects(nested, config[name], inner)
    return Object(values, schema.type)


def with_computed_blocks_unset(schema: Schema, config: Object) -> Object:
    """A null, in place of no blocks, tells the provider that it may compute them."""
    changes: dict[str, Value] = {}
    for name, block in schema.blocks.items():
        if block.computed and isinstance(config[name], tuple | dict) and not config[name]:
            changes[name] = None
        elif block.schema.blocks and (items := objects_in(block, config[name])):
            inner = [with_computed_blocks_unset(block.schema, item) for item in items]
            changes[name] = with_objects(block, config[name], inner)
    return config.replace(changes) if changes else config


def nested_members(schema: Schema) -> dict[str, Nested]:
    """Nested blocks and nested attributes alike."""
    return {**{name: f.nested for name, f in schema.fields.items() if f.nested}, **schema.blocks}


def objects_in(nested: Nested, value: Value) -> list[Object]:
    """The objects that a nested member holds, leaving out nulls and unknowns."""
    return [item for item in _items(nested, value) if isinstance(item, dict)]  # type: ignore[misc]


def with_objects(nested: Nested, value: Value, objects: list[Object]) -> Value:
    """The value with what `objects_in` gave replaced, one for one."""
    fresh = iter(objects)
    return _rebuilt(nested, value, [next(fresh) if isinstance(i, dict) else i for i in _items(nested, value)])


def _items(nested: Nested, value: Value) -> list[Value]:
    if value is None or isinstance(value, Unknown):
        return []
    if nested.nesting in ("single", "group"):
        return [value]
    return list(value.values() if nested.nesting == "map" else value)


def _rebuilt(nested: Nested, like: Value, items: list[Value]) -> Value:
    element = nested.schema.type
    match nested.nesting:
        case "list":
            return List(items, element)
        case "set":
            return make_set(items, element)
        case "map":
            return Map(zip(like, items, strict=True), element)
    return items[0]


def _proposed_nested(nested: Nested, prior: Value, config: Value) -> Value:
    wanted, before = _items(nested, config), _items(nested, prior)
    if not wanted or not before:
        return config
    if nested.nesting == "map":
        partners = [prior.get(key) for key in config]
    elif nested.nesting == "set":
        partners = [_take_match(nested.schema, before, item) for item in wanted]
    else:
        partners = (before + [None] * len(wanted))[: len(wanted)]
    items = [
        proposed(nested.schema, partner, item) if isinstance(item, Object) else item
        for partner, item in zip(partners, wanted, strict=True)
    ]
    return _rebuilt(nested, config, items)


def _take_match(schema: Schema, unused: list[Value], config: Value) -> Value:
    for index, candidate in enumerate(unused):
        if _could_come_from(schema, candidate, config):
            return unused.pop(index)
    return None


def _could_come_from(schema: Schema, prior: Value, config: Value) -> bool:
    """Whether they differ only in computed attributes that the configuration leaves unset."""
    if not (isinstance(prior, dict) and isinstance(config, dict)):
        return False
    nested = nested_members(schema)
    for name, wanted in config.items():
        field, had = schema.fields.get(name), prior[name]
        if (field and field.computed and wanted is None) or equal(had, wanted):
            continue
        inner = nested.get(name)
        if inner is None or isinstance(wanted, Set | Unknown):
            return False
        if inner.nesting == "map" and had and wanted:
            if had.keys() != wanted.keys():
                return False
            pairs = [(had[key], wanted[key]) for key in wanted]
        else:
            old, new = _items(inner, had), _items(inner, wanted)
            if len(old) != len(new):
                return False
            pairs = list(zip(old, new, strict=True))
        if not all(_could_come_from(inner.schema, a, b) for a, b in pairs):
            return False
    return True


def _holds_arguments(nested: Nested, value: Value) -> bool:
    return any(
        item[name] is not None
        and (not field.computed or (field.nested is not None and _holds_arguments(field.nested, item[name])))
        for item in objects_in(nested, value)
        for name, field in nested.schema.fields.items()
    )
