"""What variables and locals alone tell of a configuration, before any provider runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from trueup.config.dynamic import Names
from trueup.config.model import Module, ModuleCall, Resource, Variable
from trueup.config.variables import prepare
from trueup.diagnostics import Range
from trueup.engine.evaluation.repetition import expand, symbols
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, Reference
from trueup.values.depth import check_size
from trueup.values.model import Unknown, Value


class EarlyScope:
    """One instance of a module. Resources, outputs and ephemeral variables are unknown."""

    def __init__(self, module: Module, given: Callable[[Variable], Value], host: Host) -> None:
        self.module, self.host, self._given = module, host, given
        self._values: dict[tuple[object, ...], Value] = {}

    @classmethod
    def of_root(cls, root: Module, values: Mapping[str, Value], host: Host) -> EarlyScope:
        return cls(root, lambda variable: values.get(variable.name, variable.default), host)

    def children(self, name: str) -> Iterator[EarlyScope]:
        call = self.module.calls[name]
        for names in self.instances(call):
            yield EarlyScope(self.module.children[name], partial(self._argument, call, names), self.host)

    def instances(self, block: Resource | ModuleCall) -> list[Names]:
        """What `count` or `each` means in each. Where the keys are unknown, one stands for all."""
        instances = expand(block.count_, block.for_each, self)
        if isinstance(instances, Unknown):
            return [{"count": Unknown(), "each": Unknown()}]
        return [symbols(key, value) for key, value in instances.items()]

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        name = tuple(reference.steps[:2])
        if name not in self._values:
            self._values[name] = Unknown()  # a cycle is for the graph to report
            self._values[name] = self._evaluate(str(name[0]), str(name[-1]))
        return self._values[name], len(name)

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        return Unknown()

    def _evaluate(self, kind: str, name: str) -> Value:
        if kind == "var" and (variable := self.module.variables.get(name)) and not variable.ephemeral:
            return prepare(variable, self._given(variable), None)
        if kind == "local" and (expression := self.module.locals.get(name)):
            check_size(value := evaluate(expression, self), expression.range)
            return value
        return self.module.directory if (kind, name) == ("path", "module") else Unknown()

    def _argument(self, call: ModuleCall, names: Names, variable: Variable) -> Value:
        expression = call.arguments.get(variable.name)
        return evaluate(expression, self, names) if expression else variable.default
