"""The queries whose answer a change set may change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import TypeAlias

from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange, vpcs_after, vpcs_before
from trueup.dns.lookup import Match, closest_encloser, look_up, look_up_below
from trueup.dns.pointers import pointers
from trueup.dns.resolver import Query, Resolver
from trueup.dns.zone import Zone

ANY_LABEL = "\\077."  # stands for every name that a wildcard answers for
_LONGEST_CHAIN = 16  # of CNAMEs. Resolvers give up at about this many
_StepOf: TypeAlias = Callable[[ZoneChange, str], Hashable]


def affected(
    changes: ChangeSet,
    records: Sequence[tuple[ZoneChange, RecordChange]],
    handed_over: Iterable[str] = (),
    step_of: _StepOf = lambda zone, vpc: None,
) -> Iterator[Query]:
    """Those that have an answer before, and that `records` or a change to the zones themselves bear on.

    `handed_over` are the names of zones that a registrar stops leading to. `step_of` tells apart the
    VPCs that join or leave a zone at different moments.
    """
    placed = [(zone, change) for zone, change in records if change.is_placed]
    candidates = [*_at_and_above(placed), *_below(changes, {*_cuts(changes, placed), *handed_over})]
    wanted = [
        name
        for name in dict.fromkeys(map(_asked_as, candidates))
        if changes.before.holding(name) and changes.after.holding(name)
    ]
    _load(changes.before, wanted)
    before, after, places = _Types(changes.before), _Types(changes.after), _Places(changes, step_of)
    for name in wanted:
        if old_types := before.of(name):
            types = sorted(old_types | after.of(name))
            yield from (Query(name, type, vpc) for vpc in places.of(name) for type in types)


def shown_name(query: Query) -> str:
    return names.to_text(query.name.replace(ANY_LABEL, names.WILDCARD))


def _asked_as(name: str) -> str:
    return ANY_LABEL + names.parent(name) if name.startswith(names.WILDCARD) else name


def _at_and_above(records: Iterable[tuple[ZoneChange, RecordChange]]) -> Iterator[str]:
    for zone, change in records:
        name, apex = change.rrset.name, zone.before.name
        yield name
        if name != apex and (parent := names.parent(name)) != apex:
            yield from names.ancestors(parent, apex)


def _cuts(changes: ChangeSet, records: Iterable[tuple[ZoneChange, RecordChange]]) -> Iterator[str]:
    """The names below which other servers may come to be asked."""
    for zone in changes.zones:
        if zone.before.is_private:
            if set(vpcs_before(zone)) != set(vpcs_after(zone)):
                yield zone.before.name
        elif zone.is_deleted and changes.after.public_zones(zone.before.name):
            yield zone.before.name
    for zone, change in records:
        if change.rrset.type == "NS" and change.rrset.name != zone.before.name:
            old, new = (set(rrset.values) if rrset else None for rrset in (change.before, change.after))
            if old != new:
                yield change.rrset.name


def _below(changes: ChangeSet, cuts: Set[str]) -> Iterator[str]:
    """The names at and below the cuts. Of a zone that stays, those that are not at hand are read."""
    if not cuts:
        return
    tops: dict[Zone, list[str]] = defaultdict(list)
    for cut in cuts:
        for holder in changes.before.holding(cut):
            tops[holder].append(cut)
    for zone in changes.zones:
        old = zone.before
        is_within = not cuts.isdisjoint(names.ancestors(old.name))
        if not (is_within or tops[old] or zone.is_new):
            continue
        owners = {change.rrset.name for change in zone.records if change.is_placed}
        for top in [old.name] if is_within else tops[old]:
            owners.add(top)
            if not zone.is_deleted:
                owners.update(old.records.names_below(top))
        owners.update(rrset.name for rrset in old.records.at_hand())
        yield from sorted(name for name in owners if not cuts.isdisjoint(names.ancestors(name)))


def _load(resolver: Resolver, wanted: Iterable[str]) -> None:
    """Names that are asked for together can share pages. So can the wildcards that may stand in for them."""
    by_zone: dict[Zone, set[str]] = defaultdict(set)
    for name in wanted:
        for zone in resolver.holding(name):
            by_zone[zone].update(names.ancestors(name, zone.name))
    for zone, own in by_zone.items():
        zone.records.load([name for name in own if "\\" not in name])
        parents = {names.parent(name) for name in own if name.startswith(ANY_LABEL) or not zone.at(name)}
        if parents:
            zone.records.load({names.WILDCARD + closest_encloser(zone, parent) for parent in parents})


class _Types:
    """The types that any of the zones has an answer for, at a name or where its CNAMEs lead."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._own = cache(self._find_own)
        self._stands_in = cache(lambda zone, parent: bool(look_up_below(zone, parent).sets))

    def of(self, name: str) -> Set[str]:
        types, ahead = self._own(name)
        for _ in range(_LONGEST_CHAIN):
            if not ahead:
                break
            further = [self._own(target) for target in ahead]
            types = types.union(*(more for more, _ in further))
            ahead = {target for _, targets in further for target in targets}
        return types

    def _find_own(self, name: str) -> tuple[set[str], set[str]]:
        """With the targets of its CNAMEs."""
        types: set[str] = set()
        targets: set[str] = set()
        for zone in self._resolver.holding(name):
            if not (zone.at(name) or (name != zone.name and self._stands_in(zone, names.parent(name)))):
                continue
            match, sets = look_up(zone, name)
            if match is Match.DELEGATION and not zone.is_private and self._resolver.delegated_to(sets[0]):
                continue
            for rrset in sets:
                # What is asked of other servers, or leads to a name that is not known, may have any type.
                types.add("A" if rrset.type in ("CNAME", "NS", "DS") else rrset.type)
                if rrset.type == "CNAME":
                    targets.update(pointer.name for pointer in pointers(zone, rrset))
        return types, targets


class _Places:
    """The internet, and a VPC for each set of private zones that has a say in a name or where it leads."""

    def __init__(self, changes: ChangeSet, step_of: _StepOf) -> None:
        self._changes, self._step_of = changes, step_of
        self._zones = {zone.before.id: zone for zone in changes.zones}
        self._vpcs = cache(self._find_vpcs)
        self._hosts = cache(self._find_hosts)

    def of(self, name: str) -> Sequence[str]:
        if not self._changes.has_private_zones:
            return ("",)
        reached, ahead = {name}, {name}
        for _ in range(_LONGEST_CHAIN):
            if not (ahead := {host for each in ahead for host in self._hosts(each)} - reached):
                break
            reached |= ahead
        holders = (zone for each in reached for zone in self._holders(each))
        return ("", *self._vpcs(frozenset(zone.id for zone in holders if zone.is_private)))

    def _find_hosts(self, name: str) -> set[str]:
        """Those that its own sets point at, or those of a wildcard that answers for it."""
        replies = ((zone, look_up(zone, name).sets) for zone in self._holders(name))
        return {host.name for zone, sets in replies for rrset in sets for host in pointers(zone, rrset)}

    def _holders(self, name: str) -> list[Zone]:
        return [*self._changes.before.holding(name), *self._changes.after.holding(name)]

    def _find_vpcs(self, zone_ids: Set[str]) -> list[str]:
        seen: dict[str, set[Hashable]] = defaultdict(set)
        for id in zone_ids:
            for side, vpcs in enumerate((vpcs_before(self._zones[id]), vpcs_after(self._zones[id]))):
                for vpc in vpcs:
                    seen[vpc].add((id, side, self._step_of(self._zones[id], vpc)))
        return list({frozenset(zones): vpc for vpc, zones in sorted(seen.items())}.values())
