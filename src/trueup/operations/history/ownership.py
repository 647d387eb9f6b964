"""Which resources have a run's record sets now, and which an undo gives them back to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.operations.history.runs import DnsRun, Place
from trueup.operations.native import key_of, stored_of
from trueup.state.model import State, Stored


class Ownership:
    def __init__(self, run: DnsRun, state: State) -> None:
        self._run, self._state = run, state
        self._zone_names = {zone.before.id: zone.before.name for zone in run.changes.zones}
        self._holders: dict[Place, list[Address]] = defaultdict(list)
        for address in stored_of(state, RECORD):
            if place := self._place(state.objects[address]):
                self._holders[place].append(address)
        self._today = self._todays_addresses()
        # By today's address, what each resource had before the run. None for one that the run made.
        self.olds = {today: run.updates[then].old for then, today in self._today.items()}

    def holders(self, place: Place | None) -> list[Address]:
        return self._holders.get(place, []) if place else []

    def heirs(self, places: Collection[Place]) -> dict[Place, list[tuple[Address, Stored]]]:
        """The resources that get the sets at these places back, each with what the state is to have."""
        heirs = defaultdict(list)
        for address, old in self.olds.items():
            place = self._place(old)
            is_taken = any(holder not in self.olds for holder in self.holders(place))
            if old and place and place in places and (address in self._state.objects or not is_taken):
                heirs[place].append((address, old))
        return heirs

    def moves(self) -> Iterator[tuple[Place, Place]]:
        """From where to where the run moved a resource, as by a new name."""
        for update in self._run.updates.values():
            old, new = self._place(update.old), self._place(update.new)
            if old and new and old != new:
                yield old, new

    def untraced(self) -> Iterator[tuple[Address, Place, Place | None]]:
        """The resources that are no longer as the run left them, with their places before and after it."""
        for address, update in self._run.updates.items():
            if address not in self._today and (old := self._place(update.old)):
                yield address, old, self._place(update.new)

    def _todays_addresses(self) -> dict[Address, Address]:
        """A resource that got another address is found by its set. One that left the state stays out."""
        updates = self._run.updates
        # An undo that was cut short may have given these their old sets already.
        restored = {a for a, update in updates.items() if a in self.holders(self._place(update.old))}
        today = {}
        for address, update in updates.items():
            holders = [holder for holder in self.holders(self._place(update.new)) if holder not in restored]
            if address in restored or address in holders:
                today[address] = address
            elif holders:
                today[address] = holders[0]
            elif not update.new and address not in self._state.objects:
                today[address] = address
        return today

    def _place(self, stored: Stored | None) -> Place | None:
        """None outside the run's zones."""
        attributes = (stored and stored.attributes) or {}
        id = bare_id(attributes.get("zone_id") or "")
        return (id, key_of(attributes, self._zone_names[id])) if id in self._zone_names else None
