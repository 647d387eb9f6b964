"""A record set as Route 53 holds it, and when two are the same."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from trueup.aws.route53.dns import names, rdata, txt
from trueup.values.text import go_quote

RecordKey: TypeAlias = tuple[str, str, str]  # name, type and set identifier
DUALSTACK = "dualstack."
# Stands in a record set for text that is known only after apply. No valid value holds it.
PENDING = "\0"

# Each policy's arguments, in the order that `RecordSet.routing` has them.
POLICIES = {
    "cidr": ("collection_id", "location_name"),
    "failover": ("type",),
    "geolocation": ("continent", "country", "subdivision"),
    "geoproximity": ("aws_region", "local_zone_group", "bias", "latitude", "longitude"),
    "latency": ("region",),
    "multivalue": (),
    "weighted": ("weight",),
}
# The argument of aws_route53_record that chooses each.
MULTIVALUE = "multivalue_answer_routing_policy"
BLOCKS = {policy: f"{policy}_routing_policy" for policy in POLICIES if policy != "multivalue"}


class Alias(NamedTuple):
    name: str  # canonical
    zone_id: str
    evaluate_target_health: bool


class RecordSet(NamedTuple):
    name: str  # canonical
    type: str
    set_id: str = ""
    ttl: int | None = None
    values: tuple[str, ...] = ()  # as on the wire, so text has its quotes
    alias: Alias | None = None
    policy: str = ""  # a key of POLICIES, or nothing for a simple record
    routing: tuple[Any, ...] = ()  # an unset argument is "" or 0
    health_check: str = ""
    traffic_policy: str = ""
    verbatim: str = ""  # its XML, if a listing had fields that we do not know; a DELETE must repeat them

    @property
    def key(self) -> RecordKey:
        return self[:3]

    @property
    def name_and_type(self) -> tuple[str, str]:
        """What the sets of one routing policy share, and what an alias points at."""
        return self.name, self.type

    def __str__(self) -> str:
        return f"{names.shown(self.name)} {self.type}" + (f" {go_quote(self.set_id)}" if self.set_id else "")


def same(a: RecordSet | None, b: RecordSet | None) -> bool:
    """Whether they differ in spelling at most."""
    if a is None or b is None or a == b:
        return a == b
    if a.ttl != b.ttl or _settings(a) != _settings(b):
        return False
    if set(a.values) == set(b.values):
        return True
    return {rdata.comparable(a.type, v) for v in a.values} == {rdata.comparable(b.type, v) for v in b.values}


def _settings(found: RecordSet) -> tuple[object, ...]:
    """All that a configuration says of a set, but its values and its TTL."""
    return found.key, found.alias, found.policy, found.routing, found.health_check


def spelled_as_present(wanted: RecordSet, present: RecordSet | None) -> RecordSet:
    """With what the configuration leaves open taken from the present set: splits, and `dualstack.`."""
    if wanted.type in txt.TYPES:
        values = tuple(_split_as_present(value, present) for value in wanted.values)
        return wanted if values == wanted.values else wanted._replace(values=values)
    if wanted.alias and present and present.alias:
        return wanted._replace(
            alias=wanted.alias._replace(name=target_as_present(wanted.alias.name, present))
        )
    return wanted


def target_as_present(target: str, present: RecordSet) -> str:
    had = present.alias.name if present.alias else ""
    if not had.startswith(DUALSTACK) or target.startswith(DUALSTACK):
        return target
    if not target.endswith((".amazonaws.com.", ".amazonaws.com.cn.")):
        return target  # in a name of the user's own, it is a label like any other
    # Only Classic and Application load balancers are known to answer under the prefix.
    keeps = had == DUALSTACK + target or target.endswith(".elb.amazonaws.com.")
    return DUALSTACK + target if keeps else target


def _split_as_present(value: str, present: RecordSet | None) -> str:
    content = txt.oversized(value)
    if not content:
        return value
    for other in present.values if present and present.type in txt.TYPES else ():
        pieces = rdata.comparable("TXT", other)
        if isinstance(pieces, tuple) and len(pieces) > 1 and b"".join(pieces) == content:
            return other
    return txt.split(content)


def sendable(wanted: RecordSet) -> RecordSet:
    """In ASCII, and with each value once, however many ways it was spelled."""
    values = [rdata.sendable(wanted.type, value) for value in wanted.values]
    if len(values) > 1:
        values = list({rdata.comparable(wanted.type, value): value for value in values}.values())
    return wanted if tuple(values) == wanted.values else wanted._replace(values=tuple(values))


def make_id(zone_id: str, name: str, type: str, set_id: str | None) -> str:
    """As aws_route53_record has it, and as an import takes it."""
    return f"{zone_id}_{name.lower()}_{type}" + (f"_{set_id}" if set_id else "")


def is_apex_ns_or_soa(found: RecordSet, zone_name: str) -> bool:
    """The NS and SOA at the apex, which come with a zone and cannot be deleted."""
    return found.type in ("NS", "SOA") and found.name == zone_name
