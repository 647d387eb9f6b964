"""An undo's writes, in order: for each set, who in the state gives it up and who gets it back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import from_set
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address, ProviderAddress
from trueup.dns.changes import RecordChange
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.engine.engine import Engine, Restoration, StateUpdate
from trueup.operations.history.ordering import Stage
from trueup.operations.history.ownership import Ownership
from trueup.operations.history.runs import Place
from trueup.providers.protocol import Refresh
from trueup.state.model import State, Stored
from trueup.values.model import Object


def restorations(
    engine: Engine,
    state: State,
    stages: Sequence[Stage],
    ownership: Ownership,
    changes: Mapping[Place, RecordChange],
    draining: Iterable[Place],
) -> list[list[Restoration]]:
    """In stages. A change that leaves the set as it is still gives it back to its resource."""
    heirs = ownership.heirs(changes)
    staying = {address for at_place in heirs.values() for address, _ in at_place}

    # A resource that gets its old set back keeps one that is draining as a deposed object.
    asides = {holder: os.urandom(4).hex() for place in draining for holder in ownership.holders(place)}

    def at(place: Place, sender: ProviderAddress) -> Iterator[Restoration]:
        change, provider = changes[place], engine.nearest_provider(sender)
        removals = [
            StateUpdate(address, state.objects[address], None)
            for address in ownership.holders(place)
            if address not in staying and (address in ownership.olds or change.after is None)
        ]
        yield from _deletes(provider, place, change, removals)
        yield from _writes(provider, place, change, state, heirs.get(place, ()), asides)

    return [
        [request for place in stage.places for request in at(place, stage.senders[place[0]])]
        for stage in stages
    ]


def _deletes(
    provider: ProviderAddress, place: Place, change: RecordChange, removals: Sequence[StateUpdate]
) -> Iterator[Restoration]:
    zone_id, key = place
    if change.before and not (change.after or removals):
        removals = [_no_update(place)]
    for update in removals:
        prior = _as_record(change.before or RecordSet(*key), zone_id)
        yield Restoration(provider, update, prior, None, None, RecordNote(True, gives_up=change.before))


def _writes(
    provider: ProviderAddress,
    place: Place,
    change: RecordChange,
    state: State,
    heirs: Sequence[tuple[Address, Stored]],
    asides: Mapping[Address, str],
) -> Iterator[Restoration]:
    if change.after is None:
        return
    config = _as_record(change.after, place[0]).replace({"allow_overwrite": len(heirs) > 1})
    note = RecordNote(takes_over=change.before, zone_is_managed=True, verbatim=change.after.verbatim)
    for address, stored in heirs:
        value = RESOURCES[RECORD].upgrade(Refresh(address, stored)).value
        update = StateUpdate(address, state.objects.get(address), stored, asides.get(address, ""))
        yield Restoration(provider, update, None, value, config, note)
    if not heirs:
        yield Restoration(provider, _no_update(place), None, config, config, note)


def _no_update(place: Place) -> StateUpdate:
    return StateUpdate(unmanaged_address(place[1]), None, None)


def unmanaged_address(key: RecordKey) -> Address:
    """For a set that no resource has. It only tells the requests apart, and names the set in a message."""
    return Address((), "managed", RECORD, "unmanaged", str(RecordSet(*key)))


def _as_record(rrset: RecordSet, zone_id: str) -> Object:
    return from_set(rrset, {"zone_id": zone_id, "name": rrset.name})
