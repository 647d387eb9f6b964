"""Evaluates what no resource may have asked for: variables, locals, outputs and checks."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from trueup.diagnostics import Diagnostic, Error
from trueup.engine.evaluation.conditions import failures
from trueup.engine.evaluation.value_store import ValueStore
from trueup.engine.graph.nodes import Node
from trueup.engine.runtime.error_context import as_warnings
from trueup.engine.runtime.scheduler import Blocked
from trueup.values.model import Unknown


def evaluate_named(value_store: ValueStore, is_ready: Callable[[Node], bool]) -> list[Diagnostic]:
    """Gives the warnings and errors of checks. Other failures stay in the value store."""
    found: list[Diagnostic] = []
    for node in value_store.graph.names.named.values():
        if node.kind == "module" or not is_ready(node):
            continue
        path = node.module.path
        try:
            # A value that reads nothing does not wait for the count of its module.
            call = value_store.graph.names.named.get(("call", path, ""))
            instances = value_store.module_instances(path) if call is None or is_ready(call) else []
        except Blocked:
            continue
        except Error as error:
            found += error.diagnostics
            continue
        for instance in () if isinstance(instances, Unknown) or node.kind == "call" else instances:
            with suppress(Blocked):
                if node.kind != "check":
                    value_store.value(node, instance)
                    continue
                try:
                    assertions = node.module.checks[node.name].assertions
                    scope = value_store.scope(node.module, instance)
                    found += as_warnings(failures(assertions, "Check block assertion failed", scope, {}))
                except Error as error:
                    found += error.diagnostics
    return found
