"""Finds what goes dark, dangles or is refused in some order that Terraform allows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from trueup.aws.route53.types import RECORD
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.queries import affected
from trueup.dns.resolver import Query
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.ordering.dangling import dangling
from trueup.dns_plan.ordering.dnssec import signing_targets
from trueup.dns_plan.ordering.notices import notices
from trueup.dns_plan.ordering.objects import object_targets
from trueup.dns_plan.ordering.outages import is_still_wanted
from trueup.dns_plan.ordering.queries import queries_to_keep
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import uses
from trueup.dns_plan.ordering.zones import zone_targets
from trueup.dns_plan.playthrough.apply_graph import ApplyGraph, Dependencies
from trueup.dns_plan.playthrough.clashes import Clash, clashes
from trueup.dns_plan.playthrough.dark_names import DarkNames, Gap
from trueup.dns_plan.playthrough.findings import Findings
from trueup.dns_plan.playthrough.midway import Midway
from trueup.dns_plan.playthrough.needs import accepted_orders, needs
from trueup.dns_plan.playthrough.orders import MOST_MOMENTS
from trueup.dns_plan.playthrough.refusals import alias_loops, possible, unmet
from trueup.dns_plan.playthrough.requests import as_requests
from trueup.providers.changes import Action, Half, WholePlan


class Playthrough:
    def __init__(self, changes: ChangeSet, plan: WholePlan, dependencies: Dependencies) -> None:
        self._steps = steps = PlanSteps(changes, plan.changes)
        self._plan = plan
        self._requests = as_requests(steps)
        self._midway = Midway(self._requests)
        self._clashes = list(clashes(self._requests, self._midway))
        self._needs = list(needs(self._requests, self._midway))
        graph = ApplyGraph(plan.changes, dependencies).waits
        self._orders = accepted_orders(graph, self._clashes, self._needs)
        self._findings = Findings(
            self._requests, self._orders, knows_state=dependencies.deleted_last is not None
        )
        self._targets = [*zone_targets(steps), *object_targets(plan)]
        self._keys = list(signing_targets(steps))
        steps.going_first |= {
            id for id, zone in steps.zones.items() if self._is_replaced_deleting_first(zone)
        }

    def findings(self) -> Iterator[Finding]:
        yield from self._zone_outages()
        yield from notices(self._steps, list(uses(self._steps.changes, [*self._targets, *self._keys])))
        # `stale-address` speaks of the records that stay on an address which moves.
        given_up = [target for target in self._targets if not target.mover]
        planned = [change for change in self._plan.changes if not self._plan.is_left_out(change.address)]
        yield from dangling(self._steps.changes, self._plan._replace(changes=planned), given_up)
        yield from self._dangling_records()
        yield from self._shared_records()
        yield from self._gaps_and_refusals()

    def not_checked(self) -> Iterator[str]:
        """Call it after `findings`."""
        if count := self._orders.unfinished_searches:
            yield f"Some of Terraform's orders. For {count} queries, only {MOST_MOMENTS} moments were tried."

    def _is_replaced_deleting_first(self, zone: ZoneChange) -> bool:
        resource = self._steps.resource_of(zone) if zone.is_deleted else None
        return bool(resource and resource.action is Action.REPLACE and not resource.create_before_destroy)

    def _zone_outages(self) -> Iterator[Finding]:
        for zone in self._zones_down.values():
            yield self._findings.zone_outage(zone, has_rival=bool(self._steps.rivals(zone)))

    @cached_property
    def _zones_down(self) -> dict[str, ZoneChange]:
        going = {id: self._steps.zones[id] for id in sorted(self._steps.going_first)}
        return {
            id: zone
            for id, zone in going.items()
            if is_still_wanted(self._steps, zone) and (zone.records or not zone.before.is_private)
        }

    def _dangling_records(self) -> Iterator[Finding]:
        for use in uses(self._requests.changes, [*self._targets, *self._keys]):
            if use.change and use.is_given_up and not use.stays:
                step = self._requests.of_record(use.change)
                if self._orders.can_precede(use.target.end, step):
                    yield self._findings.dangling(use, step)
            elif use.stays and use.values & use.target.interrupted:
                resource = use.target.resource
                if resource.action is Action.REPLACE and not resource.create_before_destroy:
                    yield self._findings.interrupted(use)

    def _shared_records(self) -> Iterator[Finding]:
        for zone, change in self._requests.changes.records():
            step = self._requests.of_record(change)
            is_kept = any(holder.action is Action.NO_OP for holder in self._steps.holders(zone, change.key))
            if is_kept and step.deletes and step.address.type == RECORD:
                yield self._findings.shared(zone, change.key, step)

    def _gaps_and_refusals(self) -> Iterator[Finding]:
        """Two steps that go wrong in either order make one finding, and a step is refused only once."""
        by_steps = {(clash.step, clash.prerequisite): clash for clash in self._clashes}
        gaps = self._gaps()
        for (first, then), between in gaps.items():
            yield self._findings.dark(between, by_steps.get((then, first)))
        refused: dict[Half, Clash] = {}
        for clash in (
            *possible(self._clashes, self._orders),
            *unmet(self._needs, self._orders),
            *alias_loops(self._requests, self._midway, self._orders),
        ):
            if (clash.prerequisite, clash.step) not in gaps:
                refused.setdefault(clash.step, clash)
        yield from map(self._findings.clash, refused.values())

    def _bystanding_aliases(self) -> Iterator[tuple[ZoneChange, RecordChange]]:
        """No wildcard stands in for the target of an alias, so it can go dark where that name does not."""
        for id, zone in self._requests.zones.items():
            touched = self._midway.records[id].lifetimes
            for rrset in zone.untouched:
                if zone.before.alias_target(rrset) in touched:
                    yield zone, RecordChange(rrset, rrset)

    def _gaps(self) -> dict[tuple[Half, Half], list[Gap]]:
        """By the steps that they lie between. A zone that goes first has a finding of its own."""
        changes = self._requests.changes
        queries = [*queries_to_keep(self._requests), *affected(changes, list(self._bystanding_aliases()))]
        signed = (z.before for z in changes.zones if self._midway.signers.is_in_question(z.before.id))
        queries += (Query(zone.name, "SOA") for zone in signed)
        gaps = defaultdict(list)
        for gap in DarkNames(self._midway, self._orders).gaps(dict.fromkeys(queries)):
            if not (gap.before.zone and gap.before.zone.id in self._zones_down):
                gaps[gap.done[0], gap.undone[0]].append(gap)
        return gaps
