"""Names that lead to a service which picks what to serve by the name, and has nothing for this one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from trueup.aws.named_types import BUCKETS, DISTRIBUTION, NAMED_TYPES
from trueup.aws.target_types import S3_ENDPOINT
from trueup.dns import names
from trueup.dns.recordset import PENDING, RecordKey, RecordSet
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.reach.subjects import Record, Resource, Subjects
from trueup.values.model import Origin

BUCKET_NAME_MISMATCH = Rule(
    "bucket-name-mismatch",
    "warning",
    "The bucket has another name",
    "S3 picks the bucket by the name that the client asked for, whatever the record points at. A name with "
    "no bucket of its own gets an error, until a stranger makes that bucket.",
    Example([record("www", "CNAME", "site.s3-website-us-east-1.amazonaws.com")]),
    needs="zone",
)
NAME_NOT_SERVED = Rule(
    "name-not-served",
    "warning",
    "The service does not answer to this name",
    "A CloudFront distribution serves only the names in its `aliases`, and a custom domain of API Gateway, "
    "AppSync or Cognito only its own. The default endpoint of an API or a Lambda function serves no other.",
    Example([record("api", "CNAME", "a1b2c3d4e5.execute-api.us-east-1.amazonaws.com")]),
    needs="zone",
)

_DEFAULT_ENDPOINT = re.compile(
    r"[a-z0-9]+\.(?:execute-api\.[a-z0-9-]+\.amazonaws\.com|lambda-url\.[a-z0-9-]+\.on\.aws)\."
).fullmatch


class _End(NamedTuple):
    """What a record points at."""

    serves: Callable[[str], bool]
    finding: Callable[[str], Finding]  # for a name that it does not serve, as text
    is_judged: bool = False


def check(subjects: Subjects) -> Iterator[Finding]:
    return _Services(subjects).check()


class _Services:
    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        self._records = [
            each
            for each in subjects.records
            if (each.rrset.alias or each.rrset.type == "CNAME")
            and each.rrset.type in ("A", "AAAA", "CNAME")
            and PENDING not in each.rrset.name
            and each.zone.name != names.ROOT
        ]
        self._by_target: dict[str | Origin, list[Resource]] = defaultdict(list)
        self._names: dict[str, set[str]] = defaultdict(set)  # by service
        for resource in subjects.resources:
            row = NAMED_TYPES[resource.address.type]
            self._names[row.service] |= resource.names
            origins = (Origin(str(resource.address), path.partition(".")[0]) for path in row.hosts)
            targets: list[str | Origin] = [*resource.hosts(*row.hosts), *origins]
            for target in targets:
                self._by_target[target].append(resource)

    def check(self) -> Iterator[Finding]:
        said: set[tuple[str, RecordKey]] = set()
        for last in self._records:
            end = self._end(last)
            if end is None:
                continue
            for each in self._unserved(last, end):
                if (place := (each.zone.id, each.rrset.key)) not in said:
                    said.add(place)
                    yield each.place(end.finding(names.to_text(each.rrset.name)))

    def _unserved(self, last: Record, end: _End) -> Iterator[Record]:
        """The records that lead there. One that a served name passes through is only a step on its way."""
        leading = [last._replace(is_judged=last.is_judged or end.is_judged)]
        towards: list[int | None] = [None]  # for each, the index of the record that it points at
        seen = {(last.zone.id, last.rrset.key)}
        for index, each in enumerate(leading):
            for earlier in self._pointing_at.get(each.rrset.name, ()):
                place = earlier.zone.id, earlier.rrset.key
                if place not in seen and _leads_to(earlier, each):
                    seen.add(place)
                    leading.append(earlier._replace(is_judged=earlier.is_judged or each.is_judged))
                    towards.append(index)
        needed: set[int | None] = set()
        for index in reversed(range(len(leading))):
            if index in needed or end.serves(leading[index].rrset.name):
                needed.add(towards[index])
            elif leading[index].is_judged:
                yield leading[index]

    @cached_property
    def _pointing_at(self) -> dict[str, list[Record]]:
        records = defaultdict(list)
        for each in self._records:
            records[_host(each.rrset)].append(each)
        return records

    def _end(self, last: Record) -> _End | None:
        host = _host(last.rrset)
        targets: Sequence[str | Origin] = sorted(last.origins) if PENDING in host else [host]
        resources = [resource for target in targets for resource in self._by_target.get(target, ())]
        if not all(resource.are_names_known for resource in resources):
            return None
        endpoint = S3_ENDPOINT(host[:-1]) if ".amazonaws." in host else None
        if endpoint and endpoint["bucket"]:
            return self._bucket(names.canonical(endpoint["bucket"]), resources)
        if endpoint:  # every bucket of a region has it, so the one that is meant is one that lacks a record
            resources = [resource for resource in resources if self._is_unused(resource)]
        if resources and resources[0].address.type in BUCKETS:
            return self._bucket(min(resources[0].names, default=""), resources)
        if resources:
            return None if self._serves_outsiders(resources[0]) else self._service(resources[0])
        if _DEFAULT_ENDPOINT(host) and not last.zone.is_private:
            detail = (
                f"leads to {names.to_text(host)}, which answers only to its own name.\n"
                "Give the API a custom domain, or put a distribution in front, and point the record at that."
            )
            return _End(lambda name: False, lambda name: NAME_NOT_SERVED.finding(f"{name} {detail}"))
        return None

    def _serves_outsiders(self, resource: Resource) -> bool:
        """A name outside the zones in sight may be a CNAME to any record that leads there."""
        return not all(map(self._subjects.resolver.holding, resource.names))

    def _is_unused(self, bucket: Resource) -> bool:
        return bucket.names.isdisjoint(self._used_buckets) and not any(map(self._leads_away, bucket.names))

    def _leads_away(self, bucket: str) -> bool:
        """Whether its name is answered by others, whose CNAME or proxy may come back through any record."""
        if names.parent(bucket) == names.ROOT:  # no client asks for a name of one label
            return False
        name, seen = bucket, set()
        while name not in seen:
            seen.add(name)
            zone = next((zone for zone in self._subjects.resolver.holding(name) if not zone.is_private), None)
            if zone is None:
                return True
            if any(
                (zone.id, cut, "NS") in self._by_name_and_type for cut in names.ancestors(name, zone.name)
            ):
                return True
            answers = (self._by_name_and_type.get((zone.id, name, type)) for type in ("CNAME", "A", "AAAA"))
            answer = next(filter(None, answers), None)
            if answer is None or self._is_at_s3(answer):
                return False
            if not (answer.rrset.alias or answer.rrset.type == "CNAME") or PENDING in _host(answer.rrset):
                return True
            name = _host(answer.rrset)
        return False

    @cached_property
    def _by_name_and_type(self) -> dict[tuple[str, str, str], Record]:
        return {(each.zone.id, *each.rrset.name_and_type): each for each in self._subjects.records}

    def _is_at_s3(self, each: Record) -> bool:
        sources = (resource for origin in each.origins for resource in self._by_target.get(origin, ()))
        return bool(S3_ENDPOINT(_host(each.rrset)[:-1])) or any(s.address.type in BUCKETS for s in sources)

    @cached_property
    def _used_buckets(self) -> set[str]:
        """Those that a record is named after, or that are the origin of a distribution."""
        origins = (
            h for each in self._subjects.of_type(DISTRIBUTION) for h in each.hosts("origin.domain_name")
        )
        endpoints = filter(None, (S3_ENDPOINT(host[:-1]) for host in origins))
        return {each.rrset.name for each in self._records} | {f"{each['bucket']}." for each in endpoints}

    def _bucket(self, bucket: str, resources: Sequence[Resource]) -> _End | None:
        if bucket and self._leads_away(bucket):
            return None

        def serves(name: str) -> bool:
            return name == bucket or name in self._names["S3"] or name.startswith(names.WILDCARD)

        def finding(name: str) -> Finding:
            detail = (
                f"{name} leads to S3, which looks for a bucket of that very name, and not for "
                f"{names.to_text(bucket)}.\nName the bucket after the record, or put a distribution in front."
            )
            return BUCKET_NAME_MISMATCH.finding(detail).sensitive_if(any(r.is_sensitive for r in resources))

        return _End(serves, finding, any(resource.is_judged for resource in resources))

    def _service(self, resource: Resource) -> _End:
        row = NAMED_TYPES[resource.address.type]

        def finding(name: str) -> Finding:
            way_out = (
                "Add the name to its aliases, with a certificate that covers it."
                if resource.address.type == DISTRIBUTION
                else "Give the name a custom domain of its own, and point the record at that."
            )
            detail = (
                f"{name} leads to {resource.address}, which lacks that name in its {row.names[0]}, so "
                f"{row.service} refuses the requests.\n{way_out}"
            )
            return NAME_NOT_SERVED.finding(detail)

        # The service goes by the name alone, so another of its objects may be the one that answers.
        return _End(lambda name: _is_covered(name, self._names[row.service]), finding, resource.is_judged)


def _host(rrset: RecordSet) -> str:
    if rrset.alias:
        return rrset.alias.name
    return PENDING if rrset.is_pending or not rrset.values else names.canonical(rrset.values[0])


def _leads_to(earlier: Record, later: Record) -> bool:
    if earlier.rrset.alias:
        return earlier.zone is later.zone and earlier.rrset.type == later.rrset.type
    return earlier.zone is later.zone or not later.zone.is_private


def _is_covered(name: str, served: set[str]) -> bool:
    """A wildcard record is of use if any name below it is served."""
    above = names.parent(name)
    if name in served or any(names.WILDCARD + each in served for each in names.ancestors(above)):
        return True
    return name.startswith(names.WILDCARD) and any(each.endswith(f".{above}") for each in served)
