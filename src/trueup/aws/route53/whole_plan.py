"""The review of a whole plan: each zone's records, then what crosses zones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from trueup.aws.route53 import account_checks, names
from trueup.aws.route53.absence import OnEmpty
from trueup.aws.route53.claims import Claim, claims_by_zone, target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.client import Client
from trueup.aws.route53.jobs import every
from trueup.aws.route53.live import LiveZones
from trueup.aws.route53.review import ZoneReview
from trueup.aws.route53.types import RECORD, ZONE
from trueup.aws.route53.zone_plan import ZonePlan
from trueup.config.addresses import Address
from trueup.providers.changes import Change, Review, Survey
from trueup.values.model import Unknown


def review(survey: Survey, client: Client, live: LiveZones, on_empty: OnEmpty) -> Review:
    zones, claims, me = zones_of(survey), claims_by_zone(survey), survey.me.identity
    mine = [c for c in survey.changes if (c.writes or c.deletes) and c.provider.identity == me]
    writes = [change for change in mine if change.address.type == RECORD and change.writes]
    adrift = [change for change in writes if _is_adrift(change, zones)]

    def review_zone(key: str) -> Review:
        known = zones.get(key)
        exists = any(claim.before or isinstance(target_zone(claim.change), str) for claim in claims[key])
        zone = live.find(key) if exists else None
        name = zone.name if zone else zone_name(key, known) if known else None
        if name is None:
            return Review()
        plan = ZonePlan(key, name, zone, claims[key], unseen=bool(adrift))
        found = ZoneReview(plan, known is not None and known.address.mode == "managed").run(on_empty)
        found.diagnostics += account_checks.quota(client, plan)
        if zone and not (known and known.deletes):
            found.together_if_possible += _might_meet(adrift, plan)
        return found

    whole = _merged(every(review_zone, [key for key in claims if any(claim.mine for claim in claims[key])]))
    for change in mine:
        if change.address.type == ZONE and change.deletes:
            whole.diagnostics += account_checks.emptiness(change, live, claims)
    whole.diagnostics += account_checks.alias_zones(writes, zones)
    whole.diagnostics += account_checks.health_checks(client, writes, survey)
    whole.diagnostics += account_checks.conflicts(mine, zones)
    for change in adrift:
        sources = (zones.get(origin.address) for origin in target_zone(change).origins)
        if any(source and source.writes for source in sources):
            whole.notes.setdefault(change.address, {})["managed"] = True
    # At apply, a held record may be planned again, to learn what was unknown.
    held = {c.address: c.held for c in survey.changes if c.held and not c.deletes}
    for address, why in (held | {address: why for address, (why, _) in whole.hold.items()}).items():
        whole.notes[address] = {"held": why}
    return whole


def _merged(parts: Iterable[Review]) -> Review:
    whole = Review()
    for part in parts:
        whole.diagnostics += part.diagnostics
        whole.together += part.together
        whole.together_if_possible += part.together_if_possible
        whole.after += part.after
        whole.forget |= part.forget
        whole.hold |= part.hold
        for address, note in part.notes.items():
            whole.notes.setdefault(address, {}).update(note)
    return whole


def _is_adrift(change: Change, zones: Mapping[str, Change]) -> bool:
    """Whether its zone is unknown and may turn out to be one that exists, as with a late data source."""
    zone_id = target_zone(change)
    zone = zones.get(zone_key(zone_id))
    return isinstance(zone_id, Unknown) and not (zone and zone.writes)


def _might_meet(adrift: Sequence[Change], plan: ZonePlan) -> Iterable[Sequence[Address]]:
    """Groups each such write with the deletes that it would replace, were this its zone."""
    leaving: dict[str, list[Claim]] = defaultdict(list)
    for claim in plan.acting if adrift else ():
        if claim.mine and claim.had and not claim.after and plan.own(claim):
            leaving[claim.had.name].append(claim)
    nameless = []
    for change in adrift if leaving else ():
        assert change.after is not None
        if not isinstance(name := change.after["name"], str):
            nameless.append(change.address)
        elif met := leaving.get(names.expand(name, plan.name)):
            yield [change.address, *(claim.change.address for claim in met)]
    if nameless:
        yield [*nameless, *(claim.change.address for met in leaving.values() for claim in met)]
