"""Expands `dynamic` blocks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from trueup.diagnostics import Error
from trueup.hcl.body import content
from trueup.hcl.static import as_keyword, as_list, as_pairs
from trueup.hcl.syntax import Attribute, Block, Expression, Literal
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import unwrap, wrap
from trueup.values.model import Set, Unknown, Value
from trueup.values.ops import element, is_null
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING

Names: TypeAlias = Mapping[str, Value]


def expand(block: Block, scope: Scope, names: Names) -> Iterator[tuple[Block, Names, Value]]:
    """The blocks that one stands for, each with the names it sees and the `for_each` that made it.

    An unknown `for_each` gives one block, so that its content is still checked.
    """
    if block.type != "dynamic":
        yield block, names, None
        return
    attributes, inner = content(block.body, {"content": 0})
    _check(block, attributes, inner)
    iterator = iterator_name(block, attributes)
    expression = attributes["for_each"].expression
    for_each = evaluate(expression, scope, names)
    plain, marks = unwrap(for_each)
    for key, value in _pairs(plain, expression):
        each = {"key": wrap(key, marks), "value": wrap(value, marks)}
        inner_names = {**names, iterator: each}
        labels = _labels(attributes["labels"], scope, inner_names) if "labels" in attributes else ()
        made = Block(block.labels[0], labels, inner[0].body, block.range)
        yield made, inner_names, plain if isinstance(plain, Unknown) else for_each


def iterator_name(block: Block, attributes: Mapping[str, Attribute]) -> str:
    if "iterator" not in attributes:
        return block.labels[0]
    name = as_keyword(attributes["iterator"].expression)
    if name is None:
        raise Error("Invalid dynamic iterator name", "Give a bare name.", attributes["iterator"].range)
    return name


def json_iterators(name: str, expression: Expression) -> frozenset[str]:
    """The iterators declared anywhere in a JSON property, whose blocks are not known without a schema."""
    found: set[str] = set()
    for key, value in _properties(expression):
        if name == "dynamic":
            named = [as_keyword(inner) for word, inner in _properties(value) if word == "iterator"]
            found.update(filter(None, named or [key]))
        found |= json_iterators(key, value)
    return frozenset(found)


def _properties(expression: Expression) -> Iterator[tuple[str, Expression]]:
    for item in as_list(expression) or ():
        yield from _properties(item)
    for key, value in as_pairs(expression) or ():
        yield str(key.value) if isinstance(key, Literal) else "", value


def _check(block: Block, attributes: Mapping[str, Attribute], inner: list[Block]) -> None:
    if len(block.labels) != 1:
        raise Error("Invalid dynamic block", "It takes one label: the type of block to make.", block.range)
    for name, attribute in attributes.items():
        if name not in ("for_each", "iterator", "labels"):
            detail = f'An argument named "{name}" is not expected here. Put it in the "content" block.'
            raise Error("Unsupported argument", detail, attribute.range)
    if "for_each" not in attributes:
        raise Error("Missing required argument", 'A dynamic block needs "for_each".', block.range)
    if [(child.type, child.labels) for child in inner] != [("content", ())]:
        raise Error("Invalid dynamic block", 'It must hold exactly one block, named "content".', block.range)


def _pairs(collection: Value, expression: Expression) -> list[tuple[Value, Value]]:
    if isinstance(collection, Unknown) and collection.type not in (STRING, NUMBER, BOOL):
        return [(Unknown(DYNAMIC, collection.origins), Unknown(DYNAMIC, collection.origins))]
    if isinstance(collection, Set):
        return [(item, item) for item in collection]
    if isinstance(collection, tuple):
        return [(index, element(collection, index)) for index in range(len(collection))]
    if isinstance(collection, dict):
        return [(key, element(collection, key)) for key in sorted(collection)]
    kind = "null" if is_null(collection) else "a single value"
    detail = f"Cannot use {kind} in for_each. Give a list, a set or a map, which may be empty."
    raise Error("Invalid dynamic for_each value", detail, expression.range)


def _labels(attribute: Attribute, scope: Scope, names: Names) -> tuple[str, ...]:
    try:
        labels = tuple(
            convert(evaluate(e, scope, names), STRING) for e in as_list(attribute.expression) or ()
        )
    except ConversionError:
        labels = (None,)
    if not all(isinstance(label, str) for label in labels):
        detail = "Each label must be a string that is known when planning and is not sensitive."
        raise Error("Invalid dynamic block label", detail, attribute.range)
    return labels
