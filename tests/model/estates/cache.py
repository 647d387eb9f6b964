"""What a resolver with a cache may find at each moment. It shares no code with trueup.

It has asked everything at every instant, and may use or forget any answer that is within its TTL.
"""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from tests.model.estates.world import TOP, _routed, is_within

ALIAS_TTL = 60
_LONGEST_CHAIN = 12


class Reply(NamedTuple):
    """One value, as a resolver sees it: an alias within the zone is already followed."""

    type: str
    value: str | None  # None where there is no answer
    ttl: int
    owners: frozenset[str]  # the names of the sets behind it


class Referral(NamedTuple):
    name: str
    servers: frozenset[str]
    vouchers: frozenset[str]  # the DS values that came with it, while those last
    ttl: int


class Copy(NamedTuple):
    until: float
    moment: int  # the last at which it came from a resolver with an empty cache


class Loss(NamedTuple):
    end: str | None  # a target that is gone, or None for no answer
    path: frozenset[str]


class Cache:
    """Of one domain. Moments are counted from 0."""

    def __init__(self, domain):
        self._domain = domain
        self.worlds, self._times, self._gone = [], [], []
        self._referrals = []  # for each moment, those of the earlier ones that have not expired
        self._replies = {}  # by query: how many moments are entered, and the copies

    def add(self, world, time):
        self._referrals.append(self._referrals_at(time) if self.worlds else {})
        self.worlds.append(world.within(self._domain))
        self._times.append(time)
        self._gone.append(world.gone)

    def losses(self, query, moment, since, path=frozenset(), steps_left=_LONGEST_CHAIN):
        """The ways in which the query can fail, with copies from the moment `since` on.

        For one query, ask in the order of the moments.
        """
        path |= {query.name}
        for reply in self._usable(query, moment, since):
            host = reply.value and reply.value.split()[-1]
            if host is None or host in self._gone[moment]:
                yield Loss(host, path | reply.owners)
            elif reply.type in ("CNAME", "MX", "SRV") and is_within(host, TOP) and steps_left:
                further = query._replace(name=host, type=query.type if reply.type == "CNAME" else "A")
                if host not in path:  # a loop of an old and a new CNAME is none of a delete's making
                    yield from self.losses(further, moment, since, path | reply.owners, steps_left - 1)

    def _usable(self, query, moment, since):
        entered, copies = self._replies.get(query, (0, {}))
        for earlier in range(entered, moment):
            for route, zone, copy in self._routes(query, earlier):
                until = min(copy.until, self._times[earlier + 1])
                for reply in _replies(zone, query):
                    if reply.value is not None:
                        copies[route, reply] = Copy(until + reply.ttl, copy.moment)
            if not self.worlds[earlier].resolve(query).ends:
                copies.clear()  # nothing waits for a name that goes, even if it comes back
        self._replies[query] = moment, copies
        now = self._times[moment]
        usable = {reply for (_, reply), copy in copies.items() if copy.until > now and copy.moment >= since}
        for route, zone, copy in self._routes(query, moment):
            # An old zone need not have the names that came after it.
            if route is None or (copy.moment >= since and self._had_answer(route, query, copy.moment)):
                usable.update(_replies(zone, query))
        return usable

    def _had_answer(self, referral, query, moment):
        world = self.worlds[moment]
        zone = _descend(world, _follow(world, referral), query.name)
        return all(reply.value is not None for reply in _replies(zone, query))

    def _routes(self, query, moment):
        """The zones that may be asked, each with the cached referral that leads to it."""
        world, fresh = self.worlds[moment], Copy(inf, moment)
        above = [zone for zone in world.zones if is_within(query.name, zone.name)]
        if private := [zone for zone in above if query.vpc in zone.vpcs]:
            yield None, max(private, key=lambda zone: len(zone.name)), fresh
            return
        yield None, _descend(world, self._top(world), query.name), fresh
        for referral, copy in self._referrals[moment].items():
            if is_within(query.name, referral.name):
                yield referral, _descend(world, _follow(world, referral), query.name), copy

    def _top(self, world):
        return next((zone for zone in world.zones if zone.name == self._domain and zone.servers), None)

    def _referrals_at(self, time):
        """As the last moment ends."""
        world, referrals = self.worlds[-1], dict(self._referrals[-1])
        asked = [(_follow(world, referral), copy) for referral, copy in referrals.items()]
        asked.append((self._top(world), Copy(time, len(self.worlds) - 1)))
        for zone, copy in asked:  # it grows
            for referral in _referrals(world, zone) if zone else ():
                new = Copy(min(copy.until, time) + referral.ttl, copy.moment)
                referrals[referral] = max(referrals.get(referral, new), new)
                asked.append((_follow(world, referral), copy))
        return {referral: copy for referral, copy in referrals.items() if copy.until > time}


def _cuts(zone):
    return [rrset for rrset in zone.sets if rrset.type == "NS" and rrset.name != zone.name]


def _referrals(world, parent):
    for cut in _cuts(parent):
        child = world.served(cut.name, cut.values)
        ttl = max(rrset.ttl for rrset in (cut, *(child.at(child.name, "NS") if child else ())))
        yield Referral(cut.name, cut.values, frozenset(), ttl)
        for vouchers in parent.at(cut.name, "DS"):
            yield Referral(cut.name, cut.values, vouchers.values, vouchers.ttl)


def _follow(world, referral):
    zone = world.served(referral.name, referral.servers)
    return None if zone and referral.vouchers and zone.keys.isdisjoint(referral.vouchers) else zone


def _descend(world, zone, name):
    while zone and (cuts := [cut for cut in _cuts(zone) if is_within(name, cut.name)]):
        cut = min(cuts, key=lambda rrset: len(rrset.name))
        vouchers = frozenset().union(*(rrset.values for rrset in zone.at(cut.name, "DS")))
        zone = _follow(world, Referral(cut.name, cut.values, vouchers, 0))
    return zone


def _replies(zone, query):
    return _look(zone, query.name, query.type, query.client, _LONGEST_CHAIN)


@lru_cache(20_000)
def _look(zone, name, type, client, steps_left, is_alias_target=False):
    if zone is None or not steps_left:
        return [Reply(type, None, 0, frozenset())]
    owner = name
    while not (is_alias_target or any(is_within(rrset.name, owner) for rrset in zone.sets)):
        owner = owner.partition(".")[2]
    owner = owner if owner == name else f"*.{owner}"
    owners, replies = frozenset({owner}), []
    cnames = () if is_alias_target else zone.at(owner, "CNAME")
    for rrset in _routed(cnames or zone.at(owner, type), client):
        for value in rrset.values:
            if rrset.alias_zone == zone.id:
                ends = _look(zone, value, type, client, steps_left - 1, True)
                replies += (end._replace(owners=end.owners | owners) for end in ends)
            else:
                replies.append(Reply(rrset.type, value, ALIAS_TTL if rrset.alias_zone else rrset.ttl, owners))
    hiding = {owner.removeprefix("*.")} - {zone.name}  # that name may hide a wildcard above it
    return replies or [Reply(type, None, 0, owners | hiding)]
