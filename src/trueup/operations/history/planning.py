"""Works out what an undo can put back, given what the zones hold now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from trueup.aws.route53.review.account_checks import missing_health_checks
from trueup.aws.route53.rules import accepted_set
from trueup.aws.route53.rules.health_checks import unknown_health_check
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordKey, same
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.run import check_changes
from trueup.dns.rules.undo import RUN_INCOMPLETE
from trueup.dns.zone import Zone
from trueup.dns_plan.guards import check_guards
from trueup.engine.engine import Engine, Restoration
from trueup.operations.history.draining import UndoCaches
from trueup.operations.history.gone_targets import GoneTargets
from trueup.operations.history.obstacles import Obstacles
from trueup.operations.history.ordering import order_undo
from trueup.operations.history.ownership import Ownership
from trueup.operations.history.present import present_zones, written_zones
from trueup.operations.history.restorations import restorations
from trueup.operations.history.runs import DnsRun, Place
from trueup.operations.history.sensitivity import Sensitivity
from trueup.operations.native import reach
from trueup.project.safeguards import Safeguards
from trueup.providers.changes import CacheTime
from trueup.state.model import State


class UndoPlan(NamedTuple):
    run: DnsRun
    changes: ChangeSet
    report: Report
    stages: list[list[Restoration]]
    is_whole: bool  # or else something is left alone
    cache_times: Sequence[CacheTime]
    name: str  # the only one that is put back, if any


def plan_undo(
    engine: Engine, state: State, run: DnsRun, history: Sequence[DnsRun], safeguards: Safeguards, name: str
) -> UndoPlan:
    sensitivity = Sensitivity(state, history, engine.marks(state, (RECORD, ZONE)))
    run, settings = sensitivity.mark_run(run), safeguards.rules
    ownership = Ownership(run, state)
    zones = _with_heirs(present_zones(engine, state, run), run, ownership)
    zones = {id: sensitivity.mark(zone) for id, zone in zones.items()}
    obstacles = Obstacles(run, zones, ownership, settings, name)
    gone = GoneTargets(engine, state, run, history, zones)
    obstacles.find(state, safeguards.protected, gone)
    going_back = obstacles.going_back()
    caches = UndoCaches(_change_set(zones, going_back), state)
    draining = caches.draining() if engine.context.environment.drain_limit is not None else {}
    going_back = {place: change for place, change in going_back.items() if place not in draining}
    changes = replace(_change_set(zones, going_back), all_secret_names=sensitivity.secret_names)

    report = check_changes(changes, settings)
    report.add(_check_restored(changes))
    report.add(_check_health_checks(engine, state, run, changes))
    find_zone = written_zones(engine, state, run).get
    report.add(check_guards(changes, find_zone))
    report.add(doubt for place, doubt in gone.doubts.items() if place in going_back)
    order, outages = order_undo(run, going_back, changes, find_zone)
    report.add(outages)
    unread = [RUN_INCOMPLETE.finding(d.detail, title=d.title) for d in (*run.faults, *run.left_out)]
    left_alone = [*unread, *obstacles.findings, *caches.findings(draining, run, name)]
    # What stays as it is must not keep a strict team from putting back the rest.
    quoted = [*zones.values(), *sensitivity.zones]
    report.findings += Report(settings._replace(strict=False), left_alone, quoted).findings

    stages = restorations(engine, state, order, ownership, going_back, draining)
    return UndoPlan(
        run, changes, report, stages, is_whole=not left_alone, cache_times=caches.times, name=name
    )


def _check_restored(changes: ChangeSet) -> Iterator[Finding]:
    for zone, change in changes.records():
        if change.after:
            for finding in accepted_set.check(change.after, zone.before, zone.after):
                yield finding.about(zone.after, change.key, change.owner)


def _check_health_checks(engine: Engine, state: State, run: DnsRun, changes: ChangeSet) -> Iterator[Finding]:
    """Those that a record starts to use again. The state is not refreshed, so it vouches for none."""
    for zone in changes.zones:
        users: dict[str, list[RecordChange]] = defaultdict(list)
        for change in zone.records:
            old, new = (rrset.health_check if rrset else None for rrset in (change.before, change.after))
            if new and new != old:
                users[new].append(change)
        if users:
            client = reach(engine, state, engine.nearest_provider(run.providers[zone.before.id])).client
            for id in missing_health_checks(client, list(users)):
                yield from (unknown_health_check().about(zone.after, c.key, c.owner) for c in users[id])


def _with_heirs(zones: Mapping[str, Zone], run: DnsRun, ownership: Ownership) -> dict[str, Zone]:
    """A set that no resource has now counts as owned by the one that would get it back."""
    heirs: dict[str, dict[RecordKey, Address]] = defaultdict(dict)
    for (zone_id, key), [(address, _), *_] in ownership.heirs(run.writes).items():
        heirs[zone_id][key] = address
    return {id: replace(zone, owners={**heirs[id], **zone.owners}) for id, zone in zones.items()}


def _change_set(zones: Mapping[str, Zone], going_back: Mapping[Place, RecordChange]) -> ChangeSet:
    by_zone = defaultdict(list)
    for (zone_id, key), change in going_back.items():
        if not same(change.before, change.after):
            by_zone[zone_id].append(change._replace(owner=zones[zone_id].owners.get(key)))
    return ChangeSet([ZoneChange(zone, by_zone[id]) for id, zone in zones.items()])
