"""`replace_triggered_by`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error
from trueup.engine.walk import Instance
from trueup.hcl.static import as_traversal
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.providers.changes import Change
from trueup.values.ops import equal
from trueup.values.paths import at

Changes = Callable[[ResourceAddress], Mapping[Address, Change]]


def is_triggered(instance: Instance, changes: Changes) -> bool:
    return any(_fires(e, instance, changes) for e in instance.block.resource.lifecycle.replace_triggered_by)


def _fires(expression: Expression, instance: Instance, changes: Changes) -> bool:
    type, parts = as_traversal(expression) or ("", [])
    module, name = instance.block.module, parts[0] if parts else None
    resource = ResourceAddress(module.path, "managed", type, str(name))
    if resource not in module.resources:
        detail = "It takes only resources of this module, their instances and their attributes."
        raise Error("Invalid replace_triggered_by expression", detail, expression.range)
    steps = tuple(p if isinstance(p, str) else evaluate(p, instance.scope, instance.names) for p in parts[1:])
    address = Address(instance.address.module, *resource[1:])
    if module.resources[resource].count_ or module.resources[resource].for_each:
        if not steps:
            return any(c.writes and c.address.module == address.module for c in changes(resource).values())
        address, steps = address._replace(key=steps[0]), steps[1:]
    change = changes(resource).get(address)
    if change is None or not change.writes:
        return False
    return not steps or not equal(at(change.before, steps), at(change.after, steps))
