"""No record outlives its target: it is moved or deleted first. Records and targets are matched by value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.target_types import HOLDS, TARGET_TYPES, named_by_check, named_by_host, normal_form, texts_at
from trueup.config.addresses import Address, ResourceAddress
from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.pointers import ADDRESSES, pointers
from trueup.dns.recordset import PENDING, RecordSet
from trueup.dns.rules import spf
from trueup.dns.rules.example import Example
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.waits import Harm, Reason, Waits
from trueup.providers.changes import Action, Change, Half, Point, Review, delete_of, write_of

_ADDRESS = """resource "aws_eip" "web" {
  domain = "vpc"
}

resource "aws_route53_record" "web" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "web"
  type    = "A"
  ttl     = 300
  records = [aws_eip.web.public_ip]
}
"""
TARGET_OUTAGE = Rule(
    "target-outage",
    "warning",
    "A target goes before its record can move",
    "The plan deletes what a record points at before the record's new target exists. The record stays "
    "meanwhile, as resolvers would cache a missing name for longer.",
    Example(blocks=_ADDRESS, applied_blocks=_ADDRESS, flags=["-replace=aws_eip.web"]),
)
_MOST_NAMES = 5  # that a message lists


class Part(NamedTuple):
    """What a target needs in order to answer, and is deleted before it."""

    resource: Change
    in_the_way: Sequence[tuple[Change, Change]]  # as in `Target`


class Target(NamedTuple):
    """What a value names, and the plan gives up."""

    resource: Change
    values: Set[str]  # as `mentions` gives them
    successors: Sequence[Change] = ()  # those that can be made only once it is gone
    returns: bool = False  # its successor has the same values
    # It, or what would be kept with it, each with a write that wants what that one holds.
    in_the_way: Sequence[tuple[Change, Change]] = ()
    kept: Set[str] = frozenset()  # those of its values that are not given up, as another object has them
    interrupted: Set[str] = frozenset()  # those among the `kept` whose next object is made after it goes
    private: Set[str] = frozenset()  # those that need not be unique
    parts: Sequence[Part] = ()
    mover: Change | None = None  # where the object stays, the change that takes the values from it
    reasons: Set[str] = frozenset()  # as in `Move`

    @property
    def end(self) -> Half:
        change = self.mover or self.resource
        return Half(change.address, change.deletes)


class Use(NamedTuple):
    """A set that names a target."""

    target: Target
    zone: ZoneChange
    rrset: RecordSet
    change: RecordChange | None

    @property
    def owner(self) -> Address | None:
        return self.zone.before.owners.get(self.rrset.key) or (self.change.owner if self.change else None)

    @property
    def values(self) -> Set[str]:
        """Those of the target that it names."""
        return {value for value in mentions(self.rrset, self.zone) if value in self.target.values}

    @property
    def is_given_up(self) -> bool:
        return not (self.target.returns or self.values <= self.target.kept)

    @property
    def is_interrupted(self) -> bool:
        return not self.target.interrupted.isdisjoint(self.values)

    @property
    def stays(self) -> bool:
        """Whether it names the target afterwards too."""
        after = self.change.after if self.change else None if self.zone.is_deleted else self.rrset
        return after is not None and not self.target.values.isdisjoint(mentions(after, self.zone))


def server_of(zone_name: str, server: str) -> str:
    """Zones share servers, so a server is a target only together with a name."""
    return f"{zone_name} NS {server}"


def signing_of(zone_name: str) -> str:
    return f"{zone_name} DS"


def mentions(rrset: RecordSet, zone: ZoneChange) -> Iterator[str]:
    values = [value for value in rrset.values if value != PENDING]
    if rrset.type == "NS" and rrset.name != zone.before.name:
        yield from (server_of(rrset.name, names.canonical(value)) for value in values)
    elif rrset.type == "DS":
        yield signing_of(rrset.name)
        yield from map(str.lower, values)
    elif rrset.type in ADDRESSES:
        yield from map(normal_form, values)
    elif rrset.type == "CNAME":
        yield from (target for host in values for target in named_by_host(host, rrset.name))
    else:
        yield from (normal_form(pointer.name) for pointer in pointers(zone.before, rrset))
        if rrset.type in ("SPF", "TXT"):
            yield from map(normal_form, spf.senders(rrset))
    if rrset.alias:
        yield from named_by_host(rrset.alias.name, rrset.name)
    if rrset.health_check:
        yield named_by_check(rrset.health_check)


def uses(changes: ChangeSet, targets: Sequence[Target]) -> Iterator[Use]:
    """The sets that name them before the plan."""
    return _uses(changes.zones, targets, is_after=False)


def uses_after(changes: ChangeSet, targets: Sequence[Target]) -> Iterator[Use]:
    return _uses((zone for zone in changes.zones if not zone.is_deleted), targets, is_after=True)


def _uses(zones: Iterable[ZoneChange], targets: Sequence[Target], *, is_after: bool) -> Iterator[Use]:
    by_value = defaultdict(list)
    for index, target in enumerate(targets):
        for value in target.values:
            by_value[value].append(index)
    if not by_value:
        return
    for zone in zones:
        changed = ((change.after if is_after else change.before, change) for change in zone.records)
        for rrset, change in (*changed, *((rrset, None) for rrset in zone.untouched)):
            if rrset:
                named = {index for value in mentions(rrset, zone) for index in by_value.get(value, ())}
                yield from (Use(targets[index], zone, rrset, change) for index in sorted(named))


def order_targets(
    steps: PlanSteps, used: Sequence[Use], deferred: Sequence[ResourceAddress], waits: Waits, review: Review
) -> list[Finding]:
    """Gives what the plan must say of the targets that lose a part at once."""
    findings, followers = [], _Followers(steps.changes)
    for use in used:
        target = use.target
        harm = partial(_target_outage, use, followers) if use.is_given_up or use.is_interrupted else None
        if target.successors and (target.returns or use.change):
            _withdraw(steps, use, waits, review)
        elif use.change and not use.stays:
            leaving = steps.of_record(use.change)
            # For a record that follows this move, the reason that the plan shows is enough.
            follows = steps.resources[leaving.address].follows if target.mover and use.change.after else ()
            if target.reasons.isdisjoint(follows):
                _outlive(target, leaving, harm, waits)
            if harm and any(part.in_the_way for part in target.parts):
                findings.append(harm())
        elif use.owner and use.owner.resource in deferred and target.resource.action is Action.DELETE:
            _outlive(target, use.owner.resource, harm, waits)
        elif harm and use.is_interrupted:
            make_way(target, waits)
            findings.append(harm())
    return findings


def note_sources(steps: PlanSteps, used: Iterable[Use], review: Review) -> None:
    """A failed apply and an undo find a record's target by its dependencies, which a typed value lacks."""
    for use in used:
        if use.change and use.target.resource.address.type in TARGET_TYPES:
            holders = steps.holders(use.zone, use.rrset.key)
            review.used += ((holder.address, use.target.resource.address.resource) for holder in holders)


def make_way(target: Target, waits: Waits) -> None:
    """A write that wants what the target holds gets it, even if the record cannot leave first."""
    for holder, wanting in target.in_the_way:
        waits.add(write_of(wanting), delete_of(holder))


def _outlive(target: Target, leaving: Point, harm: Harm | None, waits: Waits) -> None:
    """It yields to what Route 53 or a create needs first, as a late delete must not wedge the apply."""
    make_way(target, waits)
    waits.add(target.end, leaving, Reason(harm, may_yield=True))
    if target.resource.action is Action.DELETE:
        for part in target.parts:
            if not part.in_the_way:
                waits.add(delete_of(part.resource), leaving, Reason(may_yield=True))


class _Followers:
    """The names that lead to another through CNAMEs and aliases, before the plan."""

    def __init__(self, changes: ChangeSet) -> None:
        self._changes = changes

    @cached_property
    def _direct(self) -> dict[str, list[str]]:
        direct = defaultdict(list)
        for zone in self._changes.zones:
            for rrset in (*zone.untouched, *(c.before for c in zone.records if c.before and c.after)):
                if rrset.alias or rrset.type == "CNAME":
                    for pointer in pointers(zone.before, rrset):
                        direct[pointer.name].append(rrset.name)
        return direct

    def of(self, name: str) -> Iterator[str]:
        seen, reached = {name}, [name]
        for current in reached:
            for follower in self._direct.get(current, ()):
                if follower not in seen:
                    seen.add(follower)
                    reached.append(follower)
                    yield follower


def _target_outage(use: Use, followers: _Followers) -> Finding:
    resource = use.target.resource
    early = (part.resource for part in use.target.parts if part.in_the_way and not use.target.in_the_way)
    fate = "loses its address" if use.target.mover else "is deleted"
    detail = f"{next(early, resource).address} {fate} before {use.rrset} can leave it, "
    detail += "so that name is down meanwhile."
    if others := [names.to_text(name) for name in islice(followers.of(use.rrset.name), _MOST_NAMES + 1)]:
        more = " and more" if len(others) > _MOST_NAMES else ""
        detail += f" So is what leads to it: {', '.join(sorted(others[:_MOST_NAMES]))}{more}."
    detail += f"\n{_way_out(use.target)}"
    return TARGET_OUTAGE.finding(detail).about(use.zone.before, use.rrset.key, resource.address)


def _way_out(target: Target) -> str:
    resource = target.resource
    if rivals := [*target.in_the_way, *(pair for part in target.parts for pair in part.in_the_way)]:
        holder, wanting = rivals[0]
        return (
            f"Its delete cannot wait, as {wanting.address} needs a name, an address or an attachment that "
            f"{holder.address} holds. To keep it answering, give the new object its own."
        )
    if target.mover:
        return "Move the record in one apply, and change the address in the next."
    if resource.action is not Action.REPLACE or resource.create_before_destroy:
        return "Move the record in one apply, and delete the old target in the next."
    shared = [
        path
        for path in HOLDS.get(resource.address.type, ())
        if not set(texts_at(resource.before, path)).isdisjoint(texts_at(resource.config, path))
    ]
    way_out = "To keep it answering, set create_before_destroy = true in that resource's lifecycle block"
    return f"{way_out}, and give the new one another {' and '.join(shared)}." if shared else f"{way_out}."


def _withdraw(steps: PlanSteps, use: Use, waits: Waits, review: Review) -> None:
    """Deletes the record ahead of its target. What takes its place is written after the successor."""
    writer = steps.resources.get(use.owner) if use.owner else None
    for holder in steps.holders(use.zone, use.rrset.key):
        if holder.action in (Action.UPDATE, Action.NO_OP):
            review.replace.add(holder.address)
        review.apart.add(delete_of(holder))
        waits.add(use.target.end, delete_of(holder))
        if writer:
            waits.add(write_of(writer), delete_of(holder))
    if writer:
        for successor in use.target.successors:
            waits.add(write_of(writer), write_of(successor))
        if isinstance(writer.note, RecordNote):
            writer.note.takes_over = None  # it will find the place empty
