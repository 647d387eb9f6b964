"""Which of a run's record sets cannot go back, and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from trueup.aws.route53 import batching
from trueup.aws.route53.rules import conflicts
from trueup.config.addresses import ResourceAddress
from trueup.dns import names
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns.pointers import pointers
from trueup.dns.recordset import RecordKey, RecordSet, same
from trueup.dns.rules import undo as rules
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone
from trueup.operations.history.gone_targets import GoneTargets
from trueup.operations.history.ownership import Ownership
from trueup.operations.history.runs import DnsRun, Place
from trueup.state.model import State
from trueup.values.text import one_line


class Obstacles:
    def __init__(
        self, run: DnsRun, zones: Mapping[str, Zone], ownership: Ownership, settings: Settings, name: str
    ) -> None:
        """`zones` are as they are now, without those that are gone. With a `name`, all others stay."""
        self._run, self._zones, self._ownership = run, zones, ownership
        self._settings = settings
        self._past = {(zone.before.id, change.key): change for zone, change in run.changes.records()}
        for place in run.handovers:
            if rrset := self._present(place):
                self._past[place] = RecordChange(rrset, rrset)
        self._stuck = {place for place in self._past if place[0] not in zones}
        gone = (zone for zone in run.changes.zones if zone.before.id not in zones)
        if name:
            self._stuck |= {place for place in self._past if place[1][0] != name}
            gone = (zone for zone in gone if any(change.rrset.name == name for change in zone.records))
        self.findings = [_zone_is_gone(run, zone) for zone in gone if zone.records or zone.is_deleted]

    def going_back(self) -> dict[Place, RecordChange]:
        """For each place with no obstacle, the change from what is there now to what was before the run."""
        return {
            place: RecordChange(self._present(place), past.before)
            for place, past in self._past.items()
            if place not in self._stuck
        }

    def find(self, state: State, protected: Collection[ResourceAddress], gone: GoneTargets) -> None:
        self._find_heirs_of_destroyed_zones()
        self._find_later_edits()
        self._find_later_moves(state)
        self._find_protected(protected)
        self._find_gone_targets(gone)
        groups = list(self._groups())
        while True:  # one that stays may be in the way of another
            count = len(self._stuck)
            for group in groups:
                self._keep_together(group)
            self._find_conflicts()
            if len(self._stuck) == count:
                return

    def _present(self, place: Place) -> RecordSet | None:
        zone = self._zones.get(place[0])
        return zone.get(place[1]) if zone else None

    def _needs_write(self, place: Place) -> bool:
        return place in self._past and not same(self._present(place), self._past[place].before)

    def _leave(self, place: Place, rule: Rule, why: str) -> None:
        if place not in self._stuck:
            self._stuck.add(place)
            finding = rule.finding(f"{one_line(str(self._past[place].rrset))} is not put back. {why}")
            self.findings.append(finding.about(self._zones[place[0]], place[1]))

    def _find_heirs_of_destroyed_zones(self) -> None:
        destroyed = {zone.name for zone in self._run.deleted_zones if zone.id not in self._zones}
        why = "It took over from a zone that the run destroyed, or pointed at it."
        for place in self.going_back():
            zone, name = self._zones[place[0]], place[1][0]
            if not destroyed.isdisjoint([zone.name, *names.ancestors(name, zone.name)]):
                self._leave(place, rules.BLOCKED, why)

    def _find_later_edits(self) -> None:
        for place, change in self.going_back().items():
            if self._needs_write(place) and not same(change.before, self._past[place].after):
                why = f"Someone has {'changed' if change.before else 'deleted'} it since."
                self._leave(place, rules.CHANGED_SINCE, why)

    def _find_later_moves(self, state: State) -> None:
        """The set would come back with no resource to have it, so no apply would ever delete it."""
        for address, old, new in self._ownership.untraced():
            has_moved_on = address in state.objects or (new is not None and self._present(new) is None)
            if has_moved_on and self._needs_write(old):
                why = f"It was that of {address}, which has been changed since. Undo the later run first."
                self._leave(old, rules.CHANGED_SINCE, why)

    def _find_protected(self, protected: Collection[ResourceAddress]) -> None:
        olds = self._ownership.olds
        for place, change in self.going_back().items():
            for holder in self._ownership.holders(place):
                is_destroyed = change.after is None or (holder in olds and olds[holder] is None)
                if change.before and is_destroyed and holder.resource in protected:
                    why = (
                        f"{holder} has lifecycle.prevent_destroy set, or destroy = false. "
                        "Turn that off, and undo again."
                    )
                    self._leave(place, rules.PROTECTED, why)

    def _find_gone_targets(self, gone: GoneTargets) -> None:
        left = []
        for place, change in self.going_back().items():
            if self._needs_write(place) and (why := gone.why(place, change)):
                self._leave(place, rules.TARGET_GONE, why)
                left.append(place)
        if left:
            self._keep_answering(left)

    def _keep_answering(self, left: list[Place]) -> None:
        """Nothing goes back to a name that stays missing, and what a set that stays points at is kept."""
        leading_to, deleted_at = defaultdict(list), defaultdict(list)
        for place, change in self.going_back().items():
            if change.after is None:
                deleted_at[place[1][0]].append(place)
            elif self._needs_write(place):
                for pointer in pointers(self._zones[place[0]], change.after):
                    leading_to[pointer.name].append(place)
        for place in left:  # it grows
            zone, name, present = self._zones[place[0]], place[1][0], self._present(place)
            hosts = [pointer.name for pointer in pointers(zone, present)] if present else []
            needed = [other for host in hosts for other in deleted_at.pop(host, ())]
            for other in (*needed, *(() if zone.at(name) else leading_to.pop(name, ()))):
                why = "It leads to a record that cannot go back, or such a record leads to it."
                self._leave(other, rules.BLOCKED, why)
                left.append(other)

    def _groups(self) -> Iterator[list[Place]]:
        """The places that can only go back together."""
        edits = defaultdict(list)
        for zone, past in self._run.changes.records():
            edit = batching.Edit((zone.before.id, past.key), (past.after,) if past.after else (), past.before)
            edits[zone.before.id].append(edit)
        for in_zone in edits.values():
            for unit in batching.units(in_zone):
                yield [edit.owner for edit in unit]
        for move in self._ownership.moves():
            yield [place for place in move if place in self._past]

    def _keep_together(self, group: list[Place]) -> None:
        culprit = next((place for place in group if place in self._stuck), None)
        if culprit is None:
            return
        zone, other = self._zones.get(culprit[0]), "another record"
        if zone is None:
            other = "a record of a zone that is gone"
        elif not (zone.sensitive or culprit[1] in zone.sensitive_records):
            other = one_line(str(self._past[culprit].rrset))
        for place in group:
            self._leave(place, rules.BLOCKED, f"It can only go back together with {other}.")

    def _find_conflicts(self) -> None:
        """Route 53 would refuse these beside what the zone has gained or lost since."""
        edits: dict[str, dict[RecordKey, RecordSet | None]] = defaultdict(dict)
        for (zone_id, key), change in self.going_back().items():
            if not same(change.before, change.after):
                edits[zone_id][key] = change.after
        for zone_id, in_zone in edits.items():
            before = self._zones[zone_id]
            after = before.edited(in_zone)
            for rrset in filter(None, in_zone.values()):
                for problem in conflicts.problems(rrset, before, after):
                    if why := self._refusal(problem.finding.about(after, rrset.key)):
                        self._leave((zone_id, rrset.key), rules.BLOCKED, why)

    def _refusal(self, finding: Finding) -> str:
        """What an error says. Nothing for a warning, or where the team has lowered or ignored its rule."""
        if not finding.is_error:
            return ""
        report = Report(self._settings._replace(strict=False), [finding], list(self._zones.values()))
        return next((graded.detail.partition("\n")[0] for graded in report.findings if graded.is_error), "")


def _zone_is_gone(run: DnsRun, change: ZoneChange) -> Finding:
    zone, name = change.before, names.to_text(change.before.name)
    if change.is_deleted:
        detail = (
            f"{name} is not made again, as a new zone would have other name servers. "
            "For its records as a zone file, run:\n"
            f"  trueup export -run={run.stamp.id} {name if 'id' in zone.sensitive else zone.id}"
        )
        return rules.ZONE_DESTROYED.finding(detail).about(zone)
    label = name if "id" in zone.sensitive else f"{zone.id}, {name}"
    return rules.ZONE_MISSING.finding(f"This account has no zone {label}. Check the credentials.").about(zone)
