"""What each step of Terraform's apply waits for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from trueup.config.addresses import Address, ModuleInstance, module_path
from trueup.engine.graph.cycles import components, reachable
from trueup.providers.changes import Action, Change, Half, delete_of, write_of

_Kind: TypeAlias = Literal["configured", "writes", "deletes", "early deletes"]
_Place: TypeAlias = tuple[str, ModuleInstance | None]  # a block, in one instance of its module or in all


class Dependencies(NamedTuple):
    """Blocks go by their names, as in a state."""

    configured: Mapping[str, Set[str]]  # of each block, the direct ones
    stored: Mapping[Address, Sequence[str]]  # of each object, at any distance
    creating_first: Set[str]  # the blocks that are known to set create_before_destroy
    deleted_last: Set[Address] | None = None  # the objects that have it in the state, if that is at hand


class Join(NamedTuple):
    """Steps wait for each other through these, so that N instances and M instances cost N + M."""

    kind: _Kind
    block: str
    of_dependents: bool = False  # the steps are those of what depends on the block
    module: ModuleInstance | None = None  # for steps that meet only within one instance of a module


Node: TypeAlias = Half | Join
Graph: TypeAlias = Mapping[Node, Sequence[Node]]


class ApplyGraph:
    """A delete goes before the writes that it has to do with, or under create_before_destroy after them."""

    def __init__(self, changes: Sequence[Change], dependencies: Dependencies) -> None:
        self.waits: dict[Node, list[Node]] = defaultdict(list)
        self._dependencies = dependencies
        deletes = [change for change in changes if change.deletes]
        writes = [change for change in changes if change.writes or change.action is Action.READ]
        self._modules = {_block(change): change.address.resource.module for change in changes}
        self._shrinking = set(map(_block, deletes))
        self._late_blocks = self._with_what_they_need(changes)
        self._by_configuration(writes)
        for change in deletes:
            self._add_delete(change)
        shrinking_behind = self._shrinking_behind()
        for change in writes:
            stored = dependencies.stored.get(change.address)
            self._add_write(change, shrinking_behind.get(_block(change), ()) if stored is None else stored)

    def is_late(self, change: Change) -> bool:
        """A plan shows create_before_destroy only on a replacement."""
        if change.action is Action.REPLACE:
            return change.create_before_destroy
        is_stored = bool(change.address.deposed) or change.address in (self._dependencies.deleted_last or ())
        return is_stored or _block(change) in self._late_blocks

    def _needs(self, block: str) -> Iterable[str]:
        return self._dependencies.configured.get(block, ())

    def _with_what_they_need(self, changes: Sequence[Change]) -> set[str]:
        late = [change for change in changes if change.create_before_destroy]
        blocks = reachable({*self._dependencies.creating_first, *map(_block, late)}, self._needs)
        stored = self._dependencies.stored
        return blocks.union(*(stored.get(c.address, ()) for c in changes if _block(c) in blocks))

    def _shrinking_behind(self) -> dict[str, frozenset[str]]:
        """For each block, those with a delete that it depends on at any distance."""
        behind: dict[str, frozenset[str]] = {}
        for block, *_ in components(self._dependencies.configured, self._needs):
            direct = frozenset(self._shrinking.intersection(self._needs(block)))
            behind[block] = direct.union(*(behind.get(need, ()) for need in self._needs(block)))
        return behind

    def _by_configuration(self, writes: Sequence[Change]) -> None:
        for block, needs in self._dependencies.configured.items():
            for need in needs:
                self.waits[Join("configured", block)] += Join("configured", need), Join("writes", need)
        for change in writes:
            self.waits[write_of(change)].append(Join("configured", _block(change)))
            self.waits[Join("writes", _block(change))].append(write_of(change))

    def _add_delete(self, change: Change) -> None:
        step, is_late = delete_of(change), self.is_late(change)
        needs = self._dependencies.stored.get(change.address, ())
        own, of_needs = self._own_places(change), self._places(change, needs)
        self._wait(step, "deletes", own, of_dependents=True)
        self._enter(step, "deletes", of_needs, of_dependents=True)
        if is_late:
            self._wait(step, "writes", own, of_dependents=True)
            self._wait(step, "writes", of_needs, of_dependents=False)
        else:
            self._enter(step, "early deletes", of_needs, of_dependents=True)
            self._enter(step, "early deletes", own, of_dependents=False)
        successor = Half(change.address._replace(deposed=""), deletes=False)
        if is_late:
            self.waits[step].append(successor)
        elif change.writes:
            self.waits[successor].append(step)

    def _add_write(self, change: Change, needs: Iterable[str]) -> None:
        if not self._shrinking or change.action is Action.READ:
            return
        step, own = write_of(change), self._own_places(change)
        of_needs = self._places(change, self._shrinking.intersection(needs))
        self._wait(step, "early deletes", own, of_dependents=True)
        self._wait(step, "early deletes", of_needs, of_dependents=False)
        self._enter(step, "writes", of_needs, of_dependents=True)
        self._enter(step, "writes", own[1:], of_dependents=False)

    def _own_places(self, change: Change) -> list[_Place]:
        return [(_block(change), None), (_block(change), change.address.module)]

    def _places(self, change: Change, blocks: Iterable[str]) -> list[_Place]:
        """Objects in different instances of one module are not linked."""
        module = change.address.module
        return [
            (block, module if self._modules[block] == module_path(module) else None)
            for block in blocks
            if block in self._modules and block != _block(change)
        ]

    def _wait(self, step: Half, kind: _Kind, places: Iterable[_Place], *, of_dependents: bool) -> None:
        self.waits[step] += (Join(kind, block, of_dependents, module) for block, module in places)

    def _enter(self, step: Half, kind: _Kind, places: Iterable[_Place], *, of_dependents: bool) -> None:
        for block, module in places:
            self.waits[Join(kind, block, of_dependents, module)].append(step)


def _block(change: Change) -> str:
    return str(change.address.resource)
