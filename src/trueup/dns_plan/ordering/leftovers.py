"""What an earlier run has left to drain gives way to a write that needs what it holds."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.dns_plan.ordering.dnssec import signers_of
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target, Use, make_way
from trueup.dns_plan.ordering.waits import Waits
from trueup.providers.changes import Review, delete_of


def clear_the_way(
    steps: PlanSteps, targets: Sequence[Target], used: Sequence[Use], waits: Waits, review: Review
) -> list[Target]:
    """Gives the targets to drain. One that no record names keeps its drain, to be dropped and reported."""
    early = [holder.address for target in targets for holder, _ in target.in_the_way]
    # Deletes are ordered by resource, so a zone that goes first takes its deposed forerunners with it.
    first = {half.address.resource for id in steps.going_first for half in steps.deletes_of(steps.zones[id])}
    for zone in steps.changes.zones:
        if first.isdisjoint(half.address.resource for half in steps.deletes_of(zone)):
            continue
        early += (half.address for half in (*steps.deletes_of(zone), *map(steps.of_record, zone.records)))
        for signer in signers_of(steps, zone):
            early.append(signer.address)
            for half in steps.deletes_of(zone):
                waits.add(half, delete_of(signer))
    review.delete_first.update(address for address in early if address.deposed)

    in_use, drainable = {use.target.resource for use in used}, []
    for target in targets:
        if target.resource in in_use:
            drainable.append(target)
        else:
            make_way(target, waits)
            drainable.append(target._replace(in_the_way=()))
    return drainable
