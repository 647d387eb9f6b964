"""Works out the order of a plan's changes to DNS, and says where none is enough."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence

from trueup.aws.route53.types import DELEGATION_SET, DNSSEC, HEALTH_CHECK, RECORD, SIGNING_KEY, ZONE
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.cutover import Cutover
from trueup.dns_plan.ordering.answers import AnswerOrder
from trueup.dns_plan.ordering.batches import group_batches
from trueup.dns_plan.ordering.cache_times import CacheTimes
from trueup.dns_plan.ordering.dangling import Outlasts, dangling, left_out
from trueup.dns_plan.ordering.dnssec import order_signing, signing_targets
from trueup.dns_plan.ordering.drains import plan_drains
from trueup.dns_plan.ordering.leftovers import clear_the_way
from trueup.dns_plan.ordering.notices import notices
from trueup.dns_plan.ordering.objects import object_targets
from trueup.dns_plan.ordering.outages import zone_outages
from trueup.dns_plan.ordering.queries import queries_to_keep
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target, note_sources, order_targets, uses
from trueup.dns_plan.ordering.timeline import Timeline
from trueup.dns_plan.ordering.undrained import dropped_drains, hidden_hosts
from trueup.dns_plan.ordering.unseen import unseen_steps
from trueup.dns_plan.ordering.waits import Waits
from trueup.dns_plan.ordering.zones import order_zones, zone_targets
from trueup.providers.changes import Drain, Review, Wait, WholePlan
from trueup.state.caches import read_caches
from trueup.state.model import State

# A replacement of these may create first. One of any other type keeps Terraform's order.
_MAY_CREATE_FIRST = (RECORD, HEALTH_CHECK, ZONE, DELEGATION_SET, DNSSEC, SIGNING_KEY)


class DnsOrder:
    def __init__(self, changes: ChangeSet, plan: WholePlan, outlasts: Outlasts = lambda *_: False) -> None:
        self.review, self._prior = Review(), plan.prior or State()
        self.steps = steps = PlanSteps(changes, plan.changes)
        self.waits = waits = Waits()
        timeline = Timeline(steps)
        deferred = [block for block in plan.deferred if (block.mode, block.type) == ("managed", RECORD)]
        answers = AnswerOrder(steps, timeline, waits, deferred)
        answers.order(queries_to_keep(steps))
        targets = [*zone_targets(steps), *object_targets(plan)]
        used = list(uses(changes, [*targets, *signing_targets(steps)]))
        outages = order_targets(steps, used, deferred, waits, self.review)
        note_sources(steps, used, self.review)
        order_signing(steps, answers.zone_switches, waits, self.review)
        order_zones(steps, answers.zone_switches, waits)
        drainable = clear_the_way(steps, targets, used, waits, self.review)
        self._make_deletes_late()
        self._hidden: list[Finding] = []
        if plan.prior is not None:
            self._drain(plan, plan.prior, timeline, answers, [*drainable, *signing_targets(steps)])
        self.review.unseen = unseen_steps(steps, answers.switched.values(), self.review.cache_times)
        group_batches(steps, waits, self.review)
        waits.enter(self.review)
        self.findings = [
            *_distinct([*answers.outages, *outages, *self._hidden]),
            *zone_outages(steps),
            *notices(steps, used, {drain.step for drain in self.review.drains}),
            *dangling(changes, plan, targets, outlasts),
        ]
        self.review.left_out = left_out(self.findings)

    def _drain(
        self,
        plan: WholePlan,
        prior: State,
        timeline: Timeline,
        answers: AnswerOrder,
        targets: Sequence[Target],
    ) -> None:
        caches = read_caches(prior, int(time.time()))
        cache_times = CacheTimes(self.steps, timeline, caches, prior.objects)
        times = cache_times.find(answers.switched)
        self.review.cache_times += times
        if plan.is_drained:
            cached = {*caches.expiries, *(each.key for each in times)}
            plan_drains(self.steps, targets, cached, prior, set(_MAY_CREATE_FIRST), self.review)
            self._hidden += hidden_hosts(self.steps, timeline, cache_times.hosts, times)

    def harms(self, dropped: Sequence[Wait | Drain]) -> Iterable[Finding]:
        """Of the waits that the rest of the plan's order left no room for."""
        waits = (wait for wait in dropped if not isinstance(wait, Drain))
        reasons = (reason for wait in waits for reason in self.waits.reasons.get(wait, ()))
        harms = [reason.harm() for reason in reasons if reason.harm]
        if drains := [drain for drain in dropped if isinstance(drain, Drain)]:
            now = int(time.time()) + 1
            cutover = Cutover(self.steps.changes, now, read_caches(self._prior, now), self.review.cache_times)
            harms += dropped_drains(cutover, drains)
        return _distinct(harms)

    def _make_deletes_late(self) -> None:
        """Otherwise a delete comes before the writes that it has anything to do with."""
        steps, early = self.steps, set(self.review.apart)
        for zone in map(steps.zones.__getitem__, steps.going_first):
            early.update(steps.deletes_of(zone), map(steps.of_record, zone.records))
        for half in self.waits.after_writes() - early:
            if half.address.type in _MAY_CREATE_FIRST:
                self.review.delete_last.add(half.address)


def _distinct(findings: Iterable[Finding]) -> Iterator[Finding]:
    return iter({(finding.address, finding.detail): finding for finding in findings}.values())
