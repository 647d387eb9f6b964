"""Finds the node that a reference names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from trueup.config.addresses import Mode, ModulePath, ResourceAddress
from trueup.config.model import Module
from trueup.diagnostics import Error, Range, did_you_mean
from trueup.engine.graph.nodes import BlockNode, EphemeralNode, Kind, Node, ResourceNode
from trueup.hcl.syntax import Steps
from trueup.lang.scope import Reference

_FIXED = {"path": ("module", "root", "cwd"), "terraform": ("workspace", "applying", "env")}
_NAME_IN_BRACKETS = re.compile(r"(data\.)?[\w-]+\s*\[")
_UNBOUND = {
    "count": 'The "count" object exists only in a block that sets count, and not in count itself.',
    "each": 'The "each" object exists only in a block that sets for_each, and not in for_each itself.',
    "self": 'The "self" object exists only in provisioners and postconditions.',
}


class Resolved(NamedTuple):
    node: Node | None  # None for path.* and terraform.*
    steps: int  # how many of the reference's steps name it
    # Of a resource, the attribute that is read. Of a module, the output, if Terraform too can tell it.
    attribute: str | None = None


class References:
    def __init__(self, root: Module) -> None:
        self.modules: dict[ModulePath, Module] = {module.path: module for module in root.walk()}
        self.blocks: dict[ResourceAddress, ResourceNode] = {}
        self.ephemerals: dict[ResourceAddress, EphemeralNode] = {}
        self.named: dict[tuple[Kind, ModulePath, str], Node] = {}
        self.repeated: dict[Node, BlockNode] = {}  # by the node of its count or for_each
        self._known: dict[tuple[ModulePath, Steps], Resolved] = {}
        for module in self.modules.values():
            self._declare(module)

    def _add(self, kind: Kind, module: Module, name: str, range: Range) -> Node:
        node = self.named[kind, module.path, name] = Node(kind, module, name, range)
        return node

    def _add_repetition(self, block: BlockNode) -> None:
        if block.resource.count_ or block.resource.for_each:
            block.repetition = Node("repetition", block.module, block.name, block.range)
            self.repeated[block.repetition] = block

    def _declare(self, module: Module) -> None:
        for address, resource in module.resources.items():
            self._add_repetition(self.blocks.setdefault(address, ResourceNode(module, resource)))
        for address, resource in module.ephemerals.items():
            self._add_repetition(self.ephemerals.setdefault(address, EphemeralNode(module, resource)))
        for name, variable in module.variables.items():
            self._add("var", module, name, variable.range)
        for name, expression in module.locals.items():
            self._add("local", module, name, expression.range)
        for name, check in module.checks.items():
            self._add("check", module, name, check.range)
        outputs = [self._add("output", module, name, output.range) for name, output in module.outputs.items()]
        if module.path:
            range = self.modules[module.path[:-1]].calls[module.path[-1]].range
            call = self._add("call", module, "", range)
            for name, members in [("", outputs), *((output.name, [output]) for output in outputs)]:
                self._add("module", module, name, range).uses = [(node, None) for node in (call, *members)]

    def calls(self, path: ModulePath) -> list[Node]:
        """Those that lead from the root to a module, outermost first."""
        return [self.named["call", path[: depth + 1], ""] for depth in range(len(path))]

    def resolve(self, module: Module, reference: Reference) -> Resolved:
        key = module.path, reference.steps
        return self._known.get(key) or self._known.setdefault(key, self._find(module, reference))

    def _find(self, module: Module, reference: Reference) -> Resolved:
        steps, range = reference
        root = str(steps[0])
        if root in _UNBOUND:
            raise Error(f'Invalid reference to "{root}"', _UNBOUND[root], range)
        length = 3 if root in ("data", "resource", "ephemeral") else 2
        words = [step for step in steps[:length] if isinstance(step, str)]
        if len(words) < length:
            detail = (
                f'"{root}" must be followed by a name, as in {root}.example. If it is text, put it in quotes.'
            )
            raise Error("Invalid reference", detail, range)
        name = words[-1]
        if root in _FIXED:
            if name not in _FIXED[root]:
                raise _undeclared(f"{root} attribute", name, _FIXED[root], range)
            return Resolved(None, 2)
        if root == "var":
            if name not in module.variables:
                raise _undeclared("input variable", name, module.variables, range)
            return Resolved(self.named["var", module.path, name], 2)
        if root == "local":
            if name not in module.locals:
                raise _undeclared("local value", name, module.locals, range)
            return Resolved(self.named["local", module.path, name], 2)
        if root == "module":
            return self._find_module(module, name, steps[2:], range)
        mode: Mode = "data" if root == "data" else "ephemeral" if root == "ephemeral" else "managed"
        blocks = self.ephemerals if mode == "ephemeral" else self.blocks
        block = blocks.get(ResourceAddress(module.path, mode, words[-2], name))
        if block is None:
            choices = [
                str(address._replace(module=())) for address in (*module.resources, *module.ephemerals)
            ]
            raise _undeclared("resource", str(ResourceAddress((), mode, words[-2], name)), choices, range)
        return Resolved(block, length, _attribute(steps[length:], block.repetition is not None))

    def _find_module(self, module: Module, name: str, rest: Steps, range: Range) -> Resolved:
        if name not in module.calls:
            raise _undeclared("module", name, module.calls, range)
        call, child = module.calls[name], module.children[name]
        repeated = bool(call.count_ or call.for_each)
        output = _attribute(rest, repeated)
        if output is None or output not in child.outputs:
            # Left to evaluation, where `try` may catch it.
            return Resolved(self.named["module", child.path, ""], 2)
        computed_key = repeated and rest[0] is None
        return Resolved(self.named["module", child.path, output], 2, None if computed_key else output)


def check_reference(reader: Node, other: Node | None, reference: Reference) -> None:
    """Refuses what has a value, but may not be read so."""
    steps, range = reference
    if isinstance(other, ResourceNode) and (check := other.resource.check):
        if (reader.kind, reader.name) != ("check", check):
            detail = f'Only check "{check}" can read {other.name}. Move the data block out of the check.'
            raise Error("Reference to scoped resource", detail, range)
    elif steps in (("count",), ("each",)):
        raise Error("Invalid reference", "Write count.index, each.key or each.value.", range)
    elif _NAME_IN_BRACKETS.match(range.text):
        raise Error("Invalid reference", "Write the name after a dot, not in brackets.", range)
    elif steps[:2] == ("terraform", "env"):
        raise Error("Invalid reference", "terraform.env is gone. Write terraform.workspace.", range)


def _attribute(rest: Steps, repeated: bool) -> str | None:
    step = rest[repeated] if len(rest) > repeated else None
    return step if isinstance(step, str) else None


def _undeclared(what: str, name: str, choices: Iterable[str], range: Range) -> Error:
    hint = did_you_mean(name, choices) or " Declare it, or correct the name."
    return Error(f"Reference to undeclared {what}", f'This module has no {what} named "{name}".{hint}', range)
