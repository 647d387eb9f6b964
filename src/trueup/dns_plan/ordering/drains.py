"""Which deletes wait until no cached answer leads to what they remove."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set

from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns_plan.ordering.cache_times import record_key, zone_key
from trueup.dns_plan.ordering.dnssec import signers_of
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target
from trueup.providers.changes import Action, Change, Drain, Half, Review, delete_of
from trueup.state.model import State


def plan_drains(
    steps: PlanSteps,
    targets: Sequence[Target],
    cached: Set[str],
    prior: State,
    may_create_first: Set[str],
    review: Review,
) -> None:
    """`cached` has the keys that this plan or an earlier run leaves in caches."""
    keys: dict[Half, set[str]] = defaultdict(set)
    for half, own in removals(steps, targets):
        if (half.deletes or half.address.type in (DNSSEC, SIGNING_KEY)) and (waiting := cached & set(own)):
            keys[half] |= waiting
    going: dict[str, list[Change]] = defaultdict(list)
    for change in steps.resources.values() if keys else ():
        if change.deletes:
            going[str(change.address.resource)].append(change)
    for half, waiting in keys.items():
        # What it depends on stays with it, and no write may have to wait for any of that.
        dependencies = prior.objects[half.address].dependencies
        kept = [
            steps.resources[half.address],
            *(change for name in dependencies for change in going.get(name, ())),
        ]
        review.drains.append(Drain(half, tuple(sorted(waiting))))
        if half.deletes and not any(_deletes_first(change, may_create_first) for change in kept):
            review.delete_last.update(change.address for change in kept)
            review.apart.add(half)


def removals(steps: PlanSteps, targets: Sequence[Target]) -> Iterator[tuple[Half, Iterable[str]]]:
    for target in targets:
        if not (target.successors or target.in_the_way or target.mover):
            yield target.end, target.values - target.kept
            for part in target.parts:
                if not part.in_the_way:
                    yield delete_of(part.resource), target.values
    for id, zone in steps.zones.items():
        if id in steps.going_first:
            continue
        signers = signers_of(steps, zone) if zone.is_deleted else ()  # it signs for as long as it is asked
        for half in (*steps.deletes_of(zone), *map(delete_of, signers)):
            yield half, [zone_key(zone.before)]
        for change, keys in removed_records(zone):
            half = steps.of_record(change)
            if not steps.resources[half.address].held:  # a withdrawal, as its address is going or gone
                yield half, keys


def removed_records(zone: ZoneChange) -> Iterator[tuple[RecordChange, list[str]]]:
    """The sets that go with no other in their place, each with the keys that lead to it."""
    for change in zone.records:
        old = change.before
        if old and not change.after and not is_succeeded(old, zone.after.at(old.name)):
            yield change, [zone_key(zone.before), record_key(zone.before, old)]


def is_succeeded(old: RecordSet, left: Sequence[RecordSet]) -> bool:
    """Whether another set answers in its place. The two may have to go in one batch."""
    return bool(left if old.type == "CNAME" else of_type(left, old.type, "CNAME"))


def _deletes_first(change: Change, may_create_first: Set[str]) -> bool:
    is_made_first = change.create_before_destroy or change.address.type in may_create_first
    return change.action is Action.REPLACE and not is_made_first
