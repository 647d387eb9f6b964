"""The review of a whole plan: each zone's records, then what crosses zones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.review import account_checks, other_owners
from trueup.aws.route53.review.claims import Claim, claims_by_zone, target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.review.cross_zone.layout import Layout
from trueup.aws.route53.review.cross_zone.notices import notices
from trueup.aws.route53.review.cross_zone.pointers import Pointers
from trueup.aws.route53.review.cross_zone.switches import order_switches
from trueup.aws.route53.review.judged_zones import judged_zones
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.review.zone_review import ZoneReview
from trueup.aws.route53.rules.judge import judge_changes
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.types import DELEGATION_SET, DNSSEC, RECORD, SIGNING_KEY, ZONE
from trueup.concurrency import map_or_raise
from trueup.config.addresses import Address
from trueup.providers.changes import Action, Change, PlanView, Review, delete_of, write_of
from trueup.values.model import Unknown


def review(
    plan_view: PlanView, client: Client, live: LiveZones, on_empty: OnEmpty, rules: Settings
) -> Review:
    zones, claims, me = zones_of(plan_view), claims_by_zone(plan_view), plan_view.me.identity
    mine = [c for c in plan_view.changes if (c.writes or c.deletes) and c.provider.identity == me]
    writes = [change for change in mine if change.address.type == RECORD and change.writes]
    zone_unknown = [change for change in writes if _has_unknown_zone(change, zones)]
    notes: dict[Address, RecordNote] = {}
    planned: dict[str, PlannedZone] = {}

    def review_zone(key: str) -> Review:
        known = zones.get(key)
        exists = any(claim.before or isinstance(target_zone(claim.change), str) for claim in claims[key])
        zone = live.find(key) if exists else None
        name = zone.name if zone else zone_name(key, known) if known else None
        if name is None:
            return Review()
        plan = planned[key] = PlannedZone(key, name, zone, claims[key], unseen=bool(zone_unknown))
        found = ZoneReview(plan, known is not None and known.address.mode == "managed", notes).run(on_empty)
        found.diagnostics += account_checks.quota(client, plan)
        if zone and not (known and known.deletes):
            found.together_if_possible += _might_meet(zone_unknown, plan)
        return found

    keys = [key for key in claims if any(claim.mine for claim in claims[key])]
    whole = _merged(map_or_raise(review_zone, keys))
    # One whose zone is unknown may turn out to stay where it is.
    whole.apart -= {half for change in zone_unknown for half in (write_of(change), delete_of(change))}
    planned = {key: planned[key] for key in keys if key in planned}  # in an order that threads do not decide
    if any(_is_judged(change) for change in mine):
        judged = judged_zones(plan_view, planned, zones, claims, client, live)
        findings = judge_changes(judged, rules.thresholds)
        whole.diagnostics += [(found.address, found.diagnostic) for found in findings if found.address]
    layout = Layout(plan_view, zones, claims, planned)
    order_switches(layout, whole)
    Pointers(layout, whole, notes).order()
    whole.diagnostics += notices(layout, live)
    deleters = _deleters(plan_view)
    whole.after += _sets_after_zones(mine, [zone for found in deleters.values() for zone in found])
    for id, (first, *others) in deleters.items():
        if first.provider.identity == me:
            whole.diagnostics += account_checks.emptiness(first, live, claims)
        if others:
            # A record depends on one address of its zone at most, and the later deletes find the zone gone.
            going = [claim.change for claim in claims.get(id, ()) if claim.change.deletes]
            whole.after += [(first.address, record.address) for record in going]
            whole.after += [(other.address, first.address) for other in others]
    whole.diagnostics += account_checks.alias_zones(writes, zones)
    whole.diagnostics += account_checks.health_checks(client, writes, plan_view)
    whole.diagnostics += account_checks.conflicts(mine, zones)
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
    other_owners.check_exclusives(plan_view, zones, claims, live, whole)
    whole.diagnostics = [(at, d) for at, found in whole.diagnostics for d in rules.graded([found], at)]
    return whole


def _is_judged(change: Change) -> bool:
    return change.address.type in (RECORD, DNSSEC, SIGNING_KEY)


def _deleters(plan_view: PlanView) -> dict[str, list[Change]]:
    """For each zone that is to go, the changes that delete it. One that may empty it comes first."""
    found: dict[str, list[Change]] = defaultdict(list)
    for change in plan_view.changes:
        if change.address.type == ZONE and change.deletes and change.before:
            changes = found[names.bare_id(change.before["id"])]
            changes.insert(0 if change.before["force_destroy"] else len(changes), change)
    return found


def _sets_after_zones(mine: Sequence[Change], going: Sequence[Change]) -> Iterable[tuple[Address, Address]]:
    """Whichever of its addresses a zone named, a delegation set cannot go while that zone exists."""
    for change in mine:
        if change.address.type == DELEGATION_SET and change.action is Action.DELETE and change.before:
            id = names.bare_id(change.before["id"])
            for zone in going:
                if zone.before and names.bare_id(zone.before["delegation_set_id"] or "") == id:
                    yield change.address, zone.address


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
    return whole


def _has_unknown_zone(change: Change, zones: Mapping[str, Change]) -> bool:
    """Whether its zone is unknown and may turn out to be one that exists, as with a late data source."""
    zone_id = target_zone(change)
    zone = zones.get(zone_key(zone_id))
    return isinstance(zone_id, Unknown) and not (zone and zone.writes)


def _might_meet(zone_unknown: Sequence[Change], plan: PlannedZone) -> Iterable[Sequence[Address]]:
    """Groups each such write with the deletes that it would replace, were this its zone."""
    leaving: dict[str, list[Claim]] = defaultdict(list)
    for claim in plan.acting if zone_unknown else ():
        if claim.mine and claim.had and not claim.after and plan.own(claim):
            leaving[claim.had.name].append(claim)
    nameless = []
    for change in zone_unknown if leaving else ():
        assert change.after is not None
        if not isinstance(name := change.after["name"], str):
            nameless.append(change.address)
        elif met := leaving.get(names.expand(name, plan.name)):
            yield [change.address, *(claim.change.address for claim in met)]
    if nameless:
        yield [*nameless, *(claim.change.address for met in leaving.values() for claim in met)]
