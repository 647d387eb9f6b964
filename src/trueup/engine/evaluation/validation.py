"""Checks a configuration for any values: variables and resources are unknown, and no account is reached."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from trueup.config.addresses import Address, Key, ModuleInstance, unkeyed
from trueup.config.decode import decode
from trueup.config.model import Module, ModuleCall, Resource
from trueup.config.variables import prepare
from trueup.diagnostics import Diagnostic, Error, Range, in_order
from trueup.engine.evaluation.ephemerals import check_storable
from trueup.engine.evaluation.ignore_changes import check_ignored
from trueup.engine.evaluation.named_values import evaluate_named
from trueup.engine.evaluation.repetition import SINGLE, Instances
from trueup.engine.evaluation.value_store import EVERYTHING, ModuleScope, ValueStore, View
from trueup.engine.graph.nodes import BlockNode, EphemeralNode, Node
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed, tidy, within
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host
from trueup.state.model import State
from trueup.values.marks import unmark
from trueup.values.model import Sensitive, Unknown, Value
from trueup.values.ops import find
from trueup.values.types import NUMBER, STRING


class UnknownValues(ValueStore):
    """Each module and block has one instance, with no key, which stands for all."""

    def _expand(self, block: Any, scope: ModuleScope) -> Instances:
        super()._expand(block, scope)
        return SINGLE

    def _ephemeral(self, block: EphemeralNode, instance: ModuleInstance, view: View) -> Value:
        return self._resource(block, instance, view)

    def _resource(self, block: BlockNode, instance: ModuleInstance, view: View) -> Value:
        try:
            return Unknown() if block.repetition else Unknown(self.context.pool.of(block).schema.type)
        except Error:
            raise Blocked from None  # the block itself reports it

    def _variable(self, node: Node, instance: ModuleInstance, view: View) -> Value:
        super()._variable(node, instance, view)
        return prepare(node.module.variables[node.name], Unknown(), None)

    def _argument(self, node: Node, instance: ModuleInstance, view: View) -> tuple[Value, Range]:
        return super()._argument(node, instance, view) if instance else (Unknown(), node.range)

    def _call_symbols(self, module: Module, instance: ModuleInstance, view: View) -> Mapping[str, Value]:
        return _symbols(self._call(module)[1])

    def _assemble_module(self, call: ModuleCall, values: Mapping[Key, Value]) -> Value:
        return Unknown() if call.count_ or call.for_each else values[None]


class Validation:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._value_store = UnknownValues(context, State(), Host())
        self._instances: set[ProviderInstance] = set()
        self._secrets: set[str] = set()

    def everything(self) -> list[Diagnostic]:
        found = self.blocks([*self._context.graph.blocks.values(), *self._context.graph.ephemerals.values()])
        found += [d for d in evaluate_named(self._value_store, lambda node: True) if d.is_error]
        for provider_instance in self._instances:
            found += self._provider(provider_instance)
        return tidy([*found, *self._value_store.failures()], self._secrets)

    def blocks(self, blocks: Iterable[BlockNode]) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for block in blocks:
            try:
                found += placed(self._block(block), block)
            except Error as error:
                found += placed(error, block)
            except Blocked:
                pass
        return tidy(in_order([*found, *self._value_store.failures()]), self._secrets)

    def _block(self, block: BlockNode) -> Iterable[Diagnostic]:
        resource, module = block.resource, unkeyed(block.module.path)
        provider_instance, schema = self._context.pool.of(block)
        self._instances.add(provider_instance)
        with suppress(Blocked):
            self._value_store.instances(block, module, EVERYTHING)
        scope, names = self._value_store.scope(block.module, module), _symbols(resource)
        config = decode(resource.body, schema, scope, names)
        self._secrets.update(text for secret in find(config, Sensitive) for text in find(secret, str))
        if block.address.mode != "ephemeral":
            check_storable(schema, config)
        check_ignored(resource.lifecycle, schema)
        later = {**names, "self": Unknown(schema.type)}
        for condition in (*resource.lifecycle.preconditions, *resource.lifecycle.postconditions):
            evaluate(condition.condition, scope, later)
        for provisioner in resource.provisioners:
            from trueup.engine.evaluation.provisioners import evaluate_provisioner

            evaluate_provisioner(provisioner, scope, later)
        return provider_instance.provider.validate(Address(module, *block.address[1:]), unmark(config)[0])

    def _provider(self, provider_instance: ProviderInstance) -> list[Diagnostic]:
        if provider_instance.address.identity not in self._context.graph.providers:
            return []
        node, block = self._context.graph.providers[provider_instance.address.identity]
        scope = self._value_store.scope(node.module, unkeyed(node.module.path))
        try:
            decode(block.body, provider_instance.provider.config_schema(), scope)
        except Error as error:
            return within(
                error.diagnostics,
                block.body,
                block.range,
                f'provider "{provider_instance.address.source.name}"',
            )
        except Blocked:
            pass
        return []


def _symbols(block: Resource | ModuleCall) -> dict[str, Value]:
    if block.count_:
        return {"count": {"index": Unknown(NUMBER)}}
    return {"each": {"key": Unknown(STRING), "value": Unknown()}} if block.for_each else {}
