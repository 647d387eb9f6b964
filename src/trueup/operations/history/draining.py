"""What an undo leaves in caches, and the records that it must not delete yet for that."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from trueup.dns.changes import ChangeSet, RecordChange
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.undo import DRAINING
from trueup.dns_plan.ordering.cache_times import cache_times
from trueup.dns_plan.ordering.drains import removed_records
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.durations import moment_text
from trueup.operations.history.restorations import unmanaged_address
from trueup.operations.history.runs import DnsRun, Place
from trueup.state.caches import Caches, Expiry, read_caches
from trueup.state.model import State
from trueup.values.text import one_line


class UndoCaches:
    def __init__(self, changes: ChangeSet, state: State) -> None:
        self._changes, self._now = changes, int(time.time())
        self._caches = read_caches(state, self._now)
        zones = [replace(zone, records=list(map(_with_owner, zone.records))) for zone in changes.zones]
        steps = PlanSteps(replace(changes, zones=zones), [])
        self.times = cache_times(steps, self._caches, state.objects)

    def draining(self) -> dict[Place, Expiry]:
        """The sets to be deleted that a cached answer may lead to, each with the time when that ends."""
        caches, never = Caches(dict(self._caches.expiries)), Expiry(0, "")
        for each in self.times:
            caches.extend(each.key, each.until(self._now), str(each.step.address), each.is_sensitive)
        places = {}
        for zone in self._changes.zones:
            going = {change.key: change.rrset for change in zone.records if change.after is None}
            waiting = [
                (change.rrset, end)
                for change, keys in removed_records(zone)
                if (end := max(caches.expiries.get(key, never) for key in keys)).until > self._now
            ]
            for rrset, end in waiting:  # it grows, as an alias that stays needs its target
                if going.pop(rrset.key, None):
                    places[zone.before.id, rrset.key] = end
                    if rrset.alias and zone.before.alias_target(rrset):
                        waiting += [(each, end) for each in going.values() if each.name == rrset.alias.name]
        return places

    def findings(self, draining: Mapping[Place, Expiry], run: DnsRun, name: str) -> Iterator[Finding]:
        for zone, change in self._changes.records():
            if expiry := draining.get((zone.before.id, change.key)):
                detail = (
                    f"{one_line(str(change.rrset))} is not deleted yet, as cached answers may lead to it "
                    f"until {moment_text(expiry.shown_until)}.\nAfter that, apply the reverted files, or run "
                    f"{undo_again(run, name)}. To delete it at once, add -drain=off."
                )
                yield DRAINING.finding(detail).about(zone.before, change.key)


def undo_again(run: DnsRun, name: str) -> str:
    """The command, for a message. The name is not repeated, as it may be sensitive."""
    return f'"trueup undo {run.stamp.id}"' + (" with the same -name" if name else "")


def _with_owner(change: RecordChange) -> RecordChange:
    return change if change.owner else change._replace(owner=unmanaged_address(change.key))
