"""The zones as a resolver finds them, when some of Terraform's requests have been served."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from trueup.dns import names
from trueup.dns.changes import ZoneChange, vpcs_after, vpcs_before
from trueup.dns.pointers import ADDRESSES, pointers
from trueup.dns.records import NameTree
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Query, Resolver, Status, Step
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.orders import IsDone
from trueup.dns_plan.playthrough.requests import Lifetime, lifetimes
from trueup.dns_plan.playthrough.signers import Signers
from trueup.providers.changes import Half, write_of

_TARGET_DOMAINS = (".amazonaws.com.", ".cloudfront.net.")
_MOST_NAMES_BELOW = 8  # any one of them makes the name above exist, so a few stand for all


class Midway:
    """It asks whether a step is done only where that can change the reply, which keeps a search small."""

    def __init__(self, steps: PlanSteps) -> None:
        self._steps = steps
        self.is_done: IsDone = lambda step: False
        self.query = Query("", "")  # the one that is being answered
        self.records = {id: _Records(zone, lifetimes(steps, zone), self) for id, zone in steps.zones.items()}
        self._registrars = {
            zone.before.name: (zone, updates)
            for zone in steps.changes.zones
            if (updates := steps.registrations(zone))
        }
        self.signers = Signers(steps)
        self._vpc_steps: dict[tuple[str, str], list[Half]] = {}
        zones = (
            replace(z.before, records=self.records[id], vpcs=frozenset()) for id, z in steps.zones.items()
        )
        self.resolver = Resolver(zones, self._is_asked)

    def reply(self, query: Query, is_done: IsDone) -> Step:
        self.query, self.is_done = query, is_done
        step = self.resolver.step(query)
        asked = (*(zone for zone, _ in step.delegations), step.zone)
        if not all(self._exists(self._steps.zones[zone.id]) for zone in asked if zone):
            return Step(Status.NO_NAME, step.zone)
        children = asked[1:]
        if not all(map(self._is_vouched_for, step.delegations, children)):
            return Step(Status.NO_NAME, step.zone)
        if query.type not in ADDRESSES and _ends_at_a_target(query, step):
            return Step(Status.NO_DATA, step.zone)
        # Where the live zone was not read, the plan is taken to tell all of the names that it touches.
        is_touched = step.zone is not None and query.name in self.records[step.zone.id].lifetimes
        if step.status is Status.UNKNOWN and is_touched and not step.sets and not step.delegations:
            return step._replace(status=Status.NO_DATA)
        return step

    def _is_vouched_for(self, delegation: tuple[Zone, RecordSet], child: Zone | None) -> bool:
        """Resolvers refuse the answers of a zone that does not sign with the key of its DS."""
        parent, cut = delegation
        if not child or child is parent or not self.signers.is_in_question(child.id):
            return True
        self.query = Query(cut.name, "DS")
        return all(
            self.signers.matches(child.id, ds, self.is_done) for ds in of_type(parent.at(cut.name), "DS")
        )

    def _exists(self, zone: ZoneChange) -> bool:
        if zone.is_deleted:
            return not any(map(self.is_done, self._steps.deletes_of(zone)))
        resource = self._steps.resource_of(zone) if zone.is_new else None
        return resource is None or self.is_done(write_of(resource))

    def _is_asked(self, view: Zone, vpc: str) -> bool:
        zone = self._steps.zones[view.id]
        if not view.is_private:
            if view.name not in self._registrars:
                return True
            old, updates = self._registrars[view.name]
            return all(map(self.is_done, updates)) != (zone is old)
        was, will_be = vpc in vpcs_before(zone), vpc in vpcs_after(zone)
        if was == will_be:
            return was
        if (view.id, vpc) not in self._vpc_steps:
            self._vpc_steps[view.id, vpc] = self._steps.of_vpc(zone, vpc, joins=will_be)
        return all(map(self.is_done, self._vpc_steps[view.id, vpc])) == will_be


class _Records:
    def __init__(self, zone: ZoneChange, touched: dict[str, list[Lifetime]], midway: Midway) -> None:
        self.lifetimes = touched
        self._zone, self._before, self._midway = zone.before, zone.before.records, midway
        self._alike: dict[str, list[list[Lifetime]]] = {}
        self._below: dict[str, list[str]] = {}

    @property
    def is_partial(self) -> bool:
        return self._before.is_partial

    @property
    def count(self) -> int:
        return self._before.count

    def load(self, wanted: Iterable[str]) -> None:
        self._before.load(wanted)

    def at_hand(self) -> Iterable[RecordSet]:
        return self._before.at_hand()

    def at(self, name: str) -> Sequence[RecordSet]:
        """Of sets that are alike, one. Of those that the query has no use for, one if there is no other."""
        if name not in self.lifetimes:
            return self._before.at(name)
        query = self._midway.query
        is_asked = name == query.name or name.startswith(names.WILDCARD)
        types = (query.type, "CNAME", "NS") if is_asked else ("NS",)
        sets: list[RecordSet] = []
        others: list[Lifetime] = []
        for group in self.groups(name):
            if group[0].rrset.type in types or _stays(group[0]):
                sets += islice(self._present(group), 1)
            else:
                others += group
        return sets or list(islice(self._present(others), 1))

    def groups(self, name: str) -> list[list[Lifetime]]:
        """All the sets that are ever at the name, by what they do for a query."""
        if name not in self._alike:
            touched = self.lifetimes.get(name, [])
            keys = {lifetime.rrset.key for lifetime in touched}
            kept = [Lifetime(rrset) for rrset in self._before.at(name) if rrset.key not in keys]
            groups = defaultdict(list)
            for lifetime in (*kept, *touched):
                groups[self._effect(lifetime.rrset)].append(lifetime)
            self._alike[name] = list(map(_simplified, groups.values()))
        return self._alike[name]

    def _effect(self, rrset: RecordSet) -> object:
        leads = frozenset(pointer.name for pointer in pointers(self._zone, rrset))
        routing = rrset.routing == (0,) if rrset.policy == "weighted" else rrset.routing
        values = frozenset(rrset.values) if rrset.type in ("CNAME", "NS", "DS") else None
        return rrset.type, leads, values, rrset.policy, routing, bool(rrset.health_check)

    def _present(self, group: Iterable[Lifetime]) -> Iterator[RecordSet]:
        is_done = self._midway.is_done
        for rrset, comes, goes in group:
            if (comes is None or is_done(comes)) and not (goes and is_done(goes)):
                yield rrset

    @cached_property
    def _touched_names(self) -> NameTree:
        return NameTree(self.lifetimes)

    def names_below(self, name: str) -> Iterable[str]:
        if name not in self._below:
            kept = list(islice((n for n in self._before.names_below(name) if n not in self.lifetimes), 1))
            self._below[name] = kept or sorted(self._touched_names.below(name))[:_MOST_NAMES_BELOW]
        return filter(self.at, self._below[name])


def _ends_at_a_target(query: Query, step: Step) -> bool:
    """Such a host has only addresses. A CNAME that is known only after apply most often leads to one."""
    if step.status is Status.ELSEWHERE:
        return query.name.endswith(_TARGET_DOMAINS)
    return any(rrset.type == "CNAME" and rrset.is_pending for rrset in step.sets)


def _stays(lifetime: Lifetime) -> bool:
    return not (lifetime.comes or lifetime.goes)


def _simplified(group: list[Lifetime]) -> list[Lifetime]:
    """If one of the sets stays, or one request takes one away and brings another, there always is one."""
    going = {lifetime.goes for lifetime in group if lifetime.goes}
    for lifetime in group:
        if _stays(lifetime) or lifetime.comes in going:
            return [Lifetime(lifetime.rrset)]
    return group
