"""Which edits must be sent together, in what order, and how many fit in one request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from trueup.aws.route53.guardrails import occludes
from trueup.dns import names
from trueup.dns.recordset import RecordKey, RecordSet, same

T = TypeVar("T")

MAX_ELEMENTS = 1000
MAX_CHARACTERS = 32_000

BatchItem: TypeAlias = tuple[str, RecordSet]  # CREATE, DELETE or UPSERT


class Edit(NamedTuple):
    """What one resource does to a zone."""

    owner: Any
    old: tuple[RecordSet, ...]  # the live sets that go: its own, and one that it takes over
    new: RecordSet | None

    @property
    def sets(self) -> tuple[RecordSet, ...]:
        return (*self.old, self.new) if self.new else self.old

    @property
    def reshapes(self) -> bool:
        """Whether it changes or frees something that other sets at the name must agree with."""
        return any(not self.new or _shape(old) != _shape(self.new) for old in self.old)


def _shape(rrset: RecordSet) -> tuple[object, ...]:
    return rrset.key, rrset.ttl, rrset.policy, rrset.routing


Unit: TypeAlias = list[Edit]


def units(edits: Sequence[Edit], refuses_occlusion: Callable[[], bool] = lambda: False) -> list[Unit]:
    """The smallest groups that must each be atomic, for every state between them to be valid and lit.

    `refuses_occlusion` may cost a request, and is asked only where it matters.
    """
    leader = list(range(len(edits)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    cnames = {rrset.name for edit in edits for rrset in edit.sets if rrset.type == "CNAME"}
    families: dict[Hashable, list[int]] = defaultdict(list)
    bound: dict[Hashable, list[int]] = defaultdict(list)
    for index, edit in enumerate(edits):
        bound["owner", edit.owner].append(index)
        for rrset in edit.sets:
            bound[rrset.key].append(index)
            families[rrset.name, "" if rrset.name in cnames else rrset.type].append(index)
    dependent = [
        members
        for members in families.values()
        if len(members) > 1 and any(edits[i].new for i in members) and any(edits[i].reshapes for i in members)
    ]
    if (crossing := list(across_delegations(edits))) and refuses_occlusion():
        dependent += map(list, crossing)
    for first, *rest in (*bound.values(), *dependent):
        for index in rest:
            leader[find(index)] = find(first)
    grouped: dict[int, Unit] = defaultdict(list)
    for index, edit in enumerate(edits):
        grouped[find(index)].append(edit)
    return list(grouped.values())


def across_delegations(edits: Sequence[Edit]) -> Iterator[tuple[int, int]]:
    """The positions of a delegation's edit and of another that, made apart, would leave a set occluded."""
    cuts: dict[str, list[int]] = defaultdict(list)
    for index, edit in enumerate(edits):
        for name in {rrset.name for rrset in edit.sets if rrset.type == "NS"}:
            cuts[name].append(index)
    if not cuts:
        return
    for index, edit in enumerate(edits):
        for name in {name for rrset in edit.sets for name in names.ancestors(rrset.name)} & cuts.keys():
            old_cut = _cut((old for i in cuts[name] for old in edits[i].old), name)
            new_cut = _cut((edits[i].new for i in cuts[name]), name)
            # Where both occlude it, as the apex's NS seems to, the delegation's edit makes no difference.
            is_covered = any(occludes(new_cut, old) and not occludes(old_cut, old) for old in edit.old)
            is_uncovered = occludes(old_cut, edit.new) and not occludes(new_cut, edit.new)
            if is_covered or is_uncovered:
                yield from ((cut, index) for cut in cuts[name])


def _cut(sets: Iterable[RecordSet | None], name: str) -> RecordSet | None:
    return next((rrset for rrset in sets if rrset and rrset.name_and_type == (name, "NS")), None)


def net(edits: Iterable[Edit]) -> tuple[dict[RecordKey, RecordSet], dict[RecordKey, RecordSet]]:
    """The sets to delete and to create. One that would come back the same is left alone."""
    deletes: dict[RecordKey, RecordSet] = {}
    creates: dict[RecordKey, RecordSet] = {}
    for edit in edits:
        for old in edit.old:
            deletes[old.key] = old
        if edit.new:
            creates[edit.new.key] = edit.new
    for key in [key for key in deletes if same(deletes[key], creates.get(key))]:
        del deletes[key], creates[key]
    return deletes, creates


def steps(edits: Iterable[Edit]) -> list[BatchItem]:
    """Deletes come first. An alias is deleted before its target, and created after it."""
    deletes, creates = (list(sets.values()) for sets in net(edits))
    return [
        *(("DELETE", rrset) for rrset in reversed(_targets_first(deletes))),
        *(("CREATE", rrset) for rrset in _targets_first(creates)),
    ]


def as_upserts(changes: Sequence[BatchItem]) -> list[BatchItem]:
    """With the same result, but whatever the written sets hold by then."""
    written = {rrset.key for action, rrset in changes if action == "CREATE"}
    return [
        ("UPSERT" if action == "CREATE" else action, rrset)
        for action, rrset in changes
        if action == "CREATE" or rrset.key not in written
    ]


def _targets_first(sets: list[RecordSet]) -> list[RecordSet]:
    depths = alias_depths(sets)
    return sorted(sets, key=lambda rrset: depths.get(rrset.name_and_type, 0))


def alias_depths(sets: Iterable[RecordSet]) -> dict[tuple[str, str], int]:
    """For each name and type with aliases, the length of the longest chain that it starts."""
    targets: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    for rrset in sets:
        if rrset.alias:
            targets[rrset.name_and_type].add((rrset.alias.name, rrset.type))
    depths: dict[tuple[str, str], int] = {}
    for start in _loops_last(targets) if targets else ():
        if start in targets:
            depths[start] = 1 + max(depths.get(end, 0) for end in targets[start])
    return depths


def _loops_last(targets: Mapping[T, set[T]]) -> list[T]:
    """A loop is refused, so the order within it does not matter."""
    sorter, order = TopologicalSorter(targets), list[T]()
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*order, *targets]))


def ordered(groups: Sequence[Unit]) -> list[Unit]:
    """Writes before deletes, with each alias written after its target and deleted before it."""
    edits = [edit for unit in groups for edit in unit]
    coming = alias_depths(edit.new for edit in edits if edit.new)
    going = alias_depths(old for edit in edits for old in edit.old)

    def place(unit: Unit) -> tuple[bool, int, str]:
        name = min((each.name for edit in unit for each in edit.sets), default="")
        if writes := [coming.get(edit.new.name_and_type, 0) for edit in unit if edit.new]:
            return False, max(writes), name
        return (
            True,
            -max((going.get(old.name_and_type, 0) for edit in unit for old in edit.old), default=0),
            name,
        )

    return sorted(groups, key=place)


def size(edits: Iterable[Edit]) -> tuple[int, int]:
    """In elements and in characters, as Route 53 counts them."""
    sets = [rrset for side in net(edits) for rrset in side.values()]
    return sum(len(rrset.values) or 1 for rrset in sets), sum(len(v) for rrset in sets for v in rrset.values)


def fits(elements: int, characters: int) -> bool:
    return elements <= MAX_ELEMENTS and characters <= MAX_CHARACTERS


def pack(groups: Iterable[T], edits: Callable[[T], Unit]) -> list[list[T]]:
    """Fills each request in order. A unit too large for any gets one of its own."""
    batches: list[list[T]] = []
    elements = characters = 0
    for unit in groups:
        more_elements, more_characters = size(edits(unit))
        elements, characters = elements + more_elements, characters + more_characters
        if not batches or not fits(elements, characters):
            batches.append([])
            elements, characters = more_elements, more_characters
        batches[-1].append(unit)
    return batches
