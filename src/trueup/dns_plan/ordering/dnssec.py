"""A DS is on the path of every name below it: resolvers refuse a zone that it does not vouch for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.dns.changes import RecordChange, ZoneChange
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target, signing_of
from trueup.dns_plan.ordering.timeline import Event
from trueup.dns_plan.ordering.waits import Waits
from trueup.providers.changes import Action, Change, Review, delete_of, write_of
from trueup.values.model import Object


def is_signing(value: Object | None) -> bool:
    """For a zone's DNSSEC or for a key. Unknown counts as signing."""
    status = value and (value.get("signing_status") or value.get("status"))
    return value is not None and status not in ("NOT_SIGNING", "INACTIVE")


def stops_signing(change: Change) -> bool:
    return is_signing(change.before) and (change.deletes or (change.writes and not is_signing(change.after)))


def signed_zone(steps: PlanSteps, value: Object) -> ZoneChange | None:
    return steps.zones.get(zone_key(value["hosted_zone_id"], loosely=True))


def signers_of(steps: PlanSteps, zone: ZoneChange) -> Iterator[Change]:
    """Its keys and its signing, where the plan deletes those."""
    for signer in steps.of_type(DNSSEC, SIGNING_KEY):
        if signer.deletes and signer.before and signed_zone(steps, signer.before) is zone:
            yield signer


def signing_targets(steps: PlanSteps) -> Iterator[Target]:
    for signer in steps.of_type(DNSSEC, SIGNING_KEY):
        if not (signer.before and stops_signing(signer)):
            continue
        zone = signed_zone(steps, signer.before)
        outlives_successor = zone is not None and zone.is_deleted and zone.before.id not in steps.going_first
        goes_first = signer.action is Action.REPLACE and not (
            signer.create_before_destroy or outlives_successor
        )
        rivals = filter(None, map(steps.resource_of, steps.rivals(zone))) if zone else ()
        successors = [signer] if goes_first else list(rivals)
        if signer.address.type == SIGNING_KEY:
            yield Target(signer, {str(signer.before["ds_record"]).lower()}, successors)
        elif zone and outlives_successor and steps.changes.after.public_zones(zone.before.name):
            # A DS that stays at the name is then the successor's, so only the old values count.
            yield Target(signer, {key.lower() for key in zone.before.signing().keys or ()})
        elif zone:
            yield Target(signer, {signing_of(zone.before.name)}, successors, returns=goes_first)


def order_signing(
    steps: PlanSteps, switches: Mapping[str, Sequence[Event]], waits: Waits, review: Review
) -> None:
    """`switches` has, by id, the events after which a zone is no longer asked."""
    keys = [(zone, change) for zone, change in steps.changes.records() if change.rrset.type == "DS"]
    for signer in steps.of_type(DNSSEC, SIGNING_KEY):
        old = signed_zone(steps, signer.before) if signer.before and signer.deletes else None
        if old:
            for delete in steps.deletes_of(old):
                waits.add(delete, delete_of(signer))  # Route 53 deletes no zone that signs
        for switch in switches.get(old.before.id, ()) if old and old.is_deleted else ():
            waits.add(delete_of(signer), waits.end(switch))  # it signs for as long as it is asked
        value = signer.config or signer.after
        if value and signer.writes and is_signing(signer.after):
            new = signed_zone(steps, value)
            for _, change in keys:
                if change.after and (new is None or new.before.name == change.after.name):
                    waits.add(steps.of_record(change), write_of(signer))
    for zone, change in keys:
        _order_with_delegation(steps, zone, change, waits, review)
    _order_rotations(steps, waits)


def _order_rotations(steps: PlanSteps, waits: Waits) -> None:
    """Route 53 keeps the only key of a zone that goes on signing, so the next one is made first."""
    by_zone: dict[str, list[Change]] = defaultdict(list)
    for signer in steps.of_type(DNSSEC, SIGNING_KEY):
        if value := signer.before or signer.config:
            by_zone[zone_key(value["hosted_zone_id"], loosely=True)].append(signer)
    for signers in by_zone.values():
        keys = [signer for signer in signers if signer.address.type == SIGNING_KEY]
        goes_on = any(s not in keys and is_signing(s.before) and not stops_signing(s) for s in signers)
        old = [key for key in keys if key.before]
        if goes_on and len(old) == 1 and old[0].action is Action.DELETE:
            for new in keys:
                if new.action is Action.CREATE:
                    waits.add(delete_of(old[0]), write_of(new))


def _order_with_delegation(
    steps: PlanSteps, zone: ZoneChange, key: RecordChange, waits: Waits, review: Review
) -> None:
    """A DS comes after its delegation and goes before it. Where both change, that is one step."""
    for cut in zone.records:
        if cut.key != (key.rrset.name, "NS", ""):
            continue
        ds, ns = steps.of_record(key), steps.of_record(cut)
        if ds.address in review.replace:
            waits.add(delete_of(steps.resources[ns.address]), ds._replace(deletes=True))
        if key.after:
            waits.add(ds, ns)
        if key.before and not (key.after and {ds.address, ns.address} & review.replace):
            waits.add(ns, ds)
