"""For each query: build the new path, switch to it, and only then take the old one down."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from trueup.config.addresses import ResourceAddress
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.pointers import ADDRESSES
from trueup.dns.recordset import PENDING, RecordSet
from trueup.dns.resolver import Query, Status, Step
from trueup.dns.routing import clients_of
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.outages import name_outage
from trueup.dns_plan.ordering.paths import Answers, Ends, leads_to
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Event, Roles, Timeline
from trueup.dns_plan.ordering.waits import Reason, Waits
from trueup.providers.changes import Join, Point, write_of

# Each waits for a record to be seen from outside, and so for the delegation, with no reference to say so.
_VALIDATIONS = ("aws_acm_certificate_validation", "aws_ses_domain_identity_verification")


class AnswerOrder:
    def __init__(
        self,
        steps: PlanSteps,
        timeline: Timeline,
        waits: Waits,
        deferred: Sequence[ResourceAddress],
        outage: Callable[[Query, Roles], Finding] = name_outage,
    ) -> None:
        """Any of the `deferred` blocks may turn out to answer for a name that seems to be left with none."""
        self._steps, self._timeline, self._waits, self._deferred = steps, timeline, waits, deferred
        self._outage = outage
        self._before, self._after = Ends(timeline, is_after=False), Ends(timeline, is_after=True)
        self._kept: set[Query] = set()
        self._ready: dict[Query, Join] = {}
        self._released: dict[Query, Join] = {}
        self._to_do: list[Callable[[], None]] = []  # in place of recursion, as chains can be long
        self.switched: dict[Query, Roles] = {}  # those that answer before and after, and change on the way
        self.outages: list[Finding] = []  # where no order is enough
        self.zone_switches: dict[
            str, list[Event]
        ] = {}  # by id, those after which a zone is not asked for a name

    def order(self, queries: Iterable[Query]) -> None:
        for zone, change in self._steps.changes.records():
            if _has_needs(change.before) or _has_needs(change.after):
                self._order_needs(zone, change)
        for query in queries:
            self._keep_answering(query)
        while self._to_do:
            self._to_do.pop()()

    def _keep_answering(self, query: Query) -> None:
        if query in self._kept:
            return
        self._kept.add(query)
        if not (self._before.of(query) and (self._deferred or self._after.of(query))):
            return
        roles = self._timeline.roles(query)
        if not (roles.before.zone and roles.after.zone) or self._is_lost_anyway(roles.before):
            return
        if self._awaited_blocks(roles.after):  # with no new reply yet, what ends the old one is the switch
            roles = roles._replace(switches=[*roles.switches, *roles.teardowns], teardowns=[])
        if roles.switches:
            self.switched[query] = roles
        harm = partial(self._outage, query, roles)
        for switch in roles.switches:
            start = self._waits.start(switch)
            for earlier in (*map(self._waits.end, roles.builds), *self._awaited_blocks(roles.after)):
                self._waits.add(start, earlier, Reason(harm, may_yield=True))
            for teardown in roles.teardowns:
                self._tear_down_after(teardown, switch, Reason(harm))
        self._order_group(roles, Reason(harm))
        self._join_locations(roles, Reason(harm, may_yield=True))
        self._order_pointers(query, roles, harm)
        if roles.before.zone and roles.before.zone is not roles.after.zone:
            self._note_zone_switch(roles.before.zone, roles.switches)

    def _is_lost_anyway(self, step: Step) -> bool:
        """Its zone goes before the successor can be made, which the plan warns of."""
        zones = (step.zone, *(zone for zone, _ in step.delegations))
        return any(zone and zone.id in self._steps.going_first for zone in zones)

    def _awaited_blocks(self, after: Step) -> Sequence[ResourceAddress]:
        return self._deferred if after.status in (Status.NO_NAME, Status.NO_DATA) else ()

    def _tear_down_after(self, teardown: Event, switch: Event, reason: Reason) -> None:
        if (
            teardown.zone is switch.zone
            and switch.halves
            and switch.halves == self._steps.deletes_of(switch.zone)
        ):
            # A private zone is asked until it is deleted, and it must be emptied before that.
            if reason.harm and teardown.halves != switch.halves:
                self.outages.append(reason.harm())
        else:
            self._waits.add(self._waits.start(teardown), self._waits.end(switch), reason)

    def _order_group(self, roles: Roles, reason: Reason) -> None:
        """Under a routing policy each set is a switch of its own. Those that go, go last."""
        going = [event for event in roles.switches if event.record and not event.record.after]
        coming = [event for event in roles.switches if event.record and not event.record.before]
        for old in going:
            for new in coming:
                self._waits.add(self._waits.start(old), self._waits.end(new), reason._replace(may_yield=True))

    def _join_locations(self, roles: Roles, reason: Reason) -> None:
        """Any set of a name hides the wildcard from all clients, so those for places come and go at once."""
        old, new = roles.before.sets, roles.after.sets
        if old and new and old[0].name != new[0].name:
            located = {rrset.key for sets in (old, new) if clients_of(sets) for rrset in sets}
            events = [event for event in roles.switches if event.record and event.record.key in located]
            for one, other in zip(events, (*events[1:], *events[:1]), strict=True):
                self._waits.add(self._waits.start(one), self._waits.end(other), reason)

    def _order_pointers(self, query: Query, roles: Roles, harm: Callable[[], Finding]) -> None:
        old, new = (list(self._pointers(query, step)) for step in (roles.before, roles.after))
        staying = {further for further, _ in old} & {further for further, _ in new}
        if len(roles.before.sets) > 1 or len(roles.after.sets) > 1:
            self._order_fallbacks(
                dict.fromkeys(further for further, _ in old if further in staying), roles, harm
            )
            if staying and query.client is None:  # some clients may leave a host that others stay with
                self._to_do += (partial(self._keep_answering, each) for each in self._by_client(query))
        for further, rrset in new:
            if further not in staying:
                for switch in _switches_of(rrset, roles):
                    start = self._waits.start(switch)
                    self._waits.add(start, self.ready(further), Reason(harm, may_yield=True))
        for further, rrset in old:
            if further in staying:
                self._order_address_family(further)
            else:
                for switch in _switches_of(rrset, roles):
                    self._waits.add(self.released(further), self._waits.end(switch), Reason(harm))

    def _order_fallbacks(self, hosts: Iterable[Query], roles: Roles, harm: Callable[[], Finding]) -> None:
        """Clients may pass to or from a set that stays, while its host gains or loses its answer."""
        reason = Reason(harm, may_yield=True)
        for host in hosts:
            was, will_be = self._before.of(host), self._after.of(host)
            for switch in roles.switches:
                if was and not will_be:
                    self._waits.add(self.released(host), self._waits.end(switch), reason)
                elif will_be and not was:
                    self._waits.add(self._waits.start(switch), self.ready(host), reason)

    def _order_address_family(self, host: Query) -> None:
        """A host needs an address of either family."""
        if host.type in ADDRESSES and self._before.of(host) and not self._after.of(host):
            other = host._replace(type=ADDRESSES[host.type == "A"])
            self._waits.add(self.released(host), self.ready(other), Reason(may_yield=True))

    def _pointers(self, query: Query, step: Step) -> Iterator[tuple[Query, RecordSet]]:
        """Those that lead into a known zone."""
        own = [(step.zone, rrset) for rrset in step.sets] if step.zone else []
        for zone, rrset in (*step.delegations, *own):
            for further in leads_to(query, zone, rrset):
                if further.alias or self._timeline.resolver.holding(further.name):
                    yield further, rrset
            for host in self._steps.pending_hosts(zone.id, rrset):
                for type in [query.type] if rrset.type == "CNAME" else ADDRESSES:
                    yield query._replace(name=host, type=type, alias=None), rrset

    def _by_client(self, query: Query) -> list[Query]:
        """As each class of client asks it that a routing policy tells apart, before or after."""
        clients = self._before.clients(query) | self._after.clients(query)
        return [query._replace(client=client) for client in sorted(clients)]

    def _note_zone_switch(self, zone: Zone, switches: Sequence[Event]) -> None:
        known = self.zone_switches.setdefault(zone.id, [])
        for switch in switches:
            if switch not in known:
                known.append(switch)
                is_write = not any(half.deletes for half in switch.halves)
                for validation in self._steps.of_type(*_VALIDATIONS) if is_write else ():
                    self._waits.add(write_of(validation), self._waits.end(switch))

    def ready(self, query: Query) -> Join:
        """From here on, the query has its new answer."""
        if query not in self._ready:
            self._ready[query] = self._waits.join()
            self._to_do.append(partial(self._fill_ready, query))
        return self._ready[query]

    def _fill_ready(self, query: Query) -> None:
        roles = self._timeline.roles(query)
        self._keep_answering(query)
        earlier: list[Point] = [self._waits.end(event) for event in (*roles.builds, *roles.switches)]
        earlier += (self.ready(further) for further, _ in self._pointers(query, roles.after))
        if self._deferred and not self._after.of(query):
            earlier += self._deferred
        for point in earlier:
            self._waits.add(self._ready[query], point)

    def released(self, query: Query) -> Join:
        """From here on, no answer that is to stay rests on the query, which may then lose its own."""
        if query not in self._released:
            self._released[query] = self._waits.join()
            self._to_do.append(partial(self._fill_released, query))
        return self._released[query]

    def _fill_released(self, query: Query) -> None:
        roles = self._timeline.roles(query)
        self._keep_answering(query)
        if not self._before.of(query):
            return
        if self._after.of(query) is Answers.YES:
            for point in self._partial_losses(query, roles):
                self._waits.add(point, self._released[query])
            return
        if self._is_lost_anyway(roles.before) and not query.alias:
            return
        later = [self._waits.start(event) for event in (*roles.switches, *roles.teardowns)]
        later += (self.released(further) for further, _ in self._pointers(query, roles.before))
        for point in later:
            self._waits.add(point, self._released[query])

    def _partial_losses(self, query: Query, roles: Roles) -> Iterator[Point]:
        """What takes an answer that stays from some clients, or leads them to a missing host."""
        yield from map(self.released, self._by_client(query))
        old = dict(self._pointers(query, roles.before))
        new = list(self._pointers(query, roles.after))
        answered = {rrset.key for further, rrset in new if self._after.of(further)}
        for further, rrset in new:
            if further in old:
                yield self.released(further)
            elif rrset.key not in answered:
                yield from map(self._waits.start, _switches_of(rrset, roles))
                yield from map(self.released, old)

    def _order_needs(self, zone: ZoneChange, change: RecordChange) -> None:
        """An alias needs its target and a delegation its servers, whether or not anyone asks for them."""
        half = self._steps.of_record(change)
        old, new = (self._needs(zone, rrset) for rrset in change[:2])
        for further in new:
            self._waits.add(half, self.ready(further))
        for further in old:
            if further not in new:
                self._waits.add(self.released(further), half)
        if change.after:
            for other in _may_need(zone, change.after):
                self._waits.add(half, self._steps.of_record(other), Reason(may_yield=True))

    def _needs(self, zone: ZoneChange, rrset: RecordSet | None) -> list[Query]:
        if not (rrset and _has_needs(rrset)):
            return []
        queries = leads_to(Query(rrset.name, rrset.type), zone.before, rrset)
        return [query for query in queries if query.alias or self._timeline.resolver.holding(query.name)]


def _has_needs(rrset: RecordSet | None) -> bool:
    return rrset is not None and (rrset.alias is not None or rrset.type == "NS")


def _switches_of(rrset: RecordSet, roles: Roles) -> Sequence[Event]:
    """Those that put the set into the reply, or take it out."""
    own = [event for event in roles.switches if event.record and event.record.key == rrset.key]
    return own or roles.switches


def _may_need(zone: ZoneChange, rrset: RecordSet) -> Iterator[RecordChange]:
    """The new sets that may turn out to be an alias's target or a delegation's glue, once that is known."""
    is_open_alias = rrset.alias is not None and (rrset.alias.name, rrset.alias.zone_id) == (
        PENDING,
        zone.before.id,
    )
    is_open_cut = rrset.type == "NS" and rrset.is_pending and rrset.name != zone.before.name
    for other in zone.records if is_open_alias or is_open_cut else ():
        if other.after and not other.before:
            new = other.after
            may_be_target = new.type == rrset.type and not (new.alias and new.alias.name == PENDING)
            may_be_glue = new.type in ADDRESSES and new.name.endswith("." + rrset.name)
            if may_be_target if is_open_alias else may_be_glue:
                yield other
