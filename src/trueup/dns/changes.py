"""What a plan, a past run or an undo does to the zones, whichever resources bring that about.

Carrying a change set out on the zones before gives the zones after.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.dns.records import EditedRecords
from trueup.dns.recordset import PENDING, RecordKey, RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.secrets import secret_names
from trueup.dns.zone import Signing, Zone
from trueup.secrets import Secrets


class RecordChange(NamedTuple):
    """What becomes of one key. Text that is known only after apply is `PENDING` in the sets."""

    before: RecordSet | None
    after: RecordSet | None
    owner: Address | None = None  # the resource whose change brings it about
    is_unmanaged: bool = False  # no resource had the set that goes
    reverts_edit: bool = False  # it undoes an edit that was made outside
    remark: str = ""

    @property
    def rrset(self) -> RecordSet:
        """The new set, or else the old one."""
        rrset = self.after or self.before
        assert rrset is not None
        return rrset

    @property
    def key(self) -> RecordKey:
        return self.rrset.key

    @property
    def is_placed(self) -> bool:
        """Whether its name and type are known."""
        return PENDING not in self.rrset.name and self.rrset.type != PENDING


@dataclass(frozen=True, eq=False)
class ZoneChange:
    before: Zone  # a new zone is as it will be made, with no records of its own yet
    records: Sequence[RecordChange] = ()
    is_new: bool = False
    is_deleted: bool = False
    vanished_id: str = ""  # for a new zone, that of the one which the state had in its place and is not there
    may_get_more: bool = False  # a record whose zone is not known yet may turn out to be in it
    # Each of these is None if it stays as it is.
    new_vpcs: Set[str] | None = None
    new_signing: Callable[[], Signing] | None = None
    signer: Address | None = None  # a resource that changes its signing or its keys

    @cached_property
    def after(self) -> Zone:
        """A deleted zone is as it is just before it goes."""
        zone = self.before
        edits = {change.key: change.after for change in self.records if change.is_placed}
        is_partial = self.may_get_more or not all(change.is_placed for change in self.records)
        return replace(
            zone,
            records=EditedRecords(zone.records, edits, is_partial=is_partial),
            vpcs=zone.vpcs if self.new_vpcs is None else self.new_vpcs,
            signing=self.new_signing or zone.signing,
        )

    @cached_property
    def untouched(self) -> list[RecordSet]:
        """The sets at hand that stay as they are."""
        changed = {change.key for change in self.records}
        return [rrset for rrset in self.before.records.at_hand() if rrset.key not in changed]


@dataclass(frozen=True, eq=False)
class ChangeSet:
    """It has the zones that stay as they are too, as far as they are known. An audit has only those."""

    zones: Sequence[ZoneChange] = ()
    # Given where more is known than these zones tell, as a record may point into one that is not among them.
    all_secret_names: Secrets | None = None

    @cached_property
    def before(self) -> Resolver:
        return Resolver(zone.before for zone in self.zones if not zone.is_new)

    @cached_property
    def after(self) -> Resolver:
        return Resolver(zone.after for zone in self.zones if not zone.is_deleted)

    @cached_property
    def secret_names(self) -> Secrets:
        return self.all_secret_names or Secrets(secret_names(zone.before for zone in self.zones))

    @cached_property
    def has_private_zones(self) -> bool:
        return any(zone.before.is_private for zone in self.zones)

    def records(self) -> Iterator[tuple[ZoneChange, RecordChange]]:
        return ((zone, change) for zone in self.zones for change in zone.records)


def vpcs_before(zone: ZoneChange) -> Iterable[str]:
    return () if zone.is_new else _vpcs(zone.before)


def vpcs_after(zone: ZoneChange) -> Iterable[str]:
    return () if zone.is_deleted else _vpcs(zone.after)


def _vpcs(zone: Zone) -> Iterable[str]:
    """Where they are not known, the zone's id stands for them."""
    return (zone.id,) if zone.vpcs is None else zone.vpcs
