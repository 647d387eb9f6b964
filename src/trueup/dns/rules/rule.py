"""A rule, and what it finds."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from trueup.config.addresses import Address
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.rules.example import Example

if TYPE_CHECKING:
    from trueup.dns.zone import Zone

Severity: TypeAlias = Literal["error", "warning"]
Grade: TypeAlias = Severity | Literal["off"]
# What it takes to check a rule: one record, the zones whoever owns their records, or also a state that says
# who does.
Needs: TypeAlias = Literal["record", "zone", "state"]


class Rule(NamedTuple):
    id: str  # users write it in their files, so it never changes
    grade: Severity
    title: str
    reason: str
    example: Example = Example()  # none, for a rule that no plan can break
    evidence: str = ""  # that the change is refused or loses data. Every error has some
    is_refusal: bool = True  # for an error: whether it is Route 53 that refuses the example
    fixed: bool = False  # trueup could not go on, so the grade cannot be lowered
    needs: Needs = "state"
    is_claimable: bool = False  # a stranger can take over what the record points at
    is_information: bool = False  # it is only listed, even under `strict`, unless a team gives it a grade

    @property
    def has_example(self) -> bool:
        return self.example != Example()

    def finding(self, detail: str, *path: str | int, title: str = "") -> Finding:
        return Finding(self, self.grade, title or self.title, detail, path, is_claimable=self.is_claimable)


class Finding(NamedTuple):
    """It reaches the user only through a `Report`, which grades it."""

    rule: Rule
    severity: Severity
    title: str
    detail: str  # what is wrong, and on a further line the way out
    path: tuple[str | int, ...] = ()  # to the argument at fault
    zone: Zone | None = None
    key: RecordKey | None = None  # of the record in that zone
    address: Address | None = None  # the resource to show it at
    is_sensitive: bool = False  # its detail quotes something sensitive that `zone` does not tell of
    is_claimable: bool = False

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def about(self, zone: Zone, key: RecordKey | None = None, address: Address | None = None) -> Finding:
        """With no address, it is shown at the record's resource, or with no key either at the zone's."""
        owner = zone.owners.get(key) if key else zone.address
        return self._replace(zone=zone, key=key, address=address or owner)

    def at(self, address: Address | None) -> Finding:
        return self._replace(address=address)

    def sensitive_if(self, condition: bool) -> Finding:
        return self._replace(is_sensitive=True) if condition else self


class Problem(NamedTuple):
    """A finding about a record set among the others, with what it would take to mend it."""

    finding: Finding
    other: RecordSet | None = None  # the set that it cannot stand beside
    lacks: str = ""  # or the name at which it needs one


Describe: TypeAlias = Callable[[RecordSet], str]  # says who manages a set, as in ", which X manages"
