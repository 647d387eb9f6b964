"""A resolver that starts at the top zone and follows delegations. It shares no code with trueup."""

from contextlib import contextmanager
from typing import NamedTuple


class Zone(NamedTuple):
    name: str
    servers: frozenset[str]
    records: dict[tuple[str, str], list[str]]  # By name and type. An alias has the one value "ALIAS target".
    is_signed: bool


def _plain(name):
    return name.lower().removesuffix(".").replace("\\052", "*")


def _is_within(name, zone):
    return f".{name}".endswith(f".{zone}")


class World:
    """The public zones of the sandbox, at one moment."""

    def __init__(self, aws, top="example.com"):
        self.top, self.zones = top, []
        for zone in aws.account.zones.values():
            records = {}
            for found in zone.records():
                values = [f"ALIAS {found.alias.name}"] if found.alias else found.values
                records.setdefault((_plain(found.name), found.type), []).extend(map(_plain, values))
            if zone.delegation_set:
                servers = frozenset(map(_plain, zone.delegation_set.name_servers))
                self.zones.append(Zone(_plain(zone.name), servers, records, zone.signing))

    def _served(self, name, servers):
        return next((z for z in self.zones if z.name == name and z.servers.issuperset(servers)), None)

    def authority(self, name):
        """The zone that answers for the name, if the delegations lead to one."""
        zone = next((zone for zone in self.zones if zone.name == self.top), None)
        while zone:
            cuts = [n for n, type in zone.records if type == "NS" and n != zone.name and _is_within(name, n)]
            if not cuts:
                break
            cut = min(cuts, key=len)
            zone = self._served(cut, zone.records[cut, "NS"])
        return zone

    def resolve(self, name, type="A"):
        zone = self.authority(name)
        return self._look(zone, name, type) if zone else []

    def _look(self, zone, name, type):
        owner, known = name, {n for n, _ in zone.records}
        while not any(_is_within(other, owner) for other in known):
            owner = owner.partition(".")[2]
        owner = name if owner == name else f"*.{owner}"
        if (owner, "CNAME") in zone.records:
            return self.resolve(zone.records[owner, "CNAME"][0], type)
        found = []
        for value in zone.records.get((owner, type), ()):
            is_alias = value.startswith("alias ")
            found += self._look(zone, value.removeprefix("alias "), type) if is_alias else [value]
        return sorted(found)

    def dangling(self):
        """The delegations, in any zone, to servers that have no zone of that name."""
        return [
            name
            for zone in self.zones
            for (name, type), servers in zone.records.items()
            if type == "NS" and name != zone.name and not self._served(name, servers)
        ]

    def unsigned(self):
        """The names with a DS that are delegated to a zone that does not sign."""
        return [
            name
            for zone in self.zones
            for name, type in zone.records
            if type == "DS" and (servers := zone.records.get((name, "NS")))
            if not ((child := self._served(name, servers)) and child.is_signed)
        ]


@contextmanager
def watching(aws, top="example.com"):
    """Gives a list that gets the world as each write to Route 53 leaves it, before any other is served."""
    moments, serve = [], aws._serve_route53

    def serve_and_look(request, *more):
        reply = serve(request, *more)
        if request.is_write:
            moments.append(World(aws, top))
        return reply

    aws._serve_route53 = serve_and_look
    try:
        yield moments
    finally:
        del aws._serve_route53
