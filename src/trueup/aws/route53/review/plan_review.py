"""The review of a whole plan: each zone's records, then what crosses zones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.review import account_checks, other_owners
from trueup.aws.route53.review.claims import (
    Claim,
    claims_by_zone,
    is_at_rest,
    target_zone,
    zone_key,
    zone_name,
    zones_of,
)
from trueup.aws.route53.spelling import bare_id, expand_name
from trueup.aws.route53.types import RECORD, ZONE
from trueup.concurrency import map_counted
from trueup.config.addresses import Address
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.providers.changes import Change, PlanView, Review, delete_of, write_of
from trueup.values.model import Unknown

if TYPE_CHECKING:
    from trueup.aws.route53.review.planned_zone import PlannedZone


def review(
    plan_view: PlanView, client: Client, live: LiveZones, on_empty: OnEmpty, rules: Settings
) -> Review:
    zones, claims, me = (
        zones_of([*plan_view.changes, *plan_view.unplanned]),
        claims_by_zone(plan_view),
        plan_view.me.identity,
    )
    mine = [c for c in plan_view.changes if (c.writes or c.deletes) and c.provider.identity == me]
    writes = [change for change in mine if change.address.type == RECORD and change.writes]
    zone_unknown = [change for change in writes if _has_unknown_zone(change, zones)]
    may_grow = any((block.mode, block.type) == ("managed", RECORD) for block in plan_view.deferred)
    notes: dict[Address, RecordNote] = {}
    report = Report(rules)
    findings: list[tuple[Address, Finding]] = []

    def review_zone(key: str) -> Review:
        known = zones.get(key)
        exists = any(claim.before or isinstance(target_zone(claim.change), str) for claim in claims[key])
        zone = live.find(key) if exists else None
        name = zone.name if zone else zone_name(key, known) if known else None
        if name is None or is_at_rest(claims[key], name):
            return Review()

        from trueup.aws.route53.review.planned_zone import PlannedZone
        from trueup.aws.route53.review.zone_review import ZoneReview

        plan = PlannedZone(key, name, zone, claims[key], unseen=bool(zone_unknown))
        is_managed = known is not None and known.address.mode == "managed"
        zone_review = ZoneReview(plan, is_managed, notes, may_grow=may_grow)
        reviewed = zone_review.run(on_empty)
        report.add(zone_review.findings)
        report.add(finding.at(address) for address, finding in account_checks.quota(client, plan))
        if zone and not (known and known.deletes):
            reviewed.together_if_possible += _might_meet(zone_unknown, plan)
        return reviewed

    keys = [key for key in claims if any(claim.mine for claim in claims[key])]
    whole = _merged(map_counted("Checking zones", review_zone, keys))
    # One whose zone is unknown may turn out to stay where it is.
    whole.apart -= {half for change in zone_unknown for half in (write_of(change), delete_of(change))}
    deleters = _deleters(plan_view)
    for first, *others in deleters.values():
        if first.provider.identity == me:
            findings += account_checks.emptiness(first, live, claims)
        if others:
            # The later deletes find the zone gone.
            whole.after += [(other.address, first.address) for other in others]
    findings += account_checks.alias_zones(writes, zones)
    findings += account_checks.health_checks(client, writes, plan_view)
    findings += account_checks.conflicts(mine, zones, plan_view.changes)
    for change in zone_unknown:
        sources = (zones.get(origin.address) for origin in target_zone(change).origins)
        if any(source and source.writes for source in sources):
            notes.setdefault(change.address, RecordNote()).zone_is_managed = True
    # At apply, a held record may be planned again, to learn what was unknown.
    held = {c.address: c.held for c in plan_view.changes if c.held and not c.deletes}
    for address, why in (held | {address: why for address, (why, _) in whole.hold.items()}).items():
        notes[address] = RecordNote(held=why)
    whole.notes.update(notes)
    other_owners.keep_associated_vpcs(plan_view, mine, whole)
    other_owners.keep_inline_vpcs(plan_view, whole)
    findings += other_owners.check_exclusives(plan_view, zones, claims, live)
    report.add(finding.at(address) for address, finding in findings)
    whole.diagnostics += [(address, diagnostic) for address, diagnostic in report.diagnostics() if address]
    return whole


def _deleters(plan_view: PlanView) -> dict[str, list[Change]]:
    """For each zone that is to go, the changes that delete it. One that may empty it comes first."""
    deleters: dict[str, list[Change]] = defaultdict(list)
    for change in plan_view.changes:
        if change.address.type == ZONE and change.deletes and change.before:
            changes = deleters[bare_id(change.before["id"])]
            changes.insert(0 if change.before["force_destroy"] else len(changes), change)
    return deleters


def _merged(parts: Iterable[Review]) -> Review:
    whole = Review()
    for part in parts:
        whole.diagnostics += part.diagnostics
        whole.together += part.together
        whole.together_if_possible += part.together_if_possible
        whole.after += part.after
        whole.apart |= part.apart
        whole.separable |= part.separable
        whole.forget |= part.forget
        whole.hold |= part.hold
        whole.unmade |= part.unmade
    return whole


def _has_unknown_zone(change: Change, zones: Mapping[str, Change]) -> bool:
    """Whether its zone is unknown and may turn out to be one that exists, as with a late data source."""
    zone_id = target_zone(change)
    zone = zones.get(zone_key(zone_id))
    return isinstance(zone_id, Unknown) and not (zone and zone.writes)


def _might_meet(zone_unknown: Sequence[Change], plan: PlannedZone) -> Iterable[Sequence[Address]]:
    """Groups each such write with the deletes that it would replace, were this its zone."""
    if not zone_unknown:
        return
    leaving: dict[str, list[Claim]] = defaultdict(list)
    for claim in plan.acting:
        if claim.mine and claim.had and not claim.after and plan.own(claim):
            leaving[claim.had.name].append(claim)
    if not leaving:
        return
    nameless = []
    for change in zone_unknown:
        assert change.after is not None
        if not isinstance(name := change.after["name"], str):
            nameless.append(change.address)
        elif met := leaving.get(expand_name(name, plan.name)):
            yield [change.address, *(claim.change.address for claim in met)]
    if nameless:
        yield [*nameless, *(claim.change.address for met in leaving.values() for claim in met)]
