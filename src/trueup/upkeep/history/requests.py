"""An undo's writes: for each set, who in the state gives it up and who gets it back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet
from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import from_set
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.engine.engine import Restoration, StateUpdate
from trueup.providers.protocol import Refresh
from trueup.state.model import State, Stored
from trueup.upkeep.history.undo import Reversal, UndoPlan, stages
from trueup.upkeep.native import key_of, stored_of
from trueup.values.model import Object

_Place: TypeAlias = tuple[str, RecordKey]  # in a zone, by its id


def restorations(plan: UndoPlan, state: State) -> list[list[Restoration]]:
    """In stages."""
    zone_names = {change.zone.id: change.zone.name for change in plan.run.changes}
    zone_names |= {zone.id: zone.name for zone, _ in plan.run.handovers}

    def place(stored: Stored | None) -> _Place | None:
        attributes = (stored and stored.attributes) or {}
        id = names.bare_id(attributes.get("zone_id") or "")
        return (id, key_of(attributes, zone_names[id])) if id in zone_names else None

    holders: dict[_Place | None, list[Address]] = {}
    for address in stored_of(state, RECORD):
        holders.setdefault(place(state.objects[address]), []).append(address)
    # By today's address, what each resource that the run wrote had before. One that was renamed since is
    # found by its set, and one that was taken out of the state stays out.
    olds: dict[Address, Stored | None] = {}
    # An undo that was cut short may have given these their old sets already.
    at_home = {a for a, u in plan.run.updates.items() if u.old and a in holders.get(place(u.old), ())}
    for address, update in plan.run.updates.items():
        holding = [each for each in holders.get(place(update.new), ()) if each not in at_home]
        if address in at_home:
            olds[address] = update.old
        elif update.new and holding:
            olds[address if address in holding else holding[0]] = update.old
        elif not update.new and address not in state.objects:
            olds[address] = update.old
    going_back = {(each.change.zone.id, each.change.key) for each in plan.reversals}
    heirs: dict[_Place | None, list[tuple[Address, Stored]]] = {}
    for address, old in olds.items():
        at = place(old)
        is_free = address in state.objects or olds.keys() >= set(holders.get(at, ()))
        if old and at in going_back and is_free:
            heirs.setdefault(at, []).append((address, old))
    kept = {address for found in heirs.values() for address, _ in found}

    def requests(reversal: Reversal) -> Iterator[Restoration]:
        zone, key, before, *_ = reversal.change
        others = (address for address in holders.get((zone.id, key), ()) if address not in kept)
        leaving = [address for address in others if address in olds or not before]
        return _requests(reversal, state, leaving, heirs.get((zone.id, key), ()))

    return [[request for each in stage for request in requests(each)] for stage in stages(plan.reversals)]


def _requests(
    reversal: Reversal, state: State, leaving: Sequence[Address], heirs: Sequence[tuple[Address, Stored]]
) -> Iterator[Restoration]:
    (zone, key, before, *_), present, provider = reversal
    nobody = Address((), "managed", RECORD, "unmanaged", str(RecordSet(*key)))
    removals = [StateUpdate(address, state.objects[address], None) for address in leaving]
    if present and not (before or removals):
        removals = [StateUpdate(nobody, None, None)]
    for update in removals:
        prior = _as_record(present or RecordSet(*key), zone.id)
        yield Restoration(provider, update, prior, None, None, RecordNote(True, gives_up=present))
    if before:
        config = _as_record(before, zone.id).replace({"allow_overwrite": len(heirs) > 1})
        note = RecordNote(takes_over=present, zone_is_managed=True)
        for address, stored in heirs:
            value = RESOURCES[RECORD].upgrade(Refresh(address, stored)).value
            update = StateUpdate(address, state.objects.get(address), stored)
            yield Restoration(provider, update, None, value, config, note)
        if not heirs:
            yield Restoration(provider, StateUpdate(nobody, None, None), None, config, config, note)


def _as_record(found: RecordSet, zone_id: str) -> Object:
    return from_set(found, {"zone_id": zone_id, "name": found.name})
