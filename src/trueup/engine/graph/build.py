"""What depends on what, read from the configuration without evaluating it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from trueup.config.addresses import ModulePath, ProviderAddress, ResourceAddress
from trueup.config.decode import body_references
from trueup.config.model import Condition, Config, Import, Module, ProviderBlock
from trueup.diagnostics import Diagnostic, Error, Range, in_order
from trueup.engine.graph.cycles import components, reachable
from trueup.engine.graph.nodes import BlockNode, EphemeralNode, Node, ResourceNode
from trueup.engine.graph.references import References, check_reference
from trueup.hcl.static import as_traversal
from trueup.hcl.syntax import Expression
from trueup.lang.references import references
from trueup.lang.scope import Reference


class Graph:
    def __init__(self, config: Config) -> None:
        self.root = config.root
        self.names = References(config.root)
        self.blocks: dict[ResourceAddress, ResourceNode] = self.names.blocks
        self.ephemerals: dict[ResourceAddress, EphemeralNode] = self.names.ephemerals
        self.providers: dict[ProviderAddress, tuple[Node, ProviderBlock]] = {}
        self.imports: dict[ResourceAddress, list[Import]] = {}
        self._errors: list[Diagnostic] = []
        self._is_saved = config.is_saved  # an earlier release let some references pass
        self.ancestors = cache(self._ancestors)
        self.dependencies = cache(self._dependencies)
        self._behind = cache(self._blocks_behind)

        for module in self.root.walk():
            self._connect_values(module)
        for block in (*self.blocks.values(), *self.ephemerals.values()):
            self._connect_block(block)
        for module in self.root.walk():
            for declared in module.imports:
                self._connect_import(module, declared)
        if self._errors:
            raise Error.of(in_order(self._errors))
        self._see_through(self._sorted())
        self.create_first = creating_first(self.blocks.values())

    def _ancestors(self, needs: frozenset[ResourceNode]) -> frozenset[ResourceNode]:
        """Everything behind a node's `needs`. Keyed by those, since many blocks share them."""
        return frozenset(reachable(needs, lambda block: block.needs))

    def _dependencies(
        self, needs: frozenset[ResourceNode], loosely: frozenset[ResourceNode]
    ) -> tuple[str, ...]:
        """As the state lists them."""
        return tuple(sorted(block.name for block in reachable(needs | loosely, ResourceNode.behind)))

    def lacks(self, provider: ProviderAddress) -> bool:
        """Whether its block is missing. Only the root module's default configuration needs none."""
        return bool(provider.module or provider.alias) and provider.identity not in self.providers

    def with_dependents(self, blocks: Iterable[ResourceNode]) -> set[ResourceNode]:
        return reachable(blocks, lambda block: block.dependents)

    def _members(self, path: ModulePath) -> Iterator[Node]:
        """What has to be done before a module is: its values too, even those that nothing in it reads."""
        named = self.names.named
        for module in self.names.modules[path].walk():
            yield named["call", module.path, ""]
            yield from (named["var", module.path, name] for name in module.variables)
            yield from (self.blocks[address] for address in module.resources)
            yield from (self.ephemerals[address] for address in module.ephemerals)

    def _blocks_behind(self, path: ModulePath) -> frozenset[ResourceNode]:
        """Those of a module, and those that it is given."""

        def sources(node: Node) -> Iterator[Node]:
            if not isinstance(node, ResourceNode):
                yield from node.sources()
                for other, attribute in node.uses:
                    if _is_whole_module(other) or (other.kind == "module" and attribute is None):
                        yield from self._members(other.module.path)

        found = reachable(self._members(path), sources)
        return frozenset(node for node in found if isinstance(node, ResourceNode))

    def _refer(self, node: Node, module: Module, found: Iterable[Reference], bound: str = "") -> None:
        for reference in found:
            other = attribute = None
            try:
                if reference.steps[0] not in bound.split():
                    other, _, attribute = self.names.resolve(module, reference)
                if not self._is_saved:
                    check_reference(node, other, reference)
            except Error as error:
                self._errors += error.diagnostics
                continue
            if other is not None:
                node.uses.append((other, attribute))

    def _wait(self, node: Node, module: Module, depends_on: Iterable[Reference]) -> None:
        waits = Node("check", module, "", node.range)
        self._refer(waits, module, depends_on)
        for other, _ in waits.uses:
            if _is_whole_module(other):
                node.after += self._members(other.module.path)
                node.modules |= {other.module.path}
            else:
                node.after.append(other)

    def _connect_values(self, module: Module) -> None:
        named, path = self.names.named, module.path
        parent = self.names.modules[path[:-1]]
        call = parent.calls[path[-1]] if path else None
        if call:
            self._refer(named["call", path, ""], parent, _in(call.count_, call.for_each))
            self._wait(named["call", path, ""], parent, call.depends_on)
            if parent.path:
                named["call", path, ""].uses.append((named["call", parent.path, ""], None))
        for name, variable in module.variables.items():
            node = named["var", path, name]
            checks = _in_conditions(variable.validations)
            self._refer(node, module, (r for r in checks if r.steps[:2] != ("var", name)))
            if call:
                self._refer(node, parent, _in(call.arguments.get(name)), _bound(call.count_, call.for_each))
                self._enclose(node)
        for name, expression in module.locals.items():
            self._refer(named["local", path, name], module, references(expression))
        for name, output in module.outputs.items():
            node = named["output", path, name]
            self._refer(node, module, [*references(output.value), *_in_conditions(output.preconditions)])
            self._wait(node, module, output.depends_on)
        for name, check in module.checks.items():
            self._refer(named["check", path, name], module, _in_conditions(check.assertions))
        for address, provider in module.providers.items():
            node = Node("provider", module, str(address), provider.range)
            self._refer(node, module, body_references(provider.body))
            self.providers[address.identity] = node, provider

    def _enclose(self, node: Node) -> None:
        if node.module.path:
            node.uses.append((self.names.named["call", node.module.path, ""], None))

    def _connect_block(self, block: BlockNode) -> None:
        resource, module = block.resource, block.module
        if block.repetition:
            self._refer(block.repetition, module, _in(resource.count_, resource.for_each))
            block.uses.append((block.repetition, None))
        bound = _bound(resource.count_, resource.for_each)
        lifecycle = resource.lifecycle
        found = body_references(resource.body)
        if lifecycle.preconditions or lifecycle.replace_triggered_by:
            found = [*found, *_in_conditions(lifecycle.preconditions), *_in(*lifecycle.replace_triggered_by)]
        self._refer(block, module, found, bound)
        if lifecycle.postconditions or resource.provisioners or resource.connection:
            bodies = [resource.connection, *(body for each in resource.provisioners for body in each.bodies)]
            late = [r for body in bodies if body for r in body_references(body)]
            late += _in_conditions(lifecycle.postconditions)
            own = (resource.address.type, resource.address.name)  # Terraform lets these name their own block
            self._refer(block, module, (r for r in late if r.steps[:2] != own), f"{bound} self")
        if resource.depends_on:
            self._wait(block, module, resource.depends_on)
        self._enclose(block)
        if provider := self.providers.get(resource.provider.identity):
            block.after.append(provider[0])

    def _connect_import(self, module: Module, declared: Import) -> None:
        block = self.blocks[declared.resource]
        self.imports.setdefault(declared.resource, []).append(declared)
        _, parts = as_traversal(declared.to) or ("", [])
        keys = [part for part in parts if isinstance(part, Expression)]
        self._refer(block, module, _in(declared.for_each))
        self._refer(
            block, module, _in(declared.id, declared.identity, *keys), _bound(None, declared.for_each)
        )

    def _sorted(self) -> list[Node]:
        """Every node after its sources."""
        starts = [*self.blocks.values(), *self.names.named.values(), *(n for n, _ in self.providers.values())]
        starts += self.ephemerals.values()
        nodes: list[Node] = []
        for members in components(starts, Node.sources):
            if len(members) > 1 or members[0] in members[0].sources():
                names = ", ".join(sorted({str(node) for node in members}))
                detail = f"These depend on each other, so none can come first: {names}. Remove one reference."
                self._errors.append(Diagnostic("Cycle", detail, min((n.range for n in members), key=_place)))
            nodes += members
        if self._errors:
            raise Error.of(in_order(self._errors))
        return nodes

    def _see_through(self, nodes: list[Node]) -> None:
        for node in nodes:
            reads: set[tuple[ResourceNode, str | None]] = set()
            needs: set[ResourceNode] = set()
            loosely = set(self._behind(node.module.path) if _is_whole_module(node) else ())
            for other, attribute in node.uses:
                if isinstance(other, ResourceNode):
                    reads.add((other, attribute))
                else:
                    reads |= other.reads
                    if other.kind == "module" and attribute is None:
                        loosely.update(self._behind(other.module.path))
                        node.modules |= {other.module.path}
            for other in node.sources():
                if other.modules:
                    node.modules |= other.modules
                if isinstance(other, ResourceNode):
                    needs.add(other)
                else:
                    needs |= other.needs
                    loosely |= other.loosely
                    if isinstance(other, EphemeralNode):
                        node.opens |= {other}
                    elif other.opens:
                        node.opens |= other.opens
            node.reads, node.needs, node.loosely = frozenset(reads), frozenset(needs), frozenset(loosely)
            for block in {block for block, _ in reads}:
                block.watchers.append(node)
            for ephemeral in node.opens:
                ephemeral.watchers.append(node)
            if isinstance(node, ResourceNode):
                self._complete(node)
        for members in list(components((b for b in self.blocks.values() if b.loosely), ResourceNode.behind)):
            for block in members:
                block.loosely = block.loosely.difference(members)

    def _complete(self, block: ResourceNode) -> None:
        for other in block.needs:
            other.dependents.append(block)
        if block.address.mode != "data":
            return
        lifecycle = block.resource.lifecycle
        waits = [other for other in block.after if other.kind != "provider"]
        uses = (*block.uses, *(block.repetition.uses if block.repetition else ()))
        # A resource that the block names counts alone. Any other wait counts with all that lies behind it.
        named = {
            other
            for other in (*waits, *(other for other, _ in uses))
            if isinstance(other, ResourceNode) and other.module is block.module
        }
        others = [other for other in waits if other not in named]
        others += (other for call in self.names.calls(block.module.path) for other in call.after)
        if lifecycle.preconditions or lifecycle.postconditions:
            others.append(block)
        starts = {start for other in others for start in (other, *other.needs, *other.loosely)} - {block}
        behind = self.ancestors(frozenset(start for start in starts if isinstance(start, ResourceNode)))
        block.awaited = frozenset(other for other in named | behind if other.address.mode == "managed")
        block.awaited_modules = frozenset(
            {other.module.path for other in others if other.kind == "call"}.union(
                *(other.modules for other in others)
            )
        )


def creating_first(blocks: Iterable[ResourceNode]) -> set[ResourceNode]:
    """Those of them with create_before_destroy, and all that these pass it on to."""
    return reachable((b for b in blocks if b.resource.lifecycle.create_before_destroy), ResourceNode.behind)


def _is_whole_module(node: Node) -> bool:
    return node.kind == "module" and not node.name


def _in(*expressions: Expression | None) -> list[Reference]:
    return [reference for expression in expressions if expression for reference in references(expression)]


def _in_conditions(conditions: Iterable[Condition]) -> list[Reference]:
    return [reference for condition in conditions for reference in _in(*condition)]


def _bound(count: Expression | None, for_each: Expression | None) -> str:
    return "count" if count else "each" if for_each else ""


def _place(range: Range) -> tuple[str, int]:
    return range.source.name, range.start
