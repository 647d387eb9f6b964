"""`replace_triggered_by`."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error, Range, did_you_mean
from trueup.engine.evaluation.walk import Instance
from trueup.engine.planning.result import Result
from trueup.hcl.static import as_traversal
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.providers.changes import Action, Change
from trueup.values.model import Path, Unknown, Value
from trueup.values.ops import equal
from trueup.values.paths import has
from trueup.values.types import DYNAMIC, ListType, MapType, ObjectType, TupleType, Type

_FIRING = frozenset({Action.UPDATE, Action.REPLACE})
_INVALID = "Invalid replace_triggered_by expression"


def is_triggered(instance: Instance, results: Mapping[ResourceAddress, Result], *, partial: bool) -> bool:
    """A `partial` plan, such as a further round, may leave out what a trigger names."""
    triggers = instance.block.resource.lifecycle.replace_triggered_by
    return any(_fires(expression, instance, results, partial) for expression in triggers)


def _fires(
    expression: Expression, instance: Instance, results: Mapping[ResourceAddress, Result], partial: bool
) -> bool:
    type, (name, *parts) = as_traversal(expression) or ("", [""])
    module = instance.block.module
    resource = ResourceAddress(module.path, "managed", type, str(name))
    if resource not in module.resources:
        detail = "It takes only resources of this module, their instances and their attributes."
        raise Error(_INVALID, detail, expression.range)
    result, address = results.get(resource) or Result(), Address(instance.address.module, *resource[1:])
    path = tuple(p if isinstance(p, str) else evaluate(p, instance.scope, instance.names) for p in parts)
    if not parts and address.module in result.actions:
        return not _FIRING.isdisjoint(result.actions[address.module])
    if parts and not isinstance(parts[0], str):
        address, path = address._replace(key=path[0]), path[1:]
    if change := result.changes.get(address):
        change = change.as_replacement
        return change.action in _FIRING and (not path or _differs(change, path, expression.range))
    if partial:
        return False
    detail = f"There is no instance {address}. Check the key against its count or for_each."
    raise Error(_INVALID, detail, expression.range)


def _differs(change: Change, path: Path, range: Range) -> bool:
    type: Type = change.schema.type
    for step in path:
        inner = _inner_type(type, step)
        if inner is None:
            hint = did_you_mean(str(step), type.attributes) if isinstance(type, ObjectType) else ""
            detail = f'replace_triggered_by names "{step}", which {change.address} lacks.{hint}'
            raise Error("Unsupported attribute", detail, range)
        type = inner
    before, after = _at(change.before, path), _at(change.after, path)
    if isinstance(before, Unknown):
        return not (isinstance(after, Unknown) and after.type is DYNAMIC)
    return not equal(before, after)


def _at(value: Value, path: Path) -> Value:
    """As in Terraform, a path that leads nowhere gives an unknown of no type, which differs from null."""
    for step in path:
        if isinstance(value, Unknown):
            value = Unknown(_inner_type(value.type, step) or DYNAMIC)
        else:
            value = value[step] if has(value, step) else Unknown()
    return value


def _inner_type(type: Type, step: str | int) -> Type | None:
    if isinstance(type, ObjectType):
        return type.attributes.get(str(step))
    if isinstance(type, ListType | MapType):
        return type.element
    if isinstance(type, TupleType):
        return type.elements[int(step)] if has(type.elements, step) else DYNAMIC
    return DYNAMIC if type is DYNAMIC else None
