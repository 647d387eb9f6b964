"""Where a zone's record sets come from: a list, a live zone that is read on demand, or either with edits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol, TypeAlias

from trueup.dns import names
from trueup.dns.recordset import RecordKey, RecordSet

Edits: TypeAlias = Mapping[RecordKey, RecordSet | None]  # None for a set that goes


class Records(Protocol):
    @property
    def is_partial(self) -> bool:
        """Whether there may be sets that cannot be seen, so that no name is known to be missing.

        Ask after reading, as a read that is denied makes it so.
        """

    @property
    def count(self) -> int:
        """Of all sets, read or not."""

    def load(self, wanted: Iterable[str], /) -> None:
        """Announces names that will be asked for, so that they can be read together."""

    def at(self, name: str, /) -> Sequence[RecordSet]: ...

    def at_hand(self) -> Iterable[RecordSet]:
        """The sets that can be had without reading any."""

    def names_below(self, name: str, /) -> Iterable[str]:
        """Names under this one that have sets. A live zone reads them as they are taken."""


class NameTree:
    """Finds the names below a name."""

    def __init__(self, owners: Iterable[str]) -> None:
        self._children: dict[str, set[str]] = defaultdict(set)
        self._owners = set(owners)
        level = self._owners - {names.ROOT}
        while level:
            for name in level:
                self._children[names.parent(name)].add(name)
            level = {name for name in self._children if name != names.ROOT and not self._is_linked(name)}

    def _is_linked(self, name: str) -> bool:
        return name in self._children.get(names.parent(name), ())

    def __len__(self) -> int:
        return len(self._owners)

    def below(self, name: str) -> Iterator[str]:
        for child in self._children.get(name, ()):
            if child in self._owners:
                yield child
            yield from self.below(child)


class ListedRecords:
    """Sets that are all given. They are indexed when the first is asked for."""

    def __init__(self, sets: Iterable[RecordSet] = (), *, is_partial: bool = False) -> None:
        self._sets = sets
        self.is_partial = is_partial

    @cached_property
    def _by_name(self) -> Mapping[str, list[RecordSet]]:
        by_name = defaultdict(list)
        for rrset in {rrset.key: rrset for rrset in self._sets}.values():
            by_name[rrset.name].append(rrset)
        return by_name

    @cached_property
    def _tree(self) -> NameTree:
        return NameTree(self._by_name)

    @property
    def count(self) -> int:
        return sum(map(len, self._by_name.values()))

    def load(self, wanted: Iterable[str]) -> None:
        """There is nothing to read."""

    def at(self, name: str) -> Sequence[RecordSet]:
        return self._by_name.get(name, ())

    def at_hand(self) -> Iterable[RecordSet]:
        return (rrset for sets in self._by_name.values() for rrset in sets)

    def names_below(self, name: str) -> Iterable[str]:
        return self._tree.below(name)


class EditedRecords:
    """Other records, as they are once some keys have got a new set or lost theirs."""

    def __init__(self, base: Records, edits: Edits | None = None, *, is_partial: bool = False) -> None:
        self._base, self._is_partial = base, is_partial
        self._edits: dict[str, dict[RecordKey, RecordSet | None]] = {}  # by name
        self.edit(edits or {})

    def edit(self, edits: Edits) -> None:
        for key, rrset in edits.items():
            self._edits.setdefault(key[0], {})[key] = rrset
        self._tree: NameTree | None = None

    @property
    def is_partial(self) -> bool:
        return self._is_partial or self._base.is_partial

    @property
    def count(self) -> int:
        return self._base.count + sum(len(self.at(name)) - len(self._base.at(name)) for name in self._edits)

    def load(self, wanted: Iterable[str]) -> None:
        self._base.load(wanted)

    def at(self, name: str) -> Sequence[RecordSet]:
        present, edits = self._base.at(name), self._edits.get(name)
        if edits is None:
            return present
        return [*(rrset for rrset in present if rrset.key not in edits), *filter(None, edits.values())]

    def at_hand(self) -> Iterable[RecordSet]:
        kept = (rrset for rrset in self._base.at_hand() if rrset.key not in self._edits.get(rrset.name, ()))
        return [*kept, *(rrset for edits in self._edits.values() for rrset in edits.values() if rrset)]

    def names_below(self, name: str) -> Iterator[str]:
        if self._tree is None:
            self._tree = NameTree(owner for owner, edits in self._edits.items() if any(edits.values()))
        yield from self._tree.below(name)
        yield from filter(self.at, self._base.names_below(name))
