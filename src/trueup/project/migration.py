"""Copying every workspace's state from one backend to another."""

from __future__ import annotations

from contextlib import ExitStack
from typing import NamedTuple

from trueup.backends.base import Store, Workspaces
from trueup.backends.local import LocalBackend
from trueup.diagnostics import Error, warning
from trueup.interrupts import postponed
from trueup.project.view import StateCopy, View
from trueup.state.model import DEFAULT_WORKSPACE


def left_behind(source: Workspaces, destination: Workspaces) -> list[tuple[Store, str]]:
    """The states that the destination lacks, each with the workspace where it would go."""
    pairs = []
    for name in source.names():
        old = source.open(name)
        state = old.read()
        target = (destination.only or name) if name == (source.only or DEFAULT_WORKSPACE) else name
        matters = not state.is_empty or bool(old.journal.entries())
        # A workspace exists only through its state, so an empty one counts too, until the destination has it.
        counts = matters or (name != DEFAULT_WORKSPACE and not destination.only)
        if counts and (not destination.has(target) or (matters and destination.open(target).read() != state)):
            pairs.append((old, target))
    return pairs


class Migration(NamedTuple):
    view: View
    force: bool
    interactive: bool
    lock: bool
    lock_timeout: float
    ignore_remote_version: bool

    def run(self, source: Workspaces, destination: Workspaces, retire: bool) -> None:
        """With `retire`, each local state that was copied is left only as a backup, as in Terraform."""
        missing = left_behind(source, destination)
        pairs = [(old, destination.open(name)) for old, name in missing]
        for _, name in missing:
            destination.create(name)
        for _, new in pairs:
            self.view.diagnostics(new.check_version(self.ignore_remote_version))
        with ExitStack() as locks:
            for store in (store for pair in pairs for store in pair):
                if self.lock:
                    locks.enter_context(store.lock("migration", self.lock_timeout))
                store.require_settled()
            copies = [StateCopy(old.name, old.read(), new.name, new.read()) for old, new in pairs]
            if not copies or not (self.force or self._agreed(copies)):
                return
            locks.enter_context(postponed())  # half a move would leave workspaces in both places
            for (old, new), copy in zip(pairs, copies, strict=True):
                if not copy.state.is_empty or copy.present.is_empty:
                    new.take_over(copy.state)
                    self.view.state_copied(copy)
                    self._copy_history(old, new)
            for old, _ in pairs:
                if retire and isinstance(old, LocalBackend):
                    old.retire()

    def _copy_history(self, old: Store, new: Store) -> None:
        try:
            new.journal.history.copy_from(old.journal.history)
        except Error as error:
            detail = f"{error.diagnostics[0].detail}\nUndo may not know of the runs before this move."
            self.view.diagnostics([warning("The history was not copied", detail)])
        self.view.diagnostics(new.journal.warnings())

    def _agreed(self, copies: list[StateCopy]) -> bool:
        answer = self.view.ask_to_copy(copies) if self.interactive else None
        if answer is None:
            raise Error(
                "The state was not copied",
                "Copying needs a yes or a no. Answer the question, or pass -force-copy. Nothing was changed.",
            )
        return answer
