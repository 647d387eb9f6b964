"""Effects: which objects they move, and who sees and waits for each."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Error
from trueup.engine.evaluation.settling_sources import settling_readers
from trueup.engine.evaluation.value_store import EVERYTHING, ValueStore, View
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.plans.model import Link
from trueup.engine.runtime.provider_pool import ProviderInstance, ProviderPool
from trueup.providers.changes import Action, Change, Effect, PlanView
from trueup.state.model import State
from trueup.values.model import Origin, Unknown, Value
from trueup.values.ops import is_known, rebuild


class ByAddress(Mapping[str, Change]):
    """Built on first use, since most plans have no unknown to trace."""

    def __init__(self, *lists: Sequence[Change]) -> None:
        self._lists = lists

    @cached_property
    def _index(self) -> dict[str, Change]:
        return {str(c.address): c for changes in self._lists for c in changes if not c.address.deposed}

    def __getitem__(self, address: str) -> Change:
        return self._index[address]

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)


def provider_instance_of(pool: ProviderPool, change: Change) -> ProviderInstance:
    return pool.service(change.provider, change.address.mode, change.address.type).provider_instance


def provider_instances_of(pool: ProviderPool, changes: Iterable[Change]) -> list[ProviderInstance]:
    kinds = {(change.provider, change.address.mode, change.address.type) for change in changes}
    return list(dict.fromkeys(pool.service(*kind).provider_instance for kind in sorted(kinds)))


def stored_view(
    value_store: ValueStore,
    state: State,
    wanted: Callable[[Address], bool],
    busy: Container[ProviderInstance] = (),
) -> list[Change]:
    """Stored objects as no-ops: of providers whose effects may stand, and of those with changes."""
    pool, changes = value_store.context.pool, []
    for address, stored in state.objects.items():
        if address.deposed or not wanted(address):
            continue
        with suppress(Error):  # its provider may not even be installed
            provider_instance = pool.instance_for(stored.provider, address.mode, address.type)
            if provider_instance.provider.has_standing_effects or provider_instance in busy:
                schema = pool.service(stored.provider, address.mode, address.type).schema
                if found := value_store.peek(address, schema):
                    value, provider = found[0], provider_instance.address
                    change = Change(address, provider, schema, Action.NO_OP, value, value)
                    change.sensitive_before = change.sensitive_after = tuple(found[1])
                    changes.append(change)
    return changes


def find_links(graph: Graph, pool: ProviderPool, changes: Sequence[Change]) -> list[tuple[Link, Effect]]:
    by_address = ByAddress(changes)
    targets: dict[str, _Targets] = {}
    found = []
    for provider_instance in provider_instances_of(pool, changes):
        for writer, effect in provider_instance.provider.effects(
            PlanView(changes, provider_instance.address, (), by_address)
        ):
            if effect.target_type not in targets:
                targets[effect.target_type] = _Targets(graph, changes, effect.target_type)
            found += [
                (_link(writer, effect, target, sure), effect)
                for target, sure in targets[effect.target_type].of(effect.target_id)
                if not effect.for_settling
                or settling_readers(pool, readers(graph, target.address.resource, effect.moves))
            ]
    return found


class _Targets:
    """The objects of one type that expressions can read."""

    def __init__(self, graph: Graph, changes: Sequence[Change], type: str) -> None:
        self._by_id: dict[str, list[Change]] = {}
        self._by_address: dict[Address, Change] = {}
        self._unborn: dict[str, Change] = {}  # their ids are not known yet
        for change in changes:
            if change.address.type == type and change.after and change.address.resource in graph.blocks:
                self._by_address[change.address] = change
                if isinstance(id := change.after.get("id"), str):
                    self._by_id.setdefault(id, []).append(change)
                else:
                    self._unborn[str(change.address)] = change
        self._unread = [change for change in self._unborn.values() if change.action is Action.READ]

    def of(self, id: Value) -> Iterable[tuple[Change, bool]]:
        """Each object that may have this id, and whether it surely has."""
        if isinstance(id, Address):
            return [(self._by_address[id], True)] if id in self._by_address else []
        if isinstance(id, Unknown):
            named = {self._unborn[o.address]: True for o in sorted(id.origins) if o.address in self._unborn}
            found = named if len(named) == 1 else dict.fromkeys(named or self._unborn.values(), False)
        else:
            found = dict.fromkeys(self._by_id.get(id, ()), True)
        return (dict.fromkeys(self._unread, False) | found).items()


def _link(writer: Address, effect: Effect, target: Change, sure: bool) -> Link:
    types = target.schema.type.attributes
    attributes = {
        name: _stamped(
            value if sure else Unknown(types[name]), Origin(str(target.address), name, effect.reason)
        )
        for name, value in effect.attributes.items()
        if name in types
    }
    moves = tuple(name for name in effect.moves if name in types)
    return Link(writer, target.address, moves, attributes, effect.reason, effect.standing)


def _stamped(value: Value, origin: Origin) -> Value:
    if isinstance(value, Unknown):
        return Unknown(value.type, frozenset([origin]), value.not_null)
    return value if is_known(value) else rebuild(value, lambda item: _stamped(item, origin))


class Views:
    """A writer, and what it depends on, read the value from before its effect."""

    def __init__(self, graph: Graph, links: Iterable[Link] = ()) -> None:
        self._graph = graph
        self._writers = {link.writer for link in links}
        self._writing = {writer.resource for writer in self._writers}
        self._hidden: dict[ResourceNode, View] = {}
        for resource in self._writing:
            if block := graph.blocks.get(resource):
                for other in reachable(block.needs, lambda b: b.needs):
                    self._hidden[other] = self._hidden.get(other, EVERYTHING) | {resource}

    def of(self, block: ResourceNode, address: Address | None = None) -> View:
        """With no address, the view of the block's count or for_each."""
        if not self._writers:
            return EVERYTHING
        view = self._hidden.get(block, EVERYTHING)
        writes = address in self._writers if address else block.address in self._writing
        return view | {block.address} if writes else view


def readers(graph: Graph, resource: ResourceAddress, attributes: Iterable[str]) -> list[ResourceNode]:
    block = graph.blocks[resource]
    return [n for n in block.watchers if isinstance(n, ResourceNode) and n.reads_any(block, attributes)]


def by_reader(graph: Graph, links: Iterable[Link]) -> dict[ResourceNode, list[Link]]:
    """The links whose attributes each block reads, whether it sees the effect or not."""
    alike: dict[tuple[ResourceAddress, tuple[str, ...]], list[Link]] = {}
    for link in links:
        alike.setdefault((link.target.resource, link.moves), []).append(link)
    found: dict[ResourceNode, list[Link]] = {}
    for (resource, moves), group in alike.items():
        for block in readers(graph, resource, moves):
            found.setdefault(block, []).extend(group)
    return found
