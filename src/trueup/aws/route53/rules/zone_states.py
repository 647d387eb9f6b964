"""What the rules judge: zones as they are and as they will be, and what a resolver would find in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from trueup.aws.route53.dns import names, rdata
from trueup.aws.route53.dns.recordset import PENDING, RecordKey, RecordSet
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic


class Diff(NamedTuple):
    """What becomes of one key. Where both sets are given, they differ."""

    old: RecordSet | None
    new: RecordSet | None
    takes_over: bool = False  # no resource had the old set, and one may overwrite it

    @property
    def key(self) -> RecordKey:
        found = self.new or self.old
        assert found is not None
        return found.key


class Signing(NamedTuple):
    """A zone's DNSSEC. None stands for what cannot be told."""

    is_on: bool | None = None
    keys: Set[str] | None = None  # the DS values of its active key-signing keys


class Reader(Protocol):
    """The sets that a zone has now, by name."""

    def load(self, wanted: Iterable[str], /) -> None: ...

    def at(self, name: str, /) -> Sequence[RecordSet] | None: ...


@dataclass(eq=False)
class Zone:
    id: str  # or what stands for it, for a zone that is still to be made
    name: str  # canonical
    sets: Sequence[RecordSet] = ()  # as they are: all of them, or with a reader those that are at hand
    diffs: Sequence[Diff] = ()
    owners: Mapping[RecordKey, Address] = field(default_factory=dict)  # the resource that has or had each
    sensitive: Set[RecordKey] = frozenset()  # no message may quote a part of these
    reader: Reader | None = None
    count: int | None = None  # of its sets, where `sets` may lack some
    is_partial: bool = False  # it may have sets that cannot be seen, so no name is known to be missing
    is_private: bool = False
    is_new: bool = False
    is_deleted: bool = False
    servers: Set[str] = frozenset()  # those that AWS assigned, canonical; none if unknown
    signing: Callable[[], Signing] = Signing  # as it will be. It is asked only of a zone with a DS
    signer: Address | None = None  # a resource that changes its signing or its keys

    def before(self, name: str) -> Sequence[RecordSet] | None:
        """None if that cannot be told."""
        return self.reader.at(name) if self.reader else self._by_name.get(name, ())

    def after(self, name: str) -> Sequence[RecordSet] | None:
        present, diffs = self.before(name), self._diffs.get(name)
        if not diffs:
            return present
        kept = (found for found in present or () if found.key not in diffs)
        return [*kept, *(diff.new for diff in diffs.values() if diff.new)]

    @cached_property
    def untouched(self) -> list[RecordSet]:
        return [found for found in self.sets if found.key not in self._diffs.get(found.name, ())]

    @cached_property
    def known_names(self) -> Set[str]:
        """Those at hand, and those that are written."""
        return {*self._by_name, *self._diffs}

    @cached_property
    def name_servers(self) -> Set[str]:
        """The hosts in the NS records at hand, and in those that are written."""
        sets = of_type([*self.sets, *(diff.new for diff in self.diffs if diff.new)], "NS")
        return {names.canonical(value) for found in sets for value in found.values}

    @cached_property
    def _by_name(self) -> Mapping[str, list[RecordSet]]:
        found = defaultdict(list)
        for each in self.sets:
            found[each.name].append(each)
        return found

    @cached_property
    def _diffs(self) -> Mapping[str, dict[RecordKey, Diff]]:
        found: dict[str, dict[RecordKey, Diff]] = defaultdict(dict)
        for diff in self.diffs:
            found[diff.key[0]][diff.key] = diff
        return found


class Finding(NamedTuple):
    zone: Zone
    key: RecordKey  # the name, type and set identifier of the record
    diagnostic: Diagnostic  # with the rule's id, and its default grade
    address: Address | None  # the resource to show it at


def upwards(name: str, top: str = "") -> Iterator[str]:
    """The name and those above it, up to but without `top`."""
    while name and name != top:
        yield name
        name = name.partition(".")[2]


def of_type(sets: Iterable[RecordSet] | None, *types: str) -> list[RecordSet]:
    return [found for found in sets or () if found.type in types]


def is_pending(found: RecordSet) -> bool:
    """Whether some of its values are known only after apply."""
    return PENDING in found.values


def texts(found: RecordSet) -> list[str]:
    """Of a TXT or SPF set: each value that can be read, with its strings joined as clients join them."""
    values = (rdata.comparable("TXT", value) for value in found.values)
    return [b"".join(parts).decode(errors="replace") for parts in values if isinstance(parts, tuple)]


class Dns:
    """All the known zones, either before the changes or after them."""

    def __init__(self, zones: Iterable[Zone], *, after: bool) -> None:
        self.at = Zone.after if after else Zone.before
        self._zones: dict[str, list[Zone]] = defaultdict(list)
        for zone in zones:
            if not (zone.is_deleted if after else zone.is_new):
                self._zones[zone.name].append(zone)

    def holding(self, name: str) -> list[Zone]:
        """The zones that the name is within, the closest first."""
        return [zone for above in upwards(name) for zone in self._zones.get(above, ())]

    def children(self, name: str) -> list[Zone]:
        """The zones that a delegation at this name may mean."""
        return [zone for zone in self._zones.get(name, ()) if not zone.is_private]

    def delegation(self, zone: Zone, name: str) -> RecordSet | None:
        """The highest NS at or above the name, other than the zone's own."""
        cuts = [cut for above in upwards(name, zone.name) for cut in of_type(self.at(zone, above), "NS")]
        return cuts[-1] if cuts else None

    def answer(self, asker: Zone, name: str) -> Sequence[RecordSet] | None:
        """What those who can see `asker` find at the name, or None if the known zones do not tell."""
        zones = self.holding(name)
        visible = [zone for zone in zones if zone.is_private == asker.is_private]
        if not visible or (asker.is_private and visible[0].name != asker.name):
            return None  # which private zones share a VPC is not known
        # A public record may be meant for those who see a private zone too.
        asked = [z for z in zones if z in visible and z.name == visible[0].name]
        asked += [z for z in zones if z.is_private and not asker.is_private]
        answers = [self._in_zone(zone, name) for zone in asked]
        return None if None in answers else [found for sets in answers for found in sets or ()]

    def _in_zone(self, zone: Zone, name: str) -> Sequence[RecordSet] | None:
        if self.delegation(zone, name):
            return None
        sets = self.at(zone, name)
        for above in upwards(name, zone.name):
            if sets is None or sets or (above != name and self.at(zone, above)):
                break  # a wildcard does not reach past a name that exists
            sets = self.at(zone, names.WILDCARD + above.partition(".")[2])
        return None if zone.is_partial and not of_type(sets, "CNAME") else sets
