"""Two types that the plugin serves can manage the same thing as a zone or a record does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.resources.record_values import is_placed, to_set
from trueup.aws.route53.resources.zone_note import ZoneNote
from trueup.aws.route53.resources.zones import with_vpcs
from trueup.aws.route53.review.claims import Claim, zone_key, zone_name
from trueup.aws.route53.rules import ownership
from trueup.aws.route53.types import ASSOCIATION, EXCLUSIVE, ZONE
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.recordset import RecordKey, is_apex_ns_or_soa
from trueup.dns.rules.rule import Finding
from trueup.providers.changes import Action, Change, PlanView, Review
from trueup.values.model import Object, Value
from trueup.values.ops import is_known


def keep_associated_vpcs(plan_view: PlanView, mine: Sequence[Change], review: Review) -> None:
    """One that its association is about to detach is left to that, too."""
    updates = [c for c in mine if c.address.type == ZONE and c.action is Action.UPDATE]
    associated: dict[str, list[str]] = defaultdict(list)
    for change in (*plan_view.changes, *plan_view.unplanned) if updates else ():
        if change.address.type == ASSOCIATION and (value := change.before):
            associated[zone_key(value["zone_id"])].append(value["vpc_id"])
    for change in updates:
        assert change.before is not None and change.after is not None
        kept = associated[change.before["id"]]
        if (value := with_vpcs(change.after, change.before, kept)) is not change.after:
            review.amend[change.address], review.notes[change.address] = value, ZoneNote(kept)


def keep_inline_vpcs(plan_view: PlanView, review: Review) -> None:
    """An association that gives way to a `vpc` block is forgotten, as its delete would detach the VPC."""
    wanted = {
        (change.before["id"], id)
        for change in plan_view.changes
        if change.address.type == ZONE and change.before and change.written and not change.deletes
        for id in _vpc_ids(change.before) & _vpc_ids(change.written)
    }
    for change in plan_view.changes if wanted else ():
        value = (
            change.before if (change.address.type, change.action) == (ASSOCIATION, Action.DELETE) else None
        )
        if value and (zone_key(value["zone_id"]), value["vpc_id"]) in wanted:
            review.forget.add(change.address)


def _vpc_ids(zone: Object) -> set[str]:
    blocks = zone["vpc"] if isinstance(zone["vpc"], tuple) else ()
    return {id for block in blocks if isinstance(block, dict) and isinstance(id := block["vpc_id"], str)}


def check_exclusives(
    plan_view: PlanView,
    zones: Mapping[str, Change],
    claims: Mapping[str, Sequence[Claim]],
    live: LiveZones,
) -> Iterator[tuple[Address, Finding]]:
    """Such a resource deletes every record of its zone that it does not list.

    The record's provider configuration says so, as that of the other resource may have nothing native.
    """
    for change in plan_view.changes:
        if change.address.type != EXCLUSIVE:
            continue
        config = change.config if change.action not in (Action.DELETE, Action.FORGET) else None
        if not config or (listed := _listed(config["resource_record_set"])) is None:
            continue
        key = zone_key(config["zone_id"])
        own = [c for c in claims.get(key, ()) if c.change.provider.identity == plan_view.me.identity]
        zone = live.find(key) if own and isinstance(config["zone_id"], str) else None
        name = zone.name if zone else zone_name(key, zones[key]) if key in zones else None
        if name is None:
            continue
        for claim in own:
            if (change.writes or claim.acts) and claim.after and is_placed(claim.after):
                wants = to_set(claim.after, name)
                if wants.key not in listed and not is_apex_ns_or_soa(wants, name):
                    finding = ownership.unlisted(wants, change.address)
                    yield claim.change.address, finding.sensitive_if(claim.is_sensitive())


def _listed(blocks: Value) -> set[RecordKey] | None:
    """None while that is not known."""
    if not isinstance(blocks, tuple | None) or not all(isinstance(block, dict) for block in blocks or ()):
        return None
    keys = [(block["name"], block["type"], block["set_identifier"] or "") for block in blocks or ()]
    return {(names.canonical(name), type, id) for name, type, id in keys} if is_known(tuple(keys)) else None
