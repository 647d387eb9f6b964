"""What leads to a name, a host or an address."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trueup.aws.target_types import named_by_host, normal_form
from trueup.dns import names
from trueup.dns.references import Reference, Target, overlap, references, to_network
from trueup.dns.zone import Zone
from trueup.operations.trace.answers import Answers
from trueup.operations.trace.steps import Record, RecordStep, Step, Visits


class _Link(NamedTuple):
    record: Record
    reference: Reference


def led_to_by(answers: Answers, zones: Iterable[Zone], subject: Target) -> list[Step]:
    records = (Record(zone, rrset) for zone in zones for rrset in zone.records.at_hand())
    links = [_Link(record, reference) for record in records for reference in references(*record)]
    walk, direct = _Walk(answers, links), list(_naming(subject, links))
    delegations: list[Step] = []
    if isinstance(subject, str):
        delegations += (RecordStep(each) for each in answers.unreached(subject) if each.is_delegation)
        if subject.startswith(names.WILDCARD):
            direct += (link for record in answers.at(subject).records for link in walk.links_to(record, ""))
    return [*delegations, *walk.steps(direct, "", ())]


def _naming(subject: Target, links: Iterable[_Link]) -> Iterator[_Link]:
    """Also by another spelling: an instance's host name for its address, or S3's endpoint for a bucket."""
    sought = _as_address(subject)
    buckets = set(named_by_host(subject, "")) if isinstance(subject, str) else set()
    for link in links:
        target = link.reference.target
        if overlap(_as_address(target), sought) or (
            isinstance(target, str) and not buckets.isdisjoint(named_by_host(target, link.record.rrset.name))
        ):
            yield link


def _as_address(target: Target) -> Target:
    is_spelled = isinstance(target, str) and target.startswith(("ec2-", "ip-"))
    return (to_network(normal_form(str(target))) if is_spelled else None) or target


class _Walk:
    """`type` is what a client must ask for to get on towards the subject. With none, any will do."""

    def __init__(self, answers: Answers, links: Iterable[_Link]) -> None:
        self._answers = answers
        self._visits = Visits()
        self._by_name: dict[str, list[_Link]] = defaultdict(list)
        for link in links:
            if isinstance(link.reference.target, str):
                self._by_name[link.reference.target].append(link)

    def steps(self, links: Iterable[_Link], type: str, path: tuple[Record, ...]) -> list[Step]:
        terms = dict.fromkeys((record, reference.term) for record, reference in links)
        return [self._step(record, term, type, path) for record, term in terms]

    def links_to(self, record: Record, type: str) -> Iterator[_Link]:
        name = record.rrset.name
        targets = [name]
        if name.startswith(names.WILDCARD):
            targets = [target for target in self._by_name if names.within(target, names.parent(name))]
        for link in (link for target in targets for link in self._by_name.get(target, ())):
            own = link.reference.types
            if own and type and type not in own:
                continue
            if record in self._answers.following(*link, own or (record.rrset.type,)).records:
                yield link

    def _step(self, record: Record, term: str, type: str, path: tuple[Record, ...]) -> RecordStep:
        if record.rrset.type != "CNAME":
            type = record.rrset.type
        step = RecordStep(record, term="" if record.hides_targets else term)
        if not self._answers.is_reached(record):
            step = step._replace(status="not_reached")
        links = list(self.links_to(record, type))
        status = self._visits.enter(record, (type,), path) if links else "followed"
        if status != "followed":
            return step._replace(status=status)
        return step._replace(steps=self.steps(links, type, (*path, record)))
