"""Evaluates `import` blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from trueup.config.addresses import Address, Key, ModulePath
from trueup.config.model import Import
from trueup.config.parse_address import target_of
from trueup.diagnostics import Error, Range
from trueup.engine.evaluation.value_store import ValueStore, View
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.providers.protocol import ImportObject
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_ephemeral, is_sensitive, plain
from trueup.values.model import Sensitive, Set, Unknown, Value
from trueup.values.ops import element, elements, is_known, is_null
from trueup.values.types import STRING


class ImportTarget(NamedTuple):
    request: ImportObject
    range: Range


def wanted_imports(blocks: list[Import], value_store: ValueStore, view: View) -> dict[Address, ImportTarget]:
    """A module and its caller may both import an instance, if they name the same object."""
    targets: dict[Address, ImportTarget] = {}
    seen: set[tuple[ModulePath, Address]] = set()
    for block in blocks:
        for request in _requests(block, value_store, view):
            address = request.address
            earlier = targets.setdefault(address, ImportTarget(request, block.range))
            if (block.module, address) in seen or earlier.request != request:
                raise Error("Duplicate import configuration", f"{address} is imported twice.", block.range)
            seen.add((block.module, address))
    return targets


def _requests(block: Import, value_store: ValueStore, view: View) -> Iterator[ImportObject]:
    """The block is evaluated once in each instance of its module."""
    instances = value_store.module_instances(block.module, view)
    if isinstance(instances, Unknown):
        return  # its resource is deferred
    for instance in instances:
        scope = value_store.scope(value_store.graph.names.modules[block.module], instance, view)
        for names in _repetitions(block, scope):
            target = target_of(block.to, partial(_key, scope=scope, names=names))
            address = Address((*instance, *target.module), *block.resource[1:], target.key)
            id = _id(block.id, scope, names) if block.id else None
            identity = plain(_known(block.identity, scope, names)) if block.identity else None
            yield ImportObject(address, id, identity)


def _repetitions(block: Import, scope: Scope) -> list[dict[str, Value]]:
    if block.for_each is None:
        return [{}]
    value = _known(block.for_each, scope, {})
    # Unlike a resource's, this for_each takes any sequence, and may be sensitive.
    is_secret = isinstance(value, Sensitive)
    value = value.value if isinstance(value, Sensitive) else value
    pairs: Iterable[tuple[Value, Value]]
    if isinstance(value, tuple):
        pairs = zip(value if isinstance(value, Set) else range(len(value)), elements(value), strict=True)
    elif isinstance(value, dict):
        pairs = [(key, element(value, key)) for key in sorted(value)]
    else:
        raise Error("Invalid for_each argument", "It must be a map, a set or a list.", block.for_each.range)
    return [{"each": {"key": plain(k), "value": Sensitive(v) if is_secret else v}} for k, v in pairs]


def _known(expression: Expression, scope: Scope, names: dict[str, Value]) -> Value:
    value = evaluate(expression, scope, names)
    if is_null(plain(value)) or not is_known(value):
        detail = "In an import block this must be known when planning, and not null."
        raise Error("Invalid import argument", detail, expression.range)
    if is_ephemeral(value):
        raise Error(
            "Invalid import argument", "A plan holds this, so it cannot be ephemeral.", expression.range
        )
    return value


def _id(expression: Expression, scope: Scope, names: dict[str, Value]) -> str:
    try:
        id = convert(plain(_known(expression, scope, names)), STRING)
    except ConversionError:
        id = ""
    if not id:
        raise Error("Invalid import id argument", "The id must be a string, and not empty.", expression.range)
    return str(id)


def _key(expression: Expression, scope: Scope, names: dict[str, Value]) -> Key:
    key = _known(expression, scope, names)
    if is_sensitive(key):
        raise Error(
            "Invalid address", "A key cannot be sensitive, as every address is shown.", expression.range
        )
    if isinstance(key, bool) or not isinstance(key, str | int):
        raise Error("Invalid address", "A key must be a string or a whole number.", expression.range)
    return key
