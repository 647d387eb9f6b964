"""What no order can make safe when a zone or its signing goes, and so the plan must say."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.review.cross_zone.layout import Layout, Record, hosts, upwards
from trueup.aws.route53.review.cross_zone.pointers import (
    delegations_to,
    keeps_servers,
    keys_of,
    stops_signing,
)
from trueup.aws.route53.review.cross_zone.switches import registrations
from trueup.aws.route53.rules.table.delegations import (
    CACHED_DELEGATION,
    CACHED_DS,
    DANGLING_DELEGATION,
    ZONE_OUTAGE,
)
from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.providers.changes import Change

_Notices: TypeAlias = Iterator[tuple[Address, Diagnostic]]
_REGISTRY_TTL = 172_800  # of a delegation in .com, and of the apex NS that Route 53 makes


def notices(layout: Layout, live: LiveZones) -> _Notices:
    # A delegation that stays is no sign that the name is wanted elsewhere: it dangles.
    records = [r for r in layout.new if r.value["type"] not in ("NS", "DS")] if layout.going else []
    wanted = {name for record in records for name in upwards(record.name)}
    for id, zone in layout.going:
        if not (layout.is_mine(zone) and (name := layout.name_of(id))):
            continue
        delegations = delegations_to(layout, id)
        has_heir = any(key != id and not _is_going(layout, key) for key in layout.named(name))
        if id in layout.going_first:
            if has_heir or name in wanted:
                yield zone.address, _outage(layout, zone, name, delegations)
        elif (has_heir or name in wanted) and (delegations or _is_succeeded(layout, id, name)):
            yield zone.address, _cached(layout, live, id, name, delegations)
        assert zone.before is not None
        for record in () if keeps_servers(layout, zone) else delegations:
            if not record.claim.acts and hosts(record.value["records"]) & hosts(zone.before["name_servers"]):
                detail = (
                    f"{record.change.address} would go on delegating {names.shown(name)} to the servers of "
                    f"the deleted zone {id}.\nDelete or repoint that record in the same apply."
                )
                yield zone.address, DANGLING_DELEGATION.broken(detail)
    yield from _cached_keys(layout)


def _is_going(layout: Layout, key: str) -> bool:
    return any(id == key for id, _ in layout.going)


def _is_succeeded(layout: Layout, id: str, name: str) -> bool:
    """For a zone whose delegation is no record of the configuration."""
    is_made = any(layout.name_of(str(new.address)) == name for new in layout.coming)
    return is_made or any(registrations(layout, id))


def _outage(layout: Layout, zone: Change, name: str, delegations: list[Record]) -> Diagnostic:
    detail = f"{name[:-1]} is deleted first, so its names get no answer until they are in their new zone."
    if withdrawn := [str(record.change.address) for record in delegations if record.claim.acts]:
        detail += f" {withdrawn[0]} is taken out meanwhile, so that it never points at a deleted zone."
    way_out = "set create_before_destroy = true in the zone's lifecycle block"
    if layout.rivals(zone):
        way_out = f"give the new zone another delegation set, and {way_out}"
    return ZONE_OUTAGE.broken(f"{detail}\nTo keep them answering, {way_out}.")


def _cached(layout: Layout, live: LiveZones, id: str, name: str, delegations: list[Record]) -> Diagnostic:
    """A resolver keeps the parent's NS records, or the zone's own."""
    zone = live.find(id)
    apex = zone.get((name, "NS", "")) if zone else None
    ttls = [record.value["ttl"] for record in delegations] or [_REGISTRY_TTL]
    span = _span(max(*ttls, (apex and apex.ttl) or 0))
    if delegations or any(registrations(layout, id)):
        cause = f"For up to {span} after the delegation changes, resolvers may still ask the old servers"
    else:
        cause = (
            "Nothing in this plan changes the delegation. Until something does, and for up to "
            f"{span} after, resolvers ask the old servers"
        )
    return CACHED_DELEGATION.broken(
        f"{cause} of {name[:-1]}. This plan deletes their zone at once.\n"
        "To avoid that, keep the old zone and its records for that long, and delete them in a later apply."
    )


def _cached_keys(layout: Layout) -> _Notices:
    for signer in layout.of_type(DNSSEC, SIGNING_KEY):
        if not (signer.before and stops_signing(signer)):
            continue
        if _is_going(layout, zone_key(signer.before["hosted_zone_id"])):
            continue
        for record in keys_of(layout, signer):
            if record.claim.mine and record.claim.acts:
                detail = (
                    f"Resolvers may keep the old DS of {names.shown(record.name)} for up to "
                    f"{_span(record.value['ttl'])}, and refuse answers that its key has not signed.\n"
                    "To avoid that, change the DS first, and stop signing in a later apply."
                )
                yield record.change.address, CACHED_DS.broken(detail)


def _span(seconds: int) -> str:
    hours = f" ({seconds // 3600} hours)" if seconds > 3600 and not seconds % 3600 else ""
    return f"{seconds} seconds{hours}"
