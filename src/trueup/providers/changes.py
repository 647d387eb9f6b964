"""Planned changes, and what a provider may say about them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeAlias

from trueup.config.addresses import Address, ProviderAddress, ResourceAddress
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic
from trueup.state.model import State
from trueup.values.model import Object, Origin, Path, Value


class Action(Enum):
    NO_OP = "no-op"
    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    DELETE = "delete"
    FORGET = "forget"  # leaves the state; the remote object stays
    READ = "read"  # a data source that is read during apply


_WRITING = Action.CREATE, Action.UPDATE, Action.REPLACE
_DELETING = Action.DELETE, Action.REPLACE


class Note(Protocol):
    """What a provider's review decided about one change. The engine only carries it from plan to apply."""

    def to_json(self) -> Any:
        """Its form in a saved plan."""


class SavedNote(NamedTuple):
    """A note out of a saved plan, which only its provider can decode."""

    data: Any

    def to_json(self) -> Any:
        return self.data


@dataclass(slots=True, eq=False)
class Change:
    """What will happen to one object. Values carry no marks: the sensitive paths are listed."""

    address: Address
    provider: ProviderAddress
    schema: Schema
    action: Action
    before: Object | None
    after: Object | None  # what expressions read; for a held or withdrawn object too
    config: Object | None = None  # None for an orphan
    sensitive_before: tuple[Path, ...] = ()
    sensitive_after: tuple[Path, ...] = ()
    replace_paths: tuple[Path, ...] = ()
    create_before_destroy: bool = False
    reason: str = ""  # Terraform's action_reason, such as replace_because_tainted
    moved_from: Address | None = None
    import_id: str | None = None
    held: str = ""  # why the object is left as it is, or with DELETE why it is withdrawn
    is_unmade: bool = False  # it is left wrong, and not merely for want of an address
    follows: tuple[str, ...] = ()  # the reasons of the effects that its configuration reads
    keep_old: bool = False  # a replacement that leaves the old remote object to whoever still wants it
    gains: tuple[str, ...] = ()  # the dependencies that only its new configuration has
    note: Note | None = None  # set in review, handed back at apply
    written: Object | None = None  # `config` without ignore_changes, for the review. It is not saved.
    # Under destroy = false a replacement deletes nothing, so it is a CREATE. This is the old object.
    forgotten: Object | None = None
    private: bytes = b""  # what the provider planned, which it gets back when it plans again during apply

    @property
    def forgets_old(self) -> bool:
        return self.forgotten is not None and self.action is Action.CREATE

    @property
    def as_replacement(self) -> Change:
        """For comparing the forgotten object with its successor. Any other change is itself."""
        return replace(self, action=Action.REPLACE, before=self.forgotten) if self.forgets_old else self

    @property
    def writes(self) -> bool:
        return self.action in _WRITING

    @property
    def deletes(self) -> bool:
        return self.action in _DELETING


class Half(NamedTuple):
    """A change's write or its delete. A replacement has both, and they may be far apart in the order."""

    address: Address
    deletes: bool


def write_of(change: Change) -> Half:
    return Half(change.address, deletes=False)


def delete_of(change: Change) -> Half:
    return Half(change.address, deletes=True)


class Join(NamedTuple):
    """A point in the order that is passed once all that it waits for is done."""

    number: int


# An address stands for both halves of its change, and that of a deferred block for a further round.
Point: TypeAlias = Half | Join | Address | ResourceAddress
Wait: TypeAlias = tuple[Point, Point]  # the first waits for the second


class CacheTime(NamedTuple):
    """Once the step is done, cached answers go on leading to what the key names."""

    step: Half
    key: str
    seconds: int
    not_before: int = 0  # since the epoch. An earlier, longer TTL keeps them until then at least
    is_sensitive: bool = False  # whether either figure rests on a sensitive TTL

    def until(self, done: int) -> int:
        return max(done + self.seconds, self.not_before)


class Drain(NamedTuple):
    """The step waits until no cached answer leads to any of the keys."""

    step: Half
    keys: tuple[str, ...]


class Effect(NamedTuple):
    """One object moves attributes of another, or of itself."""

    target_type: str
    # The target's `id`, or an unknown whose origins name the target, or its `Address`.
    # Data sources are targets too.
    target_id: Value
    # What readers see instead. An unknown is filled by reading the target again after the writer.
    # With no attributes, readers only wait.
    attributes: Mapping[str, Value]
    moves: tuple[str, ...]  # the attributes whose readers wait
    reason: str  # such as: aws_eip.web attaches an Elastic IP
    # True where the values are what the attributes mean for as long as the writer exists. They are then
    # never stored, and at apply they come from asking for the writer's effects again.
    standing: bool = False
    caution: Diagnostic | None = None  # given for each resource that reads a differing value
    consent: Diagnostic | None = None  # given where that changes an existing object that may not settle
    # It counts only where something that may settle is computed from what it moves.
    for_settling: bool = False


class PlanView(NamedTuple):
    """The whole plan, as a provider sees it."""

    changes: Sequence[Change]  # of every provider, no-ops and data sources too
    me: ProviderAddress  # compare with `change.provider`
    # Objects that the configuration wants but this run leaves alone (-target, deferred), as they
    # would be planned where that can be told, or else as they are stored.
    unplanned: Sequence[Change]
    by_address: Mapping[str, Change]  # the current objects among both
    deferred: Sequence[ResourceAddress] = ()  # the blocks of which nothing is known yet

    def source(self, origin: Origin) -> Change | None:
        return self.by_address.get(origin.address)


class Move(NamedTuple):
    """An effect by which an object that stays loses the values of some attributes."""

    writer: Change
    target: Change
    attributes: tuple[str, ...]
    reasons: Set[str] = frozenset()  # a change that `follows` one of these reads the new values


class WholePlan(NamedTuple):
    """The plan as a `Reviewer` sees it, with the verdicts of the providers worked in."""

    changes: Sequence[Change]
    unplanned: Sequence[Change]  # as in `PlanView`
    drift: Sequence[Change]
    deferred: Sequence[ResourceAddress] = ()  # as in `PlanView`
    moves: Sequence[Move] = ()
    dependencies: Callable[[Address], Sequence[str]] = lambda address: ()  # as the state has them
    ignores: Callable[[Address, str], bool] = lambda address, argument: False  # by ignore_changes
    is_left_out: Callable[[Address], bool] = lambda address: False  # by -target
    prior: State | None = None  # None for another tool's plan
    is_drained: bool = False  # whether its deletes are to wait for caches


@dataclass(eq=False, repr=False)
class Review:
    """What a provider or a reviewer makes of the whole plan."""

    diagnostics: list[tuple[Address, Diagnostic]] = field(default_factory=list)
    notes: dict[Address, Note] = field(default_factory=dict)
    # Each group reaches `apply` in one call or not at all, at its writes' place in the order.
    # A replacement in a group has both halves there. Groups that overlap are merged.
    together: list[Sequence[Address]] = field(default_factory=list)
    # The same, but a member is left out if the group would have to wait for something that waits for it.
    together_if_possible: list[Sequence[Address]] = field(default_factory=list)
    # The first of each pair waits for the second, unless that would close a cycle.
    after: list[Wait] = field(default_factory=list)
    # The same, where the step would succeed without it but do harm. In a cycle these give way to those.
    after_for_safety: list[Wait] = field(default_factory=list)
    # The same, but in a cycle these give way to both.
    after_if_possible: list[Wait] = field(default_factory=list)
    # Creates and deletes that nobody sees half done. One may follow another as soon as that is `Accepted`.
    unseen: set[Half] = field(default_factory=set)
    cache_times: list[CacheTime] = field(default_factory=list)
    # By the id of what holds objects, for how many seconds a cache may keep that one of them is missing.
    absence_times: dict[str, int] = field(default_factory=dict)
    # One that a write would have to wait for is dropped.
    drains: list[Drain] = field(default_factory=list)
    # Given the waits and drains that could not be kept, says what comes of that.
    if_dropped: Callable[[Sequence[Wait | Drain]], list[tuple[Address, Diagnostic]]] = lambda waits: []
    # Halves that leave their group, and take their own place in the order.
    apart: set[Half] = field(default_factory=set)
    # Replacements whose delete leaves its group if it would otherwise outlive something that it depended on.
    separable: set[Address] = field(default_factory=set)
    # Objects that must be absent for a while, and so are deleted and then created, if their blocks allow.
    replace: set[Address] = field(default_factory=set)
    # Deletes that must wait until what depended on them has been written. A replacement creates first.
    delete_last: set[Address] = field(default_factory=set)
    # Deposed objects that hold what a write needs. Their deletes would otherwise be late.
    delete_first: set[Address] = field(default_factory=set)
    # Deletes that must not reach the remote object, which something else still wants.
    forget: set[Address] = field(default_factory=set)
    # A sentence for each object of another owner that the plan makes wrong. The apply ends with them.
    stranded: list[str] = field(default_factory=list)
    # Updates whose planned value the whole plan corrects. One that then changes nothing is dropped.
    amend: dict[Address, Object] = field(default_factory=dict)
    # Objects that change, each with a resource that it has used so far, though perhaps by no reference.
    used: list[tuple[Address, ResourceAddress]] = field(default_factory=list)
    # Objects that -target leaves out, and that the plan makes wrong. The apply is then not complete.
    left_out: list[Address] = field(default_factory=list)
    # Changes to leave undone, with the reason and what expressions read meanwhile.
    hold: dict[Address, tuple[str, Object | None]] = field(default_factory=dict)
    # Those among them that wait for no address, so that the apply is no success.
    unmade: set[Address] = field(default_factory=set)
