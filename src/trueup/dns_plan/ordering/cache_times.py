"""For how long after each switch cached answers go on leading down the old path."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.dns import rdata
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.pointers import ADDRESSES
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Query, Step
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.answers import AnswerOrder
from trueup.dns_plan.ordering.paths import leads_to
from trueup.dns_plan.ordering.queries import queries_to_keep
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import mentions
from trueup.dns_plan.ordering.timeline import Roles, Timeline
from trueup.dns_plan.ordering.waits import Waits
from trueup.engine.graph.cycles import components
from trueup.providers.changes import CacheTime, Half, write_of
from trueup.state.caches import Caches

ALIAS_TTL = 60  # what Route 53 serves for an alias to an AWS service
REGISTRY_TTL = 172_800  # of a delegation in .com, for one that cannot be seen


# These keys are stored in the state. A target's key is its value.
def zone_key(zone: Zone) -> str:
    return f"zone {zone.id}"


def record_key(zone: Zone, rrset: RecordSet) -> str:
    return f"record {zone.id} {rrset.name} {rrset.type}"


def ttl_key(zone: Zone, rrset: RecordSet) -> str:
    """Its time is that at which the last copy with a longer TTL expires."""
    return f"ttl {zone.id} {rrset.name} {rrset.type}"


class Span(NamedTuple):
    """How long something stays in use after a switch."""

    seconds: int = 0
    not_before: int = 0  # an earlier, longer TTL may keep it so until then
    is_sensitive: bool = False

    def then(self, answer: Span) -> Span:
        """With an answer that can be fetched until this span ends."""
        not_before = max(self.not_before and self.not_before + answer.seconds, answer.not_before)
        return Span(self.seconds + answer.seconds, not_before, self.is_sensitive or answer.is_sensitive)

    def or_longer(self, other: Span) -> Span:
        return Span._make(map(max, self, other))


class CacheTimes:
    def __init__(
        self, steps: PlanSteps, timeline: Timeline, caches: Caches, objects: Iterable[Address]
    ) -> None:
        self._steps, self._timeline, self._caches = steps, timeline, caches
        # Where the state has nothing that a value could name, values are not noted.
        self._has_objects = any(a.mode == "managed" and a.type not in (RECORD, ZONE) for a in objects)
        self._spans: dict[tuple[Half, str], Span] = {}
        self._alias_ends: dict[Query, Sequence[RecordSet]] = {}
        self.hosts: dict[Query, None] = {}  # what cached answers send clients on to ask

    def find(self, switched: Mapping[Query, Roles]) -> list[CacheTime]:
        """`switched` has the queries that answer before and after: a name that goes leaves nothing."""
        for query, roles in switched.items():
            self._note_switch(query, roles)
        for zone, change in self._steps.changes.records():
            if change.before and change.after:
                self._note_change(zone, change, change.before)
        for zone, change in self._steps.changes.records():
            old = change.before
            if old and old.type == "DS" and not change.after and self._is_asked_below(zone, old.name):
                self._note_change(zone, change, old)
        return [CacheTime(half, key, *span) for (half, key), span in self._spans.items()]

    def _is_asked_below(self, parent: ZoneChange, name: str) -> bool:
        """Whether any name under a DS that goes is meant to stay, or is where a cached answer leads."""
        if not parent.is_deleted and parent.after.has_name(name):
            return True
        keys = {record_key(parent.before, RecordSet(name, "NS"))}
        keys.update(map(zone_key, self._steps.changes.before.public_zones(name)))
        return any(map(self._caches.until, keys)) or any(key in keys for _, key in self._spans)

    def _note_change(self, zone: ZoneChange, change: RecordChange, old: RecordSet) -> None:
        halves, new = [self._steps.of_record(change)], change.after
        if new and (ttl := _lifetime(old)) > _lifetime(new):
            self._add(halves, ttl_key(zone.before, old), Span(ttl, 0, has_sensitive_ttl(zone.before, old)))
        if old.type in ADDRESSES and not (old.alias or self._has_objects):
            return  # as most sets, it leads to nothing that could go
        if new and (new.alias, new.routing) == (old.alias, old.routing):
            kept = {rdata.comparable(new.type, value) for value in new.values}
            old = old._replace(
                alias=None, values=tuple(v for v in old.values if rdata.comparable(old.type, v) not in kept)
            )
        if old.values or old.alias:
            query = Query(old.name, "A" if old.type == "CNAME" else old.type, _any_vpc(zone.before))
            self._note_path(halves, query, zone.before, old, Span())

    def _note_switch(self, query: Query, roles: Roles) -> None:
        before, after = roles.before, roles.after
        halves = [half for switch in roles.switches for half in switch.halves or self._new_twins(switch.zone)]
        span = Span()
        for zone, parent, cut in _zones_left(before, after):
            span = self._with_delegation(span, zone, parent, cut)
            self._add(halves, zone_key(zone), span)
        stays = before.zone is after.zone
        for rrset in before.sets if before.zone and halves else ():
            assert before.zone is not None
            if not (stays and rrset in after.sets):
                self._note_path(halves, query, before.zone, rrset, span)

    def _new_twins(self, zone: ZoneChange) -> list[Half]:
        """Where the plan does not change the delegation, its time counts from the making of the successor."""
        twins = (
            self._steps.zones[twin.id] for twin in self._steps.changes.after.public_zones(zone.before.name)
        )
        resources = (self._steps.resource_of(twin) for twin in twins if twin.is_new)
        return [write_of(resource) for resource in resources if resource]

    def _with_delegation(self, span: Span, zone: Zone, parent: Zone | None, cut: RecordSet | None) -> Span:
        """A resolver keeps the parent's NS records or the zone's own, whichever it saw last."""
        apex = self._steps.zones[zone.id].before.get((zone.name, "NS", ""))
        above = self._cached(parent, cut) if parent and cut else Span(REGISTRY_TTL)
        return span.then(above.or_longer(self._cached(zone, apex)) if apex else above)

    def _cached(self, zone: Zone, rrset: RecordSet) -> Span:
        key, ttl = ttl_key(zone, rrset), ALIAS_TTL if rrset.alias else rrset.ttl or 0
        is_sensitive = has_sensitive_ttl(zone, rrset) or self._caches.is_sensitive(key)
        return Span(ttl, self._caches.until(key), is_sensitive)

    def _note_path(
        self, halves: Sequence[Half], query: Query, zone: Zone, start: RecordSet, since: Span
    ) -> None:
        """`since` is for how long the set can still be fetched."""
        for rrset in self._served_for(query, zone, start):
            span = since.then(self._cached(zone, rrset))
            for key in self._keys_along(query, zone, rrset):
                self._add(halves, key, span)

    def _keys_along(self, query: Query, zone: Zone, start: RecordSet) -> Iterator[str]:
        """All that a cached set leads to. Once it expires no client goes that way, so no TTL adds up."""
        waiting, seen = [(query, zone, start)], set[Query]()
        while waiting:
            query, zone, rrset = waiting.pop()
            if self._has_objects or rrset.type == "DS":
                # Route 53 itself asks a health check, so no cache leads to one.
                yield from mentions(rrset._replace(health_check=""), self._steps.zones[zone.id])
            for further in leads_to(query, zone, rrset):
                if further not in seen and self._timeline.resolver.holding(further.name):
                    seen.add(further)
                    self.hosts[further] = None
                    step = self._timeline.reply(further, is_after=False)
                    own = [(step.zone, each) for each in step.sets] if step.zone else []
                    yield from (record_key(holder, each) for holder, each in (*step.delegations, *own))
                    for holder, each in own:
                        waiting += [(further, holder, end) for end in self._served_for(further, holder, each)]

    def _served_for(self, query: Query, zone: Zone, rrset: RecordSet) -> Sequence[RecordSet]:
        """Resolvers never see an alias within a zone, only the sets at its end."""
        if not zone.alias_target(rrset):
            return [rrset]
        [target] = leads_to(query, zone, rrset)
        for chain in components([target], self._unresolved_targets) if target not in self._alias_ends else ():
            for link in chain:
                step = self._timeline.reply(link, is_after=False)
                ends = [each for each in step.sets if not zone.alias_target(each)]
                ends += (
                    end for further in step.next if further.alias for end in self._alias_ends.get(further, ())
                )
                self._alias_ends[link] = list(dict.fromkeys(ends))
        return self._alias_ends[target]

    def _unresolved_targets(self, query: Query) -> Iterable[Query]:
        step = self._timeline.reply(query, is_after=False)
        return [further for further in step.next if further.alias and further not in self._alias_ends]

    def _add(self, halves: Iterable[Half], key: str, span: Span) -> None:
        for half in halves:
            self._spans[half, key] = span.or_longer(self._spans.get((half, key), span))


def cache_times(steps: PlanSteps, caches: Caches, objects: Iterable[Address]) -> list[CacheTime]:
    """For changes that are made in an order which is not trueup's to work out."""
    timeline = Timeline(steps)
    answers = AnswerOrder(steps, timeline, Waits(), [])
    answers.order(queries_to_keep(steps))
    return CacheTimes(steps, timeline, caches, objects).find(answers.switched)


def has_sensitive_ttl(zone: Zone, rrset: RecordSet) -> bool:
    """An SOA has another in its value."""
    parts = zone.sensitive_records.get(rrset.key, ())
    return "ttl" in parts or (rrset.type == "SOA" and "values" in parts)


def _lifetime(rrset: RecordSet) -> int:
    """0 if it has no TTL or that is unknown. An SOA's is that of a missing name (RFC 2308)."""
    minimum = " ".join(rrset.values).rpartition(" ")[2] if rrset.type == "SOA" else ""
    return min(rrset.ttl or 0, int(minimum)) if minimum.isdecimal() else rrset.ttl or 0


def _zones_left(before: Step, after: Step) -> Iterator[tuple[Zone, Zone | None, RecordSet | None]]:
    """The public zones that only a cached delegation leads to, each with its parent and its NS there."""
    still_asked = {after.zone, *(zone for zone, _ in after.delegations)}
    chain = dict.fromkeys([*(zone for zone, _ in before.delegations), before.zone])
    for zone, (parent, cut) in zip(chain, [(None, None), *before.delegations], strict=False):
        is_shadowed = after.zone is not None and after.zone.is_private
        if zone and zone not in still_asked and not (zone.is_private or is_shadowed):
            yield zone, parent, cut


def _any_vpc(zone: Zone) -> str:
    return min(zone.vpcs or [zone.id]) if zone.is_private else ""
