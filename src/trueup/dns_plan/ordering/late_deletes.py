"""Which deletes can wait for a record to move, without keeping a create from what it needs."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from ipaddress import ip_network
from itertools import product

from trueup.aws.target_types import HOLDS, NAMING_ARGUMENTS, texts_at
from trueup.dns_plan.reviewer import is_dns
from trueup.providers.changes import Action, Change, WholePlan
from trueup.values.model import Object

_GLOBAL_KINDS = ("bucket", "domain name")  # these are unique across regions


class LateDeletes:
    def __init__(self, plan: WholePlan) -> None:
        self._plan = plan
        self._going: dict[str, list[Change]] = defaultdict(list)  # by resource
        # By a resource that it depends on and a value that it has, as only an id tells the instance.
        self._attached: dict[tuple[str, str], list[Change]] = defaultdict(list)
        self._rivals: dict[str, list[tuple[Change, Change]]] = {}
        for change in plan.changes:
            if change.deletes and not (change.keep_old or is_dns(change)):
                self._going[str(change.address.resource)].append(change)
                if change.action is Action.DELETE and change.before:
                    texts = {value for value in change.before.values() if isinstance(value, str)}
                    for key in product(plan.dependencies(change.address), texts):
                        self._attached[key].append(change)

    def in_the_way(self, change: Change) -> list[tuple[Change, Change]]:
        """It, or what would be kept with it, each with a write that wants what that one holds."""
        kept_with = (name for name in self._plan.dependencies(change.address) if name in self._going)
        return [*self._rivals_of(change), *(pair for name in kept_with for pair in self._rivals_in(name))]

    def parts(self, change: Change) -> list[Change]:
        """What is attached to it and goes with it, such as a load balancer's listener."""
        assert change.before is not None
        ids = (id for name in ("id", "arn") for id in texts_at(change.before, name))
        attached = (part for id in ids for part in self._attached.get((str(change.address.resource), id), ()))
        return list(dict.fromkeys(attached))

    def _rivals_in(self, resource: str) -> list[tuple[Change, Change]]:
        if resource not in self._rivals:
            self._rivals[resource] = [
                pair for going in self._going[resource] for pair in self._rivals_of(going)
            ]
        return self._rivals[resource]

    def _rivals_of(self, going: Change) -> list[tuple[Change, Change]]:
        """Its own successor does not count, as the order of a replacement is kept anyway."""
        return [
            (going, other)
            for kind, held in sorted(_holdings(going.address.type, going.before))
            for other in self._wanting(kind, held)
            if other is not going and _share_a_place(kind, going, other)
        ]

    def _wanting(self, kind: str, held: str) -> list[Change]:
        by_value = self._wanted.get(kind, {})
        if kind == "network":
            return [other for text, others in by_value.items() if _overlap(text, held) for other in others]
        return by_value.get(held, [])

    @cached_property
    def _wanted(self) -> dict[str, dict[str, list[Change]]]:
        wanted: dict[str, dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
        for change in self._plan.changes:
            if change.writes and not is_dns(change):
                had = _holdings(
                    change.address.type, change.before if change.action is Action.UPDATE else None
                )
                for kind, text in _holdings(change.address.type, change.config) - had:
                    wanted[kind][text].append(change)
        return wanted


def _holdings(type: str, value: Object | None) -> set[tuple[str, str]]:
    type = type.replace("aws_alb_", "aws_lb_")
    kinds = {**{name: f"{type}.{name}" for name in NAMING_ARGUMENTS}, **HOLDS.get(type, {})}
    return {(kind, text.lower()) for path, kind in kinds.items() for text in texts_at(value, path)}


def _share_a_place(kind: str, going: Change, other: Change) -> bool:
    """Most names are unique only in a region, and networks and security groups only in a VPC."""
    assert going.before is not None and other.after is not None
    old, new = going.before.get("region"), other.after.get("region")
    if kind not in _GLOBAL_KINDS and isinstance(old, str) and isinstance(new, str) and old != new:
        return False
    if going.address.type in ("aws_security_group", "aws_subnet") and other.config:
        return other.config.get("vpc_id") in (None, going.before.get("vpc_id"))
    return True


def _overlap(one: str, other: str) -> bool:
    try:
        return ip_network(one, strict=False).overlaps(ip_network(other, strict=False))
    except (TypeError, ValueError):
        return False
