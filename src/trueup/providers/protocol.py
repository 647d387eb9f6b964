"""What the engine asks of a provider.

The five list calls run on worker threads, several at a time. Each gets every request that is ready, and
yields replies by request index as they finish. What is yielded together is acted on together, which is
how batches form. An `Error`, yielded or raised, fails that request or all unanswered ones. The engine
lets each generator run to its end. Values carry no marks in either direction.

An unexpected exception must not cost the replies of other requests. Yield it at once as a `Bug`, under any
index: that answers no request, and has the engine start nothing new.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from trueup.concurrency import Pool
from trueup.config.addresses import Address, Mode, ProviderAddress, ProviderSource, ResourceAddress
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.changes import Change, Effect, Note, PlanView, Review, WholePlan
from trueup.state.model import State, Stored
from trueup.values.model import Object, Path, Value

T = TypeVar("T")
Replies: TypeAlias = Iterable[Mapping[int, T | Error]]
Shape: TypeAlias = Callable[[Address, Stored], Stored]  # gives the object as it is to be stored
Meta: TypeAlias = Callable[[Schema], Object] | None  # decodes the module's provider_meta block


class ProviderObject(NamedTuple):
    """An object, with what its provider keeps beside it."""

    value: Object
    private: bytes = b""
    identity: Mapping[str, Any] | None = None  # as JSON
    identity_schema_version: int = 0


class Refresh(NamedTuple):
    """Upgrade a stored object to today's schema, then refresh it."""

    address: Address
    stored: Stored
    refresh: bool = True
    moved_from_type: str = ""  # set when a `moved` block changed its type
    meta: Meta = None


class Refreshed(NamedTuple):
    upgraded: ProviderObject
    current: ProviderObject | None  # None if it is gone. Unchanged, it should be `upgraded` itself
    diagnostics: Sequence[Diagnostic] = ()


class ImportObject(NamedTuple):
    """Import one existing object, and refresh it. Finding none is an error."""

    address: Address
    id: str | None
    identity: Value = None


class ReadData(NamedTuple):
    """Validate and read a data source."""

    address: Address
    config: Object
    meta: Meta = None


class DataResult(NamedTuple):
    value: Object
    diagnostics: Sequence[Diagnostic] = ()


class Lease(NamedTuple):
    """What a provider needs back, to renew or close an ephemeral resource."""

    private: bytes = b""
    renew_at: float | None = None  # in seconds since the epoch


class Opened(NamedTuple):
    value: Object
    lease: Lease
    diagnostics: Sequence[Diagnostic] = ()


class Propose(NamedTuple):
    """Validate a configuration and plan it, or with none plan a delete."""

    address: Address
    prior: ProviderObject | None
    config: Object | None  # with ignore_changes applied
    written: Object | None = None  # as the user wrote it, where that differs: this is what to validate
    note: Note | None = None  # at apply, the note from review
    applying: bool = False
    meta: Meta = None
    is_forced: bool = False  # it will be replaced whatever the answer is
    is_deprived: bool = False  # the run itself takes away a target that the prior object points at
    is_repair: bool = False  # it is planned after a failed apply, to put right what that left
    is_protected: bool = False  # by prevent_destroy or destroy = false, so it cannot be withdrawn
    sensitive: Sequence[Path] = ()  # in the configuration; a message must not quote them
    planned_private: bytes = b""  # at apply, what the plan gave


class Planned(NamedTuple):
    value: Object | None
    private: bytes = b""
    replace_paths: Sequence[Path] = ()
    diagnostics: Sequence[Diagnostic] = ()  # warnings; errors come as an Error
    legacy: bool = False  # the provider may contradict itself in small ways
    identity: Mapping[str, Any] | None = None
    equivalent: bool = False  # the value only respells the prior one: store it, send nothing
    held: str = ""  # why nothing can be sent now. `value` is then what expressions read
    withdraw: bool = False  # with `held`: delete the prior object meanwhile
    is_partial: bool = False  # it is written, but keeps or lacks a value that is absent
    is_unmade: bool = False  # it should be withdrawn and cannot be, so the run is no success


class Owner(NamedTuple):
    """The provider configuration that a change belongs to, and the way to journal a write as its own."""

    provider: Provider
    journal: Callable[[Any], str]


class Apply(NamedTuple):
    """Create (no prior), update, or delete (no planned value)."""

    address: Address
    prior: ProviderObject | None
    planned: Planned
    config: Object | None
    note: Note | None
    # Gives JSON to journal with the write, and to hand back from `recover`.
    journal_key: Callable[[], Any]
    meta: Meta = None
    begin: Callable[[], None] = lambda: None  # a provider that `queues` calls this when its turn has come
    sensitive: Sequence[Path] = ()  # before or after; a message must not quote them
    wants_acceptance: bool = False  # whether the provider may yield `Accepted` for it
    owner: Owner | None = None  # only in a step that spans provider configurations, one of which gets it all


class Accepted(NamedTuple):
    """A write is made, but not published yet. It answers no request: `Applied` or an error still follows."""

    value: Object | None


class Applied(NamedTuple):
    """With errors among the diagnostics, `object` is what exists all the same, if anything does."""

    object: ProviderObject | None
    diagnostics: Sequence[Diagnostic] = ()
    legacy: bool = False
    held: str = ""  # nothing was sent after all, and why. `object` is then what expressions read


class Recovered(NamedTuple):
    """A journalled write that did happen. The functions may send requests."""

    journal_key: Any
    live: ProviderObject | None  # None for a delete
    is_new: bool = False  # it surely made a remote object of its own
    # Given the stored attributes that it started from: whether someone has put that object back.
    is_undone: Callable[[Mapping[str, Any]], bool] = lambda _: False
    remains: Callable[[], bool] = lambda: True  # whether what it wrote still exists


class Lag(NamedTuple):
    """How a read differs from what the writes before it should have left."""

    reason: str  # such as: it has no public address
    is_sure: bool = True  # False where the read may be right as it is


class Traits(NamedTuple):
    """How the engine treats the objects of one resource type."""

    settles: bool = False  # its changes may be applied in a further round
    # Where it settles: the arguments that say what an object points at, and so follow their sources.
    pointing_arguments: frozenset[str] = frozenset()
    target_attributes: tuple[str, ...] = ()  # their values are what records point at
    is_shared: bool = False  # two addresses can mean one remote object, so a review sees `PlanView.unplanned`
    is_guarded: bool = False  # an `id` means one object in any account, kept while any address holds it


class Provider(ABC):
    """One provider configuration. Creating it and asking for schemas should start and import little."""

    # Whether a stored object can have an effect with no change planned, so that `effects` must see them all.
    has_standing_effects: bool = False
    # Whether a write's result is the whole truth, so that no object of its own needs reading again after it.
    results_are_final: bool = False
    # Whether it journals its writes, so that the state need not be saved after each.
    journals_writes: bool = False
    # Whether a write may have to wait for others, under -parallelism.
    queues: bool = False

    @abstractmethod
    def config_schema(self) -> Schema: ...

    @abstractmethod
    def schema(self, mode: Mode, type: str) -> Schema | None: ...

    @abstractmethod
    def type_names(self, mode: Mode) -> Iterable[str]: ...

    @abstractmethod
    def configure(self, config: Object) -> Sequence[Diagnostic]:
        """Called once, on a worker thread, before any list call. Unknowns are possible in a plan."""

    @abstractmethod
    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        """For the validate command, on a provider that was not configured."""

    @abstractmethod
    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]: ...

    @abstractmethod
    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]: ...

    @abstractmethod
    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]: ...

    @abstractmethod
    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]: ...

    @abstractmethod
    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied | Accepted]:
        """`journal` stores a JSON entry durably, for `recover` and the history, and gives the run's id."""

    def traits(self, type: str) -> Traits:
        """Needs no `configure`, and starts no process."""
        return Traits()

    def open_ephemeral(self, requests: Sequence[ReadData]) -> Replies[Opened]:
        """Only a provider that has a schema of this mode is asked, here and in the next two."""
        raise NotImplementedError

    def renew_ephemeral(self, address: Address, lease: Lease) -> tuple[Lease, Sequence[Diagnostic]]:
        raise NotImplementedError

    def close_ephemeral(self, address: Address, lease: Lease) -> Sequence[Diagnostic]:
        raise NotImplementedError

    def hide(self, texts: Iterable[str]) -> None:  # noqa: B027
        """Keeps these out of its own logs and crash reports."""

    def outcomes(self, entries: Sequence[Any]) -> Iterable[Any]:
        """Further entries, for the history: what became of the journalled writes that have no result."""
        return ()

    def recover(self, entries: Sequence[Any]) -> Iterable[Recovered]:
        """The journalled writes that did happen, in order. Raises where that cannot be told."""
        raise Error(
            "Unknown journal entry",
            "The journal has entries for a provider that keeps none here, perhaps from a newer trueup. "
            "Finish with the version that wrote it.",
        )

    def remote_key(self, type: str, attributes: Mapping[str, Any]) -> Hashable:
        """Equal for stored objects of one type that mean the same remote object. For `recover`'s types."""
        return attributes.get("id")

    def effects(self, plan_view: PlanView) -> Iterable[tuple[Address, Effect]]:
        """The effects of this provider's changes, each with its writer. Pure, and needs no `configure`."""
        return ()

    def review(self, plan_view: PlanView) -> Review:
        """Judges the whole plan at once. It may read, and runs even where some objects failed to plan."""
        return Review()

    def present(self, address: Address, value: Object) -> Object:
        """The value as expressions read it: the place to say that an attribute is `AbsentText`."""
        return value

    def why_empty(self, resource: ResourceAddress, objects: Mapping[Address, Object]) -> str:
        """Why a list computed from a block, which has these instances, may be empty for now. Or nothing."""
        return ""

    def lag(self, target: Address, value: Object, writes: Sequence[Change]) -> Lag | None:
        """Whether a read of an effect's target is behind its writers, each with its result as `after`."""
        return None

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        """A provider-defined function. Needs no `configure`."""
        raise Error("Unknown provider function", f'The provider has no function named "{name}".')

    def expire(self) -> None:  # noqa: B027
        """Forgets what was read, before a new pass of a long-running command."""

    def stop(self) -> None:  # noqa: B027
        """Starts nothing new, and fails the requests not yet started."""

    def interrupt(self) -> None:
        """The user asks to stop. It may also cut its calls in flight short, if they report what they did."""
        self.stop()

    def close(self) -> None:  # noqa: B027
        """Ends any process that it started."""


class Reviewer(Protocol):
    """Judges what no single provider configuration can, as it spans several."""

    def needs(self, plan: WholePlan) -> Sequence[tuple[ProviderAddress, str]] | None:
        """The providers that it will ask, each by its configuration and a type that it serves.

        None, if there is nothing to review.
        """

    def may_use(self, plan: WholePlan) -> Sequence[tuple[ProviderAddress, str]]:
        """Further providers, which it does without if they cannot be configured."""

    def review(self, plan: WholePlan, providers: Mapping[ProviderAddress, Provider]) -> Review:
        """Runs on a worker thread, and may read."""


class Catalog(Protocol):
    """Finds who serves a type. One provider block may be served by two: a native one and a plugin."""

    workers: Pool  # for all plugins and provisioners, as -parallelism limits the whole run
    reviewers: Sequence[Reviewer]

    def route(self, source: ProviderSource, mode: Mode, type: str) -> str:
        """A short name for the implementation, which journals store. For functions, `type` is empty."""

    def open(self, source: ProviderSource, route: str) -> Provider: ...

    def installed_as(self, source: ProviderSource) -> ProviderSource:
        """The source with the registry host that new objects get in the state."""

    def shape(self, state: State) -> Shape:
        """For what is stored on top of this state. Others may read it with an older schema than ours."""
