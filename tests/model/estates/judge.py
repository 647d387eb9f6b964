"""Verdicts on a run, from the pictures of the world that it went through. It shares no code with trueup."""

import re
from typing import NamedTuple

from tests.model.estates.files import ALIAS_ZONES, PREFIXES
from tests.model.estates.world import CLIENTS, Query, is_within

_NAME = re.compile(r"[\w*-]+(?:\.[\w*-]+)+")
_TYPES = ("A", "MX", "SRV", "TXT")


class Harm(NamedTuple):
    kind: str  # "dark" or "dangling"
    name: str
    detail: str
    moment: int  # the first at which it shows
    path: frozenset[str]  # the names that it rests on
    values: frozenset[str] = frozenset()  # those that dangle
    vpc: str = ""  # where it was asked from


def names_in(text):
    return set(_NAME.findall(text.lower().replace("\\052", "*")))


def queries(*worlds):
    """Each name and those above it, and a made-up name under each wildcard, from every place."""
    sets = [
        (zone, rrset) for world in worlds for zone, rrset in world.sets() if rrset.type in (*_TYPES, "CNAME")
    ]
    names = set()
    for zone, rrset in sets:
        name = rrset.name.replace("*", "made-up")
        while is_within(name, zone.name):
            names.add(name)
            name = name.partition(".")[2]
    # A name that is only an alias's or a CNAME's way through a wildcard is asked too.
    names |= {value for _, rrset in sets for value in rrset.named() if value.startswith("shop.")}
    types = {rrset.type for _, rrset in sets} - {"CNAME"} | {"A"}
    vpcs = {""}.union(*(world.vpcs for world in worlds))
    clients = CLIENTS if any(rrset.location for _, rrset in sets) else CLIENTS[-1:]
    return sorted(
        Query(n, type, vpc, client) for n in names for type in types for vpc in vpcs for client in clients
    )


def dark(worlds, after):
    """The queries that are answered in the first of the worlds and `after`, but not in all."""
    before = worlds[0]
    for query in queries(before, after):
        old = before.resolve(query)
        if old.is_sure and (new := after.resolve(query)).is_sure:
            for moment, world in enumerate(worlds):
                if not (now := world.resolve(query)).is_sure:
                    path = old.path | new.path | now.path
                    yield Harm("dark", query.name, str(query), moment, path, vpc=query.vpc)
                    break


def dangling_in(world):
    """Each set that points at what is not there, with its zone and those values."""
    for zone, rrset in world.sets():
        lost = rrset.named() & world.gone
        if rrset.type == "NS" and rrset.name != zone.name and not world.served(rrset.name, rrset.values):
            lost = rrset.values
        if rrset.type == "DS" and (cut := zone.at(rrset.name, "NS")):
            child = world.served(rrset.name, cut[0].values)
            lost = rrset.values if not child or child.keys.isdisjoint(rrset.values) else lost
        if lost:
            yield zone, rrset, frozenset(lost)


def dangling(worlds):
    """The sets that come to dangle after the first of the worlds."""
    known = {(zone.id, rrset.name, rrset.type, lost) for zone, rrset, lost in dangling_in(worlds[0])}
    for moment, world in enumerate(worlds):
        for zone, rrset, lost in dangling_in(world):
            if (key := (zone.id, rrset.name, rrset.type, lost)) not in known:
                known.add(key)
                detail = f"{rrset.name} {rrset.type} {rrset.id} at {sorted(lost)[0]}"
                yield Harm("dangling", rrset.name, detail, moment, frozenset({rrset.name}), lost)


def harms(worlds, after):
    """Rule 3. `worlds` are those of one domain, and `after` is where the change leads once it is all made."""
    return [*dangling(worlds), *dark(worlds, after)]


def differences(estate, world, ids, may_hold=False):
    """Rule 2: how the world falls short of the estate. `ids` has its targets and zones by label."""
    zones = {zone.id: zone for zone in world.zones}
    wanted = {ids.get(label) for label in estate.zones}
    if wanted != zones.keys():
        return [f"the zones are {sorted(zone.name for zone in world.zones)}"]
    faults = [
        f"{label} has other VPCs"
        for label, zone in estate.zones.items()
        if zones[ids[label]].vpcs != {*zone.vpcs}
    ]
    live = _live_sets(world)
    expected = dict((*_delegations(estate, zones, ids), *_records(estate, world, ids, estate.records)))
    if may_hold:
        live = {key: rrset for key, rrset in live.items() if expected.get(key, rrset) is not None}
    keys = sorted(key for key in {*live, *expected} if live.get(key) != expected.get(key))
    return faults + [f"{' '.join(key[1:])} is {live.get(key)}, not {expected.get(key)}" for key in keys]


def untrue_records(estate, world, ids, labels):
    """Rule 2 under -target: the names of those records that are not as the estate has them."""
    live = _live_sets(world)
    return {key[1] for key, wanted in _records(estate, world, ids, labels) if live.get(key) != wanted}


def not_restored(earlier, world):
    """Rule 2 for an undo: the names that are not as they were, in the zones that are left."""
    old, new, left = _live_sets(earlier), _live_sets(world), {zone.id for zone in world.zones}
    return {key[1] for key in {*old, *new} if key[0] in left and old.get(key) != new.get(key)}


def _live_sets(world):
    return {
        (zone.id, rrset.name, rrset.type, rrset.id): (rrset.values, rrset.ttl, rrset.alias_zone, rrset.check)
        for zone, rrset in world.sets()
        if not (rrset.name == zone.name and rrset.type in ("NS", "SOA"))
    }


def _delegations(estate, zones, ids):
    for label, zone in estate.zones.items():
        if zone.name and not zone.vpcs:
            parent, child = ids[estate.parent(label)], zones[ids[label]]
            yield (parent, child.name, "NS", ""), (child.servers, 300, "", "")
            if zone.key:
                yield (parent, child.name, "DS", ""), (child.keys, 300, "", "")


def _records(estate, world, ids, labels):
    for record in map(estate.records.get, labels):
        zone, target = ids.get(estate.zone_of(record)), estate.targets.get(record.to)
        if target:
            value = world.targets.get(ids.get(record.to))
        else:
            value = record.to if record.host is None else estate.full_name(record.host)
        key = zone, estate.full_name(record.name), record.type, "".join(record.routing[1:])
        if value == "":
            yield key, None  # its instance is stopped, so it is withdrawn
            continue
        value = f'"{value}"' if record.kind == "TXT" else f"{PREFIXES.get(record.kind, '')}{value}"
        alias_zone = (ALIAS_ZONES[target.kind] if target else zone) if record.kind == "alias" else ""
        check = ids.get(record.check, record.foreign_check)
        yield key, ({value}, None if alias_zone else record.ttl, alias_zone, check)
