"""What planning one resource gave."""

from __future__ import annotations

from dataclasses import dataclass, field

from trueup.config.addresses import Address, ModuleInstance
from trueup.diagnostics import Diagnostic
from trueup.engine.planning.data import CHECK_NESTED
from trueup.providers.changes import Action, Change


@dataclass(slots=True)
class Result:
    changes: dict[Address, Change] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    deferred: str = ""  # why
    skipped: bool = False  # in a further round, nothing that it depends on has moved
    busy: set[ModuleInstance] = field(default_factory=set)  # the modules in which it has something to do
    changing: set[ModuleInstance] = field(default_factory=set)  # the same, deposed objects aside
    actions: dict[ModuleInstance, set[Action]] = field(default_factory=dict)

    def add(self, change: Change) -> None:
        self.changes[change.address] = change
        self.actions.setdefault(change.address.module, set()).add(change.as_replacement.action)
        if change.action is not Action.NO_OP and change.reason != CHECK_NESTED:
            self.busy.add(change.address.module)
            if not change.address.deposed:
                self.changing.add(change.address.module)
