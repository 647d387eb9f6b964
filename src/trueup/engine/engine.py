"""The engine, as `project` and `operations` see it.

Planning and applying are imported late, as `validate` needs neither and has to start fast.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple, Self

from trueup.config.addresses import Address, ModuleInstance, ProviderAddress, ResourceAddress, Target, unkeyed
from trueup.config.model import Config, Lifecycle, Module
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, Range, has_errors, interrupted, warning
from trueup.engine.evaluation.stored_objects import reshape
from trueup.engine.evaluation.validation import Validation
from trueup.engine.graph.build import Graph
from trueup.engine.graph.cycles import reachable
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.plans.model import Options, Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.error_context import placed, tidy
from trueup.engine.runtime.events import Observer
from trueup.engine.runtime.provider_pool import ProviderPool
from trueup.engine.runtime.read_shape import ReadShape
from trueup.engine.runtime.scheduler import Blocked
from trueup.engine.stored.state_updates import Restoration, StateUpdate
from trueup.environment import Environment
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.providers.changes import CacheTime, Change
from trueup.providers.protocol import Catalog, ImportObject, Provider
from trueup.secrets import HIDDEN, Secrets
from trueup.state.model import State, StoredOutput
from trueup.state.secrets import stored_secrets
from trueup.values.marks import plain
from trueup.values.model import Object, Path, Unknown, Value
from trueup.values.ops import is_known, is_null

if TYPE_CHECKING:
    from trueup.engine.applying.applier import Outcome
    from trueup.engine.stored.state_walk import StateWalk
    from trueup.state.backend import Backend
    from trueup.state.journal_lines import Ending

__all__ = [
    "HIDDEN",
    "BlockSummary",
    "Engine",
    "Options",
    "Plan",
    "Restoration",
    "Secrets",
    "StateUpdate",
    "reachable",
    "stored_secrets",
]


class BlockSummary(NamedTuple):
    """A resource or data block."""

    provider: ProviderAddress
    # Through locals, variables and modules. Each comes with the attribute, if one is named.
    reads: frozenset[tuple[ResourceAddress, str | None]]
    needs: frozenset[ResourceAddress]  # what Terraform takes it to depend on directly
    lifecycle: Lifecycle  # as written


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
        self._pool, self._files = ProviderPool(catalog), config.files
        self._recovered: State | None = None
        self.ending: Ending | None = None  # of the run that `recover` found in the journal
        self.context = RunContext(Graph(config), self._pool, variables, workspace, observer, environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, exception: object, _trace: object) -> None:
        if isinstance(exception, Error):
            exception.diagnostics = self.with_value_lines(map(self.secrets().hide_in, exception.diagnostics))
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
        state, self._recovered, self.ending = backend.read(), None, None
        entries = backend.journal.entries()
        if not entries:
            return state, []

        from trueup.engine.applying.announcing import has_moved_on
        from trueup.engine.applying.replay import Replay, happened, outcomes
        from trueup.engine.stored.state_updates import by_provider_instance
        from trueup.state.journal_lines import Ending

        before, trials = state.copy(), _trials(options or Options())
        lists, configured = by_provider_instance(self._pool, entries), self._state_walk(before).configured
        writes, results = list(happened(lists, configured)), outcomes(lists, configured)
        moved_on = has_moved_on(state, backend.journal, entries[-1])
        replay = Replay(state, moved_on=moved_on)
        found = replay.recover(writes, lambda candidate: [self.plan(candidate, each) for each in trials])
        if self.interrupted:
            raise interrupted("Nothing was changed.")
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
        # A run does not announce its final save. If that is what moved the state, nothing was left to enter.
        self.ending = Ending(is_partial=True, outcomes=results, moved_on=moved_on and count > 0)
        return state, found

    def store_recovered(self, backend: Backend) -> list[Diagnostic]:
        """Stores what `recover` found in a journal, and then retires that journal."""
        if self._recovered is None or self.ending is None:
            return []
        backend.write(self._recovered)
        self._recovered = None
        return backend.journal.retire(self.ending)

    def plan(self, state: State, options: Options, only: set[ResourceAddress] | None = None) -> Plan:
        """With `only`, just those resources are planned, and what follows from their changes."""
        from trueup.engine.applying.order import Order
        from trueup.engine.planning.planner import make_plan

        already_open = len(self.context.leases.open)
        self.context.read_shape = self._read_shape(state)
        plan, reviews = make_plan(self.context, state, options, only)
        plan.has_read_shape = True
        plan.diagnostics += self._close_ephemerals(already_open)
        if not plan.errored:
            try:
                dropped = Order(self.context.graph, plan).dropped
            except Error as error:
                plan.diagnostics += error.diagnostics
            else:
                plan.drains = list(filterfalse(set(dropped).__contains__, plan.drains))
                harms = (harm for review in reviews for harm in review.if_dropped(dropped))
                plan.diagnostics += tidy([self.placed(harm, at) for at, harm in harms], self.context.secrets)
        return plan

    def with_checks(self, plan: Plan) -> Plan:
        """The plan, with how each condition stands in it."""
        from trueup.engine.evaluation.check_results import planned_checks

        return replace(plan, checks=planned_checks(self.context, plan))

    def apply(self, plan: Plan, backend: Backend) -> Outcome:
        from trueup.engine.applying.applier import apply_plan

        warnings = self.store_recovered(backend)
        self.context.read_shape = self._read_shape(plan.stored) if plan.has_read_shape else None
        outcome = apply_plan(self.context, plan, backend)
        outcome.diagnostics.extend([*warnings, *self._close_ephemerals()])
        return outcome

    def restore(
        self,
        state: State,
        backend: Backend,
        stages: Sequence[Sequence[Restoration]],
        cache_times: Sequence[CacheTime],
    ) -> list[Diagnostic]:
        """Makes these writes, and stores the state that follows. `state` is the one from `recover`."""
        from trueup.engine.applying.restoring import restore
        from trueup.engine.applying.switches import Switches
        from trueup.state.journal_lines import Ending

        diagnostics, result = self.store_recovered(backend), state.copy()
        switches = Switches(result, cache_times)
        if cache_times and self.context.environment.drain_limit is not None:
            switches.announce()
            backend.write(result)
        diagnostics += restore(self._state_walk(state), result, backend, stages)
        diagnostics += backend.journal.warnings()
        # A call that failed may still have happened, which the next run finds out from the journal.
        if not has_errors(diagnostics):
            switches.note(cache_time.step for cache_time in cache_times)
            switches.end()
            reshape(result, self._pool.shape(state))
            diagnostics += self._follow_with_outputs(state, result)
            backend.write(result)
            diagnostics += backend.journal.retire(Ending())
        return tidy(diagnostics, self.context.secrets)

    def _follow_with_outputs(self, old: State, new: State) -> list[Diagnostic]:
        """Updates the outputs that read a changed object, and warns of those that may be out of date."""
        addresses = {*old.objects, *new.objects}
        changed = {a.resource for a in addresses if old.objects.get(a) != new.objects.get(a)}
        if not (changed and new.outputs):
            return []
        blocks = {block for address, block in self.context.graph.blocks.items() if address in changed}
        stale = {*self._update_outputs(new, blocks), *(new.outputs.keys() - self.root.outputs.keys())}
        if not (names := sorted(stale & new.outputs.keys())):
            return []
        detail = (
            f"These cannot be evaluated now, and keep their values: {', '.join(names)}."
            "\nThe next apply updates them."
        )
        return [warning("Outputs may be out of date", detail)]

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
        self.context.read_shape = self._read_shape(result)
        self._update_outputs(result, {block})
        return result

    def _update_outputs(self, state: State, blocks: set[ResourceNode]) -> list[str]:
        """Those that read the blocks. Gives the names of those that are unknown or in error, which stay."""
        value_store, stale = self._state_walk(state).value_store, []
        for name, output in self.root.outputs.items():
            node = self.context.graph.names.named["output", (), name]
            if blocks.isdisjoint(node.needs):
                continue
            value: Value = Unknown()
            with suppress(Blocked, Error):
                value = plain(value_store.value(node, ()))
            if not is_known(value):
                stale.append(name)
            elif is_null(value):
                state.outputs.pop(name, None)
            else:
                stored = state.outputs.get(name, StoredOutput(None))
                state.outputs[name] = stored._replace(value=value, sensitive=output.sensitive)
        return stale

    def scope(self, state: State, module: ModuleInstance = ()) -> Scope:
        """An instance of a module, by default the root, as the stored state has it."""
        return self._state_walk(state).scope(module)

    def provider(self, state: State, address: ProviderAddress, type: str) -> Provider:
        """The one that serves a resource type, configured."""
        return self._state_walk(state).configured(self._pool.instance_for(address, "managed", type))

    def nearest_provider(self, address: ProviderAddress) -> ProviderAddress:
        """That configuration, or where its block is gone the root module's default one."""
        return ProviderAddress((), address.source) if self.context.graph.lacks(address) else address

    def placed(self, diagnostic: Diagnostic, address: Address) -> Diagnostic:
        """At its line in the instance's block, if the configuration has that."""
        return placed([diagnostic], self.context.graph.blocks.get(address.resource), address)[0]

    def with_value_lines(
        self, diagnostics: Iterable[Diagnostic], planned: Mapping[str, Object | None] | None = None
    ) -> list[Diagnostic]:
        """For a plan that was made elsewhere, `planned` has each instance's values by its address."""
        diagnostics = list(diagnostics)
        if not any(each.rule and each.path and not each.value_range for each in diagnostics):
            return diagnostics
        text = "".join(self._files.values())
        # A provider's function could start a plugin, which is too much for a line number.
        if "provider::" in text or not ("yamldecode" in text or "csvdecode" in text):
            return diagnostics
        from trueup.engine.evaluation.value_lines import ValueLines

        return list(map(ValueLines(self.context, planned).added_to, diagnostics))

    def range_of(self, address: Address) -> Range | None:
        """That of the instance's block, if the configuration has it."""
        block = self.context.graph.blocks.get(address.resource)
        return block.range if block else None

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
                block.resource.provider,
                frozenset((other.address, name) for other, name in block.reads),
                frozenset(other.address for other in block.behind()),
                block.resource.lifecycle,
            )
            for address, block in self.context.graph.blocks.items()
        }

    def provider_blocks(self) -> list[ProviderAddress]:
        return list(self.context.graph.providers)

    def configurations(self, state: State, addresses: Iterable[Address]) -> dict[Address, Object]:
        """Of those instances that can be evaluated on the stored state."""
        return self._state_walk(state).configurations(addresses)

    def marks(self, state: State, types: Collection[str]) -> dict[Address, tuple[Path, ...]]:
        """What the files now mark as sensitive in stored objects. The state learns that at the next apply."""
        return self._state_walk(state).marks(address for address in state.objects if address.type in types)

    def known_outputs(self, state: State) -> dict[str, Value]:
        """Those of the root module that can be evaluated on the stored state."""
        scope, values = self.scope(state), {}
        for name, output in self.root.outputs.items():
            with suppress(Error, Blocked):
                values[name] = plain(evaluate(output.value, scope))
        return {name: value for name, value in values.items() if is_known(value)}

    def wanted_imports(self, state: State, types: Iterable[str]) -> list[ImportObject]:
        """What the `import` blocks of these types ask for. Their errors are left for a plan to report."""
        return self._state_walk(state).wanted_imports(set(types))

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

    def _read_shape(self, state: State) -> ReadShape:
        return ReadShape(self._pool.shape(state), self._files.values())


def _trials(coming: Options) -> list[Options]:
    """The plans that show what would become of a recovered object. A targeted destroy speaks only of some."""
    normal, destroy = Options("normal", False, replace=coming.replace), coming._replace(refresh=False)
    if coming.mode != "destroy":
        return [normal]
    return [normal, destroy] if coming.targets else [destroy]
