"""Builds the change set of a plan, be it trueup's own, a saved one or Terraform's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TypeAlias

from trueup.aws.route53.resources.record_values import restored_apex
from trueup.aws.route53.review.claims import target_zone, zone_key
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.dns import rdata
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import PENDING, RecordKey, RecordSet, is_apex_ns_or_soa, same
from trueup.dns.zone import Zone
from trueup.dns_plan.record_types import APEX_RESET, RECORD_TYPES, key_of, set_of
from trueup.dns_plan.signing import signers, signing_after
from trueup.dns_plan.zones import PlanOnly, PlanZones, ZoneSource
from trueup.providers.changes import Action, Change
from trueup.values.model import Object, Unknown

# The records as the last apply left them: by zone id and key, and then by resource.
_Left: TypeAlias = dict[tuple[str, RecordKey], dict[Address, Object]]


def build(
    changes: Sequence[Change],
    drift: Sequence[Change] = (),
    source: ZoneSource | None = None,
    *,
    resets_apex: bool = True,
) -> ChangeSet:
    """`changes` are all those of the plan, no-ops too.

    When the resource of an apex NS goes, trueup resets that record, and Terraform leaves it as it is.
    """
    zones, by_signed_zone = PlanZones(changes, source or PlanOnly()), signers(changes)
    acting = [c for c in changes if (c.writes or c.deletes) and c.address.mode == "managed"]
    by_zone = _by_zone(acting, zones.before)
    # What the last apply left, which the state had until it was refreshed.
    applied = {change.address: change for change in (*acting, *drift) if change.before}
    left = _records_left(applied.values(), zones.before)
    is_any_adrift = any(_has_unknown_zone(change, zones) for change in acting)

    def zone_change(key: str, zone: Zone) -> ZoneChange:
        is_new, is_deleted = zones.is_new(key), zones.is_deleted(key)
        records = _with_apex_kept(by_zone.get(key, ()), zone, is_reset=resets_apex and not is_deleted)
        own_signers = by_signed_zone.get(key, ())
        return ZoneChange(
            zone,
            [
                _with_revert_marked(change, zone, left)
                for change in records
                if not same(change.before, change.after)
            ],
            is_new=is_new,
            is_deleted=is_deleted,
            vanished_id=_vanished_id(zone, applied) if is_new else "",
            may_get_more=is_any_adrift,
            new_vpcs=zones.new_vpcs(key),
            new_signing=cache(partial(signing_after, zone, own_signers)) if own_signers else None,
            signer=next((c.address for c in own_signers if c.before and (c.writes or c.deletes)), None),
        )

    return ChangeSet([zone_change(key, zone) for key, zone in zones.before.items()])


def _by_zone(acting: Sequence[Change], zones: Mapping[str, Zone]) -> dict[str, Iterable[RecordChange]]:
    """What one resource gives up and another writes is one change."""
    by_zone: dict[str, dict[object, RecordChange]] = defaultdict(dict)
    for type, read in RECORD_TYPES.items():
        for change in acting:
            if change.address.type != type:
                continue
            for zone_id, part in read(change, zones):
                is_placed = zone_id and PENDING not in "".join(part.key)
                place = part.key if is_placed else (change.address, part.key, bool(part.after))
                earlier = by_zone[zone_id].setdefault(place, part)
                if earlier is not part and type == RECORD:
                    by_zone[zone_id][place] = _joined(earlier, part)
    return {zone_id: changes.values() for zone_id, changes in by_zone.items()}


def _joined(first: RecordChange, second: RecordChange) -> RecordChange:
    is_managed = any(part.before and not part.is_unmanaged for part in (first, second))
    return RecordChange(
        first.before or second.before,
        first.after or second.after,
        first.owner if first.after or not second.after else second.owner,
        is_unmanaged=(first.is_unmanaged or second.is_unmanaged) and not is_managed,
        remark=first.remark or second.remark,
    )


def _with_apex_kept(changes: Iterable[RecordChange], zone: Zone, *, is_reset: bool) -> Iterator[RecordChange]:
    """The apex NS and SOA cannot be deleted. With `is_reset`, the NS goes back to the assigned servers."""
    for change in changes:
        if change.after or not is_apex_ns_or_soa(change.rrset, zone.name):
            yield change
        elif is_reset and (restored := _restored(change.rrset, zone)):
            yield change._replace(after=restored, remark=APEX_RESET)


def _restored(apex: RecordSet, zone: Zone) -> RecordSet | None:
    if apex.type == "NS" and not zone.servers():
        return RecordSet(apex.name, "NS", values=(PENDING,))
    return restored_apex(apex, sorted(zone.servers()))


def _has_unknown_zone(change: Change, zones: PlanZones) -> bool:
    """Whether its zone may turn out to be any that exists, as with a data source that is read late."""
    if change.address.type != RECORD or not change.writes:
        return False
    zone_id = target_zone(change)
    return isinstance(zone_id, Unknown) and not zones.is_new(zone_key(zone_id))


def _vanished_id(zone: Zone, applied: Mapping[Address, Change]) -> str:
    last = applied.get(zone.address) if zone.address else None
    return zone_key(last.before["zone_id"]) if last and last.before and last.action is Action.DELETE else ""


def _records_left(applied: Iterable[Change], zones: Mapping[str, Zone]) -> _Left:
    left: _Left = defaultdict(dict)
    for change in applied:
        if change.address.type != RECORD or not change.before:
            continue
        if zone := zones.get(zone_key(change.before["zone_id"])):
            left[zone.id, key_of(change.before, zone.name)][change.address] = change.before
    return left


def _with_revert_marked(change: RecordChange, zone: Zone, left: _Left) -> RecordChange:
    """Another resource may have had the record, if this one takes it up."""
    holders = left.get((zone.id, change.key))
    if not (holders and change.after and change.owner):
        return change
    old = set_of(holders.get(change.owner) or next(iter(holders.values())), zone.name)
    if same(old, change.before) or not _undoes(old, change.before, change.after):
        return change
    return change._replace(reverts_edit=True)


def _undoes(left: RecordSet, live: RecordSet | None, new: RecordSet) -> bool:
    """Whether the new set lacks some of what was done to the one that the last apply left."""
    if live is None:
        return True
    old, now, then = ({rdata.comparable(s.type, value) for value in s.values} for s in (left, live, new))
    if (now - old) - then or (old - now) & then:
        return True
    settings = ("ttl", "alias", "policy", "routing", "health_check")
    return any(getattr(left, name) != getattr(live, name) != getattr(new, name) for name in settings)
