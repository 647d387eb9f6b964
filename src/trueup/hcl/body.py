"""Reading a body in either syntax."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Expression,
    JsonObject,
    Literal,
    ObjectLiteral,
    Repeated,
    TupleLiteral,
)
from trueup.values.model import Path


def content(body: Body, block_labels: Mapping[str, int]) -> tuple[dict[str, Attribute], list[Block]]:
    """The attributes and blocks, which the caller must not change.

    In JSON, the properties named in `block_labels` are blocks with that many labels.
    """
    if not body.is_json:
        return body.attributes, body.blocks
    attributes, blocks = {}, list(body.blocks)
    for name, attribute in body.attributes.items():
        value = attribute.expression
        if name in block_labels:
            for each in value.items if isinstance(value, Repeated) else (value,):
                blocks += _blocks(name, (), block_labels[name], each, attribute.range)
        elif isinstance(value, Repeated):
            raise Error(
                "Duplicate argument",
                f'"{name}" is already set on line {attribute.range.line}. Remove one of the two.',
                value.items[1].range,
            )
        else:
            attributes[name] = attribute
    return attributes, blocks


def json_body(value: Expression) -> Body:
    """The body that a JSON object, or an array of them, stands for."""
    found: dict[str, list[tuple[Expression, Expression]]] = {}
    for name, key, item in _properties(value, "the arguments and blocks"):
        if name != "//":
            found.setdefault(name, []).append((key, item))
    attributes = {}
    for name, pairs in found.items():
        key, item = pairs[0]
        if len(pairs) > 1:
            item = Repeated(item.range, tuple(each for _, each in pairs))
        attributes[name] = Attribute(name, item, Range(key.range.source, key.range.start, item.range.end))
    return Body(attributes, [], value.range._replace(end=value.range.start + 1), is_json=True)


def _blocks(
    type: str, labels: tuple[str, ...], wanted: int, value: Expression, range: Range
) -> Iterator[Block]:
    if len(labels) < wanted:
        properties = list(_properties(value, f'the labels of "{type}" blocks'))
        if not properties:
            raise Error(
                "Missing block label", f'A "{type}" block needs a property here, as its label.', range
            )
        for label, key, item in properties:
            yield from _blocks(type, (*labels, label), wanted, item, key.range)
    elif not _is_null(value):
        for item in value.items if isinstance(value, TupleLiteral) else (value,):
            if _is_null(item):
                raise Error("Incorrect JSON value type", "Expected a JSON object, not null.", item.range)
            yield Block(type, labels, json_body(item), range)


def _properties(value: Expression, meaning: str) -> Iterator[tuple[str, Expression, Expression]]:
    if _is_null(value):
        return
    for item in value.items if isinstance(value, TupleLiteral) else (value,):
        if not isinstance(item, JsonObject):
            raise Error("Incorrect JSON value type", f"Expected a JSON object with {meaning}.", item.range)
        for key, each in item.pairs:
            assert isinstance(key, Literal)
            yield key.value, key, each


def _is_null(value: Expression) -> bool:
    return isinstance(value, Literal) and value.value is None


def find_range(body: Body, path: Path) -> Range | None:
    """The place that comes closest to an attribute path, or None if its first step is not written."""
    if not path:
        return None
    name, rest = path[0], path[1:]
    if isinstance(name, str) and (attribute := body.attributes.get(name)):
        return _range_within(attribute.expression, rest) or attribute.range
    blocks = [b for b in body.blocks if b.type == name or (b.type == "dynamic" and b.labels == (name,))]
    if not blocks:
        return None
    block = blocks[0]
    if rest and isinstance(index := rest[0], int):
        rest = rest[1:]
        if 0 <= index < len(blocks) and all(b.type == name for b in blocks[:index]):
            block = blocks[index]
    inner = block.body
    if block.type != name:
        inner = next((b.body for b in inner.blocks if b.type == "content"), inner)
    return find_range(inner, rest) or block.range


def _range_within(expression: Expression, path: Path) -> Range | None:
    range = None
    for step in path:
        if (
            isinstance(expression, TupleLiteral)
            and isinstance(step, int)
            and 0 <= step < len(expression.items)
        ):
            expression = expression.items[step]
        elif isinstance(expression, JsonObject) and step == 0:
            continue  # a lone block needs no array around it
        elif isinstance(expression, ObjectLiteral) and (
            values := [v for k, v in expression.pairs if isinstance(k, Literal) and k.value == step]
        ):
            expression = values[-1]
        else:
            break
        range = expression.range
    return range
