"""Evaluates a block's body against a schema."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from types import MappingProxyType

from trueup.config.dynamic import Names, expand, iterator_name, json_iterators
from trueup.config.schema import Field, Nested, Schema
from trueup.diagnostics import Diagnostic, Error, Range, did_you_mean
from trueup.hcl.body import content
from trueup.hcl.syntax import Attribute, Block, Body, Literal
from trueup.lang.evaluate import evaluate
from trueup.lang.references import references
from trueup.lang.scope import Reference, Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.depth import check_depth
from trueup.values.marks import marks_in, plain, unwrap, wrap
from trueup.values.model import List, Map, Object, Path, Unknown, Value
from trueup.values.ops import bare, is_null, make_set, origins
from trueup.values.types import (
    BOOL,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    Type,
    is_exact,
)

_NO_NAMES: Names = MappingProxyType({})
_CLASSES: Mapping[Type, type] = {STRING: str, NUMBER: int, BOOL: bool}


def decode(body: Body, schema: Schema, scope: Scope, names: Names = _NO_NAMES) -> Object:
    """The body's value, with every attribute of the schema. Raises all of its errors at once."""
    errors: list[Diagnostic] = []
    value = _decode(body, _layout(schema), scope, names, errors)
    if errors:
        raise Error.of(errors)
    return value


def body_references(body: Body, bound: frozenset[str] = frozenset()) -> list[Reference]:
    found: list[Reference] = []
    for attribute in body.attributes.values():
        if type(attribute.expression) is not Literal:
            hidden = bound | json_iterators(attribute.name, attribute.expression) if body.is_json else bound
            found += references(attribute.expression, hidden)
    for block in body.blocks:
        if block.type != "dynamic" or not block.labels:
            found += body_references(block.body, bound)
            continue
        attributes, inner = content(block.body, {"content": 0})
        inside = bound | {iterator_name(block, attributes)}
        for name, attribute in attributes.items():
            if name != "iterator":
                found += references(attribute.expression, bound if name == "for_each" else inside)
        for child in inner:
            found += body_references(child.body, inside)
    return found


def sensitive_paths(schema: Schema, value: Value) -> tuple[Path, ...]:
    """The paths in an unmarked value that the schema itself declares sensitive."""
    if not schema.has_secrets or not isinstance(value, dict):
        return ()
    layout = _layout(schema)
    paths: list[Path] = [(name,) for name in layout.secrets]
    for name, nested in layout.nested_secrets.items():
        for steps, item in _items(nested, value.get(name)):
            inner = sensitive_paths(nested.schema, item)
            if inner and nested.nesting == "set":  # an element of a set has no path
                paths.append((name,))
                break
            paths += [(name, *steps, *path) for path in inner]
    return tuple(paths)


class _Layout:
    """What decoding needs to know of a schema, worked out once."""

    def __init__(self, schema: Schema) -> None:
        fields = schema.fields
        self.schema = schema
        self.type = schema.type
        self.empty = {name: _empty(schema.blocks.get(name)) for name in self.type.attributes}
        self.settable = {name: _constraint(f) for name, f in fields.items() if f.required or f.optional}
        self.plain = {  # by name, the class of a value that needs neither conversion nor check
            name: _CLASSES[t]
            for name, t in self.settable.items()
            if isinstance(t, Primitive) and t in _CLASSES
        }
        self.open = {name for name, field in fields.items() if not is_exact(field.type)}
        self.required = [name for name, field in fields.items() if field.required]
        self.required_blocks = [name for name, nested in schema.blocks.items() if nested.min_items]
        self.labels = {name: int(n.nesting == "map") for name, n in schema.blocks.items()} | {"dynamic": 1}
        self.secrets = sorted(name for name, field in fields.items() if field.sensitive)
        inner = {name: f.nested for name, f in fields.items() if f.nested and not f.sensitive}
        self.nested_secrets = {
            name: n for name, n in sorted({**inner, **schema.blocks}.items()) if n.schema.has_secrets
        }


# Bounded, as a watch gets new schemas each time that it restarts a provider.
_layout = lru_cache(maxsize=2048)(_Layout)


def _empty(nested: Nested | None) -> Value:
    if nested is None or nested.nesting == "single":
        return None
    if nested.nesting == "group":
        return Object(_layout(nested.schema).empty, nested.schema.type)
    return _collect(nested, [])


def _constraint(field: Field) -> Type:
    """The type to convert to: a nested attribute may leave out what it does not require."""
    if field.nested is None:
        return field.type
    fields = field.nested.schema.fields
    inner = ObjectType(
        {name: _constraint(fields[name]) for name in sorted(fields)},
        frozenset(name for name in fields if not fields[name].required),
    )
    wrappers: dict[str, Type] = {"list": ListType(inner), "set": SetType(inner), "map": MapType(inner)}
    return wrappers.get(field.nested.nesting, inner)


@cache
def _as_blocks(type: Type) -> Nested | None:
    """Older providers let a list or set of objects be written as blocks."""
    if not isinstance(type, ListType | SetType) or not isinstance(type.element, ObjectType):
        return None
    schema = Schema({name: Field(t, optional=True) for name, t in type.element.attributes.items()})
    return Nested(schema, "list" if isinstance(type, ListType) else "set")


def _decode(body: Body, layout: _Layout, scope: Scope, names: Names, errors: list[Diagnostic]) -> Object:
    result = Object(layout.empty, layout.type)
    attributes: Mapping[str, Attribute] = body.attributes
    blocks = body.blocks
    if body.is_json:
        attributes, blocks = content(body, layout.labels)
    classes = layout.plain
    for name, attribute in attributes.items():
        expression = attribute.expression
        if type(expression) is Literal and type(expression.value) is classes.get(name):
            result[name] = expression.value
            continue
        try:
            result[name] = _argument(attribute, layout, scope, names)
        except Error as error:
            errors += error.diagnostics
    if blocks or layout.required_blocks:
        groups: dict[str, list[Block]] = {name: [] for name in layout.required_blocks}
        for block in blocks:
            name = block.labels[0] if block.type == "dynamic" and block.labels else block.type
            groups.setdefault(name, []).append(block)
        for name, group in groups.items():
            try:
                nested = _nested(name, group, layout, attributes)
                value = _blocks(name, group, nested, body.range, scope, names, errors)
                # A dynamic block that makes nothing leaves the default: null, if it stands for an argument.
                if value != ():
                    result[name] = value
            except Error as error:
                errors += error.diagnostics
    for name in layout.required:
        if result[name] is None and name not in attributes:
            detail = f'The argument "{name}" is required, but no definition was found.'
            errors.append(Diagnostic("Missing required argument", detail, body.range))
    return result


def _argument(attribute: Attribute, layout: _Layout, scope: Scope, names: Names) -> Value:
    name, expression = attribute.name, attribute.expression
    field = layout.schema.fields.get(name)
    if field is None:
        hint = did_you_mean(name, layout.settable)
        # Old arguments that became blocks: weight, failover and vpc_id, for example.
        stem = name.removesuffix("_id")
        if successor := next((block for block in layout.schema.blocks if block.startswith(stem)), None):
            hint = hint or f' Did you mean a block of type "{successor}"?'
        if name in layout.schema.blocks:
            hint = f' Did you mean to define a block of type "{name}"? Then leave out the equals sign.'
        detail = f'An argument named "{name}" is not expected here.{hint or _if_later(layout.schema)}'
        raise Error("Unsupported argument", detail, attribute.range)
    value = evaluate(expression, scope, names)
    if type(value) is layout.plain.get(name):
        return value
    if name in layout.open:
        check_depth(value, expression.range)
    try:
        converted = convert(value, layout.settable.get(name, field.type))
    except ConversionError as error:
        detail = f'Inappropriate value for attribute "{name}": {error}.{_brackets(value, field.type)}'
        raise Error("Incorrect attribute value type", detail, expression.range) from None
    if field.nested or name not in layout.settable:
        _check_settable(name, field, plain(converted), attribute.range)
    return bare(converted)


def _if_later(schema: Schema) -> str:
    if not schema.follows:
        return ""
    return f'\ntrueup knows those of {schema.follows}. If a later one has it, run "trueup init -upgrade".'


def _brackets(value: Value, type: Type) -> str:
    """Advice, where one pair of brackets more or less would make the value fit."""
    attempts: list[tuple[Value, str]] = [((value,), " Put it in brackets, to make a list.")]
    if isinstance(value, tuple) and len(value) == 1:
        attempts.append((value[0], " Leave out the brackets around it."))
    for attempt, advice in attempts:
        with suppress(ConversionError):
            convert(attempt, type)
            return advice
    return ""


def _check_settable(name: str, field: Field, value: Value, range: Range) -> None:
    if is_null(value):
        return
    if not (field.required or field.optional):
        detail = f'The provider decides the value of "{name}", so it cannot be set. Remove it.'
        raise Error("Value for unconfigurable attribute", detail, range)
    if field.nested:
        for _, item in _items(field.nested, value):
            for inner, inner_field in field.nested.schema.fields.items():
                _check_settable(inner, inner_field, item[inner], range)


def _items(nested: Nested, value: Value) -> Iterator[tuple[Path, Value]]:
    """The known objects in a nested value, each with its path."""
    items: list[tuple[Path, Value]] = []
    if nested.nesting in ("single", "group"):
        items = [((), value)]
    elif isinstance(value, dict):
        items = [((key,), item) for key, item in value.items()]
    elif isinstance(value, tuple):
        items = [((index,), item) for index, item in enumerate(value)]
    return (pair for pair in items if isinstance(pair[1], dict))


def _nested(name: str, group: list[Block], layout: _Layout, attributes: Mapping[str, Attribute]) -> Nested:
    if name in layout.schema.blocks:
        return layout.schema.blocks[name]
    field = layout.schema.fields.get(name)
    nested = _as_blocks(field.type) if field and not field.nested and name in layout.settable else None
    if nested and name not in attributes:
        return nested
    if nested:
        hint = f' "{name}" is already set as an argument.'
    elif field:
        hint = f' Did you mean to define argument "{name}"? Then assign it with an equals sign.'
    else:
        hint = did_you_mean(name, layout.schema.blocks) or _if_later(layout.schema)
    detail = f'Blocks of type "{name}" are not expected here.{hint}'
    raise Error("Unsupported block type", detail, group[0].range)


def _blocks(
    name: str,
    group: list[Block],
    nested: Nested,
    parent: Range,
    scope: Scope,
    names: Names,
    errors: list[Diagnostic],
) -> Value:
    """The value of all the blocks of one type, or () if there are none."""
    layout = _layout(nested.schema)
    items: list[tuple[Block, Value]] = []
    unknowns = []
    for written in group:
        for block, inner_names, for_each in expand(written, scope, names):
            if len(block.labels) != (nested.nesting == "map"):
                wanted = "one label, its key" if nested.nesting == "map" else "no labels"
                raise Error("Wrong number of block labels", f'A "{name}" block takes {wanted}.', block.range)
            value = _decode(block.body, layout, scope, inner_names, errors)
            if isinstance(for_each, Unknown):
                unknowns.append(for_each)
            items.append((block, wrap(value, unwrap(for_each)[1])))
    if unknowns:
        return Unknown(nested.type, origins(tuple(unknowns)))
    most = 1 if nested.nesting in ("single", "group") else nested.max_items
    if most and len(items) > most:
        detail = f'No more than {most} "{name}" blocks are allowed.'
        raise Error(f"Too many {name} blocks", detail, items[most][0].range)
    if len(items) < nested.min_items:
        detail = f'At least {nested.min_items} "{name}" blocks are required.'
        raise Error(f"Insufficient {name} blocks", detail, parent)
    return _collect(nested, items) if items else ()


def _collect(nested: Nested, items: list[tuple[Block, Value]]) -> Value:
    element = nested.schema.type
    values = tuple(value for _, value in items)
    if nested.nesting == "list":
        return List(values, element)
    if nested.nesting == "set":
        return wrap(make_set(plain(values), element), marks_in(values))
    if nested.nesting != "map":
        return values[0]
    result = Map({}, element)
    for block, value in items:
        if block.labels[0] in result:
            raise Error("Duplicate block", f'Another "{block.type}" block has the same label.', block.range)
        result[block.labels[0]] = value
    return result
