"""A change set in time: for how long old answers last, and which deletes are bound to that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordSet, of_type, same
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.cache_times import ALIAS_TTL, has_sensitive_ttl, ttl_key, zone_key
from trueup.providers.changes import CacheTime, Drain
from trueup.state.caches import Caches


class Lifetime(NamedTuple):
    """For how long after the apply some answers may be cached."""

    seconds: int | None = None  # the longest of the TTLs that can be told
    longer_until: int = 0  # since the epoch. Copies with an earlier, longer TTL last until then
    untold: tuple[str, ...] = ()  # in words, the TTLs that are sensitive or cannot be seen


def longest(lifetimes: Sequence[Lifetime]) -> Lifetime:
    return Lifetime(
        max((each.seconds for each in lifetimes if each.seconds is not None), default=None),
        max((each.longer_until for each in lifetimes), default=0),
        tuple(sorted({text for each in lifetimes for text in each.untold})),
    )


_SENSITIVE = Lifetime(untold=("a sensitive TTL",))


@dataclass(frozen=True, eq=False)
class Cutover:
    """It makes no request, so a saved plan gives the same as a fresh one."""

    changes: ChangeSet
    now: int = 0
    caches: Caches = field(default_factory=Caches)  # what earlier runs have left
    cache_times: Sequence[CacheTime] = ()
    drains: Sequence[Drain] = ()
    negative_ttls: Mapping[str, int] = field(default_factory=dict)  # by zone id
    limit: float | None = None  # of -drain
    is_drained: bool = True  # Terraform deletes at once

    @cached_property
    def has_sensitive_ttl(self) -> bool:
        """TTLs add up along a path, so any sum may give that one away."""
        parts = (each for zone in self.changes.zones for each in zone.before.sensitive_records.values())
        earlier = self.caches.expiries.values()
        return any("ttl" in each for each in parts) or any(each.is_sensitive for each in earlier)

    def until_unused(self, drain: Drain) -> Lifetime:
        """Until no cached answer leads to what that step removes."""
        times = [each for key in drain.keys for each in self._times_by_key.get(key, ())]
        earlier = [Lifetime(longer_until=self.caches.until(key)) for key in drain.keys]
        return longest([*earlier, *(Lifetime(each.seconds, each.not_before) for each in times)])

    def seconds(self, lifetime: Lifetime) -> int:
        return max(lifetime.seconds or 0, lifetime.longer_until - self.now)

    def old_answers(self, zone: ZoneChange, change: RecordChange) -> Lifetime:
        olds = self.replaced(zone, change)
        lifetimes = [each for old in olds for each in self._lifetimes(zone.before, old)]
        if change.rrset.type == "NS" and olds and not (zone.is_deleted or is_ttl_only(change)):
            lifetimes.append(self._other_side(zone.before, change))
        return longest(lifetimes)

    def replaced(self, zone: ZoneChange, change: RecordChange) -> Sequence[RecordSet]:
        """The sets that answered in its place: its old self, the rest of its group, or a wildcard."""
        if change.before:
            return [change.before]
        if zone.is_new or not change.is_placed:
            return []
        name, type, _ = change.key
        wildcards = (names.WILDCARD + names.parent(each) for each in names.ancestors(name, zone.before.name))
        candidates = (self.at_hand(zone.before, each) for each in (name, *wildcards))
        sets = next(filter(None, candidates), ())
        return sets if type == "CNAME" else of_type(sets, type, "CNAME")

    def absence(self, zone: ZoneChange) -> Lifetime:
        """For how long a resolver may remember that a name of this zone had no answer."""
        soa = RecordSet(zone.before.name, "SOA")
        if self._is_sensitive(zone.before, soa):
            return _SENSITIVE
        if zone.before.id not in self.negative_ttls:
            return Lifetime(untold=("the negative TTL in the zone's SOA",))
        return Lifetime(self.negative_ttls[zone.before.id], self.caches.until(ttl_key(zone.before, soa)))

    def at_hand(self, zone: Zone, name: str) -> Sequence[RecordSet]:
        return self._sets.get((zone.id, name), ())

    def _is_sensitive(self, zone: Zone, rrset: RecordSet) -> bool:
        """Whether its TTL is, or an earlier one that caches may still hold."""
        return has_sensitive_ttl(zone, rrset) or self.caches.is_sensitive(ttl_key(zone, rrset))

    def _lifetimes(self, zone: Zone, old: RecordSet) -> Iterator[Lifetime]:
        """An alias within the zone is served with the TTL of its end."""
        reached, seen = [old], {old.key}
        for rrset in reached:
            if target := zone.alias_target(rrset):
                ends = of_type(self.at_hand(zone, target), rrset.type)
                reached += (end for end in ends if end.key not in seen)
                seen.update(end.key for end in ends)
                if not ends:
                    yield Lifetime(untold=("an alias target's own TTL",))
            elif self._is_sensitive(zone, rrset):
                yield _SENSITIVE
            else:
                ttl = ALIAS_TTL if rrset.alias else rrset.ttl
                yield Lifetime(ttl, self.caches.until(ttl_key(zone, rrset)))

    def _other_side(self, zone: Zone, change: RecordChange) -> Lifetime:
        """A resolver keeps the parent's NS records or the child's, whichever it saw last."""
        if change.rrset.name == zone.name:
            return Lifetime(untold=("the TTL of the parent's NS record",))
        keys = set(map(zone_key, self.changes.before.public_zones(change.rrset.name)))
        times = [each for each in self._times_by_address.get(change.owner, ()) if each.key in keys]
        if not times:
            return Lifetime(untold=("the TTL of the child's own NS record",))
        if self.has_sensitive_ttl:
            return _SENSITIVE
        return longest([Lifetime(each.seconds, each.not_before) for each in times])

    @cached_property
    def _sets(self) -> Mapping[tuple[str, str], list[RecordSet]]:
        sets = defaultdict(list)
        for zone in self.changes.zones:
            for rrset in (*zone.untouched, *(change.before for change in zone.records if change.before)):
                sets[zone.before.id, rrset.name].append(rrset)
        return sets

    @cached_property
    def _times_by_key(self) -> Mapping[str, list[CacheTime]]:
        times = defaultdict(list)
        for each in self.cache_times:
            times[each.key].append(each)
        return times

    @cached_property
    def _times_by_address(self) -> Mapping[Address | None, list[CacheTime]]:
        times: dict[Address | None, list[CacheTime]] = defaultdict(list)
        for each in self.cache_times:
            times[each.step.address].append(each)
        return times


def is_ttl_only(change: RecordChange) -> bool:
    old, new = change.before, change.after
    return bool(old and new and same(old._replace(ttl=new.ttl), new))


def negative_ttls(changes: ChangeSet) -> dict[str, int]:
    """Of the zones that get a new set and whose SOA is at hand: its TTL or its last field (RFC 2308)."""
    ttls = {}
    for zone in changes.zones:
        if zone.is_new or all(change.before for change in zone.records):
            continue
        for soa in of_type(zone.before.records.at_hand(), "SOA"):
            minimum = " ".join(soa.values).rpartition(" ")[2]
            if soa.ttl is not None and minimum.isdecimal():
                ttls[zone.before.id] = min(soa.ttl, int(minimum))
    return ttls
