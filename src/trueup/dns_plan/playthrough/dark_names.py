"""Finds the orders in which a query goes unanswered, though it is answered before the apply and after it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Query, Status, Step
from trueup.dns.routing import Client, clients_of
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.paths import leads_to
from trueup.dns_plan.playthrough.midway import Midway
from trueup.dns_plan.playthrough.orders import IsDone, Moment, Orders
from trueup.engine.graph.cycles import components
from trueup.providers.changes import Half


class Gap(NamedTuple):
    """A query has no answer while some steps are done and others are not."""

    query: Query
    before: Step
    done: list[Half]
    undone: list[Half]


class _End:
    """The replies before the apply, or after it. Each query is followed once."""

    def __init__(self, midway: Midway, *, is_after: bool) -> None:
        self._midway, self._is_after = midway, is_after
        self._replies: dict[Query, Step] = {}
        self._answers: dict[Query, bool] = {}
        self._clients: dict[Query, Sequence[Client]] = {}

    def reply(self, query: Query) -> Step:
        if query not in self._replies:
            self._replies[query] = self._midway.reply(query, lambda step: self._is_after)
        return self._replies[query]

    def answers(self, query: Query) -> bool:
        self._follow(query)
        return self._answers[query]

    def clients(self, query: Query) -> Sequence[Client]:
        self._follow(query)
        return self._clients[query]

    def _follow(self, query: Query) -> None:
        if query in self._answers:
            return
        for group in components([query], self._unseen):
            step = self.reply(group[0])
            is_answered = not _is_empty(step) and all(self._answers.get(each) for each in step.next)
            # An MX or SRV record is of no use unless one of its hosts has an address.
            hosts = _service_hosts(group[0], step)
            is_answered = is_answered and (not hosts or any(map(self.answers, hosts)))
            self._answers.update(dict.fromkeys(group, is_answered and len(group) == 1))
            clients = [client for each in step.next for client in self._clients.get(each, ())]
            clients += chain(clients_of(step.sets), *map(self.clients, hosts))
            self._clients.update(dict.fromkeys(group, tuple(dict.fromkeys(clients))))

    def _unseen(self, query: Query) -> list[Query]:
        return [further for further in self.reply(query).next if further not in self._answers]


class DarkNames:
    """A name is not blamed for one further on that is to stay, as that has a finding of its own."""

    def __init__(self, midway: Midway, orders: Orders) -> None:
        self._midway, self._orders = midway, orders
        self._ends = _End(midway, is_after=False), _End(midway, is_after=True)
        # The targets of aliases that can be missing while their own name answers, as through a wildcard.
        self._unnoticed: set[Query] = set()

    def gaps(self, queries: Iterable[Query]) -> Iterator[Gap]:
        asked = (each for query in queries for each in self._by_client(query))
        for group in components(filter(self._is_to_stay, asked), self._further):
            loop = set(group)
            for query in filter(self._is_to_stay, group):
                is_dark = partial(self._is_dark, query, loop)
                moment = self._orders.find(is_dark)
                if not moment or len(set(moment.answers.values())) < 2:
                    continue
                if query.alias and not self._is_dark_by_name(query, loop, moment):
                    self._unnoticed.add(query)
                else:
                    yield Gap(query, self._ends[0].reply(query), *_causes(moment, is_dark))

    def _is_dark_by_name(self, target: Query, loop: Container[Query], moment: Moment) -> bool:
        query = target._replace(alias=None)
        return self._is_to_stay(query) and self._is_dark(query, loop, moment.decide)

    def _by_client(self, query: Query) -> list[Query]:
        """For each place that a set on its way is meant for, before or after, and for everyone else."""
        clients = dict.fromkeys(client for end in self._ends for client in end.clients(query))
        return [query._replace(client=client) for client in (Client(), *clients)]

    def _is_to_stay(self, query: Query) -> bool:
        return all(end.answers(query) for end in self._ends)

    def _further(self, query: Query) -> list[Query]:
        return [further for end in self._ends for further in end.reply(query).next]

    def _is_dark(
        self, query: Query, loop: Container[Query], is_done: IsDone, *, with_hosts: bool = True
    ) -> bool:
        """`loop` has the queries that the old and the new records together lead around to this one."""
        waiting, seen = [query], {query}
        while waiting:
            step = self._midway.reply(current := waiting.pop(), is_done)
            if _is_empty(step) or self._is_out_of_sight(current, step):
                return True
            if with_hosts and any(self._are_down(hosts, is_done) for hosts in self._hosts(current, step)):
                return True
            for further in step.next:
                if further == query and not query.alias:  # Route 53 refuses a loop of aliases
                    return True
                is_told = further not in loop and further not in self._unnoticed and self._is_to_stay(further)
                if further not in seen and not is_told:
                    seen.add(further)
                    waiting.append(further)
        return False

    def _is_out_of_sight(self, query: Query, step: Step) -> bool:
        """A VPC that is between two private zones asks the internet, which knows neither."""
        is_private = (zone and zone.is_private for zone in (end.reply(query).zone for end in self._ends))
        return step.status is Status.ELSEWHERE and not step.zone and all(is_private)

    def _hosts(self, query: Query, step: Step) -> Iterator[list[Query]]:
        """Each list needs one answer: the addresses of a host, or those of all of a delegation's servers."""
        for zone, cut in step.delegations:
            yield _hosts_of(query, zone, cut)
        for rrset in step.sets:
            by_name: dict[str, list[Query]] = {}
            if step.zone and not rrset.alias and rrset.type != "CNAME":
                for host in _hosts_of(query, step.zone, rrset):
                    by_name.setdefault(host.name, []).append(host)
            yield from by_name.values()

    def _are_down(self, hosts: list[Query], is_done: IsDone) -> bool:
        ever = [host for host in hosts if any(end.answers(host) for end in self._ends)]
        if not ever or any(map(self._is_to_stay, ever)):
            return False
        return all(self._is_dark(host, (), is_done, with_hosts=False) for host in ever)


def _hosts_of(query: Query, zone: Zone, rrset: RecordSet) -> list[Query]:
    return [host._replace(client=query.client) for host in leads_to(query, zone, rrset)]


def _service_hosts(query: Query, step: Step) -> list[Query]:
    sets = of_type(step.sets, "MX", "SRV")
    return [host for rrset in sets if step.zone for host in _hosts_of(query, step.zone, rrset)]


def _is_empty(step: Step) -> bool:
    return step.status in (Status.NO_NAME, Status.NO_DATA)


def _causes(moment: Moment, is_dark: partial[bool]) -> tuple[list[Half], list[Half]]:
    """The steps that are done and those that are not. Those that alone make the difference come first."""

    def is_incidental(step: Half) -> bool:
        otherwise: Mapping[Half, bool] = {**answers, step: not answers[step]}
        return is_dark(lambda other: otherwise.get(other, not answers[step]))

    answers = dict(moment.answers)
    steps = sorted(answers, key=is_incidental)
    return [step for step in steps if answers[step]], [step for step in steps if not answers[step]]
