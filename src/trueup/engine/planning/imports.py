"""Evaluates `import` blocks."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from trueup.config.addresses import Address, Key
from trueup.config.model import Import
from trueup.config.parse_address import target_of
from trueup.diagnostics import Error, Range
from trueup.engine.repetition import expand
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.providers.protocol import Adopt
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_sensitive
from trueup.values.model import Set, Unknown, Value
from trueup.values.ops import elements, is_known, is_null
from trueup.values.types import STRING


class Wanted(NamedTuple):
    request: Adopt
    range: Range


def wanted_imports(blocks: list[Import], scope: Scope) -> dict[Address, Wanted]:
    found: dict[Address, Wanted] = {}
    for block in blocks:
        for names in _repetitions(block, scope):
            target = target_of(block.to, partial(_key, scope=scope, names=names))
            address = Address(target.module, *block.resource[1:], target.key)
            if address in found:
                raise Error("Duplicate import configuration", f"{address} is imported twice.", block.range)
            id = _id(block.id, scope, names) if block.id else None
            identity = _known(block.identity, scope, names) if block.identity else None
            found[address] = Wanted(Adopt(address, id, identity), block.range)
    return found


def _repetitions(block: Import, scope: Scope) -> list[dict[str, Value]]:
    if block.for_each is None:
        return [{}]
    value = _known(block.for_each, scope, {})
    # Unlike a resource's, this for_each takes any sequence.
    if isinstance(value, tuple):
        keys = value if isinstance(value, Set) else range(len(value))
        return [
            {"each": {"key": key, "value": item}} for key, item in zip(keys, elements(value), strict=True)
        ]
    items = expand(None, block.for_each, scope)
    return [] if isinstance(items, Unknown) else [{"each": {"key": k, "value": v}} for k, v in items.items()]


def _known(expression: Expression, scope: Scope, names: dict[str, Value]) -> Value:
    value = evaluate(expression, scope, names)
    if is_null(value) or is_sensitive(value) or not is_known(value):
        detail = "In an import block this must be known when planning, and neither null nor sensitive."
        raise Error("Invalid import argument", detail, expression.range)
    return value


def _id(expression: Expression, scope: Scope, names: dict[str, Value]) -> str:
    try:
        id = convert(_known(expression, scope, names), STRING)
    except ConversionError:
        id = ""
    if not id:
        raise Error("Invalid import id argument", "The id must be a string, and not empty.", expression.range)
    return str(id)


def _key(expression: Expression, scope: Scope, names: dict[str, Value]) -> Key:
    key = _known(expression, scope, names)
    if isinstance(key, bool) or not isinstance(key, str | int):
        raise Error("Invalid address", "A key must be a string or a whole number.", expression.range)
    return key
