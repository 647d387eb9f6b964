"""The public zones of a plan and their records, before and after, whichever provider serves them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from trueup.aws.route53.dns import names
from trueup.aws.route53.review.claims import Claim, zone_key, zone_name
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.types import RECORD, ZONE
from trueup.providers.changes import Action, Change, PlanView
from trueup.values.model import Object, Value
from trueup.values.ops import find

T = TypeVar("T")


class Record(NamedTuple):
    """A claim as it is before the plan, or as it is after."""

    claim: Claim
    zone: str  # its `zone_key`
    name: str  # canonical; its zone's name while its own is unknown
    value: Object

    @property
    def change(self) -> Change:
        return self.claim.change

    @property
    def type(self) -> Value:
        return self.value["type"]


def hosts(values: Value) -> set[str]:
    """The known ones, in canonical form."""
    return {names.canonical(v) for v in values if isinstance(v, str)} if isinstance(values, tuple) else set()


def upwards(name: str) -> Iterator[str]:
    """The name, then each one above it."""
    while name:
        yield name
        name = name.partition(".")[2]


def is_private(zone: Object) -> bool:
    return bool(zone.get("vpc") or zone.get("private_zone") is True)


class Layout:
    def __init__(
        self,
        plan_view: PlanView,
        zones: Mapping[str, Change],
        claims: Mapping[str, Sequence[Claim]],
        planned: Mapping[str, PlannedZone],
    ) -> None:
        """`planned` has the zones in which this provider configuration has records."""
        self.plan_view, self.claims, self.planned = plan_view, claims, planned
        self.zones = zones
        self.going = [
            (names.bare_id(change.before["id"]), change)
            for change in plan_view.changes
            if change.address.type == ZONE and change.deletes and change.before
            if not is_private(change.before)
        ]
        self.coming = [
            change
            for change in plan_view.changes
            if change.address.type == ZONE and change.action in (Action.CREATE, Action.REPLACE)
            if change.after and not is_private(change.after)
        ]
        # The zones that are deleted before what succeeds them can be made.
        self.going_first = {id for id, zone in self.going if deletes_first(zone) or self.rivals(zone)}

    def is_mine(self, change: Change) -> bool:
        return change.provider.identity == self.plan_view.me.identity

    def name_of(self, key: str) -> str | None:
        if key in self.planned:
            return self.planned[key].name
        return zone_name(key, self.zones[key]) if key in self.zones else None

    def is_public(self, key: str) -> bool:
        if (plan := self.planned.get(key)) and plan.live:
            return not plan.live.private
        zone = self.zones.get(key)
        value = zone and (zone.before if zone.before and zone.before["zone_id"] == key else zone.after)
        return not (value and is_private(value))

    def rivals(self, zone: Change) -> list[Change]:
        """The new zones that Route 53 refuses while this one exists, as they would share its servers."""
        assert zone.before is not None
        servers, name = zone_key(zone.before["delegation_set_id"]), names.canonical(zone.before["name"])
        return [
            new
            for new in (self.coming if servers else ())
            if new.after and zone_key(new.after["delegation_set_id"]) == servers
            if (other := self.name_of(str(new.address)))
            if names.within(name, other) or names.within(other, name)
        ]

    def servers(self, key: str) -> set[str]:
        """Those that a delegation to an existing zone may name: AWS's four, and those at its apex."""
        zone, name = self.zones.get(key), self.name_of(key)
        found = hosts(zone.before["name_servers"]) if zone and zone.before else set()
        for record in (*self.old_at(name, "NS"), *self.new_at(name, "NS")):
            if record.zone == key:
                found |= hosts(record.value["records"])
        return found

    @cached_property
    def old(self) -> list[Record]:
        return list(self._records(before=True))

    @cached_property
    def new(self) -> list[Record]:
        return list(self._records(before=False))

    def old_at(self, name: str | None, type: str = "") -> list[Record]:
        return [record for record in self._old_by_name.get(name, ()) if type in ("", record.type)]

    def new_at(self, name: str | None, type: str = "") -> list[Record]:
        return [record for record in self._new_by_name.get(name, ()) if type in ("", record.type)]

    def named(self, name: str | None) -> list[str]:
        """The keys of the public zones with that name."""
        return self._zones_by_name.get(name, [])

    def of_type(self, *types: str) -> list[Change]:
        """The managed objects of those types."""
        return [c for type in types for c in self._by_type.get(type, ()) if c.address.mode == "managed"]

    @cached_property
    def dropped_hosts(self) -> list[tuple[Change, set[str]]]:
        """Each update of another type than ours, with the texts that it gives up, read as names."""
        return [
            (change, hosts(tuple(find(change.before, str))) - hosts(tuple(find(change.after, str))))
            for change in self.plan_view.changes
            if change.action is Action.UPDATE and change.address.type not in (RECORD, ZONE)
        ]

    @cached_property
    def _old_by_name(self) -> dict[str | None, list[Record]]:
        return _index(self.old, lambda record: record.name)

    @cached_property
    def _new_by_name(self) -> dict[str | None, list[Record]]:
        return _index(self.new, lambda record: record.name)

    @cached_property
    def _zones_by_name(self) -> dict[str | None, list[str]]:
        return _index(filter(self.is_public, {**self.zones, **self.planned}), self.name_of)

    @cached_property
    def _by_type(self) -> dict[str | None, list[Change]]:
        return _index(self.plan_view.changes, lambda change: change.address.type)

    def _records(self, *, before: bool) -> Iterator[Record]:
        for key in filter(self.is_public, self.claims):
            zone = self.name_of(key)
            for claim in self.claims[key]:
                if value := claim.before if before else claim.after:
                    if isinstance(value["fqdn"], str):
                        yield Record(claim, key, names.canonical(value["fqdn"]), value)
                    elif zone:
                        name = value["name"] if isinstance(value["name"], str) else ""
                        yield Record(claim, key, names.expand(name, zone), value)


def _index(items: Iterable[T], key: Callable[[T], str | None]) -> dict[str | None, list[T]]:
    found: dict[str | None, list[T]] = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return found


def deletes_first(change: Change) -> bool:
    return change.action is Action.REPLACE and not change.create_before_destroy
