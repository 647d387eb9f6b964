"""The steps of a trace. Each is a record with the steps beyond it, or an end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from trueup.dns.recordset import RecordSet
from trueup.dns.references import Target
from trueup.dns.zone import Zone

RecordStatus: TypeAlias = Literal["followed", "not_reached", "repeated", "loop", "too_deep"]
EndStatus: TypeAlias = Literal["outside", "no_name", "no_data", "unread", "sensitive"]

_DEEPEST = 50  # resolvers give up long before


class Record(NamedTuple):
    zone: Zone
    rrset: RecordSet

    @property
    def is_delegation(self) -> bool:
        return self.rrset.type == "NS" and self.rrset.name != self.zone.name

    @property
    def hides_targets(self) -> bool:
        return not {"values", "alias"}.isdisjoint(self.zone.sensitive_records.get(self.rrset.key, ()))


class RecordStep(NamedTuple):
    record: Record
    status: RecordStatus = "followed"
    term: str = ""  # of SPF, which joins it to the step before
    wildcard_for: str = ""  # the name that it answers for, if it is a wildcard
    steps: Sequence[Step] = ()


class End(NamedTuple):
    target: Target
    status: EndStatus
    zone: Zone | None = None  # that gives no answer
    term: str = ""
    asked: str = ""  # the name that the client began with, by which S3 picks a bucket


Step: TypeAlias = RecordStep | End


class Visits:
    """Each record is followed once, so that a tree grows with the records and not with their paths."""

    def __init__(self) -> None:
        self._followed: set[tuple[Record, tuple[str, ...]]] = set()

    def enter(self, record: Record, types: tuple[str, ...], path: Sequence[Record]) -> RecordStatus:
        """Where a CNAME goes on to depends on the `types` that are asked for."""
        if (record, types) in self._followed:
            return "loop" if record in path else "repeated"
        if len(path) >= _DEEPEST:
            return "too_deep"
        self._followed.add((record, types))
        return "followed"


def every_step(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, RecordStep):
            yield from every_step(step.steps)
