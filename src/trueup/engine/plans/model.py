"""A plan is data: it can be saved, shown and applied."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from trueup.config.addresses import Address, ResourceAddress, Target
from trueup.diagnostics import Diagnostic, has_errors
from trueup.providers.changes import Action, CacheTime, Change, Drain, Half, Wait
from trueup.secrets import SecretName
from trueup.state.model import State
from trueup.state.secrets import secret_names, stored_names
from trueup.values.model import Value
from trueup.values.ops import is_known


class Options(NamedTuple):
    mode: Literal["normal", "destroy", "refresh-only"] = "normal"
    refresh: bool = True
    targets: tuple[Target, ...] = ()
    replace: tuple[Address, ...] = ()
    # Only these instances, without what they need: all else is read as it is stored, and nothing moves.
    exactly: frozenset[Address] | None = None
    minimal_refresh: bool = False  # without `refresh`: an object is still read if its block would change it

    @property
    def is_whole(self) -> bool:
        """Whether the plan surely covers everything. A further round does not, and never refreshes."""
        return self.refresh and not self.targets and self.exactly is None


class OutputChange(NamedTuple):
    name: str
    action: Action  # NO_OP, CREATE, UPDATE or DELETE
    before: Value  # without marks
    after: Value
    sensitive_before: bool
    sensitive_after: bool


class Link(NamedTuple):
    """An effect, resolved to the object that it moves."""

    writer: Address
    target: Address
    moves: tuple[str, ...]
    attributes: dict[str, Value]
    reason: str
    standing: bool

    @property
    def is_foreseen(self) -> bool:
        """Whether the plan knows what the writer will leave, so that a reader can go ahead of it."""
        return bool(self.attributes) and not self.standing and is_known(self.attributes)


class Deferred(NamedTuple):
    resource: ResourceAddress
    reason: str
    planned: bool = False  # only its deletes are put off


@dataclass
class Plan:
    """What an apply is to do, and in which order."""

    options: Options
    time: str
    stored: State  # as the run found it: its lineage and serial tell whether the plan is stale
    prior: State  # moved, imported and refreshed
    changes: list[Change] = field(default_factory=list)  # sorted; no-ops too
    drift: list[Change] = field(default_factory=list)  # UPDATE or DELETE, from stored to refreshed
    outputs: list[OutputChange] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    together: list[tuple[Address, ...]] = field(default_factory=list)
    apart: list[Half] = field(default_factory=list)
    after: list[Wait] = field(default_factory=list)
    after_for_safety: list[Wait] = field(default_factory=list)
    after_if_possible: list[Wait] = field(default_factory=list)
    unseen: list[Half] = field(default_factory=list)
    delete_last: list[Address] = field(default_factory=list)
    left_out: list[Address] = field(default_factory=list)
    cache_times: list[CacheTime] = field(default_factory=list)
    drains: list[Drain] = field(default_factory=list)
    drain_limit: float | None = None  # that it was made with
    absence_times: dict[str, int] = field(default_factory=dict)  # as in `Review`
    deferred: list[Deferred] = field(default_factory=list)
    # As the state's `check_results`. Only a plan that is to be saved has them.
    checks: list[dict[str, Any]] = field(default_factory=list)
    stranded: list[str] = field(default_factory=list)
    has_read_shape: bool = False  # before 0.3.0, expressions read every attribute of a native object
    diagnostics: list[Diagnostic] = field(default_factory=list)  # not saved

    @property
    def unexpanded(self) -> list[ResourceAddress]:
        """The blocks of which nothing is known yet."""
        return [deferred.resource for deferred in self.deferred if not deferred.planned]

    @property
    def errored(self) -> bool:
        return has_errors(self.diagnostics)

    @property
    def pending(self) -> list[Change]:
        """The changes to show and count."""
        return [
            c for c in self.changes if c.action is not Action.NO_OP or c.moved_from or c.import_id is not None
        ]

    def secret_names(self) -> Iterator[SecretName]:
        yield from stored_names(self.prior)
        for change in (*self.changes, *self.drift):
            if paths := (*change.sensitive_before, *change.sensitive_after):
                yield from secret_names(change.before, paths)
                yield from secret_names(change.after, paths)

    @property
    def is_empty(self) -> bool:
        if self.options.mode == "refresh-only" and self.drift:
            return False
        return not (self.pending or self.deferred or any(o.action is not Action.NO_OP for o in self.outputs))
