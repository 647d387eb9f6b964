"""Finds the orders in which Route 53 refuses one of Terraform's requests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from trueup.dns.changes import ZoneChange
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Query
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.clashes import Clash
from trueup.dns_plan.playthrough.midway import Midway
from trueup.dns_plan.playthrough.needs import Need
from trueup.dns_plan.playthrough.orders import IsDone, Moment, Orders
from trueup.engine.graph.cycles import components
from trueup.providers.changes import Half


def possible(clashes: Iterable[Clash], orders: Orders) -> Iterator[Clash]:
    return (clash for clash in clashes if orders.can_be_sent_before(clash.step, clash.prerequisite))


def unmet(needs: Iterable[Need], orders: Orders) -> Iterator[Clash]:
    for need in needs:
        moment = orders.find(need.is_unmet, sending=need.step)
        if moment and (awaited := _awaited(moment, need.step)):
            yield Clash(need.step, awaited, need.reason, need.zone, need.rrset)


def alias_loops(steps: PlanSteps, midway: Midway, orders: Orders) -> Iterator[Clash]:
    """The aliases that may be sent while their target leads back to them."""
    for zone in steps.changes.zones:
        aliases = [
            (rrset, comes)
            for at_name in midway.records[zone.before.id].lifetimes.values()
            for rrset, comes, _ in at_name
            if comes and zone.before.alias_target(rrset)
        ]
        loops = _possible_loops(zone, [rrset for rrset, _ in aliases], midway)
        for rrset, step in aliases:
            if loop := loops.get(rrset.name_and_type):
                moment = orders.find(partial(_leads_back, zone, rrset, midway, loop), sending=step)
                if moment and (awaited := _awaited(moment, step)):
                    yield Clash(step, awaited, "aliases cannot make a loop", zone, rrset)


def _awaited(moment: Moment, step: Half) -> Half | None:
    """With none, the fault is in where the plan ends, which Route 53's own rules report."""
    return next((other for other, is_done in moment.answers.items() if not is_done and other != step), None)


def _sets_at(zone: ZoneChange, name: str, type: str, midway: Midway, is_done: IsDone) -> list[RecordSet]:
    return list(midway.reply(Query(name, type, alias=(zone.before.id, type)), is_done).sets)


def _leads_back(
    zone: ZoneChange, alias: RecordSet, midway: Midway, loop: frozenset[str], is_done: IsDone
) -> bool:
    seen: set[str] = set()
    waiting = [alias]
    while waiting:
        target = zone.before.alias_target(waiting.pop())
        if target == alias.name:
            return True
        if target and target in loop and target not in seen:
            seen.add(target)
            waiting += _sets_at(zone, target, alias.type, midway, is_done)
    return False


def _possible_loops(
    zone: ZoneChange, aliases: Iterable[RecordSet], midway: Midway
) -> dict[tuple[str, str], frozenset[str]]:
    """For each name and type, the names that the old and the new aliases together join it in a loop with."""

    def targets(place: tuple[str, str]) -> list[tuple[str, str]]:
        name, type = place
        sets = of_type((group[0].rrset for group in midway.records[zone.before.id].groups(name)), type)
        return [(target, type) for target in map(zone.before.alias_target, sets) if target]

    loops: dict[tuple[str, str], frozenset[str]] = {}
    for group in components([rrset.name_and_type for rrset in aliases], targets):
        if len(group) > 1:
            loops.update(dict.fromkeys(group, frozenset(name for name, _ in group)))
    return loops
