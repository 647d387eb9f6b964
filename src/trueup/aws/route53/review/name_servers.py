"""What a zone's `name_servers` means when the configuration manages its apex NS record."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

from trueup.aws.route53.review.claims import target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.spelling import bare_id, expand_name, stored_domain
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, warning
from trueup.dns import names
from trueup.providers.changes import Action, Change, Effect, PlanView
from trueup.values.model import List, Object, Unknown, Value
from trueup.values.ops import is_known, origins
from trueup.values.types import STRING, ListType

Meaning: TypeAlias = Literal["assigned", "apex"] | None
_MOVES = ("name_servers",)
_FROM_AWS = re.compile(r"ns-[0-9]+\.awsdns-[0-9]+\.").match


def effects(plan_view: PlanView, meaning: Meaning) -> Iterator[tuple[Address, Effect]]:
    if meaning == "assigned":
        return
    for change, zones in _ns_records(plan_view):
        address, standing = change.address, None
        if change.after and change.action not in (Action.DELETE, Action.FORGET) and not _uncreated(change):
            zone_id = target_zone(change)
            if zone := _apex_of(change.after, zone_id, zones):
                standing = _lasting_effect(change, zone_id, zone, meaning)
        if standing:
            yield address, standing
        elif (change.writes or change.deletes) and _gives_up(change, zones):
            assert change.before is not None
            id = zone_key(change.before["zone_id"])
            yield address, Effect(ZONE, id, {}, _MOVES, _restores(address))


def _ns_records(plan_view: PlanView) -> Iterator[tuple[Change, dict[str, Change]]]:
    me = plan_view.me.identity
    changes = [
        change
        for change in plan_view.changes
        if change.address.type == RECORD
        and "NS" in (change.after and change.after["type"], change.before and change.before["type"])
        and change.provider.identity == me
    ]
    zones = zones_of([*plan_view.changes, *plan_view.unplanned]) if changes else {}
    return ((change, zones) for change in changes)


def _uncreated(change: Change) -> bool:
    return bool(change.held) and change.before is None


def _apex_of(record: Object, zone_id: Value, zones: dict[str, Change]) -> Object | None:
    """The zone, if the record is its apex NS."""
    key = zone_key(zone_id, loosely=True)
    zone = zones.get(key)
    name = zone and zone_name(key, zone)
    if not (zone and name) or record["type"] != "NS" or not isinstance(record["name"], str):
        return None
    value = zone.before if zone.before and zone.before["zone_id"] == key else zone.after
    return value if expand_name(record["name"], name) == name else None


def _gives_up(change: Change, zones: dict[str, Change]) -> bool:
    """Whether it was an apex NS with other servers."""
    before = change.before
    zone = before and _apex_of(before, before["zone_id"], zones)
    return bool(before and zone and not _are_assigned(before["records"], zone))


def _are_assigned(servers: Value, zone: Object) -> bool:
    assigned = zone["name_servers"]
    if not (is_known(servers) and is_known(assigned)):
        return False
    return set(map(names.canonical, servers or ())) == set(map(names.canonical, assigned or ()))


def _lasting_effect(change: Change, zone_id: Value, zone: Object, meaning: Meaning) -> Effect | None:
    assert change.after is not None
    address, servers = change.address, change.after["records"]
    if _are_assigned(servers, zone):
        return None
    value: Value = Unknown(ListType(STRING), not_null=True)
    if is_known(servers):
        # The provider keeps the final dots for a private zone only.
        end = "." if zone.get("vpc") or zone.get("private_zone") else ""
        value = List(sorted({stored_domain(server) + end for server in servers}), STRING)
    effect = Effect(
        ZONE,
        bare_id(zone_id) if isinstance(zone_id, str) else zone_id,
        {"name_servers": value},
        _MOVES,
        f"{address} sets the zone's name servers",
        standing=True,
    )
    if _may_be_assigned(change.config or change.after, zone):
        return effect
    caution = warning(
        "Terraform would revert this value",
        f"This reads name_servers, which trueup takes from {address}. Terraform always gives the four "
        f"servers that AWS assigned.\nTo get the same from both, read {address}.records.",
    )
    return effect._replace(caution=caution, consent=_choice_needed(address, meaning))


def _may_be_assigned(record: Object, zone: Object) -> bool:
    """Whether, as far as can be told before apply, the record only repeats what AWS assigns."""
    servers = record["records"]
    if is_known(servers) and is_known(zone["name_servers"]):
        return False
    known = [server for server in servers if isinstance(server, str)] if isinstance(servers, tuple) else []
    return all(map(_FROM_AWS, known)) and all(o.attribute == "name_servers" for o in origins(servers))


def _restores(address: Address) -> str:
    return f"{address} restores the zone's assigned name servers"


def _choice_needed(address: Address, meaning: Meaning) -> Diagnostic | None:
    if meaning == "apex":
        return None
    return Diagnostic(
        "Choose what name_servers means",
        f"This would change because trueup takes name_servers from {address}, where Terraform gives the "
        "four servers that AWS assigned.\nPass -name-servers=apex to go on, or -name-servers=assigned for "
        "Terraform's meaning.",
    )
