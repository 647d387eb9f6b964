"""Copying every workspace's state from one backend to another."""

from __future__ import annotations

from contextlib import ExitStack
from typing import NamedTuple

from trueup.diagnostics import Error
from trueup.state.backends.base import Store, Workspaces
from trueup.state.backends.local import LocalBackend
from trueup.state.model import DEFAULT_WORKSPACE
from trueup.workdir.view import StateCopy, View


def left_behind(source: Workspaces, destination: Workspaces) -> list[tuple[Store, Store]]:
    """The states that the destination lacks, each with the place where it would go."""
    pairs = []
    for name in source.names():
        old, new = source.open(name), destination.open(name)
        state = old.read()
        # A workspace exists only through its state, so an empty one counts too, until the destination has it.
        matters = not state.is_empty or old.journal.entries()
        if (matters and new.read() != state) or (
            name != DEFAULT_WORKSPACE and name not in destination.names()
        ):
            pairs.append((old, new))
    return pairs


class Migration(NamedTuple):
    view: View
    force: bool
    interactive: bool
    lock: bool
    lock_timeout: float

    def run(self, source: Workspaces, destination: Workspaces, retire: bool) -> None:
        """With `retire`, each local state that was copied is left only as a backup, as in Terraform."""
        pairs = left_behind(source, destination)
        with ExitStack() as locks:
            for store in (store for pair in pairs for store in pair):
                if self.lock:
                    locks.enter_context(store.lock("migration", self.lock_timeout))
                store.require_settled()
            copies = [StateCopy(old.name, old.read(), new.name, new.read()) for old, new in pairs]
            if not copies or not (self.force or self._agreed(copies)):
                return
            for (_, new), copy in zip(pairs, copies, strict=True):
                if not copy.state.is_empty or copy.present.is_empty:
                    new.take_over(copy.state)
                    self.view.state_copied(copy)
            for old, _ in pairs:
                if retire and isinstance(old, LocalBackend):
                    old.retire()

    def _agreed(self, copies: list[StateCopy]) -> bool:
        answer = self.view.ask_to_copy(copies) if self.interactive else None
        if answer is None:
            raise Error(
                "The state was not copied",
                "Copying needs a yes or a no. Answer the question, or pass -force-copy. Nothing was changed.",
            )
        return answer
