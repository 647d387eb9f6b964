"""What a resolver finds in the known zones: through delegations, wildcards, CNAMEs, aliases and policies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from trueup.dns import names
from trueup.dns.lookup import Match, look_up
from trueup.dns.recordset import PENDING, RecordSet, of_type
from trueup.dns.routing import Client, served
from trueup.dns.zone import Zone


class Query(NamedTuple):
    name: str  # canonical
    type: str
    vpc: str = ""  # where it is asked from; nothing for the internet
    client: Client | None = None  # None for any client
    # For the target of an alias: the zone's id and the alias's type. No delegation or wildcard applies then.
    alias: tuple[str, str] | None = None


class Status(Enum):
    ANSWER = "answer"  # some sets answer, or lead on to further queries
    NO_DATA = "no data"  # the name exists, but has nothing of that type for that client
    NO_NAME = "no name"
    ELSEWHERE = "elsewhere"  # the servers of no known zone are asked
    UNKNOWN = "unknown"  # it depends on what cannot be seen, or is known only after apply


class Step(NamedTuple):
    """The reply to one query, before any CNAME or alias in it is followed."""

    status: Status
    zone: Zone | None = None  # the last that was asked
    sets: Sequence[RecordSet] = ()  # those that the client can be given. They may be a wildcard's
    delegations: Sequence[tuple[Zone, RecordSet]] = ()  # that were followed, from the top
    next: Sequence[Query] = ()


class Resolution(NamedTuple):
    """A query and all that it leads to. Under a routing policy it can have several ends."""

    steps: Mapping[Query, Step]

    @property
    def answers(self) -> list[RecordSet]:
        """The sets at its ends: those with values of the type, and aliases to what is outside their zone."""
        return [
            rrset
            for query, step in self.steps.items()
            for rrset in step.sets
            if step.zone and rrset.type == query.type and not step.zone.alias_target(rrset)
        ]

    @property
    def loops(self) -> bool:
        try:
            TopologicalSorter({query: step.next for query, step in self.steps.items()}).prepare()
        except CycleError:
            return True
        return False

    @property
    def can_fail(self) -> bool:
        """Whether some client surely gets no answer."""
        statuses = {step.status for step in self.steps.values()}
        return Status.NO_DATA in statuses or Status.NO_NAME in statuses or self.loops


def _is_visible(zone: Zone, vpc: str) -> bool:
    return not zone.is_private or zone.vpcs is None or vpc in zone.vpcs


class Resolver:
    def __init__(self, zones: Iterable[Zone], is_asked: Callable[[Zone, str], bool] = _is_visible) -> None:
        """`is_asked` says whether queries from a VPC, or with none from the internet, may begin at a zone."""
        self._is_asked = is_asked
        self.zones = {zone.id: zone for zone in zones}
        self._by_name: dict[str, list[Zone]] = defaultdict(list)
        self._holding: dict[str, Sequence[Zone]] = {names.ROOT: ()}
        for zone in self.zones.values():
            self._by_name[zone.name].append(zone)

    def holding(self, name: str) -> Sequence[Zone]:
        """The zones that the name is within, the closest first."""
        if name not in self._holding:
            if (parent := names.parent(name)) not in self._holding:  # which many names share
                zones = (zone for each in names.ancestors(parent) for zone in self._by_name.get(each, ()))
                self._holding[parent] = list(zones)
            above = self._holding[parent]
            self._holding[name] = [*self._by_name[name], *above] if name in self._by_name else above
        return self._holding[name]

    def public_zones(self, name: str) -> list[Zone]:
        return [zone for zone in self._by_name.get(name, ()) if not zone.is_private]

    def resolve(self, query: Query, start: Zone | None = None) -> Resolution:
        """With `start`, that zone's servers are asked first, whether or not anything leads there."""
        steps = {query: self.step(query, start)}
        waiting = list(steps[query].next)
        while waiting:
            if (further := waiting.pop()) not in steps:
                steps[further] = self.step(further)
                waiting += steps[further].next
        return Resolution(steps)

    def step(self, query: Query, start: Zone | None = None) -> Step:
        if query.alias:
            zone_id, type = query.alias
            return _reply(query, self.zones[zone_id], of_type(self.zones[zone_id].at(query.name), type))
        candidates = [start] if start else self._first_zones(query)
        if not start and any(zone.is_private and zone.vpcs is None for zone in candidates):
            return Step(Status.UNKNOWN)
        delegations: list[tuple[Zone, RecordSet]] = []
        while len(candidates) == 1:
            [zone] = candidates
            match, sets = look_up(zone, query.name, query.type)
            if match is Match.NO_NAME:
                return Step(Status.NO_NAME, zone, delegations=delegations)
            if match is not Match.DELEGATION:
                usable = of_type(sets, query.type) or of_type(sets, "CNAME")
                return _reply(query, zone, usable, delegations)
            delegations.append((zone, sets[0]))
            candidates = [] if zone.is_private else self.delegated_to(sets[0])
        last = delegations[-1][0] if delegations else None
        return Step(Status.UNKNOWN if candidates else Status.ELSEWHERE, last, delegations=delegations)

    def delegated_to(self, cut: RecordSet) -> list[Zone]:
        """The known zones whose servers an NS record names, or may turn out to."""
        hosts = {names.canonical(value) for value in cut.values if value != PENDING}
        children = self.public_zones(cut.name)
        if named := [child for child in children if hosts & name_servers(child)]:
            return named
        # Servers that are not known yet are most often those of a zone that is still to be made.
        unassigned = [child for child in children if not child.servers()]
        if cut.is_pending:
            return unassigned or children
        return [child for child in unassigned if child.records.is_partial]

    def target_sets(self, asker: Zone, name: str) -> list[RecordSet] | None:
        """What is at a name that a record of `asker` points at, or None if the known zones do not tell.

        The closest zone is asked, as its delegation may be made elsewhere or later.
        """
        asked = self._target_zones(asker, name)
        sets: list[RecordSet] = []
        for zone in asked:
            lookup = look_up(zone, name)
            if lookup.match is Match.DELEGATION:
                return None
            if zone.records.is_partial and not of_type(lookup.sets, "CNAME"):
                return None
            sets += lookup.sets
        return sets if asked else None

    def _target_zones(self, asker: Zone, name: str) -> list[Zone]:
        holding = self.holding(name)
        private = [zone for zone in holding if zone.is_private]
        if not asker.is_private:
            # A public record may be meant for those who see a private zone too.
            public = _closest([zone for zone in holding if not zone.is_private])
            return [*public, *private] if public else []
        closest = _closest([zone for zone in private if _share_a_vpc(asker, zone) is not False])
        is_surely_asked = any(zone.name == asker.name or _share_a_vpc(asker, zone) for zone in closest)
        return closest if is_surely_asked else []

    def _first_zones(self, query: Query) -> list[Zone]:
        """A VPC asks its closest private zone, and never the internet after that."""
        holding = self.holding(query.name)
        if query.vpc:
            private = [z for z in holding if z.is_private and self._is_asked(z, query.vpc)]
            if private:
                return _closest(private)
        public = [zone for zone in holding if not zone.is_private and self._is_asked(zone, "")]
        return [zone for zone in public if zone.name == public[-1].name]


def name_servers(zone: Zone) -> set[str]:
    """Those that its host assigned, and those that its own NS record names."""
    own = (value for rrset in of_type(zone.at(zone.name), "NS") for value in rrset.values)
    return {*zone.servers(), *(names.canonical(value) for value in own if value != PENDING)}


def _closest(holding: Sequence[Zone]) -> list[Zone]:
    return [zone for zone in holding if zone.name == holding[0].name]


def _share_a_vpc(one: Zone, other: Zone) -> bool | None:
    """None if that is not known."""
    if one.vpcs is None or other.vpcs is None:
        return None
    return one is other or not one.vpcs.isdisjoint(other.vpcs)


def _reply(
    query: Query, zone: Zone, group: Sequence[RecordSet], delegations: Sequence[tuple[Zone, RecordSet]] = ()
) -> Step:
    sets = served(group, query.client)
    if not sets:
        return Step(Status.UNKNOWN if zone.records.is_partial else Status.NO_DATA, zone, (), delegations)
    further = [each for rrset in sets for each in further_queries(query, zone, rrset)]
    is_open = any(rrset.type != query.type and rrset.is_pending for rrset in sets)
    return Step(Status.UNKNOWN if is_open else Status.ANSWER, zone, sets, delegations, further)


def further_queries(query: Query, zone: Zone, rrset: RecordSet) -> Iterator[Query]:
    """What is asked next, where the set is a CNAME or an alias within its zone."""
    if target := zone.alias_target(rrset):
        yield query._replace(name=target, alias=(zone.id, rrset.type))
    elif rrset.type != query.type and not rrset.is_pending:
        yield from (query._replace(name=names.canonical(value), alias=None) for value in rrset.values)
