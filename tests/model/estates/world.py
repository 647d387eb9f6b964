"""A picture of DNS and its targets at one moment, and what a resolver finds there. It judges nothing.

It shares no code with trueup. Names are in lower case, with no final dot.
"""

from functools import cached_property
from typing import NamedTuple

CLIENTS = ("EU", "NA", "elsewhere")
TOP = "example"  # every estate is below it, and a name outside it is an end
_LONGEST_CHAIN = 12


class RecordSet(NamedTuple):
    name: str
    type: str
    values: frozenset[str]  # an alias has the name of its target
    id: str = ""
    ttl: int | None = None
    alias_zone: str = ""
    location: str = ""  # under geolocation, a continent or "*"
    check: str = ""

    def named(self):
        """The addresses, hosts and health check that it points at."""
        values = () if self.type == "TXT" else self.values
        return {value.split()[-1] for value in values} | ({self.check} if self.check else set())


class Zone(NamedTuple):
    id: str
    name: str
    servers: frozenset[str]  # none, in a private zone
    vpcs: frozenset[str]
    keys: frozenset[str]  # the DS values that vouch for its answers: none unless it signs
    sets: tuple[RecordSet, ...]

    def at(self, name, type):
        return [rrset for rrset in self.sets if rrset.name == name and rrset.type == type]


class Query(NamedTuple):
    name: str
    type: str
    vpc: str = ""
    client: str = "elsewhere"


class Answer(NamedTuple):
    ends: frozenset[str]  # the values that a client may end up with
    is_sure: bool  # whichever set the routing picks, there is one
    path: frozenset[str]  # the names that were asked, and the names of the zones and sets that replied


def is_within(name, zone):
    return f".{name}".endswith(f".{zone}")


class World:
    def __init__(self, zones, targets, gone):
        self.zones = zones  # oldest first
        self.targets = targets  # by an object's id, what records name it by. A stopped instance has ""
        self.gone = gone  # the values that a target once had, and none has now
        self._answers = {}

    def within(self, domain):
        zones = tuple(zone for zone in self.zones if is_within(zone.name, domain))
        named = {value for zone in zones for rrset in zone.sets for value in rrset.named()}
        return World(zones, self.targets, self.gone & named)

    @cached_property
    def vpcs(self):
        return {vpc for zone in self.zones for vpc in zone.vpcs}

    def sets(self):
        return [(zone, rrset) for zone in self.zones for rrset in zone.sets]

    def served(self, name, servers):
        return next((zone for zone in self.zones if zone.name == name and zone.servers >= servers), None)

    def resolve(self, query):
        """Follows CNAMEs and aliases, and the hosts of MX and SRV records, to the end."""
        if query not in self._answers:
            path = set()
            ends = self._ask(query, path, _LONGEST_CHAIN)
            self._answers[query] = Answer(frozenset(ends - {None}), None not in ends, frozenset(path))
        return self._answers[query]

    def _ask(self, query, path, steps_left):
        """None among the ends stands for a way that leads to no answer."""
        path.add(query.name)
        if not is_within(query.name, TOP):
            return {query.name if query.type == "A" else None}  # a target has only addresses
        above = [zone for zone in self.zones if is_within(query.name, zone.name)]
        private = [zone for zone in above if query.vpc in zone.vpcs]
        zone = max(private, key=lambda zone: len(zone.name)) if private else self._descend(above, query, path)
        return self._look(zone, query, path, steps_left) if zone else {None}

    def _descend(self, above, query, path):
        zone = min((zone for zone in above if zone.servers), key=lambda zone: len(zone.name), default=None)
        while zone:
            cuts = [
                s
                for s in zone.sets
                if s.type == "NS" and s.name != zone.name and is_within(query.name, s.name)
            ]
            if not cuts:
                break
            cut = min(cuts, key=lambda rrset: len(rrset.name))
            path.add(cut.name)
            vouchers = zone.at(cut.name, "DS")
            zone = self.served(cut.name, cut.values)
            if zone and vouchers and zone.keys.isdisjoint(vouchers[0].values):
                return None
        return zone

    def _look(self, zone, query, path, steps_left, is_alias_target=False):
        """An alias names a record of its own type, so no wildcard or CNAME stands in for that."""
        if not steps_left:
            return {None}
        owner = query.name
        while not (is_alias_target or any(is_within(rrset.name, owner) for rrset in zone.sets)):
            owner = owner.partition(".")[2]
        owner = owner if owner == query.name else f"*.{owner}"
        path.update((query.name, owner))
        cnames = () if is_alias_target else zone.at(owner, "CNAME")
        sets = _routed(cnames or zone.at(owner, query.type), query.client)
        if not sets and owner != query.name and _hides_a_wildcard(zone, owner[2:]):
            path.add(owner[2:])
        ends = set() if sets else {None}
        for rrset in sets:
            for value in rrset.values:
                if rrset.alias_zone == zone.id:
                    ends |= self._look(zone, query._replace(name=value), path, steps_left - 1, True)
                elif rrset.type == "CNAME":
                    ends |= self._ask(query._replace(name=value), path, steps_left - 1)
                elif rrset.type in ("MX", "SRV"):
                    ends |= self._ask(query._replace(name=value.split()[-1], type="A"), path, steps_left - 1)
                else:
                    ends.add(value)
        return ends


def _hides_a_wildcard(zone, name):
    parents = {rrset.name[2:] for rrset in zone.sets if rrset.name.startswith("*.")}
    return any(is_within(name, parent) for parent in parents - {name})


def _routed(sets, client):
    if primary := [rrset for rrset in sets if rrset.id == "PRIMARY" and not rrset.check]:
        return primary  # it counts as healthy
    if not any(rrset.location for rrset in sets):
        return sets
    return [s for s in sets if s.location == client] or [s for s in sets if s.location == "*"]
