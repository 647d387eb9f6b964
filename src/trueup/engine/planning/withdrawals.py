"""Finds the records whose absent address the run takes away itself, and plans them again as such."""

from __future__ import annotations

from trueup.engine.evaluation.effect_links import provider_instance_of
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.lost_targets import read_lost_targets
from trueup.engine.runtime.lost_values import LostValues
from trueup.providers.changes import Change
from trueup.providers.protocol import Traits
from trueup.values.absent import has_absent


def plan_withdrawals(walk: BlockWalk, plan: Plan) -> None:
    if walk.options.mode != "normal" or not (lost := _to_be_lost(walk, plan)):
        return
    walk.deprived = {
        change.address
        for change in walk.changes()
        if has_absent(change.config)
        and lost.named_by(change.before, _traits(walk, change).pointing_arguments)
    }
    if walk.deprived:
        blocks = {walk.graph.blocks[address.resource] for address in walk.deprived}
        again = {block.address for block in walk.graph.with_dependents(blocks)}
        walk.plan_resources([resource for resource in walk.results if resource in again])


def _to_be_lost(walk: BlockWalk, plan: Plan) -> LostValues:
    lost = read_lost_targets(plan.stored)
    lost.update(walk.context.lost_targets)
    moves = {link.target: link.moves for link in plan.links if not link.standing}
    for change in walk.changes():
        address = change.address
        if change.deletes:
            targets = _traits(walk, change).target_attributes
            lost.add(address, targets, change.before or {}, {})
            # A record may be held on the address that it had before someone stopped it.
            if stored := plan.stored.objects.get(address):
                lost.add(address, targets, stored.attributes or {}, {})
        elif address in moves:
            moved = set(_traits(walk, change).target_attributes).intersection(moves[address])
            lost.add(address, moved, change.before or change.after or {}, {})
    return lost


def _traits(walk: BlockWalk, change: Change) -> Traits:
    return provider_instance_of(walk.pool, change).provider.traits(change.address.type)
