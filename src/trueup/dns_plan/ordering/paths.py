"""Where a record leads, and whether there is an answer at the end."""

from __future__ import annotations

from collections.abc import Iterator, Set
from enum import IntEnum

from trueup.dns import names
from trueup.dns.pointers import ADDRESSES, pointers
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Query, Status, further_queries
from trueup.dns.routing import Client, clients_of
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.timeline import Timeline


class Answers(IntEnum):
    NO = 0
    MAYBE = 1  # it depends on what is known only after apply
    YES = 2


def leads_to(query: Query, zone: Zone, rrset: RecordSet) -> Iterator[Query]:
    """What a client asks next, once it has the set: a CNAME's or alias's target, a host, an SPF include."""
    if rrset.alias or rrset.type == "CNAME":
        yield from further_queries(query, zone, rrset)
        return
    for pointer in pointers(zone, rrset):
        is_glue = rrset.type == "NS" and rrset.name != zone.name and names.within(pointer.name, rrset.name)
        for type in pointer.needs or ADDRESSES:
            yield Query(pointer.name, type, query.vpc, alias=(zone.id, type) if is_glue else None)


class Ends:
    """Whether queries are answered, either before the plan or after it. Each is followed once."""

    def __init__(self, timeline: Timeline, *, is_after: bool) -> None:
        self._timeline, self._is_after = timeline, is_after
        self._known: dict[Query, Answers] = {}
        self._clients: dict[Query, frozenset[Client]] = {}

    def of(self, query: Query) -> Answers:
        """No recursion, as a chain of aliases may be thousands long."""
        known = self._known
        waiting: list[tuple[Query, list[Query] | None]] = [(query, None)]
        while waiting:
            current, further = waiting.pop()
            if further is not None:
                known[current] = max([known[current], *(known[each] for each in further)])
                if self._clients and (more := [self._clients[q] for q in further if q in self._clients]):
                    self._clients[current] = self._clients.get(current, frozenset()).union(*more)
            elif current not in known:
                known[current], further = self._own(current)
                waiting += [(current, further), *((each, None) for each in further)]
        return known[query]

    def clients(self, query: Query) -> Set[Client]:
        """One of each class that a routing policy on its path tells apart."""
        self.of(query)
        return self._clients.get(query, frozenset())

    def _own(self, query: Query) -> tuple[Answers, list[Query]]:
        step = self._timeline.reply(query, is_after=self._is_after)
        if query.client is None and (clients := clients_of(step.sets)):
            self._clients[query] = frozenset((Client(), *clients))
        if step.status is Status.UNKNOWN:
            return Answers.MAYBE, list(step.next)
        is_end = step.status is Status.ELSEWHERE or len(step.sets) > len(step.next)
        return Answers.YES if is_end else Answers.NO, list(step.next)
