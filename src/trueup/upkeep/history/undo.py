"""Works out what an undo can put back, given what the zones hold now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns import batching, names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.rules import conflicts
from trueup.aws.route53.rules.judge import judge_changes
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.rules.zone_states import Diff, Zone
from trueup.concurrency import map_or_raise
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Diagnostic, warning
from trueup.engine.engine import Engine
from trueup.state.model import State
from trueup.upkeep.history.runs import DnsRun, PastZone, SetChange
from trueup.upkeep.native import reach
from trueup.values.text import one_line


class Reversal(NamedTuple):
    """One set that can go back."""

    change: SetChange
    present: RecordSet | None
    provider: ProviderAddress  # the configuration that reaches its zone now

    @property
    def writes(self) -> bool:
        return not same(self.present, self.change.before)


@dataclass
class UndoPlan:
    run: DnsRun
    reversals: list[Reversal] = field(default_factory=list)
    left_alone: list[Diagnostic] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def plan_undo(engine: Engine, state: State, run: DnsRun, rules: Settings) -> UndoPlan:
    plan = UndoPlan(run)
    by_zone: dict[PastZone, list[SetChange]] = {zone: [] for zone in run.deleted_zones}
    for change in run.changes:
        by_zone.setdefault(change.zone, []).append(change)
    handed: dict[PastZone, list[RecordKey]] = defaultdict(list)
    for zone, key in run.handovers:
        by_zone.setdefault(zone, [])
        handed[zone].append(key)
    providers = {zone: engine.nearest_provider(zone.provider) for zone in by_zone}
    accounts = {provider: reach(engine, state, provider) for provider in set(providers.values())}

    def read(zone: PastZone) -> LiveZone | None:
        if live := accounts[providers[zone]].zones.find(zone.id):
            live.load(key[0] for key in [*(change.key for change in by_zone[zone]), *handed.get(zone, ())])
        return live

    zones = dict(zip(by_zone, map_or_raise(read, by_zone), strict=True))
    gone = [zone for zone, live in zones.items() if live is None]
    plan.left_alone += (_zone_is_gone(run, zone) for zone in gone)
    destroyed = [zone.name for zone in gone if zone in run.deleted_zones]
    judged = []
    for zone, live in zones.items():
        if live:
            reasons = _obstacles(live, by_zone[zone], destroyed)
            plan.left_alone += (_left_alone(change, why) for change, why in reasons.items())
            going = [Reversal(c, live.get(c.key), providers[zone]) for c in by_zone[zone] if c not in reasons]
            plan.reversals += going
            for found in filter(None, map(live.get, handed[zone])):  # only their owners go back
                same_set = SetChange(zone, found.key, found, found, request=0, is_confirmed=True)
                plan.reversals.append(Reversal(same_set, found, providers[zone]))
            diffs = [Diff(each.present, each.change.before) for each in going if each.writes]
            judged.append(
                Zone(
                    live.id,
                    live.name,
                    live.at_hand(),
                    diffs,
                    reader=live,
                    count=live.count,
                    is_private=live.private,
                )
            )
    plan.diagnostics += rules.graded(found.diagnostic for found in judge_changes(judged, rules.thresholds))
    return plan


def _obstacles(
    zone: LiveZone, changes: Sequence[SetChange], destroyed: Sequence[str]
) -> dict[SetChange, str]:
    """Why each set that cannot go back cannot."""
    reasons = {}
    for change in changes:
        present, name = zone.get(change.key), change.key[0]
        heirs = (old for old in destroyed if names.within(name, old) and names.within(old, zone.name))
        if old := next(heirs, None):
            reasons[change] = f"It took over from the zone {old[:-1]}, or pointed at it, and that is gone."
        elif not (same(present, change.after) or same(present, change.before)):
            reasons[change] = f"Someone has {'changed' if present else 'deleted'} it since."
    edits = (batching.Edit(c, (c.after,) if c.after else (), c.before) for c in changes)
    units = [[edit.owner for edit in unit] for unit in batching.units(list(edits))]
    count = -1
    while count != (count := len(reasons)):  # one that stays may be in the way of another
        for unit in units:
            if culprit := next((change for change in unit if change in reasons), None):
                why = f"It can only go back together with {_named(culprit)}."
                reasons = dict.fromkeys(unit, why) | reasons
        reasons |= dict(_conflicts(zone, [change for change in changes if change not in reasons]))
    return reasons


def _conflicts(zone: LiveZone, changes: Sequence[SetChange]) -> Iterator[tuple[SetChange, str]]:
    draft = conflicts.ZoneDraft(zone.id, zone.name, zone.at)
    draft.change((change.key for change in changes), (change.before for change in changes if change.before))
    for change in changes:
        if change.before and not same(zone.get(change.key), change.before):
            for problem in conflicts.problems(change.before, draft, lambda _: ""):
                if problem.diagnostic.is_error:
                    yield change, problem.diagnostic.detail.partition("\n")[0]


def stages(reversals: Sequence[Reversal]) -> list[list[Reversal]]:
    """In reverse order, the zones pass through the states that the run took them through.

    That matters only around a delegation, so the requests between two of those go together.
    """
    by_request = defaultdict(list)
    for reversal in reversals:
        by_request[reversal.change.request].append(reversal)
    found: list[list[Reversal]] = [[]]
    for _, group in sorted(by_request.items(), reverse=True):
        if any(each.change.key[1] in ("NS", "DS") for each in group):
            found += [group, []]
        else:
            found[-1] += group
    return list(filter(None, found))


def _named(change: SetChange) -> str:
    return one_line(str(change.before or change.after))


def _left_alone(change: SetChange, why: str) -> Diagnostic:
    return warning("A record is left alone", f"{_named(change)} is not put back. {why}")


def _zone_is_gone(run: DnsRun, zone: PastZone) -> Diagnostic:
    if zone not in run.deleted_zones:
        detail = f"This account has no zone {zone.id}, {zone.name[:-1]}. Check the credentials."
        return warning("A zone is not there", detail)
    detail = (
        f"{zone.name[:-1]} is not made again, as a new zone would have other name servers. "
        f"For its records as a zone file, run:\n  trueup export -run={run.stamp.id} {zone.id}"
    )
    return warning("A zone was destroyed", detail)
