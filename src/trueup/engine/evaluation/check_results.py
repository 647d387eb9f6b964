"""The state's `check_results`: how each condition stands in a plan, or at the end of an apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from trueup.config.addresses import Address, ModuleInstance, module_text
from trueup.config.model import Condition
from trueup.diagnostics import Error
from trueup.engine.evaluation.conditions import failures, holds
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.value_store import EVERYTHING, ValueStore, each_value
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import Node, ResourceNode
from trueup.engine.graph.targeting import Targeting
from trueup.engine.plans.model import Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.scheduler import Blocked
from trueup.lang.scope import Host
from trueup.secrets import Secrets
from trueup.state.model import State
from trueup.values.json import dumps
from trueup.values.model import Unknown, Value

_Result = dict[str, Any]
_WORST_FIRST = ("error", "fail", "unknown", "pass")


def record_checks(context: RunContext, plan: Plan, state: State, is_done: Callable[[Node], bool]) -> None:
    # A value store of its own, as what fails here is recorded and not reported.
    value_store = ValueStore(context, state, Host(applying=True, plan_time=plan.time))
    results = _results(value_store, plan, is_done)
    # Terraform lists them in any order, and that alone is no reason for a new serial.
    if _unordered(results or None) != _unordered(state.extra.get("check_results")):
        state.extra = {**state.extra, "check_results": results or None}


def planned_checks(context: RunContext, plan: Plan) -> list[_Result]:
    value_store, blocks = ValueStore(context, plan.prior, Host(plan_time=plan.time)), context.graph.blocks
    for change in plan.changes:
        if change.after is not None and (block := blocks.get(change.address.resource)):
            value_store.put(block, change.address, change.after, change.sensitive_after)
    for resource in plan.unexpanded:
        value_store.reset(blocks[resource], deferred=True)
    value_store.overlay(plan.links)
    return _results(value_store, plan, lambda node: True)


def _results(value_store: ValueStore, plan: Plan, is_done: Callable[[Node], bool]) -> list[_Result]:
    graph, options = value_store.graph, plan.options
    selection = Targeting(graph, plan.prior, options)
    nodes = [node for node in (*graph.blocks.values(), *graph.names.named.values()) if _conditions(node)]
    reached = _reached(graph, options, selection) if nodes else set()
    results = []
    for node in sorted(nodes, key=str):
        status, objects = "unknown", []
        if node in reached:
            with suppress(Blocked, Error):  # its instances are not known
                objects = list(_objects(value_store, node, selection, is_done(node)))
                status = min((each["status"] for each in objects), key=_WORST_FIRST.index, default="pass")
        results.append(
            {"object_kind": node.kind, "config_addr": str(node), "status": status, "objects": objects or None}
        )
    return results


def _conditions(node: Node) -> Sequence[Condition]:
    if isinstance(node, ResourceNode):
        return (*node.resource.lifecycle.preconditions, *node.resource.lifecycle.postconditions)
    match node.kind:
        case "var":
            return node.module.variables[node.name].validations
        case "output":
            return node.module.outputs[node.name].preconditions
        case "check":
            return node.module.checks[node.name].assertions
        case _:
            return ()


def _reached(graph: Graph, options: Options, selection: Targeting) -> set[Node]:
    if options.mode == "destroy":
        return set()
    if not options.targets:
        return {*graph.blocks.values(), *graph.names.named.values()}
    blocks = {block for block in graph.blocks.values() if selection.covers(block.address)}
    outputs = (graph.names.named["output", (), name] for name in graph.root.outputs)
    return reachable(
        [*blocks, *(node for node in outputs if node.needs and node.needs <= blocks)], Node.sources
    )


def _objects(value_store: ValueStore, node: Node, selection: Targeting, is_done: bool) -> Iterator[_Result]:
    modules = value_store.module_instances(node.module.path)
    if isinstance(modules, Unknown):
        raise Blocked
    for module in modules:
        for address, names in _instances(value_store, node, module, selection):
            verdict = _verdict(value_store, node, module, names) if is_done else {"status": "unknown"}
            yield {"object_addr": address, **verdict}


def _instances(
    value_store: ValueStore, node: Node, module: ModuleInstance, selection: Targeting
) -> Iterator[tuple[str, Mapping[str, Value]]]:
    if not isinstance(node, ResourceNode):
        yield f"{module_text(module)}.{node.kind}.{node.name}".removeprefix("."), {}
        return
    keys = value_store.instances(node, module, EVERYTHING)
    if isinstance(keys, Unknown):
        raise Blocked
    for key in keys:
        if selection.includes(address := Address(module, *node.address[1:], key)):
            yield (
                str(address),
                {**symbols(key, each_value(keys, key)), "self": value_store.object(node, address)},
            )


def _verdict(
    value_store: ValueStore, node: Node, module: ModuleInstance, names: Mapping[str, Value]
) -> _Result:
    context, conditions = value_store.context, _conditions(node)
    if node.kind == "check" and (error := context.failed_reads.get((module, node.name))):
        return {"status": "fail", "failure_messages": [Secrets(context.secrets).hide(error)]}
    try:
        if node.kind == "var":
            scope = value_store.validation_scope(node, module)
        else:
            scope = value_store.scope(node.module, module)
        results = {each: holds(each.condition, scope, names) for each in conditions}
        failed = failures([each for each in conditions if results[each] is False], "", scope, names)
    except Blocked:
        return {"status": "unknown"}
    except Error:
        return {"status": "error"}
    if failed:
        return {"status": "fail", "failure_messages": [failure.detail for failure in failed]}
    return {"status": "unknown" if None in results.values() else "pass"}


def _unordered(data: Any) -> Any:
    if isinstance(data, list):
        return sorted(dumps(_unordered(item), sort_keys=True) for item in data)
    return {key: _unordered(item) for key, item in data.items()} if isinstance(data, dict) else data
