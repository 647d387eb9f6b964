"""Planned changes, and what a provider may say about them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeAlias

from trueup.config.addresses import Address, ProviderAddress
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic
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
    follows: tuple[str, ...] = ()  # the reasons of the effects that its configuration reads
    keep_old: bool = False  # a replacement that leaves the old remote object to whoever still wants it
    note: Note | None = None  # set in review, handed back at apply
    written: Object | None = None  # `config` without ignore_changes, for the review. It is not saved.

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


Wait: TypeAlias = tuple[Address | Half, Address | Half]  # an address stands for both halves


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

    def source(self, origin: Origin) -> Change | None:
        return self.by_address.get(origin.address)


@dataclass
class Review:
    diagnostics: list[tuple[Address, Diagnostic]] = field(default_factory=list)
    notes: dict[Address, Note] = field(default_factory=dict)
    # Each group reaches `apply` in one call or not at all, at its writes' place in the order.
    # A replacement in a group has both halves there. Groups that overlap are merged.
    together: list[Sequence[Address]] = field(default_factory=list)
    # The same, but a member is left out if the group would have to wait for something that waits for it.
    together_if_possible: list[Sequence[Address]] = field(default_factory=list)
    # The first of each pair waits for the second, unless that would close a cycle.
    after: list[Wait] = field(default_factory=list)
    # The same, but in a cycle these give way to those.
    after_if_possible: list[Wait] = field(default_factory=list)
    # Halves that leave their group, and take their own place in the order.
    apart: set[Half] = field(default_factory=set)
    # Replacements whose delete leaves its group if it would otherwise outlive something that it depended on.
    separable: set[Address] = field(default_factory=set)
    # Objects that must be absent for a while, and so are deleted and then created, if their blocks allow.
    replace: set[Address] = field(default_factory=set)
    # Deletes that must wait until what depended on them has been written. A replacement creates first.
    delete_last: set[Address] = field(default_factory=set)
    # Deletes that must not reach the remote object, which something else still wants.
    forget: set[Address] = field(default_factory=set)
    # Updates whose planned value the whole plan corrects. One that then changes nothing is dropped.
    amend: dict[Address, Object] = field(default_factory=dict)
    # Changes to leave undone, with the reason and what expressions read meanwhile.
    hold: dict[Address, tuple[str, Object | None]] = field(default_factory=dict)
