"""A zone at one moment."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.records import EditedRecords, Edits, ListedRecords, Records
from trueup.dns.recordset import PENDING, RecordKey, RecordSet, of_type

# What can be sensitive in a record: each is a field of `RecordSet`.
RecordPart: TypeAlias = Literal["name", "type", "set_id", "ttl", "values", "alias", "routing", "health_check"]
ZonePart: TypeAlias = Literal["id", "name"]
_KEY_PARTS = frozenset({"name", "type", "set_id"})


class Signing(NamedTuple):
    """A zone's DNSSEC. None stands for what cannot be told."""

    is_on: bool | None = None
    keys: Set[str] | None = None  # the DS values of its active key-signing keys


@dataclass(frozen=True, eq=False)
class Zone:
    id: str  # for a zone that is still to be made, the address of its resource
    name: str  # canonical; `names.ROOT` if only its id is known
    records: Records = field(default_factory=ListedRecords)
    is_private: bool = False
    vpcs: Set[str] | None = None  # those that see a private zone; None if that is not known
    # These two are functions, as reading them can cost a request that most plans do not need.
    servers: Callable[[], Set[str]] = frozenset  # those that its host assigned, canonical; none if unknown
    signing: Callable[[], Signing] = Signing

    # What the configuration or the state says of it.
    address: Address | None = None  # of the resource or data source that stands for it
    owners: Mapping[RecordKey, Address] = field(default_factory=dict)  # the resource that has or had each set
    sensitive: Set[ZonePart] = frozenset()
    sensitive_records: Mapping[RecordKey, Set[RecordPart]] = field(default_factory=dict)

    def at(self, name: str) -> Sequence[RecordSet]:
        return self.records.at(name)

    def get(self, key: RecordKey) -> RecordSet | None:
        return next((rrset for rrset in self.records.at(key[0]) if rrset.key == key), None)

    def has_name(self, name: str) -> bool:
        """A name also exists through the names below it (RFC 4592, 2.2.2)."""
        return bool(self.records.at(name)) or any(self.records.names_below(name))

    def alias_target(self, rrset: RecordSet) -> str | None:
        """The name in this zone that the set is an alias to."""
        alias = rrset.alias
        return alias.name if alias and alias.zone_id == self.id and alias.name != PENDING else None

    @cached_property
    def delegated_hosts(self) -> Set[str]:
        """The servers that the NS records at hand name."""
        cuts = of_type(self.records.at_hand(), "NS")
        return {names.canonical(value) for cut in cuts for value in cut.values}

    @cached_property
    def names_at_hand(self) -> Set[str]:
        return {rrset.name for rrset in self.records.at_hand()}

    def listed(self, sets: Sequence[RecordSet], most: int = 5) -> str:
        """For a message. Those with a sensitive key are only counted."""
        named = [str(s) for s in sets if _KEY_PARTS.isdisjoint(self.sensitive_records.get(s.key, ()))][:most]
        others = len(sets) - len(named)
        if not named:
            return f"{others} with a sensitive name"
        return ", ".join(named) + (f" and {others} more" if others else "")

    def edited(self, edits: Edits) -> Zone:
        return replace(self, records=EditedRecords(self.records, edits))


def initial_sets(name: str) -> list[RecordSet]:
    """What a zone has when it is made. Their values are its host's to choose."""
    return [RecordSet(name, "NS"), RecordSet(name, "SOA")]
