"""Adds to a finding the line of the YAML or CSV file that its value came from.

The argument is evaluated once more, with its calls watched. So a run with no finding pays nothing.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from trueup.config.addresses import Address, ModuleInstance
from trueup.diagnostics import Diagnostic, Error, Range
from trueup.engine.evaluation.repetition import symbols
from trueup.engine.evaluation.value_store import EVERYTHING, ValueStore, View
from trueup.engine.graph.nodes import BlockNode, EphemeralNode, ResourceNode
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.scheduler import Blocked
from trueup.hcl.syntax import Body, Expression
from trueup.lang.data_files import DataFiles
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host
from trueup.state.model import State
from trueup.values.model import Object, Path, Unknown, Value
from trueup.values.ops import find, is_known
from trueup.values.paths import at
from trueup.values.text import go_quote


class _WithoutObjects(ValueStore):
    """No provider is needed, as every resource is unknown."""

    def _resource(self, block: BlockNode, instance: ModuleInstance, view: View) -> Value:
        return Unknown()

    def _ephemeral(self, block: EphemeralNode, instance: ModuleInstance, view: View) -> Value:
        return Unknown()


class _Instance(NamedTuple):
    block: ResourceNode
    module: ModuleInstance
    names: Mapping[str, Value]


class ValueLines:
    def __init__(self, context: RunContext, planned: Mapping[str, Object | None] | None) -> None:
        """`planned` is by address, for a plan that was made elsewhere, perhaps from other files."""
        self._planned = planned
        self._files = DataFiles(context.environment.directory)
        self._values = _WithoutObjects(context, State(), Host(on_call=self._files.called))
        self._blocks: dict[tuple[str, int], list[ResourceNode]] = {}  # by their file and start
        for block in context.graph.blocks.values():
            self._blocks.setdefault((block.range.source.name, block.range.start), []).append(block)
        self._starts = sorted(self._blocks)
        self._instances: dict[Range, dict[str, _Instance]] = {}

    def added_to(self, diagnostic: Diagnostic) -> Diagnostic:
        if not (diagnostic.rule and diagnostic.path):
            return diagnostic
        try:
            return diagnostic._replace(value_range=self._line(diagnostic))
        except (Error, Blocked):
            return diagnostic

    def _line(self, diagnostic: Diagnostic) -> Range | None:
        instances = self._instances_at(diagnostic.range) if diagnostic.range else {}
        # Validation speaks of a block, and names no instance.
        address = diagnostic.address or (next(iter(instances)) if len(instances) == 1 else "")
        if address not in instances:
            return None
        block, module, names = instances[address]
        expression = _argument(block.resource.body, diagnostic.path)
        if not expression or block.resource.lifecycle.ignores(str(diagnostic.path[0])):
            return None
        value = evaluate(expression, self._values.scope(block.module, module), names)
        texts = list(find(value, str))
        if not (is_known(value) and self._is_as_planned(address, diagnostic.path, texts)):
            return None
        # Of several values, a finding is about those that it quotes, or else perhaps about any.
        quoted = [text for text in texts if go_quote(text) in diagnostic.detail]
        lines = set(map(self._files.line_of, quoted or texts))
        return lines.pop() if len(lines) == 1 else None

    def _is_as_planned(self, address: str, path: Path, texts: list[str]) -> bool:
        return self._planned is None or set(find(at(self._planned.get(address), path), str)) == set(texts)

    def _instances_at(self, argument: Range) -> dict[str, _Instance]:
        """Those of the block that holds it, in every module that is made from that file."""
        if argument not in self._instances:
            index = bisect_right(self._starts, (argument.source.name, argument.start))
            nearest = self._blocks[self._starts[index - 1]] if index else []
            blocks = (block for block in nearest if _holds(block.resource.body, argument))
            self._instances[argument] = dict(chain.from_iterable(map(self._expand, blocks)))
        return self._instances[argument]

    def _expand(self, block: ResourceNode) -> Iterator[tuple[str, _Instance]]:
        modules = self._values.module_instances(block.module.path)
        if isinstance(modules, Unknown):
            return
        for module in modules:
            keys = self._values.instances(block, module, EVERYTHING)
            if isinstance(keys, Unknown):
                continue
            for key, each in keys.items():
                yield (
                    str(Address(module, *block.address[1:], key)),
                    _Instance(block, module, symbols(key, each)),
                )


def _holds(body: Body, place: Range) -> bool:
    if body.range.source.name != place.source.name:
        return False
    return any(each.range.start <= place.start < each.range.end for each in body.attributes.values()) or any(
        _holds(block.body, place) for block in body.blocks
    )


def _argument(body: Body, path: Path) -> Expression | None:
    """One of the block's own, or of a nested block that is written out once, such as `alias`."""
    name, *rest = (step for step in path if isinstance(step, str))
    if name in body.attributes:
        return None if rest else body.attributes[name].expression
    nested = [block for block in body.blocks if block.type == name]
    return _argument(nested[0].body, tuple(rest)) if rest and len(nested) == 1 else None
