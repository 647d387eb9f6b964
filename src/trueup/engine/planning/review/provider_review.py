"""Shows each provider the whole plan, and works its verdict in."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.engine.evaluation.effect_links import ByAddress, provider_instance_of, provider_instances_of
from trueup.engine.graph.nodes import ResourceNode
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.planning.effects import unplanned_objects
from trueup.engine.planning.managed import stamped
from trueup.engine.planning.review.grouping import groups
from trueup.engine.planning.review.holders import is_guarded, still_held
from trueup.engine.planning.review.whole_plan import whole_plan
from trueup.engine.plans.model import Deferred, Plan
from trueup.engine.runtime.error_context import placed
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.runtime.scheduler import Blocked
from trueup.providers.changes import Action, Change, Half, PlanView, Review, WholePlan
from trueup.providers.protocol import Reviewer
from trueup.secrets import Secrets
from trueup.values.model import Unknown
from trueup.values.ops import equal


def review(walk: BlockWalk, plan: Plan) -> list[Review]:
    changes = {change.address: change for change in plan.changes}
    unplanned = _unplanned(walk, plan.changes, changes)
    by_address = ByAddress(unplanned, plan.changes)
    verdicts = [
        walk.scheduler.spawn(
            _ask(
                walk,
                provider_instance,
                PlanView(plan.changes, provider_instance.address, unplanned, by_address, plan.unexpanded),
            )
        )
        for provider_instance in provider_instances_of(walk.pool, plan.changes)
    ]
    walk.run()
    reviews: list[Review] = [verdict.result for verdict in verdicts if verdict.succeeded]
    for found in reviews:
        _work_in(walk, plan, changes, found)
    for reviewer in walk.pool.reviewers:
        verdict = walk.scheduler.spawn(_ask_reviewer(walk, reviewer, whole_plan(walk, plan, unplanned)))
        walk.run()
        if verdict.succeeded:
            reviews.append(verdict.result)
            _work_in(walk, plan, changes, verdict.result)
    _replace(walk, [changes[address] for found in reviews for address in found.replace & changes.keys()])
    needed = (group for found in reviews for group in found.together)
    preferred = (group for found in reviews for group in found.together_if_possible)
    plan.together = groups(walk.graph, changes, needed, preferred)
    plan.apart = _apart(plan, changes, reviews)
    _postpone_deletes(walk, plan)
    if held := [change for change in plan.changes if change.held]:
        secrets = Secrets(walk.context.secrets)
        for change in held:
            change.held = secrets.hide(change.held)
    walk.diagnostics += still_held(walk.context, plan)
    return reviews


async def _ask(walk: BlockWalk, provider_instance: ProviderInstance, plan_view: PlanView) -> Review:
    provider = await walk.ready(provider_instance)
    return await _offloaded(walk, lambda: provider.review(plan_view))


async def _ask_reviewer(walk: BlockWalk, reviewer: Reviewer, plan: WholePlan) -> Review:
    needed, providers = reviewer.needs(plan), {}
    if needed is None:
        return Review()
    for address, type in needed:
        providers[address] = await walk.ready(walk.pool.instance_for(address, "managed", type))
    for address, type in reviewer.may_use(plan):
        reported = len(walk.diagnostics)
        with suppress(Blocked, Error):
            providers[address] = await walk.ready(walk.pool.instance_for(address, "managed", type))
        del walk.diagnostics[reported:]
    return await _offloaded(walk, lambda: reviewer.review(plan, providers))


async def _offloaded(walk: BlockWalk, ask: Callable[[], Review]) -> Review:
    try:
        return await walk.scheduler.offload(ask)
    except Error as error:
        walk.diagnostics += error.diagnostics
        raise Blocked from None


def _work_in(walk: BlockWalk, plan: Plan, changes: dict[Address, Change], verdict: Review) -> None:
    for address, diagnostic in verdict.diagnostics:
        walk.diagnostics += placed([diagnostic], walk.graph.blocks.get(address.resource), address)
    plan.stranded += verdict.stranded
    for address in verdict.notes.keys() & changes.keys():
        changes[address].note = verdict.notes[address]
    for address in verdict.forget & changes.keys():
        if changes[address].action is Action.DELETE:
            changes[address].action = Action.FORGET
        changes[address].keep_old = changes[address].action is Action.REPLACE
    for address, amended in verdict.amend.items():
        change = changes[address]
        change.after = amended
        if equal(change.before, amended):
            change.action, change.after = Action.NO_OP, change.before
        walk.value_store.put(walk.graph.blocks[address.resource], address, amended, change.sensitive_after)
    for address in verdict.hold.keys() & changes.keys():
        change, block = changes[address], walk.graph.blocks.get(address.resource)
        change.held, value = verdict.hold[address]
        change.is_unmade |= address in verdict.unmade
        change.action, change.reason, change.replace_paths = Action.NO_OP, "", ()
        change.after = value or change.before
        change.sensitive_after = (*change.sensitive_after, *change.sensitive_before)
        if block and change.after and not address.deposed:
            walk.value_store.put(block, address, change.after, change.sensitive_after)
    for address in sorted(verdict.delete_last & changes.keys(), key=lambda a: a.order):
        if changes[address].deletes and not changes[address].create_before_destroy:
            changes[address].create_before_destroy = True
            plan.delete_last.append(address)
    for address in verdict.delete_first & changes.keys():
        changes[address].create_before_destroy = False
    for address, resource in verdict.used:
        stored = plan.prior.objects[address]
        dependencies = tuple(sorted({*stored.dependencies, str(resource)}))
        plan.prior.objects[address] = stored._replace(dependencies=dependencies)
        if user := changes.get(address):
            user.gains = tuple(name for name in user.gains if name != str(resource))
    plan.left_out += verdict.left_out
    plan.cache_times += verdict.cache_times
    plan.drains += verdict.drains
    plan.drain_limit = walk.context.environment.drain_limit
    plan.absence_times |= verdict.absence_times
    plan.unseen += sorted(verdict.unseen, key=lambda half: half.address.order)
    plan.after += verdict.after
    plan.after_for_safety += verdict.after_for_safety
    plan.after_if_possible += verdict.after_if_possible


def _replace(walk: BlockWalk, changes: list[Change]) -> None:
    async def replace(block: ResourceNode, change: Change) -> None:
        with suppress(Error):  # what cannot be created is left as it was planned
            instance = walk.instance(block, change.address, [])
            planned, config = await walk.propose(instance, None, *walk.configuration(instance))
            if planned.value and not planned.held:
                change.action, change.reason = Action.REPLACE, "replace_because_cannot_update"
                change.after, change.config = stamped(change.address, planned.value, config), config

    for change in changes:
        block = walk.graph.blocks.get(change.address.resource)
        if block and change.action in (Action.UPDATE, Action.NO_OP) and _may_replace(block, change):
            walk.scheduler.spawn(replace(block, change))
    walk.run()


def _may_replace(block: ResourceNode, change: Change) -> bool:
    """Only where nothing in the block tells a replacement from an update."""
    lifecycle = block.resource.lifecycle
    return not (
        change.held
        or change.create_before_destroy
        or block.resource.provisioners
        or lifecycle.is_protected
        or lifecycle.ignore_all
        or lifecycle.ignore_changes
    )


def _apart(plan: Plan, changes: dict[Address, Change], reviews: list[Review]) -> list[Half]:
    apart = {half for found in reviews for half in found.apart}
    if separable := {address for found in reviews for address in found.separable}:
        early = {str(c.address.resource) for c in plan.changes if c.deletes and not c.create_before_destroy}
        early -= {str(address.resource) for group in plan.together for address in group}
        apart.update(
            Half(address, deletes=True)
            for address in separable
            if not changes[address].create_before_destroy
            and not early.isdisjoint(plan.prior.objects[address].dependencies)
        )
    return sorted(apart, key=lambda half: (half.address.order, half.deletes))


def _is_shared(walk: BlockWalk, change: Change) -> bool:
    return provider_instance_of(walk.pool, change).provider.traits(change.address.type).is_shared


def _unplanned(walk: BlockWalk, changes: list[Change], planned: dict[Address, Change]) -> list[Change]:
    """What the configuration wants of the shared types, but this plan leaves alone."""
    if walk.options.mode == "destroy" and not walk.options.targets:
        return []
    found = {
        c.address: c for c in unplanned_objects(walk, changes) if c.address.resource in walk.graph.blocks
    }
    # Only a delete needs to know of objects that are wanted but not yet stored.
    types = {change.address.type for change in changes if change.deletes and _is_shared(walk, change)}
    for block in walk.graph.blocks.values() if types and walk.options.mode == "normal" else ():
        if block.address.type in types and block.address.mode == "managed":
            with suppress(Error, Blocked):
                expansion = walk.expansion(block)
                for address in () if isinstance(expansion, Unknown) else expansion[0]:
                    if address not in planned:
                        walk.scheduler.spawn(_as_wanted(walk, block, address, found))
    walk.run()
    return list(found.values())


async def _as_wanted(
    walk: BlockWalk, block: ResourceNode, address: Address, found: dict[Address, Change]
) -> None:
    with suppress(Error):
        instance = walk.instance(block, address, [])
        planned, config = await walk.propose(instance, None, *walk.configuration(instance))
        before, (provider_instance, schema) = (
            found[address].before if address in found else None,
            instance.service,
        )
        found[address] = Change(
            address, provider_instance.address, schema, Action.NO_OP, before, planned.value, config
        )


def _postpone_deletes(walk: BlockWalk, plan: Plan) -> None:
    """A deferred block may turn out to want the very object that is to be deleted."""
    claimants = {d.resource.type: d.resource for d in plan.deferred if d.resource.mode == "managed"}
    if not claimants:
        return
    importing = {d.resource.type for d in plan.deferred if d.resource in walk.graph.imports}
    grouped = {address for group in plan.together for address in group}
    going = {str(change.address.resource) for change in plan.changes if change.deletes}
    postponed = {
        change
        for change in plan.changes
        if change.action is Action.DELETE
        and change.address.type in claimants
        and change.address not in grouped
        and not change.held
        and (
            _is_shared(walk, change)
            or (change.address.type in importing and is_guarded(walk.context, change))
        )
        and going.isdisjoint(plan.prior.objects[change.address].dependencies)
    }
    plan.changes = [change for change in plan.changes if change not in postponed]
    for resource in sorted({change.address.resource for change in postponed}):
        plan.deferred.append(
            Deferred(resource, f"{claimants[resource.type]} may want what it would delete", planned=True)
        )
