"""Plans blocks in the order of their dependencies. A block can be planned again, when an effect is found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import Any, Protocol

from trueup.config.addresses import Address, ModuleInstance, ProviderAddress, ResourceAddress
from trueup.diagnostics import Error
from trueup.engine.evaluation.ignore_changes import check_ignored
from trueup.engine.evaluation.walk import Instance, Walk
from trueup.engine.graph.build import creating_first
from trueup.engine.graph.nodes import Node, ResourceNode
from trueup.engine.graph.targeting import Targeting
from trueup.engine.planning.data import plan_data
from trueup.engine.planning.imports import ImportTarget, wanted_imports
from trueup.engine.planning.managed import plan_managed
from trueup.engine.planning.orphans import plan_stored, why_gone
from trueup.engine.planning.refresh import Refresher
from trueup.engine.planning.result import Result
from trueup.engine.planning.triggers import is_triggered
from trueup.engine.plans.model import Options
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked, Pending, finish
from trueup.engine.runtime.turns import AT_ONCE, Turns
from trueup.lang.scope import Host
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import Provider
from trueup.state.model import State
from trueup.values.model import Unknown


class EarlierWalk(Protocol):
    """Answers in the providers' place, for a walk that repeats one which has already asked them."""

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]: ...

    def drop(self, addresses: Iterable[Address]) -> None:
        """Is told of the stored instances that their blocks no longer have. Their deletes are not planned."""

    def can_answer(self, instance: Instance) -> bool: ...

    def answer(self, walk: Walk, instance: Instance) -> Change: ...


class BlockWalk(Walk):
    def __init__(
        self,
        context: RunContext,
        state: State,
        origins: Mapping[Address, Address],
        options: Options,
        time: str,
        *,
        earlier: EarlierWalk | None = None,
        has_only_files: bool = False,
    ) -> None:
        """With `has_only_files`, nothing is imported or opened, and an unknown count is no error."""
        super().__init__(context, state, Host(plan_time=time))
        self._earlier, self._has_only_files = earlier, has_only_files
        self.ephemerals.may_open = not has_only_files
        self.options = options
        self._replace = frozenset(options.replace)
        self.selection = Targeting(self.graph, state, options)
        if options.targets and options.mode != "destroy":  # a dependent that is left out has no say
            covered = (block for block in self.graph.blocks.values() if self.selection.covers(block.address))
            self.create_first = creating_first(covered)
        self.refresher = Refresher(self, state, origins, options.refresh, is_minimal=options.minimal_refresh)
        self.results: dict[ResourceAddress, Result] = {}
        self.done: dict[ResourceAddress, Pending[None]] = {}
        self.to_replan: set[ResourceAddress] | None = None  # in a further round, what is planned in any case
        self.stored: dict[ResourceAddress, list[Address]] = {}
        self._left_out: dict[ResourceAddress, list[Address]] = {}
        # By provider, as one's instances may wait for it to be configured from another's.
        self._turns: dict[ProviderAddress, Turns] = defaultdict(partial(Turns, self.scheduler))
        for address in state.objects:
            if self.selection.includes(address):
                self.stored.setdefault(address.resource, []).append(address)
            elif options.exactly is None and not address.deposed:
                self._left_out.setdefault(address.resource, []).append(address)
        # The modules that lose a resource, as its block is gone. Terraform counts none whose module is gone.
        self._losing = {
            resource.module[: depth + 1]
            for resource in self.stored.keys() - self.graph.blocks.keys()
            if resource.mode == "managed" and resource.module in self.graph.names.modules
            for depth in range(len(resource.module))
        }

    def plan_resources(self, resources: Iterable[ResourceAddress]) -> None:
        for resource in resources:
            self.results[resource] = Result()
            self.done[resource] = self.scheduler.spawn(self._resource(resource))
        self.run()

    def changes(self) -> list[Change]:
        return [change for result in self.results.values() for change in result.changes.values()]

    def changes_of(self, resource: ResourceAddress) -> Mapping[Address, Change]:
        return self.results[resource].changes if resource in self.results else {}

    def is_ready(self, node: Node) -> bool:
        """Whether all that it needs has been planned."""
        return all(block.address in self.done and self.done[block.address].succeeded for block in node.needs)

    def expansion(self, block: ResourceNode) -> tuple[list[Address], list[ModuleInstance]] | Unknown:
        """Every instance, and every instance of the block's module."""
        view, (_, mode, type, name) = self.views.of(block), block.address
        by_module = self.value_store.expansion(block, view)
        if isinstance(by_module, Unknown):
            return by_module
        addresses = [
            Address(module, mode, type, name, key) for module, keys in by_module.items() for key in keys
        ]
        return addresses, list(by_module)

    def ready(self, provider_instance: ProviderInstance) -> Pending[Provider]:
        return self._earlier.ready(provider_instance) if self._earlier else super().ready(provider_instance)

    async def wait_for_needs(self, node: Node) -> None:
        for block in node.needs:
            if block.address in self.done:
                await self.done[block.address]

    async def _resource(self, resource: ResourceAddress) -> None:
        block, result = self.graph.blocks.get(resource), self.results[resource]
        needs = [other.address for other in block.needs if other.address in self.done] if block else []
        for other in needs:
            await self.done[other]
        if (
            self.to_replan is not None
            and resource not in self.to_replan
            and not any(map(self._has_moved, needs))
        ):
            result.skipped = True
            return
        if block:
            self.value_store.reset(block)
        if block and (self.options.mode == "normal" or resource.mode == "data"):
            if block.opens:
                await self.ephemerals.open(block.opens)
            try:
                work = self._block(block, needs, result)
            except Error as error:
                result.diagnostics += placed(error, block)
                raise Blocked from None
        else:
            work = self._stored(self.stored.get(resource, ()), ())
        if len(work) == 1:
            await self._attempt(block, *work[0], result)
        else:
            await self._attempt_all(resource, work, result)

    async def _attempt_all(self, resource: ResourceAddress, work: _Work, result: Result) -> None:
        """In turns, as an instance under way takes much memory. Reads share requests, so are not split."""
        block = self.graph.blocks.get(resource)
        reads = resource.mode == "data" or resource in self.graph.imports or self.to_replan is not None
        failed: list[Pending[None]] = []
        while work:
            size = len(work) if reads else min(len(work), AT_ONCE)
            async with nullcontext() if reads else self._turn(block, size):
                attempts = [self.scheduler.spawn(self._attempt(block, *each, result)) for each in work[:size]]
                del work[:size]
                with suppress(Blocked):
                    await finish(attempts)
            failed += (attempt for attempt in attempts if not attempt.succeeded)
        await finish(failed)

    def _turn(self, block: ResourceNode | None, size: int) -> AbstractAsyncContextManager[None]:
        """With no refresh beforehand, it is the plans that read, and those of all blocks share requests."""
        if block is None or not self.options.refresh or self.options.minimal_refresh:
            return nullcontext()
        return self._turns[block.resource.provider.identity].take(size)

    def _has_moved(self, resource: ResourceAddress) -> bool:
        result = self.results[resource]
        # Not only a write: a data source was read again, and a deferred block had no value.
        was_due = self.to_replan is not None and resource in self.to_replan
        return (
            bool(result.busy or result.deferred)
            or (not result.skipped and resource.mode == "data")
            or was_due
        )

    async def _attempt(
        self,
        block: ResourceNode | None,
        address: Address,
        work: _Planning,
        result: Result,
    ) -> None:
        try:
            change = await work(address)
        except Error as error:
            result.diagnostics += placed(error, block, address)
            raise Blocked from None
        if change:
            result.add(change)

    def _block(self, block: ResourceNode, needs: list[ResourceAddress], result: Result) -> _Work:
        waited = [other for other in needs if self.results[other].deferred]
        expansion = Unknown() if waited else self.expansion(block)
        if isinstance(expansion, Unknown):
            result.deferred = (
                f"it depends on {min(waited)}" if waited else self._why_unknown(block, expansion)
            )
            self.value_store.reset(block, deferred=True)
            return []
        addresses, modules = expansion
        wanted = set(addresses)
        imports = self._imports(block, wanted)
        if addresses and block.resource.lifecycle.ignore_changes:
            check_ignored(block.resource.lifecycle, self.pool.of(block).schema)
        gone, remaining = [a for a in self.stored.get(block.address, ()) if a not in wanted], set(modules)
        # As in Terraform, a targeted block follows its module's count, whichever instance was named.
        gone += [a for a in self._left_out.get(block.address, ()) if a.module not in remaining]
        work = self._stored(gone, remaining)
        everything = self.options.mode == "destroy"  # these are data sources that a provider needs
        plan = partial(self._instance, block, result, imports)
        return work + [
            (address, plan) for address in addresses if everything or self.selection.includes(address)
        ]

    def _imports(self, block: ResourceNode, wanted: set[Address]) -> dict[Address, ImportTarget]:
        """An `import` block that has done its work may outlast its instance, until that is deleted."""
        declared = self.graph.imports.get(block.address)
        if not declared or self._has_only_files:
            return {}
        imports = wanted_imports(declared, self.value_store, self.views.of(block))
        stored = (*self.stored.get(block.address, ()), *self._left_out.get(block.address, ()))
        for address in (imports.keys() - wanted).difference(stored):
            detail = f"The configuration has no instance {address}. Check its count or for_each."
            raise Error("Configuration for import target does not exist", detail, imports[address].range)
        return imports

    def _why_unknown(self, block: ResourceNode, keys: Unknown) -> str:
        if self._has_only_files:
            return "its instances cannot be told from the files alone"
        word = "count" if block.resource.count_ else "for_each"
        subject = f"its {word}" if block.repetition else "the count or for_each of its module"
        if keys.origins:
            origin = min(keys.origins)
            return f"{subject} waits for {origin.address}.{origin.attribute}"
        pending = any(
            self.results.get(other.address, Result()).busy for other in self.graph.ancestors(block.needs)
        )
        if pending or self.options.mode != "normal":
            return f"{subject} is known only after apply"
        detail = (
            f"{subject.capitalize()} depends on a value that no plan can know, such as timestamp() or uuid()."
        )
        raise Error(f"Invalid {word} argument", detail)

    def _stored(self, addresses: Iterable[Address], modules: Collection[ModuleInstance]) -> _Work:
        """The objects that the configuration does not ask for, or in the other modes all of them."""
        if self._earlier:
            self._earlier.drop(addresses)
            return []
        work: _Work = []
        for address in addresses:
            reason = None if self.options.mode == "refresh-only" else ""
            if self.options.mode == "normal":
                reason = why_gone(self.graph, address, modules, moved=address in self.refresher.origins)
            if address.mode == "data":
                self.refresher.state.objects.pop(address, None)
            else:
                work.append((address, partial(plan_stored, self, self.refresher, reason=reason)))
        return work

    async def _instance(
        self, block: ResourceNode, result: Result, imports: Mapping[Address, ImportTarget], address: Address
    ) -> Change | None:
        wanted = imports.get(address)
        instance = self.instance(block, address, result.diagnostics)
        if self._earlier:
            wanted = None  # the earlier walk has done the imports
            if self._earlier.can_answer(instance):
                change = self._earlier.answer(self, instance)
                self._why_forced(instance)  # for its errors
                return change
        if address.mode == "data":
            must_wait = self.options.mode == "normal" and self._must_wait(block, address)
            # Not in a further round, or each would ask for one more.
            again = bool(block.resource.check) and self.options.mode == "normal" and not self._is_partial
            change = await plan_data(
                self, self.refresher.state, instance, must_wait=must_wait, is_read_again=again
            )
            if change.action is Action.READ:
                change.moved_from = self.refresher.origins.get(address)
            return change if self.options.mode == "normal" or change.action is Action.NO_OP else None
        return await plan_managed(self, self.refresher, instance, self._why_forced(instance), wanted)

    @property
    def _is_partial(self) -> bool:
        return self.to_replan is not None or self.options.exactly is not None

    def _why_forced(self, instance: Instance) -> str:
        has_triggers = instance.block.resource.lifecycle.replace_triggered_by
        if has_triggers and is_triggered(instance, self.results, partial=self._is_partial):
            return "replace_by_triggers"
        return "replace_by_request" if instance.address in self._replace else ""

    def _must_wait(self, block: ResourceNode, address: Address) -> bool:
        """Whether something that a data source depends on will change. Sibling modules do not count."""
        for other in block.awaited:
            if result := self.results.get(other.address):
                siblings = other.module is block.module
                if address.module in result.changing if siblings else result.changing:
                    return True
        return not block.awaited_modules.isdisjoint(self._losing)


_Planning = Callable[[Address], Coroutine[Any, Any, Change | None]]
_Work = list[tuple[Address, _Planning]]
