"""Moves objects in a working copy of the state, by `moved` blocks and where `count` came or went."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from trueup.config.addresses import Address, ModulePath, Target, module_path
from trueup.config.model import Moved
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.graph.build import Graph
from trueup.state.model import State


class _Statement(NamedTuple):
    home: ModulePath  # it holds in every instance of this module
    moved: Moved

    @property
    def is_keyed(self) -> bool:
        """Whether it moves one instance of a resource. An end with no key then names an instance too."""
        _, source, to = self.moved
        return source.key is not None or to.key is not None

    def destination(self, address: Address) -> Address | None:
        depth, (_, source, to) = len(self.home), self.moved
        outer, inner = address.module[:depth], address.module[depth:]
        if module_path(outer) != self.home:
            return None
        if source.resource and to.resource:
            keyed = self.is_keyed
            if (inner, *address[1:4]) != (source.module, *source.resource) or (
                keyed and address.key != source.key
            ):
                return None
            return Address(outer + to.module, *to.resource, to.key if keyed else address.key, address.deposed)
        length = len(source.module)
        (name, key), (new_name, new_key) = source.module[-1], to.module[-1]
        if len(inner) < length or inner[: length - 1] != source.module[:-1] or inner[length - 1][0] != name:
            return None
        if key is None and new_key is None:
            new_key = inner[length - 1][1]
        elif inner[length - 1][1] != key:
            return None
        return address._replace(module=(*outer, *to.module[:-1], (new_name, new_key), *inner[length:]))


class Moves:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.origins: dict[Address, Address] = {}  # where each moved object was
        statements = [_Statement(m.path, moved) for m in graph.root.walk() for moved in m.moved]
        _check(statements)
        self._by_resource: dict[object, list[_Statement]] = {}  # those of modules are under None
        self._named = {
            (home + module_path(end.module), *end.resource)
            for home, (_, *ends) in statements
            for end in ends
            if end.resource
        }
        # The most specific statement wins.
        for statement in sorted(statements, key=lambda s: -len(s.home) - len(s.moved.source.module)):
            source = statement.moved.source
            is_one = source.resource and statement.is_keyed
            place = (source.resource, source.key) if is_one else source.resource
            self._by_resource.setdefault(place, []).append(statement)

    def apply(self, state: State) -> list[Diagnostic]:
        """Gives warnings for what could not move."""
        warnings = []
        chains = [c for a in state.objects if len(c := self._chain(a)) > 1] if self._by_resource else []
        for origin, *stops in sorted(chains, key=len):
            place = origin
            for stop in stops:
                if stop in state.objects:
                    detail = (
                        f"{place} cannot move to {stop}, which holds another object. Unless one of them is "
                    )
                    detail += 'taken out with "trueup state rm", the first will probably be deleted.'
                    warnings.append(warning("Unresolved resource instance address changes", detail))
                    break
                place = stop
            if place != origin:
                self._move(state, origin, place)
        for address in [a for a in state.objects if a.key is None or a.key == 0]:
            block = self._graph.blocks.get(address.resource)
            if block and not block.resource.for_each:
                key = 0 if block.resource.count_ else None
                if key != address.key and block.address not in self._named:
                    place = address._replace(key=key)
                    if place not in state.objects:
                        self._move(state, address, place)
        return warnings

    def require(self, is_named: Callable[[Address], bool]) -> None:
        """Every move is made, whatever the targets. So they have to name both of its ends."""
        ends = sorted({*self.origins, *self.origins.values()}, key=lambda address: address.order)
        if missing := dict.fromkeys(str(a._replace(key=None)) for a in ends if not is_named(a)):
            flags = " ".join(f"-target='{address}'" for address in missing)
            detail = (
                f"Objects move from or to addresses that no target names. Plan everything, or add {flags}"
            )
            raise Error("Moved resource instances excluded by targeting", detail)

    def still_declared(self, addresses: Iterable[Address]) -> Iterator[Diagnostic]:
        """Errors for the configured instances that a statement moves away."""
        for address in addresses if self._by_resource else ():
            for statement, _ in self._matches(address):
                detail = f"{statement.moved.source} is still in the configuration. Rename it."
                yield Diagnostic("Moved object still exists", detail, statement.moved.range)

    def _move(self, state: State, origin: Address, place: Address) -> None:
        state.objects[place] = state.objects.pop(origin)
        self.origins[place] = self.origins.pop(origin, origin)

    def _matches(self, address: Address) -> Iterator[tuple[_Statement, Address]]:
        for named in ((address[1:4], address.key), address[1:4], None):
            for statement in self._by_resource.get(named, ()):
                if place := statement.destination(address):
                    yield statement, place

    def _chain(self, address: Address) -> list[Address]:
        chain: list[Address] = [address]
        used: list[_Statement] = []
        while step := next((m for m in self._matches(chain[-1]) if m[0] not in used), None):
            used.append(step[0])
            chain.append(step[1])
        return chain


def _check(statements: list[_Statement]) -> None:
    """The moves of instances and those of whole resources are judged apart."""
    forward: dict[tuple[object, Target], Target] = {}
    backward: dict[tuple[object, Target], Target] = {}
    homes = [(statement.home, statement.is_keyed) for statement in statements]
    for home, (_, (range, source, to)) in zip(homes, statements, strict=True):
        if source == to:
            raise Error(
                "Redundant move statement", f"It moves {source} to the same address. Remove it.", range
            )
        if forward.setdefault((home, source), to) != to:
            raise Error(
                "Ambiguous move statements", f"Another block moves {source} elsewhere. Keep one.", range
            )
        if backward.setdefault((home, to), source) != source:
            raise Error("Ambiguous move statements", f"Another block also moves to {to}. Keep one.", range)
    for home, (_, (range, source, to)) in zip(homes, statements, strict=True):
        end: Target | None = to
        while end is not None and end != source:  # each address has one way in, so only a cycle is endless
            end = forward.get((home, end))
        if end is not None:
            raise Error("Cyclic dependency in move statements", f"They lead from {source} back to it.", range)
