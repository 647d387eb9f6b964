"""For how long cached answers lead to what Terraform deletes."""

from __future__ import annotations

import time
from collections.abc import Iterator

from trueup.aws.route53.types import DNSSEC, SIGNING_KEY, ZONE
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.cutover import Cutover, negative_ttls
from trueup.dns_plan.ordering.cache_times import cache_times, zone_key
from trueup.dns_plan.ordering.dnssec import signing_targets
from trueup.dns_plan.ordering.drains import removals
from trueup.dns_plan.ordering.objects import object_targets
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.undrained import past_the_limit
from trueup.dns_plan.ordering.zones import zone_targets
from trueup.providers.changes import Drain, WholePlan
from trueup.state.caches import read_caches
from trueup.state.model import State


def terraform_cutover(changes: ChangeSet, plan: WholePlan, state: State, limit: float | None) -> Cutover:
    """Its drains are the waits that Terraform does not make."""
    now, steps = int(time.time()) + 1, PlanSteps(changes, plan.changes)
    caches = read_caches(state, now)
    times = cache_times(steps, caches, steps.resources)
    cached = {*caches.expiries, *(each.key for each in times)}
    targets = [*zone_targets(steps), *object_targets(plan), *signing_targets(steps)]
    waiting = ((half, cached.intersection(keys)) for half, keys in removals(steps, targets))
    drains = [Drain(half, tuple(sorted(keys))) for half, keys in waiting if keys]
    return Cutover(changes, now, caches, times, drains, negative_ttls(changes), limit, is_drained=False)


def cached_targets(cutover: Cutover) -> Iterator[Finding]:
    """A zone that goes with its records, and signing that stops, have rules of their own."""
    zones = {zone_key(zone.before) for zone in cutover.changes.zones if zone.is_deleted}
    drains = (
        drain
        for drain in cutover.drains
        if zones.isdisjoint(drain.keys) and drain.step.address.type not in (ZONE, DNSSEC, SIGNING_KEY)
    )
    return past_the_limit(cutover, drains)
