"""Plans the readers of each effect again, until the effects stand still."""

from __future__ import annotations

from trueup.config.addresses import Address
from trueup.engine.evaluation.effect_links import (
    Views,
    by_reader,
    find_links,
    provider_instance_of,
    provider_instances_of,
    stored_view,
)
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.plans.model import Link
from trueup.engine.runtime.error_context import placed
from trueup.providers.changes import Action, Change, Effect
from trueup.providers.consistency import alike
from trueup.values.ops import find, origins

_MAX_PASSES = 5  # each pass follows a chain of effects one step further; settling does the rest


def follow_effects(walk: BlockWalk) -> list[Link]:
    unaffected = {resource: result.changes for resource, result in walk.results.items()}
    found: list[tuple[Link, Effect]] = []
    links: list[Link] = []
    for _ in range(_MAX_PASSES):
        changes = walk.changes()
        found = find_links(walk.graph, walk.pool, changes + unplanned_objects(walk, changes))
        before, links = links, [link for link, _ in found]
        if len(before) == len(links) and all(map(alike, before, links)):
            break
        walk.views = Views(walk.graph, links)
        walk.value_store.overlay(links)
        if walk.options.mode == "destroy":
            break
        if walk.to_replan is not None:
            writing = {change.address for change in changes if change.action is not Action.NO_OP}
            walk.to_replan |= {
                b.address for b in by_reader(walk.graph, (k for k in links if k.writer in writing))
            }
        readers = by_reader(walk.graph, (link for link in (*before, *links) if link.attributes))
        again = {block.address for block in walk.graph.with_dependents(readers)}
        walk.plan_resources([resource for resource in walk.results if resource in again])

    effects = {(link.writer, link.target): effect for link, effect in found}
    for block, read in by_reader(walk.graph, (link for link in links if link.attributes)).items():
        for address, change in walk.changes_of(block.address).items():
            view = walk.views.of(block, address)
            seen = [link for link in read if link.writer.resource not in view]
            followed = _followed(change, unaffected[block.address].get(address), seen)
            change.follows = tuple(dict.fromkeys(link.reason for link in followed))
            for link in followed:
                _warn(walk, address, change, effects[link.writer, link.target])
    return links


def unplanned_objects(walk: BlockWalk, changes: list[Change]) -> list[Change]:
    """The stored objects that this plan leaves alone."""
    planned = {change.address for change in changes}
    if planned.issuperset(walk.refresher.state.objects):
        return []
    busy = provider_instances_of(
        walk.pool, (change for change in changes if change.action is not Action.NO_OP)
    )
    return stored_view(walk.value_store, walk.refresher.state, lambda address: address not in planned, busy)


def _followed(change: Change, unaffected: Change | None, seen: list[Link]) -> list[Link]:
    """The effects that this instance's configuration reads. Its block may read many more."""
    waits = origins(change.config)
    followed = [link for link in seen if waits and waits & origins(link.attributes)]
    if followed or (unaffected and alike(change.config, unaffected.config)):
        return followed
    text = "\n".join(find(change.config, str))
    standing = [link for link in seen if link.standing]
    return [link for link in standing if any(s in text for s in find(link.attributes, str))] or standing[:1]


def _warn(walk: BlockWalk, address: Address, change: Change, effect: Effect) -> None:
    may_settle = provider_instance_of(walk.pool, change).provider.traits(address.type).settles
    alters = change.before is not None and change.action is not Action.NO_OP and not may_settle
    if diagnostic := (effect.consent if alters and effect.consent else effect.caution):
        walk.diagnostics += placed([diagnostic], walk.graph.blocks[address.resource], address)
