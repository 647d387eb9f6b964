"""The engine, as `workdir` and `upkeep` see it.

Planning and applying are imported late, as `validate` needs neither and has to start fast.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from trueup.config.addresses import Address, ProviderAddress, ResourceAddress, Target, unkeyed
from trueup.config.model import Config, Module
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, has_errors, warning
from trueup.engine.evaluation.stored_objects import reshape
from trueup.engine.evaluation.validation import Validation
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.plans.model import Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed, tidy
from trueup.engine.runtime.events import Observer
from trueup.engine.runtime.provider_pool import ProviderPool
from trueup.engine.runtime.scheduler import Blocked
from trueup.engine.runtime.secrets import HIDDEN, Secrets, stored_secrets
from trueup.engine.stored.state_updates import Restoration, StateUpdate
from trueup.environment import Environment
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.providers.changes import Change
from trueup.providers.protocol import Catalog, ImportObject, Provider
from trueup.state.model import State
from trueup.values.marks import plain
from trueup.values.model import Object, Value
from trueup.values.ops import is_known

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.stored.state_walk import StateWalk
    from trueup.state.backends.protocol import Backend

__all__ = [
    "HIDDEN",
    "BlockSummary",
    "Engine",
    "Options",
    "Plan",
    "Restoration",
    "Secrets",
    "StateUpdate",
    "is_left_behind",
    "reachable",
    "stored_secrets",
]


class BlockSummary(NamedTuple):
    """A resource or data block."""

    provider: ProviderAddress
    # Through locals, variables and modules. Each comes with the attribute, if one is named.
    reads: frozenset[tuple[ResourceAddress, str | None]]


def is_left_behind(diagnostic: Diagnostic) -> bool:
    """Whether a warning of `recover` is about an object that the state does not get."""
    from trueup.engine.applying.replay import LEFT_BEHIND

    return diagnostic.title == LEFT_BEHIND


class Engine:
    """Use it in a `with`, which ends its providers."""

    def __init__(
        self,
        config: Config,
        variables: Mapping[str, Value],
        catalog: Catalog,
        *,
        workspace: str,
        observer: Observer,
        environment: Environment,
    ) -> None:
        self._pool = ProviderPool(catalog)
        self._recovered: State | None = None
        self.context = RunContext(Graph(config), self._pool, variables, workspace, observer, environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, exception: object, _trace: object) -> None:
        if isinstance(exception, Error):
            exception.diagnostics = list(map(self.secrets().hide_in, exception.diagnostics))
        try:
            if not isinstance(exception, KeyboardInterrupt):  # the user has stopped waiting
                self._close_ephemerals()
        finally:
            for provider in self._pool.opened:
                provider.close()

    def _close_ephemerals(self, keep: int = 0) -> list[Diagnostic]:
        found = self.context.leases.close(self.context.observer, keep)
        return tidy(found, self.context.secrets)

    def interrupt(self) -> None:
        """Starts nothing new from now on. Safe from a signal handler."""
        self.context.scheduler.interrupted = True
        for provider in self._pool.opened:
            provider.interrupt()

    @property
    def interrupted(self) -> bool:
        return self.context.scheduler.interrupted

    def secrets(self, more: Iterable[str] = ()) -> Secrets:
        """Every sensitive text that the run has met so far."""
        return Secrets([*self.context.secrets, *more])

    def validate(self) -> list[Diagnostic]:
        return Validation(self.context).everything()

    def recover(self, backend: Backend, options: Options | None = None) -> tuple[State, list[Diagnostic]]:
        """The stored state, with what the journal shows that an interrupted run did besides.

        It stores nothing, so that a run which goes no further loses nothing. `options` are the coming plan's.
        """
        from trueup.engine.applying.announcing import has_moved_on
        from trueup.engine.applying.replay import Replay, happened
        from trueup.engine.stored.state_updates import by_provider_instance

        state, self._recovered = backend.read(), None
        entries = backend.journal.entries()
        if not entries:
            return state, []
        before, trials = state.copy(), _trials(options or Options())
        writes = list(
            happened(by_provider_instance(self._pool, entries), self._state_walk(before).configured)
        )
        replay = Replay(state, moved_on=has_moved_on(state, backend.journal, entries[-1]))
        found = replay.recover(writes, lambda candidate: [self.plan(candidate, each) for each in trials])
        if self.interrupted:
            raise Error("Interrupted", "Nothing was changed.")
        self.expire()
        if count := sum(
            state.objects.get(a) != before.objects.get(a) for a in {*state.objects, *before.objects}
        ):
            detail = (
                "Its journal was checked against what exists, "
                f"and brought {count:,} of the objects up to date."
            )
            found.append(warning("Recovered from an interrupted run", detail))
        self._recovered = state.copy()
        return state, found

    def store_recovered(self, backend: Backend) -> list[Diagnostic]:
        """Stores what `recover` found in a journal, and then retires that journal."""
        if self._recovered is None:
            return []
        backend.write(self._recovered)
        self._recovered = None
        return backend.journal.retire()

    def plan(self, state: State, options: Options, only: set[ResourceAddress] | None = None) -> Plan:
        """With `only`, just those resources are planned, and what follows from their changes."""
        from trueup.engine.applying.order import Order
        from trueup.engine.planning.planner import make_plan

        already_open = len(self.context.leases.open)
        plan = make_plan(self.context, state, options, only)
        plan.diagnostics += self._close_ephemerals(already_open)
        if not plan.errored:
            try:
                Order(self.context.graph, plan)
            except Error as error:
                plan.diagnostics += error.diagnostics
        return plan

    def with_checks(self, plan: Plan) -> Plan:
        """The plan, with how each condition stands in it."""
        from trueup.engine.evaluation.check_results import planned_checks

        return replace(plan, checks=planned_checks(self.context, plan))

    def apply(self, plan: Plan, backend: Backend) -> Outcome:
        from trueup.engine.applying.applier import apply_plan

        warnings = self.store_recovered(backend)
        outcome = apply_plan(self.context, plan, backend)
        outcome.diagnostics.extend([*warnings, *self._close_ephemerals()])
        return outcome

    def restore(
        self, state: State, backend: Backend, stages: Sequence[Sequence[Restoration]]
    ) -> list[Diagnostic]:
        """Makes these writes, and stores the state that follows. `state` is the one from `recover`."""
        from trueup.engine.applying.restoring import restore

        found, result = self.store_recovered(backend), state.copy()
        found += restore(self._state_walk(state), result, backend, stages)
        if has_errors(found):  # a call that failed may still have happened, which the next run finds out
            return tidy(found, self.context.secrets)
        reshape(result, self._pool.shape(state))
        backend.write(result)
        return tidy([*found, *backend.journal.retire()], self.context.secrets)

    def preview(self, wanted: Callable[[ResourceAddress], bool]) -> Plan:
        """Plans those blocks as if there were no state. All that the others give is unknown."""
        from trueup.engine.planning.preview import preview

        return preview(self.context, wanted)

    def expire(self) -> None:
        """Has the providers forget what they have read."""
        self._close_ephemerals()
        for provider in self._pool.opened:
            provider.expire()

    def import_object(self, state: State, address: Address, id: str) -> State:
        graph = self.context.graph
        block = graph.blocks.get(address.resource)
        if block is None:
            raise Error(
                "Resource not in the configuration", f"Write a resource block for {address.resource} first."
            )
        if address in state.objects:
            raise Error(
                "Resource already managed",
                f'The state has {address}. Remove it with "trueup state rm" first.',
            )
        # Data sources may configure its provider, or give its keys.
        calls = graph.names.calls(block.module.path)
        provider, _ = graph.providers.get(block.resource.provider.identity, (None, None))
        needs = {need for node in (provider, block.repetition, *calls) if node for need in node.needs}
        targets = tuple(Target(unkeyed(b.module.path), b.address[1:]) for b in needs)
        options = Options("refresh-only", targets=targets)
        known = self.plan(state, options, set(graph.blocks)).prior if targets else state  # nothing moves
        result = state.copy()
        imported = self._state_walk(known).import_(block, address, id)
        result.objects[address] = self._pool.shape(state)(address, imported)
        return result

    def scope(self, state: State) -> Scope:
        """The root module, as the stored state has it."""
        return self._state_walk(state).scope()

    def provider(self, state: State, address: ProviderAddress, type: str) -> Provider:
        """The one that serves a resource type, configured."""
        return self._state_walk(state).configured(self._pool.instance_for(address, "managed", type))

    def nearest_provider(self, address: ProviderAddress) -> ProviderAddress:
        """That configuration, or where its block is gone the root module's default one."""
        return ProviderAddress((), address.source) if self.context.graph.lacks(address) else address

    def placed(self, diagnostic: Diagnostic, address: Address) -> Diagnostic:
        """At its line in the instance's block, if the configuration has that."""
        return placed([diagnostic], self.context.graph.blocks.get(address.resource), address)[0]

    def provider_of(self, change: Change) -> Provider:
        from trueup.engine.evaluation.effect_links import provider_instance_of

        return provider_instance_of(self._pool, change).provider

    def schema(self, address: Address, provider: ProviderAddress) -> Schema:
        return self._pool.service(provider, address.mode, address.type).schema

    def graph(self) -> dict[ResourceAddress, set[ResourceAddress]]:
        """What each resource depends on, but not through another."""
        graph = self.context.graph
        found = {}
        for address, block in graph.blocks.items():
            indirect = graph.ancestors(frozenset(other for need in block.needs for other in need.needs))
            found[address] = {need.address for need in block.needs - indirect}
        return found

    @property
    def root(self) -> Module:
        return self.context.graph.root

    @cached_property
    def blocks(self) -> Mapping[ResourceAddress, BlockSummary]:
        return {
            address: BlockSummary(
                block.resource.provider, frozenset((other.address, name) for other, name in block.reads)
            )
            for address, block in self.context.graph.blocks.items()
        }

    def provider_blocks(self) -> list[ProviderAddress]:
        return list(self.context.graph.providers)

    def configurations(self, state: State, addresses: Iterable[Address]) -> dict[Address, Object]:
        """Of those instances that can be evaluated on the stored state."""
        return self._state_walk(state).configurations(addresses)

    def known_outputs(self, state: State) -> dict[str, Value]:
        """Those of the root module that can be evaluated on the stored state."""
        scope, values = self.scope(state), {}
        for name, output in self.root.outputs.items():
            with suppress(Error, Blocked):
                values[name] = plain(evaluate(output.value, scope))
        return {name: value for name, value in values.items() if is_known(value)}

    def wanted_imports(self, state: State, types: Iterable[str]) -> list[ImportObject]:
        """What the `import` blocks of these types ask for. Their errors are left for a plan to report."""
        from trueup.engine.planning.imports import wanted_imports

        scope, wanted, found = self.scope(state), set(types), []
        for resource, blocks in self.context.graph.imports.items():
            if resource.type in wanted:
                with suppress(Error):
                    found += [request for request, _ in wanted_imports(blocks, scope).values()]
        return found

    def promised(self, state: State) -> set[Address]:
        """The instances whose configuration is still the one that was approved for them."""
        from trueup.engine.stored.approved_configs import promised

        return promised(self.context, state)

    def promise(self, state: State, addresses: Iterable[Address]) -> None:
        """Notes in the state that the present configuration of these instances is approved."""
        from trueup.engine.stored.approved_configs import promise

        promise(self.context, state, addresses)

    def _state_walk(self, state: State) -> StateWalk:
        from trueup.engine.stored.state_walk import StateWalk

        return StateWalk(self.context, state)


def _trials(coming: Options) -> list[Options]:
    """The plans that show what would become of a recovered object. A targeted destroy speaks only of some."""
    normal, destroy = Options("normal", False, replace=coming.replace), coming._replace(refresh=False)
    if coming.mode != "destroy":
        return [normal]
    return [normal, destroy] if coming.targets else [destroy]
