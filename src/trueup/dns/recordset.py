"""A record set, and when two are the same."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from trueup.dns import names, rdata
from trueup.values.text import go_quote

RecordKey: TypeAlias = tuple[str, str, str]  # name, type and set identifier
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
    verbatim: str = ""  # as XML, the fields of a listing that we do not know; every write repeats them

    @property
    def key(self) -> RecordKey:
        return self[:3]

    @property
    def name_and_type(self) -> tuple[str, str]:
        """What the sets of one routing policy share, and what an alias points at."""
        return self.name, self.type

    @property
    def is_pending(self) -> bool:
        """Whether some of its values are known only after apply."""
        return PENDING in self.values

    def texts(self) -> list[str]:
        """Of a TXT or SPF set: each value that can be read, with its strings joined as clients join them."""
        values = (rdata.comparable("TXT", value) for value in self.values)
        return [b"".join(parts).decode(errors="replace") for parts in values if isinstance(parts, tuple)]

    def data_as_text(self) -> str:
        if self.alias:
            return f"an alias to {names.to_text(self.alias.name)}"
        return f"{', '.join(self.values)} with TTL {self.ttl}"

    def __str__(self) -> str:
        return f"{names.to_text(self.name)} {self.type}" + (
            f" {go_quote(self.set_id)}" if self.set_id else ""
        )


def of_type(sets: Iterable[RecordSet], *types: str) -> list[RecordSet]:
    return [rrset for rrset in sets if rrset.type in types]


def same(a: RecordSet | None, b: RecordSet | None) -> bool:
    """Whether they differ in spelling at most."""
    if a is None or b is None or a == b:
        return a == b
    if a.ttl != b.ttl or _settings(a) != _settings(b):
        return False
    if set(a.values) == set(b.values):
        return True
    return {rdata.comparable(a.type, v) for v in a.values} == {rdata.comparable(b.type, v) for v in b.values}


def _settings(rrset: RecordSet) -> tuple[object, ...]:
    """All that a configuration says of a set, but its values and its TTL."""
    return rrset.key, rrset.alias, rrset.policy, rrset.routing, rrset.health_check


def with_unknown_fields(new: RecordSet, old: RecordSet | None) -> RecordSet:
    """With those of the set that it replaces, unless they are a routing policy that it gives up."""
    if new.verbatim or not (old and old.verbatim):
        return new
    has_unknown_policy = old.set_id and not old.policy
    if has_unknown_policy and (new.policy or not new.set_id):
        return new
    return new._replace(verbatim=old.verbatim)


def sendable(wanted: RecordSet) -> RecordSet:
    """In ASCII, and with each value once, however many ways it was spelled."""
    values = [rdata.sendable(wanted.type, value) for value in wanted.values]
    if len(values) > 1:
        values = list({rdata.comparable(wanted.type, value): value for value in values}.values())
    return wanted if tuple(values) == wanted.values else wanted._replace(values=tuple(values))


def is_apex_ns_or_soa(rrset: RecordSet, zone_name: str) -> bool:
    """The NS and SOA at the apex, which come with a zone and cannot be deleted."""
    return rrset.type in ("NS", "SOA") and rrset.name == zone_name
