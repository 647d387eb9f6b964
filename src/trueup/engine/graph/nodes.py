"""The things in a configuration that can depend on each other. One node stands for all its instances."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from trueup.config.addresses import ModulePath
from trueup.config.model import Module, Resource
from trueup.diagnostics import Range

Kind: TypeAlias = Literal[
    "resource", "provider", "var", "local", "output", "check", "ephemeral",
    "repetition",  # a resource's count or for_each
    "call",  # which instances a module has
    "module",  # a reference to a module: all of its outputs, or one
]  # fmt: skip


class Node:
    __slots__ = (
        "after",
        "kind",
        "loosely",
        "module",
        "modules",
        "name",
        "needs",
        "opens",
        "range",
        "reads",
        "uses",
        "watchers",
    )

    def __init__(self, kind: Kind, module: Module, name: str, range: Range) -> None:
        self.kind = kind
        self.module = module
        self.name = name
        self.range = range
        # As written: the values that it refers to, each with the attribute if one is named...
        self.uses: list[tuple[Node, str | None]] = []
        self.after: list[Node] = []  # ...and what it only waits for.
        # The same, seen through everything that is not a resource.
        self.reads: frozenset[tuple[ResourceNode, str | None]] = frozenset()
        self.needs: frozenset[ResourceNode] = frozenset()
        # Terraform waits for a whole module where a reference's key is computed. trueup does so only where
        # that makes no cycle with an effect.
        self.loosely: frozenset[ResourceNode] = frozenset()
        # Those that it waits for whole, at any distance. What leaves them goes first, though it has no block.
        self.modules: frozenset[ModulePath] = frozenset()
        self.opens: frozenset[EphemeralNode] = frozenset()  # these must be open before it is evaluated
        self.watchers: list[Node] = []  # of a block: every node that reads it

    def sources(self) -> list[Node]:
        return [*(node for node, _ in self.uses), *self.after]

    def waits_for(self, path: ModulePath) -> bool:
        """Whether it waits for the whole of that module, or of one around it."""
        return any(path[: len(outer)] == outer for outer in self.modules)

    def reads_any(self, block: ResourceNode, attributes: Iterable[str]) -> bool:
        return (block, None) in self.reads or any((block, name) in self.reads for name in attributes)

    def __str__(self) -> str:
        prefix = "".join(f"module.{name}." for name in self.module.path)
        if self.kind in ("call", "module"):
            return prefix + self.name if self.name else prefix[:-1]
        return f"{prefix}{self.kind}.{self.name}" if self.kind in _NAMED else self.name


_NAMED = ("var", "local", "output", "check")


class BlockNode(Node):
    """A block that a provider serves."""

    __slots__ = ("address", "repetition", "resource")

    def __init__(self, kind: Kind, module: Module, resource: Resource) -> None:
        super().__init__(kind, module, str(resource.address), resource.range)
        self.resource = resource
        self.address = resource.address
        self.repetition: Node | None = None

    @property
    def context(self) -> str:
        keyword = "resource" if self.address.mode == "managed" else self.address.mode
        return f'{keyword} "{self.address.type}" "{self.address.name}"'


class EphemeralNode(BlockNode):
    """It has no changes and no stored objects, so the graph sees through it as through a local."""

    __slots__ = ()

    def __init__(self, module: Module, resource: Resource) -> None:
        super().__init__("ephemeral", module, resource)


class ResourceNode(BlockNode):
    """A resource or data block."""

    __slots__ = ("awaited", "awaited_modules", "dependents")

    def __init__(self, module: Module, resource: Resource) -> None:
        super().__init__("resource", module, resource)
        self.dependents: list[ResourceNode] = []
        self.awaited: frozenset[ResourceNode] = frozenset()  # of a data block: their changes defer its read
        self.awaited_modules: frozenset[ModulePath] = frozenset()  # and so does what leaves these

    def behind(self) -> frozenset[ResourceNode]:
        """What Terraform takes it to depend on directly."""
        return self.needs | self.loosely
