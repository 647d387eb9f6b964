"""Enters journalled writes in a state that others, who cannot see the journal, may have changed since."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Address
from trueup.diagnostics import Code, Diagnostic, Error, warning
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.provider_pool import ProviderInstance
from trueup.engine.stored.state_updates import StateUpdate, fingerprint, journal_entry
from trueup.providers.changes import Action
from trueup.providers.protocol import Provider, Recovered
from trueup.state.model import State, Stored


class Write(NamedTuple):
    """One that did happen."""

    update: StateUpdate
    outcome: Recovered
    provider: Provider

    @property
    def started_from(self) -> str:
        return str(self.outcome.journal_key["old"])

    def key(self, attributes: Mapping[str, Any] | None) -> Hashable:
        type = self.update.address.type
        return type, self.provider.remote_key(type, attributes or {})


def happened(
    lists: Mapping[ProviderInstance, list[Any]], provider_of: Callable[[ProviderInstance], Provider]
) -> Iterator[Write]:
    for provider_instance, entries in lists.items():
        provider = provider_of(provider_instance)
        for outcome in provider.recover(entries):
            yield Write(StateUpdate.from_journal_key(outcome.journal_key), outcome, provider)


def outcomes(
    lists: Mapping[ProviderInstance, list[Any]], provider_of: Callable[[ProviderInstance], Provider]
) -> list[Mapping[str, Any]]:
    """Entries for the history. Ask straight after `happened`, while providers still have what they read."""
    return [
        journal_entry(provider_instance, outcome)
        for provider_instance, entries in lists.items()
        for outcome in provider_of(provider_instance).outcomes(entries)
    ]


class Replay:
    """`moved_on` says that the state was stored again, after the run that wrote the journal last did so."""

    def __init__(self, state: State, *, moved_on: bool) -> None:
        self._state, self._before, self._moved_on = state, state.copy(), moved_on
        self._deleted: set[Address] = set()  # by the run, which may go on to fill them again
        self._entered: dict[Address, Write] = {}
        self._doubtful: set[Address] = set()  # where it is for the configuration to decide
        self._refused: list[Write] = []

    def recover(self, writes: list[Write], plans: Callable[[State], list[Plan]]) -> list[Diagnostic]:
        """Gives a warning for each object that the run made, and that the state does not get."""
        undone = {write.update.address for write in writes if self._is_undone(write)}
        for write in writes:
            if write.update.address in undone:
                self._refused.append(write)
            else:
                self.enter(write)
        self._withdraw_twins(records_too=self._moved_on or bool(undone))
        if self._doubtful:
            self._withdraw_unwanted(plans(self._state.copy()))
        return list(self._left_behind(writes))

    def enter(self, write: Write) -> None:
        """Only if what the write started from still holds."""
        update, current = write.update, self._current(write.update)
        address, holds = update.address, fingerprint(current) == write.started_from
        schema = write.provider.schema(address.mode, address.type)
        assert schema is not None
        if update.new is None:
            if holds or (current is None and not self._moved_on):
                self._deleted.add(address)
                update.enter(self._state, None, schema)
            return
        creates = write.outcome.is_new or not write.started_from or address in self._deleted
        if not (holds or (current is None and creates)):
            if current or update.aside:  # or else it was taken out of the state on purpose
                self._refused.append(write)
            return
        if current and not (creates or update.aside):
            update = update._replace(
                new=update.new._replace(tainted=current.tainted, provider=current.provider)
            )
        # It may have been in the state and left it. Or it displaces an object that is still in service.
        if (current and update.aside) or (self._moved_on and not current and address not in self._deleted):
            if self._moved_on and not write.outcome.remains():
                return
            self._doubtful.add(address)
        update.enter(self._state, write.outcome.live, schema)
        self._entered[address] = write

    def _current(self, update: StateUpdate) -> Stored | None:
        objects = self._state.objects
        deposed = objects.get(update.deposed) if update.new is None else None
        return deposed or objects.get(update.address)

    def _is_undone(self, write: Write) -> bool:
        current = self._current(write.update)
        if not (current and current.attributes and fingerprint(current) == write.started_from):
            return False
        return write.outcome.is_undone(current.attributes)

    def _holders(self, writes: Iterable[Write]) -> dict[Hashable, list[Address]]:
        by_type = {write.update.address.type: write for write in writes}
        found = defaultdict(list)
        for address, stored in self._state.objects.items():
            if address.mode == "managed" and address.type in by_type:
                found[by_type[address.type].key(stored.attributes)].append(address)
        return found

    def _withdraw_twins(self, *, records_too: bool) -> None:
        """In the state that the run planned on, a record has two addresses only where the plan meant it."""
        holders = self._holders(self._entered.values())
        for address, write in list(self._entered.items()):
            key, old = write.key(self._state.objects[address].attributes), self._before.objects.get(address)
            if (old and write.key(old.attributes) == key) or not (records_too or write.outcome.is_new):
                continue
            if any(other._replace(deposed="") not in self._entered for other in holders[key]):
                self._withdraw(address)

    def _withdraw_unwanted(self, plans: list[Plan]) -> None:
        """Entering an object must not be what gets it, or the one that it displaces, destroyed."""
        objects = self._state.objects
        changes = (change for plan in plans for change in plan.changes)  # a later plan overrules
        actions = {c.moved_from or c.address: c.action for c in changes if not c.address.deposed}
        for address in sorted(self._doubtful, key=lambda address: address.order):
            action, deposed = actions.get(address), self._entered[address].update.deposed
            if action is None and plans[0].errored:
                raise Error.of(plans[0].diagnostics)
            if self._moved_on and action in (None, Action.DELETE, Action.REPLACE):
                self._withdraw(address)
            elif action is Action.REPLACE and deposed in objects:
                objects[address], objects[deposed] = objects[deposed], objects[address]

    def _withdraw(self, address: Address) -> None:
        write, objects = self._entered.pop(address), self._state.objects
        self._doubtful.discard(address)
        self._refused.append(write)
        if write.update.aside and write.update.deposed in objects:
            objects[address] = objects.pop(write.update.deposed)
        elif write.update.aside or address in self._deleted or address not in self._before.objects:
            del objects[address]
        else:
            objects[address] = self._before.objects[address]

    def _left_behind(self, writes: list[Write]) -> Iterator[Diagnostic]:
        holders = self._holders(writes)
        for write in self._refused:
            made = write.outcome.live
            if made and write.key(made.value) not in holders and write.outcome.remains():
                yield warning(
                    "An object was left behind",
                    f"An interrupted run created {made.value.get('id')} for {write.update.address}, but the "
                    "state has moved on since. Nothing in this state manages it: delete it, or import it.",
                    code=Code.LEFT_BEHIND,
                )
