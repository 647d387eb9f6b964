"""The timeline of a plan: what switches now, what goes when, and from when no one gets an old answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.recordset import PENDING, RecordSet, of_type
from trueup.dns.rules import weights
from trueup.dns_plan.build import build
from trueup.dns_plan.cutover import Cutover, Lifetime, is_ttl_only, longest
from trueup.durations import moment_text
from trueup.engine.plans.model import Plan
from trueup.render.dns.durations import duration, lifetime_text, span_text
from trueup.render.dns.parts import Parts, safe
from trueup.secrets import HIDDEN
from trueup.state.caches import read_caches
from trueup.values.text import go_quote

_NAMED = 3
_SHORT_TTL = 300  # no TTL up to this is worth a further apply to lower it
# The keys are the `event` of the JSON form.
_EVENTS = {
    "switch": "switch {}",
    "delete": "take down the old {}; the apply waits for that",
    "later_apply": "a later apply can take down the old {}; this one does not wait so long",
    "unreached": "cached clients stop reaching the old {}, which Terraform takes down at once",
    "lower_ttl": "every resolver has the lower TTL of {}",
    "visible": "every resolver finds {}",
    "settled": "no one gets an old answer",
}


class Moment(NamedTuple):
    event: str
    subjects: Sequence[str]
    after: Lifetime | None = None  # None for what happens at once


def plan_cutover(plan: Plan) -> Cutover:
    # The plan's time is rounded down, and the times in the state are rounded up.
    now = int(datetime.fromisoformat(plan.time).timestamp()) + 1
    return Cutover(
        build(plan.changes, plan.drift),
        now,
        read_caches(plan.prior, now),
        plan.cache_times,
        plan.drains,
        plan.absence_times,
        plan.drain_limit,
    )


class TimelineView:
    """Empty unless an answer changes or something waits for caches: the zones' own lines say the rest."""

    def __init__(self, cutover: Cutover) -> None:
        self._cutover = cutover
        changes = [(zone, change) for zone, change in cutover.changes.records() if not zone.is_deleted]
        self._changes = [(zone, change) for zone, change in changes if not is_ttl_only(change)]
        self._switches = [(z, c) for z, c in self._changes if c.after and cutover.replaced(z, c)]
        self._lowered = [(z, c) for z, c in changes if is_ttl_only(c) and self._is_lowered(z, c)]

    def lines(self) -> list[str]:
        rows = [
            (self._when(moment), _EVENTS[moment.event].format(_some(moment.subjects)) + self._unless(moment))
            for moment in self._moments()
        ]
        width = max((len(when) for when, _ in rows), default=0)
        return [*(f"{when:{width}}  {what}" for when, what in rows), *self._shares(), *self._advice()]

    def to_json(self) -> dict[str, Any]:
        events = [
            {
                "event": moment.event,
                "subjects": list(moment.subjects),
                "after_seconds": None if self._is_untold(moment) else self._seconds(moment),
                "or_after": list(moment.after.untold if moment.after else ()),
            }
            for moment in self._moments()
        ]
        return {"events": events, "shares": list(self._shares()), "advice": list(self._advice())}

    def _moments(self) -> list[Moment]:
        cutover = self._cutover
        moments = [Moment("switch", self._names(self._switches))] if self._switches else []
        moments += self._deletes()
        if moments:
            new = [(z, c) for z, c in self._changes if not (z.is_new or cutover.replaced(z, c))]
            if new:
                absence = longest([cutover.absence(zone) for zone in {zone for zone, _ in new}])
                moments.append(Moment("visible", self._names(new), absence))
            lifetimes = [self._old_answers(self._changes), *(m.after for m in moments if m.after)]
            moments.append(Moment("settled", [], longest(lifetimes)))
        if self._lowered:
            moments.append(Moment("lower_ttl", self._names(self._lowered), self._old_answers(self._lowered)))
        return moments if cutover.has_sensitive_ttl else sorted(moments, key=self._seconds)

    def _deletes(self) -> Iterator[Moment]:
        cutover, subjects = self._cutover, defaultdict(set)
        for drain in cutover.drains:
            lifetime, address = cutover.until_unused(drain), safe(str(drain.step.address))
            event = "delete" if cutover.seconds(lifetime) <= (cutover.limit or 0) else "later_apply"
            subjects[event if cutover.is_drained else "unreached", lifetime].add(address)
        return (Moment(event, sorted(own), lifetime) for (event, lifetime), own in subjects.items())

    def _old_answers(self, changes: Iterable[tuple[ZoneChange, RecordChange]]) -> Lifetime:
        return longest([self._cutover.old_answers(zone, change) for zone, change in changes])

    def _seconds(self, moment: Moment) -> int:
        return self._cutover.seconds(moment.after) if moment.after else 0

    def _is_untold(self, moment: Moment) -> bool:
        after = moment.after
        is_unseen = after and after.seconds is None and not after.longer_until
        return bool(after and (self._cutover.has_sensitive_ttl or is_unseen))

    def _when(self, moment: Moment) -> str:
        if moment.after is None:
            return "now"
        return "later" if self._is_untold(moment) else f"after {span_text(self._cutover, moment.after)}"

    def _unless(self, moment: Moment) -> str:
        if moment.after and self._cutover.has_sensitive_ttl:
            return " (a TTL is sensitive)"
        untold = moment.after.untold if moment.after else ()
        return f" (also wait for {' and '.join(untold)})" if untold else ""

    def _advice(self) -> Iterator[str]:
        cutover, long, lately = self._cutover, [], []
        for zone, change in self._switches:
            lifetime = cutover.old_answers(zone, change)
            if change.before and not change.before.alias and change.before.type != "NS":
                if (lifetime.seconds or 0) > max(cutover.limit or 0, _SHORT_TTL):
                    long.append((zone, change))
                elif cutover.seconds(lifetime) > (lifetime.seconds or 0):
                    lately.append((zone, change))
        if long:
            worked = cutover.now + cutover.seconds(self._old_answers(long))
            yield (
                f"For a quicker switch, first apply only a lower TTL for {_some(self._names(long))}. "
                f"If you do so now, it will have worked from {moment_text(worked)}."
            )
        if lately:
            lifetime = self._old_answers(lately)
            yield (
                f"The TTL of {_some(self._names(lately))} was lowered lately. That will have worked from "
                f"{moment_text(lifetime.longer_until)}, and a switch then takes "
                f"{duration(lifetime.seconds or 0)}."
            )

    def _shares(self) -> Iterator[str]:
        groups = defaultdict(list)
        for zone, change in self._changes:
            if change.rrset.policy == "weighted" and change.is_placed:
                groups[zone, change.rrset.name_and_type].append(change)
        for (zone, (name, type)), changes in groups.items():
            before = of_type(self._cutover.at_hand(zone.before, name), type)
            sets = {rrset.key: rrset for rrset in before} | {change.key: change.after for change in changes}
            after = list(filter(None, sets.values()))
            if before and after and (text := self._shares_text(zone, before, after)):
                yield f"Traffic of {self._names([(zone, changes[0])])[0]}: {text}."

    def _shares_text(self, zone: ZoneChange, before: Sequence[RecordSet], after: Sequence[RecordSet]) -> str:
        if weights.are_sensitive(zone.before, [*before, *after]):
            return HIDDEN
        old, new = weights.shares(before), weights.shares(after)
        if old == new:
            return ""
        texts = []
        for id, rrset in sorted({s.set_id: s for s in (*before, *after) if s.policy == "weighted"}.items()):
            label = self._parts(zone, rrset).shown("set_id", PENDING if PENDING in id else go_quote(id))
            texts.append(f"{label} {_percent(old, id)} -> {_percent(new, id)}")
        return safe(", ".join(texts))

    def _is_lowered(self, zone: ZoneChange, change: RecordChange) -> bool:
        old, new = change.before, change.after
        is_sensitive = "ttl" in zone.before.sensitive_records.get(change.key, ())
        return bool(old and new and new.ttl is not None and new.ttl < (old.ttl or 0) and not is_sensitive)

    def _parts(self, zone: ZoneChange, rrset: RecordSet) -> Parts:
        return Parts(zone.before, rrset.key, self._cutover.changes.secret_names)

    def _names(self, changes: Iterable[tuple[ZoneChange, RecordChange]]) -> list[str]:
        shown = ((self._parts(zone, change.rrset), change.rrset) for zone, change in changes)
        return sorted({safe(f"{parts.name(s.name)} {parts.shown('type', s.type)}") for parts, s in shown})


def caching_lines(cutover: Cutover, zone: ZoneChange) -> Iterator[str]:
    """What stands under a zone's changes."""
    lifetime = longest([cutover.old_answers(zone, change) for change in zone.records])
    if text := lifetime_text(cutover, lifetime):
        is_longer = cutover.seconds(lifetime) > (lifetime.seconds or 0)
        yield f"Old answers may be cached for {text}{', as a TTL was lowered only lately' * is_longer}."
    is_read = zone.before.id in cutover.negative_ttls
    if is_read and not all(cutover.replaced(zone, change) for change in zone.records):
        absence = lifetime_text(cutover, cutover.absence(zone))
        yield f"That a new name was missing may be cached for {absence}."


def _some(subjects: Sequence[str]) -> str:
    more = f" and {len(subjects) - _NAMED:,} more" if len(subjects) > _NAMED else ""
    return ", ".join(subjects[:_NAMED]) + more


def _percent(shares: dict[str, Fraction] | None, id: str) -> str:
    return PENDING if shares is None else f"{float(shares.get(id, 0) * 100):.3g}%"
