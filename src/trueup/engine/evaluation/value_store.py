"""The values that expressions read. Variables, locals and outputs are evaluated on demand, and cached."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from trueup.config.addresses import Address, Key, ModuleInstance, ModulePath, ResourceAddress
from trueup.config.model import Module, ModuleCall
from trueup.config.schema import Schema
from trueup.config.variables import prepare
from trueup.diagnostics import Diagnostic, Error, Range
from trueup.engine.evaluation.conditions import require
from trueup.engine.evaluation.repetition import MAX_INSTANCES, SINGLE, Instances, assemble, expand, symbols
from trueup.engine.evaluation.stored_objects import stored_value
from trueup.engine.graph.nodes import BlockNode, EphemeralNode, Node, ResourceNode
from trueup.engine.plans.model import Link
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.scheduler import Blocked
from trueup.hcl.syntax import Expression, Traversal
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, Reference
from trueup.lang.type_constraints import conform
from trueup.state.model import State
from trueup.values.convert import ConversionError
from trueup.values.depth import check_depth, check_size
from trueup.values.marks import is_ephemeral, is_sensitive, mark
from trueup.values.model import EPHEMERAL, Object, Path, Sensitive, Unknown, Value
from trueup.values.ops import origins
from trueup.values.types import DYNAMIC

# The writers whose effects a reader does not see, because it is one of them or they depend on it.
View: TypeAlias = frozenset[ResourceAddress]
EVERYTHING: View = frozenset()
_MAX_DEPTH = 10  # of values that are being evaluated for each other


class _Needed(Exception):
    """A value to evaluate first, from an empty stack. Whoever asked for it then starts again."""


class ValueStore:
    def __init__(self, context: RunContext, state: State, host: Host) -> None:
        self.context = context
        self.graph = context.graph
        self.host = host._replace(directory=context.environment.directory)
        self.version = 0  # raised whenever an object changes
        self.enforces_conditions = True  # preconditions and postconditions
        self.exists: Callable[[Address], bool] | None = None  # if set, a resource lacks its other instances
        self.opened: dict[Address, Value] = {}  # of the ephemeral resources
        self._state = state  # answers for the objects that were not `put`
        self._deferred: set[ResourceNode] = set()
        self._depth = 0
        self._objects: dict[Address, tuple[Object, Sequence[Path]]] = {}
        self._overlays: dict[Address, list[Link]] = {}
        self._affected: set[Node] = set()  # the only nodes whose value depends on the view
        self._prepared: dict[Node, tuple[Value, Value]] = {}  # a variable's last value, as given and as typed
        self._cache: dict[Node, dict[tuple[ModuleInstance, View], Any]] = {}

    def put(self, block: ResourceNode, address: Address, value: Object, sensitive: Sequence[Path]) -> None:
        self._objects[address] = value, sensitive
        self.version += 1
        self._expire(block)

    def put_ephemeral(self, block: EphemeralNode, address: Address, value: Value) -> None:
        self.opened[address] = value
        self._expire(block)

    def reset(self, block: ResourceNode, *, deferred: bool = False) -> None:
        """Call it before a block is planned again. A `deferred` block reads as wholly unknown."""
        (self._deferred.add if deferred else self._deferred.discard)(block)
        self._expire(block)

    def failures(self) -> list[Diagnostic]:
        """The errors of the variables, locals and outputs that are cached now.

        An error is dropped with its cache entry when an object that it read changes, so none is out of date.
        """
        return [
            diagnostic._replace(range=diagnostic.range or node.range)
            for node, cache in self._cache.items()
            for value in cache.values()
            if isinstance(value, Error)
            for diagnostic in value.diagnostics
        ]

    def overlay(self, links: Iterable[Link]) -> None:
        """Replaces the effects that readers see."""
        before, self._overlays = self._overlays, {}
        for link in links:
            if link.attributes:
                self._overlays.setdefault(link.target, []).append(link)
        for block in {self.graph.blocks[target.resource] for target in (*before, *self._overlays)}:
            self._affected.update([block, *block.watchers])
            self._expire(block)

    def _expire(self, block: BlockNode) -> None:
        # Reading a block caches it. So if it is not cached, nothing in the cache was computed from it, and
        # going through its watchers, the nodes that read it, can be spared.
        if self._cache.pop(block, None) is not None:
            for node in block.watchers:
                if node.kind != "resource":
                    self._cache.pop(node, None)

    def scope(self, module: Module, instance: ModuleInstance, view: View = EVERYTHING) -> ModuleScope:
        return ModuleScope(self, module, instance, view)

    def module_instances(self, path: ModulePath, view: View = EVERYTHING) -> list[ModuleInstance] | Unknown:
        found: list[ModuleInstance] = [()]
        for depth, name in enumerate(path, 1):
            node, parents, found = self.graph.names.named["call", path[:depth], ""], found, []
            for parent in parents:
                keys = self.value(node, parent, view)
                if isinstance(keys, Unknown):
                    return keys
                found += [(*parent, (name, key)) for key in keys]
                if len(found) > MAX_INSTANCES:
                    detail = f"A module may have at most {MAX_INSTANCES:,} instances."
                    raise Error("Too many instances", detail, node.range)
        return found

    def instances(self, block: BlockNode, instance: ModuleInstance, view: View) -> Instances:
        return self.value(block.repetition, instance, view) if block.repetition else SINGLE

    def expansion(
        self, block: BlockNode, view: View = EVERYTHING
    ) -> dict[ModuleInstance, Mapping[Key, Value]] | Unknown:
        """The block's instances in each instance of its module."""
        modules = self.module_instances(block.module.path, view)
        if isinstance(modules, Unknown):
            return modules
        by_module = {}
        for module in modules:
            keys = self.instances(block, module, view)
            if isinstance(keys, Unknown):
                return keys
            by_module[module] = keys
        return by_module

    def value(self, node: Node, instance: ModuleInstance, view: View = EVERYTHING) -> Value:
        """For a call or a module, `instance` is the parent's. A failure is kept for `failures`."""
        key = instance, view if node in self._affected else EVERYTHING
        cache = self._cache.get(node)
        if cache is None or key not in cache:
            if self._depth >= _MAX_DEPTH:
                raise _Needed(node, *key)
            (self._fill if self._depth else self._fill_chain)(node, *key)
            cache = self._cache[node]
        if isinstance(cache[key], Error):
            raise Blocked
        return cache[key]

    def _fill_chain(self, node: Node, instance: ModuleInstance, view: View) -> None:
        """Values can build on each other without end, and Python's stack is short."""
        waiting: list[tuple[Any, ...]] = [(node, instance, view)]
        while waiting:
            try:
                self._fill(*waiting[-1])
                waiting.pop()
            except _Needed as needed:
                waiting.append(needed.args)

    def _fill(self, node: Node, instance: ModuleInstance, view: View) -> None:
        self._depth += 1
        try:
            value = self._evaluate(node, instance, view)
        except Error as error:
            value = error
        finally:
            self._depth -= 1
        self._cache.setdefault(node, {})[instance, view] = value

    def _evaluate(self, node: Node, instance: ModuleInstance, view: View) -> Value:
        if isinstance(node, ResourceNode):
            return self._resource(node, instance, view)
        if isinstance(node, EphemeralNode):
            return Sensitive(self._ephemeral(node, instance, view), EPHEMERAL)
        match node.kind:
            case "local":
                return _bounded(node.module.locals[node.name], self.scope(node.module, instance, view), {})
            case "var":
                return self._variable(node, instance, view)
            case "output":
                return self._output(node, instance, view)
            case "module":
                return self._module(node, instance, view)
            case "call":
                parent, call = self._call(node.module)
                return self._expand(call, self.scope(parent, instance, view))
            case _:
                resource = self.graph.names.repeated[node].resource
                return self._expand(resource, self.scope(node.module, instance, view))

    def _expand(self, block: Any, scope: ModuleScope) -> Instances:
        return expand(block.count_, block.for_each, scope)

    def _call(self, module: Module) -> tuple[Module, ModuleCall]:
        parent = self.graph.names.modules[module.path[:-1]]
        return parent, parent.calls[module.path[-1]]

    def _resource(self, block: ResourceNode, instance: ModuleInstance, view: View) -> Value:
        keys = Unknown() if block in self._deferred else self.instances(block, instance, view)
        if isinstance(keys, Unknown):
            return Unknown(DYNAMIC, keys.origins)
        _, mode, type, name = block.address
        values = {key: self.object(block, Address(instance, mode, type, name, key), view) for key in keys}
        if self.exists and block.repetition:
            kept = [key for key in keys if self.exists(Address(instance, mode, type, name, key))]
            if block.resource.count_:  # a list has no gaps
                kept = list(keys)[: list(keys).index(kept[-1]) + 1] if kept else []
            values = {key: values[key] for key in kept}
        return assemble(block.resource.count_, block.resource.for_each, values)

    def _ephemeral(self, block: EphemeralNode, instance: ModuleInstance, view: View) -> Value:
        keys = self.instances(block, instance, view)
        if isinstance(keys, Unknown):
            return Unknown(DYNAMIC, keys.origins)
        values = {
            key: self.opened.get(Address(instance, *block.address[1:], key))
            or Unknown(self.context.pool.of(block).schema.type)
            for key in keys
        }
        return assemble(block.resource.count_, block.resource.for_each, values)

    def peek(self, address: Address, schema: Schema) -> tuple[Object, Sequence[Path]] | None:
        """An object with no effect on it, and its sensitive paths."""
        if found := self._objects.get(address):
            return found
        stored = self._state.objects.get(address)
        return stored and stored_value(address, stored, schema)

    def object(self, block: ResourceNode, address: Address, view: View = EVERYTHING) -> Value:
        service = self.context.pool.of(block)
        found = self.peek(address, service.schema)
        if found is None:
            return Unknown(service.schema.type)
        value, sensitive = found
        for link in self._overlays.get(address, ()):
            if link.writer.resource not in view:
                value = value.replace(link.attributes)
        value = service.provider_instance.provider.present(address, value)
        if self.context.read_shape:
            value = self.context.read_shape.fit(block.resource.provider, address, value)
        return mark(value, sensitive) if sensitive else value

    def _variable(self, node: Node, instance: ModuleInstance, view: View) -> Value:
        scope = self.validation_scope(node, instance, view)
        validations = node.module.variables[node.name].validations
        require(validations, "Invalid value for variable", scope, {}, is_variable=True)
        return scope.known[node]

    def validation_scope(self, node: Node, instance: ModuleInstance, view: View = EVERYTHING) -> ModuleScope:
        """One in which a variable has its value, whether or not that is valid."""
        given, place = self._argument(node, instance, view)
        # Each instance of a module is often given the same large value.
        if node not in self._prepared or self._prepared[node][0] is not given:
            self._prepared[node] = given, prepare(node.module.variables[node.name], given, place)
        scope = self.scope(node.module, instance, view)
        scope.known[node] = self._prepared[node][1]
        return scope

    def _argument(self, node: Node, instance: ModuleInstance, view: View) -> tuple[Value, Range]:
        default = node.module.variables[node.name].default
        if not instance:
            return self.context.variables.get(node.name, default), node.range
        parent, call = self._call(node.module)
        expression = call.arguments.get(node.name)
        if expression is None:
            return default, node.range
        scope = self.scope(parent, instance[:-1], view)
        return _bounded(expression, scope, self._call_symbols(node.module, instance, view)), expression.range

    def _call_symbols(self, module: Module, instance: ModuleInstance, view: View) -> Mapping[str, Value]:
        keys = self.value(self.graph.names.named["call", module.path, ""], instance[:-1], view)
        key = instance[-1][1]
        return symbols(key, each_value(keys, key))

    def _output(self, node: Node, instance: ModuleInstance, view: View) -> Value:
        output = node.module.outputs[node.name]
        scope = self.scope(node.module, instance, view)
        if self.enforces_conditions:
            require(output.preconditions, "Module output value precondition failed", scope, {})
        value = _bounded(output.value, scope, {})
        if not instance:
            check_depth(value, output.value.range)
        if output.type is not None:
            try:
                value = conform(value, output.type, output.optional_defaults)
            except ConversionError as error:
                detail = f"The value does not fit the output's type: {error}."
                raise Error("Invalid output value", detail, output.value.range) from None
        if output.ephemeral:
            value = Sensitive(value, EPHEMERAL)
        elif is_ephemeral(value):
            way_out = "Set ephemeral = true on it" if instance else "Leave it out"
            detail = f"This output could reach the state. {way_out}, or use ephemeralasnull()."
            raise Error("Ephemeral value not allowed", detail, output.value.range)
        if output.sensitive:
            return Sensitive(value)
        if not instance and is_sensitive(value):
            detail = "To export sensitive data from the root module, add `sensitive = true` to the output."
            raise Error("Output refers to sensitive values", detail, output.range)
        return value

    def _module(self, node: Node, parent: ModuleInstance, view: View) -> Value:
        (expansion, _), *outputs = node.uses
        keys = self.value(expansion, parent, view)
        if isinstance(keys, Unknown):
            return Unknown(DYNAMIC, keys.origins)
        _, call = self._call(node.module)
        values = {
            key: {output.name: self.value(output, (*parent, (call.name, key)), view) for output, _ in outputs}
            for key in keys
        }
        return self._assemble_module(call, values)

    def _assemble_module(self, call: ModuleCall, values: Mapping[Key, Value]) -> Value:
        return assemble(call.count_, call.for_each, values)


def _bounded(expression: Expression, scope: ModuleScope, names: Mapping[str, Value]) -> Value:
    """Named values can build on each other, and so double with each line."""
    value = evaluate(expression, scope, names)
    if type(expression) is not Traversal:  # that makes nothing new
        check_size(value, expression.range)
    return value


def each_value(instances: Instances, key: Key) -> Value:
    if isinstance(instances, Unknown):
        return Unknown(DYNAMIC, origins(instances))
    if key not in instances:
        raise Error(
            "The instances changed since the plan", "count or for_each gives other keys now. Plan again."
        )
    return instances[key]


class ModuleScope:
    """One module instance, as one reader sees it."""

    __slots__ = ("_instance", "_module", "_value_store", "_view", "host", "known")

    def __init__(self, value_store: ValueStore, module: Module, instance: ModuleInstance, view: View) -> None:
        self._value_store = value_store
        self._module = module
        self._instance = instance
        self._view = view
        self.host = value_store.host
        self.known: dict[Node, Value] = {}  # a variable, while its own validation reads it

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        node, steps, _ = self._value_store.graph.names.resolve(self._module, reference)
        if node is None:
            return self._fixed(reference.steps[1]), steps
        if node in self.known:
            return self.known[node], steps
        return self._value_store.value(node, self._instance, self._view), steps

    def _fixed(self, name: object) -> Value:
        match name:
            case "applying":  # `console` and `import` call impure functions too, but have no plan
                return Sensitive(self.host.applying and self.host.plan_time is not None, EPHEMERAL)
            case "module":
                return self._module.directory
            case "root":
                return self._value_store.graph.root.directory
            case "cwd":
                return self._value_store.context.environment.started_in
            case _:
                return self._value_store.context.workspace

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        _, provider, function = name.split("::", 2)
        requirement = self._module.requirements.get(provider)
        if requirement is None:
            detail = f'To call {name}, add "{provider}" to this module\'s required_providers.'
            raise Error("Unknown provider function", detail, range)
        return self._value_store.context.pool.call(requirement.source, function, arguments, range)
