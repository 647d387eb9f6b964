"""The zones part of the way through a plan, and which of its steps a resolver's reply depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trueup.dns import names
from trueup.dns.changes import RecordChange, ZoneChange, vpcs_after, vpcs_before
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Query, Resolver, Status, Step
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.providers.changes import Half


@dataclass(frozen=True, eq=False)
class Event:
    """Something that resolvers can tell has happened, with the steps that bring it about."""

    halves: Sequence[Half]
    zone: ZoneChange
    record: RecordChange | None = None


class Roles(NamedTuple):
    """What each event means to one query."""

    before: Step
    after: Step
    builds: list[Event]  # the new reply needs them, and the old one does not show them
    switches: list[Event]  # they turn the old reply into the new one
    teardowns: list[Event]  # they would spoil the old reply, and the new one does not show them


class Timeline:
    """A reply rests on some sets being there and others not, so trying one event at a time tells all."""

    def __init__(self, steps: PlanSteps) -> None:
        self._steps = steps
        self._is_after = False
        self._exception: Event | None = None  # the one event that is otherwise than the rest
        self._consulted: dict[Event, None] = {}
        self._replies: dict[tuple[Query, bool], tuple[Step, Iterable[Event]]] = {}
        self._roles: dict[Query, Roles] = {}
        self._zones_stay = not any(zone.is_new or zone.is_deleted for zone in steps.changes.zones)
        self._vpc_events: dict[tuple[str, str], Event] = {}
        self._registrars = self._find_registrars()
        adrift = [steps.of_record(change) for zone, change in steps.changes.records() if is_adrift(zone)]
        self._records = {
            id: _RecordsMidway(zone, steps, self._has_happened, adrift) for id, zone in steps.zones.items()
        }
        # Where the VPCs of a private zone are not known, its id stands for them.
        zones = (
            replace(z.before, records=self._records[id], vpcs=frozenset()) for id, z in steps.zones.items()
        )
        self.resolver = Resolver(zones, self._is_asked)

    def event_of(self, zone: ZoneChange, change: RecordChange) -> Event:
        return self._records[zone.before.id].event_of(change)

    def reply(self, query: Query, *, is_after: bool) -> Step:
        return self._reply_and_events(query, is_after)[0]

    def _reply_and_events(self, query: Query, is_after: bool) -> tuple[Step, Iterable[Event]]:
        """With the events that the reply depends on."""
        if (query, is_after) not in self._replies:
            consulted = self._consulted = {}
            self._replies[query, is_after] = self._ask(query, is_after, None), consulted
            self._consulted = {}
        return self._replies[query, is_after]

    def _ask(self, query: Query, is_after: bool, but: Event | None) -> Step:
        self._is_after, self._exception = is_after, but
        return self.resolver.step(query, self._registered_zone(query) if self._registrars else None)

    def _registered_zone(self, query: Query) -> Zone | None:
        """One that a registrar leads to is asked first, even where a known zone is above it."""
        for name in () if query.vpc else names.ancestors(query.name):
            if name in self._registrars and self._registrars[name].halves:
                return next(zone for zone in self.resolver.public_zones(name) if self._is_asked(zone, ""))
        return None

    def roles(self, query: Query) -> Roles:
        if query not in self._roles:
            before, earlier = self._reply_and_events(query, is_after=False)
            after, later = self._reply_and_events(query, is_after=True)
            consulted = dict.fromkeys((*earlier, *later))
            roles = self._roles[query] = Roles(before, after, [], [], [])
            for event in consulted:
                if len(consulted) == 1 and self._zones_stay:  # nothing else sets the two replies apart
                    alone, without = after, before
                else:
                    alone, without = self._ask(query, False, event), self._ask(query, True, event)
                # A CNAME shows though its value is not known yet.
                is_seen = alone.status is not Status.UNKNOWN or bool(alone.sets)
                shows = is_seen and _gist(alone) != _gist(before)
                is_needed = _gist(without) != _gist(after)
                if shows and is_needed:
                    roles.switches.append(event)
                elif shows:
                    roles.teardowns.append(event)
                elif is_needed:
                    roles.builds.append(event)
            if roles.builds and not roles.switches:
                # Either of two events is enough, as when each makes a name exist, so neither seemed needed.
                self._roles[query] = Roles(before, after, roles.builds, roles.teardowns, [])
        return self._roles[query]

    def _has_happened(self, event: Event) -> bool:
        self._consulted[event] = None
        return self._is_after != (event is self._exception)

    def _is_asked(self, view: Zone, vpc: str) -> bool:
        zone = self._steps.zones[view.id]
        if not view.is_private:
            if event := self._registrars.get(view.name):
                return self._has_happened(event) != (zone is event.zone)
            return not (zone.is_deleted if self._is_after else zone.is_new)
        was, will_be = vpc in vpcs_before(zone), vpc in vpcs_after(zone)
        if was == will_be:
            return was
        if (view.id, vpc) not in self._vpc_events:
            self._vpc_events[view.id, vpc] = Event(self._steps.of_vpc(zone, vpc, joins=will_be), zone)
        return self._has_happened(self._vpc_events[view.id, vpc]) == will_be

    def _find_registrars(self) -> dict[str, Event]:
        """By name, the moment from which a zone's successor is asked. It may be outside the plan."""
        changes, events = self._steps.changes, {}
        for zone in changes.zones:
            name = zone.before.name
            heirs = [heir for heir in changes.after.public_zones(name) if heir.id != zone.before.id]
            if heirs and not (zone.is_new or zone.before.is_private):
                halves = self._steps.registrations(zone)
                if halves or (zone.is_deleted and any(self._steps.zones[heir.id].is_new for heir in heirs)):
                    events[name] = Event(halves, zone)
        return events


def is_adrift(zone: ZoneChange) -> bool:
    """Whether it stands for the zones that are known only during apply."""
    return not zone.is_new and zone.before.id in ("", str(zone.before.address))


def _gist(step: Step) -> object:
    if step.status is Status.ELSEWHERE:
        return [cut.values for _, cut in step.delegations[-1:]]
    if step.status is Status.ANSWER:
        return step.zone, set(step.sets)
    return step.status is Status.UNKNOWN and (step.zone, set(step.sets))


class _RecordsMidway:
    """A zone's records, where some of its changes have been made."""

    def __init__(
        self,
        zone: ZoneChange,
        steps: PlanSteps,
        has_happened: Callable[[Event], bool],
        adrift: Sequence[Half],
    ) -> None:
        self._zone, self._steps, self._has_happened = zone, steps, has_happened
        self._before = zone.before.records
        self._changes: dict[str, list[RecordChange]] = defaultdict(list)
        unplaced = [] if zone.is_new else list(adrift)
        for change in zone.records:
            if change.is_placed:
                self._changes[change.rrset.name].append(change)
            else:
                unplaced.append(steps.of_record(change))
        self._unplaced = Event(unplaced, zone) if unplaced else None
        self._events: dict[int, Event] = {}
        self._below: dict[str, Event] = {}
        self._alike_below: set[str] = set()  # these have names below them both before and after, or neither

    def event_of(self, change: RecordChange) -> Event:
        if id(change) not in self._events:
            self._events[id(change)] = Event([self._steps.of_record(change)], self._zone, change)
        return self._events[id(change)]

    @property
    def is_partial(self) -> bool:
        return self._before.is_partial or (self._unplaced is not None and self._has_happened(self._unplaced))

    @property
    def count(self) -> int:
        return self._before.count

    def load(self, wanted: Iterable[str]) -> None:
        self._before.load(wanted)

    def at(self, name: str) -> Sequence[RecordSet]:
        if name not in self._changes:
            return self._before.at(name)
        sets: dict[object, RecordSet | None] = {rrset.key: rrset for rrset in self._before.at(name)}
        for change in self._changes[name]:
            if self._has_happened(self.event_of(change)):
                sets[change.key] = change.after
        return [rrset for rrset in sets.values() if rrset]

    def at_hand(self) -> Iterable[RecordSet]:
        return self._before.at_hand()

    def names_below(self, name: str) -> Iterable[str]:
        """Getting the first names below it, or losing the last, is one event, however many they are."""
        before, after = self._before, self._zone.after.records
        if name in self._alike_below or any(before.names_below(name)) == any(after.names_below(name)):
            self._alike_below.add(name)
            return before.names_below(name)
        if name not in self._below:
            below = (*before.names_below(name), *after.names_below(name))
            halves = [
                self._steps.of_record(change) for each in below for change in self._changes.get(each, ())
            ]
            self._below[name] = Event(halves, self._zone)
        return (after if self._has_happened(self._below[name]) else before).names_below(name)
