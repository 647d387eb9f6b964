"""The objects of other providers that a plan deletes, replaces or moves, as targets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Set

from trueup.aws.target_types import TARGET_TYPES, target_values, texts_at, values_at
from trueup.config.addresses import Address
from trueup.dns_plan.ordering.late_deletes import LateDeletes
from trueup.dns_plan.ordering.targets import Part, Target
from trueup.dns_plan.reviewer import going_values, is_dns, moved_values
from trueup.providers.changes import Action, Change, WholePlan


def object_targets(plan: WholePlan) -> list[Target]:
    going = {change: values for change in plan.changes if (values := going_values(change))}
    moves = [(move, values) for move in plan.moves if (values := moved_values(move))]
    if not (going or moves):
        return []
    survivors, late = _Survivors(plan, going), LateDeletes(plan)
    targets = [
        Target(
            change,
            values,
            kept=survivors.kept(change, values),
            interrupted=survivors.interrupted(change, values),
            private=_private_values(change),
            in_the_way=late.in_the_way(change),
            parts=[Part(part, late.in_the_way(part)) for part in late.parts(change)],
        )
        for change, values in going.items()
    ]
    taken = {value for target in targets for value in target.values - target.kept}
    for (writer, moved, _, reasons), values in moves:
        if moved not in going and (values := values - taken):
            kept = survivors.kept(moved, values)
            targets.append(Target(moved, values, kept=kept, mover=writer, reasons=reasons))
    return targets


def _private_values(change: Change) -> Set[str]:
    row = TARGET_TYPES.get(change.address.type)
    return values_at(row, change.before, row.private) if row and change.before else frozenset()


class _Survivors:
    """Which objects have each value after the plan."""

    def __init__(self, plan: WholePlan, going: dict[Change, Set[str]]) -> None:
        self._holders: dict[str, list[Change]] = defaultdict(list)
        self._borrowed: set[str] = set()
        self._names: set[tuple[str, str]] = set()
        self._owned = {value for change, values in going.items() if _owns(change) for value in values}
        moved: dict[Address, set[str]] = defaultdict(set)
        for move in plan.moves:
            moved[move.target.address] |= moved_values(move)
        types = {change.address.type for change in going} | TARGET_TYPES.keys()
        for change in (*plan.changes, *plan.unplanned):
            if change.address.type in types and not is_dns(change):
                self._note(change, moved.get(change.address, frozenset()))

    def _note(self, change: Change, moved: Set[str]) -> None:
        type, row = change.address.type, TARGET_TYPES.get(change.address.type)
        if row and row.borrows:
            self._borrowed |= values_at(row, change.before, row.attributes) if change.before else set()
        elif change.address.mode == "data":
            # It may show what the plan is about to delete, so it is proof only that an address is elastic.
            if row and row.owns and change.after:
                self._borrowed |= target_values(type, change.schema, change.after)
        elif value := (change.after if change.writes else None if change.deletes else change.before):
            for held in target_values(type, change.schema, value) - moved:
                self._holders[held].append(change)
            if row and row.named_by:
                self._names.update((type, name) for name in texts_at(value, row.named_by))

    def kept(self, change: Change, values: Set[str]) -> Set[str]:
        """Those of an object's values that outlast it."""
        type, row = change.address.type, TARGET_TYPES.get(change.address.type)
        if (row and row.borrows) or self._has_namesake(change):
            return values
        if _owns(change):
            return {
                v for v in values if any(other.address.type == type for other in self._holders.get(v, ()))
            }
        # Where its owner goes too, it is that one which gives the value up.
        return {v for v in values if v in self._holders or v in self._borrowed or v in self._owned}

    def interrupted(self, change: Change, values: Set[str]) -> Set[str]:
        """Those that return with an object which is yet to be made, as a bucket's name does."""
        if self._has_namesake(change):
            return values
        return {
            value
            for value in values - self._borrowed
            if value in self._holders and all(map(_is_made, self._holders[value]))
        }

    def _has_namesake(self, change: Change) -> bool:
        type, row = change.address.type, TARGET_TYPES.get(change.address.type)
        own_names = texts_at(change.before, row.named_by) if row and row.named_by else ()
        return any((type, name) in self._names for name in own_names)


def _is_made(change: Change) -> bool:
    return change.action in (Action.CREATE, Action.REPLACE)


def _owns(change: Change) -> bool:
    row = TARGET_TYPES.get(change.address.type)
    return bool(row and row.owns)
