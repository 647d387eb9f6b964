"""An estate: one domain with its zones, its records and what they point at, as a team would want them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.route53 import FOREIGN_CHECK

PLACES = ("root", "west", "module")  # "west" is the root module, under a second provider configuration
VPCS = tuple(f"vpc-{digit * 17}" for digit in "123")
# The kinds of target that each kind of record can point at.
POINTS_AT = {"A": ("eip", "instance"), "alias": ("lb", "cdn"), "CNAME": ("lb", "cdn", "bucket")}
KINDS = ("eip", "instance", "lb", "cdn", "bucket", "check")


class Target(NamedTuple):
    kind: str
    place: str = "root"
    version: int = 0  # another one replaces the object
    creates_first: bool = False
    size: int = 0  # another one restarts an instance
    power: str = ""  # what an aws_ec2_instance_state asks for, if there is one
    instance: str = ""  # the label of the one that an address is attached to
    claim: str = ""  # a name that no two objects can have at once


class Zone(NamedTuple):
    name: str  # below the domain, as all names here
    place: str = "root"
    creates_first: bool = False
    servers: int = 0  # which of its own delegation sets it uses, if any
    key: int = 0  # which key signs it, if any
    vpcs: tuple[str, ...] = ()  # a private zone has some
    associates: bool = False  # all but the first of those are resources of their own


class Record(NamedTuple):
    name: str
    kind: str  # a type, or "alias"
    to: str  # a target's label, "@" and a name, or a value
    zone: str = ""  # the label of a private zone. A public record is in the zone that answers for its name
    place: str = "root"
    is_typed: bool = False  # written as text where that is known, and not as a reference
    routing: tuple[str, ...] = ()  # a policy, and the set identifier that also picks its setting
    check: str = ""
    ttl: int = 300
    is_deferred: bool = False  # its for_each is known only during the apply that makes it

    @property
    def type(self):
        return "A" if self.kind == "alias" else self.kind

    @property
    def foreign_check(self):
        """Route 53 asks a primary with values for a check, so it has this if the estate gives it none."""
        return FOREIGN_CHECK if self.routing == ("failover", "PRIMARY") and self.kind != "alias" else ""

    @property
    def host(self):
        return self.to[1:] if self.to.startswith("@") else None


def is_within(name, zone):
    return not zone or f".{name}".endswith(f".{zone}")


@dataclass
class Estate:
    """Labels are unique across targets, zones and records."""

    number: int
    targets: dict[str, Target] = field(default_factory=dict)
    zones: dict[str, Zone] = field(default_factory=lambda: {"top": Zone("")})
    records: dict[str, Record] = field(default_factory=dict)
    labels_used: int = 0

    @property
    def domain(self):
        return f"e{self.number}.example"

    @property
    def things(self):
        return {**self.targets, **self.zones, **self.records}

    def copy(self):
        return Estate(self.number, dict(self.targets), dict(self.zones), dict(self.records), self.labels_used)

    def new_label(self, prefix):
        self.labels_used += 1
        return f"{prefix}{self.labels_used}"

    def full_name(self, name):
        return f"{name}.{self.domain}" if name else self.domain

    def public_zone(self, name):
        above = [label for label, zone in self.zones.items() if not zone.vpcs and is_within(name, zone.name)]
        return max(above, key=lambda label: len(self.zones[label].name))

    def parent(self, zone):
        return self.public_zone(self.zones[zone].name.partition(".")[2])

    def zone_of(self, record):
        return record.zone or self.public_zone(record.name)

    def hosts_of(self, record):
        """The labels of the records that an alias, a CNAME or a host name leads to within its own view."""
        types = ("A",) if record.kind == "alias" else ("A", "CNAME")
        return [
            label
            for label, other in self.records.items()
            if (other.name, other.zone) == (record.host, record.zone) and other.type in types
        ]

    def labels_at(self, full_name):
        """Of the records with that name. Those of a delegation are named after it."""
        stem = full_name.removesuffix(f".{self.domain}").replace(".", "_")
        own = [label for label, record in self.records.items() if self.full_name(record.name) == full_name]
        return [*own, f"{stem}_ns", f"{stem}_ds"]

    def ends_of(self, name):
        """What the records of a name point at, in any zone."""
        return {record.to for record in self.records.values() if record.name == name}

    def is_stopped(self, record):
        target = self.targets.get(record.to)
        has_address = any(other.instance == record.to for other in self.targets.values())
        return bool(target and target.power == "stopped" and not has_address)

    def is_valid(self):
        """Whether AWS can hold all of it at once."""
        places = [(zone.name, vpc) for zone in self.zones.values() for vpc in zone.vpcs or [""]]
        claims = [(target.kind, target.claim) for target in self.targets.values() if target.claim]
        attached = [target.instance for target in self.targets.values() if target.instance]
        if any(len(set(each)) < len(each) for each in (places, claims, attached)):
            return False
        nodes = defaultdict(list)
        for record in self.records.values():
            nodes[self.zone_of(record), record.name].append(record)
        return all(map(_can_share_a_name, nodes.values())) and all(map(self._fits, self.records.values()))

    def _fits(self, record):
        zone = self.zones[self.zone_of(record)]
        if not is_within(record.name, zone.name) or (record.kind == "CNAME" and record.name == zone.name):
            return False
        if record.kind == "alias" and record.host is not None:
            hosts = [self.records[label] for label in self.hosts_of(record)]
            if (
                not hosts
                or self.zone_of(hosts[0]) != self.zone_of(record)
                or any(map(self.is_stopped, hosts))
            ):
                return False
        return not self._is_endless(record)

    def _is_endless(self, record):
        names = {record.host} if record.type in ("A", "CNAME") else set()
        for _ in range(6):
            names = {
                other.host
                for other in self.records.values()
                for name in names - {None}
                if other.type in ("A", "CNAME") and _may_answer_for(other.name, name, self.records.values())
            }
        return bool(names - {None})


def _may_answer_for(owner, name, records):
    if owner.startswith("*") and not any(record.name == name and not record.zone for record in records):
        return is_within(name, owner[2:])
    return owner == name


def _can_share_a_name(records):
    types = {record.type for record in records}
    if "CNAME" in types and len(types) > 1:
        return False
    for type in types:
        group = [record for record in records if record.type == type]
        if len({record.routing for record in group}) < len(group):
            return False
        if len({record.routing[:1] for record in group}) > 1:
            return False
        if len({record.ttl for record in group}) > 1:
            return False
    return True
