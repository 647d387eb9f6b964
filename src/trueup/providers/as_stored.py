"""A provider in a rehearsal: its objects are what the state says, and no change to them is made."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from trueup.concurrency import attempt
from trueup.config.addresses import Address, Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, has_errors, warning
from trueup.providers.changes import Action, Effect, PlanView, Review
from trueup.providers.proposal import unknown_computed
from trueup.providers.protocol import (
    Accepted,
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Lease,
    Opened,
    Planned,
    Propose,
    Provider,
    ProviderObject,
    ReadData,
    Refresh,
    Refreshed,
    Replies,
    Traits,
)
from trueup.state.model import State
from trueup.values.convert import ConversionError
from trueup.values.json import from_json
from trueup.values.model import Object, Set, Value
from trueup.values.ops import equal, is_known, is_null

Request = TypeVar("Request", Refresh, ImportObject, ReadData, Propose, Apply)
Reply = TypeVar("Reply")

NOT_REHEARSED = "Not rehearsed"
_UNREAD = b"not rehearsed"  # the private data of an import, of which only the id is known


class AsStored(Provider):
    def __init__(
        self,
        provider: Provider,
        state: State,
        rehearsed: Collection[str],
        *,
        serves: Callable[[Address], bool],
        is_confined: bool,
    ) -> None:
        """`provider` serves the `rehearsed` types as usual.

        `serves` tells its objects from the native ones of the same provider block.

        Unless it `is_confined` it is never configured, so it has no way to its service. Its changes are then
        planned from the schema alone.
        """
        self._provider, self._state = provider, state
        self._rehearsed, self._serves, self._is_confined = rehearsed, serves, is_confined
        self.queues = provider.queues

    def traits(self, type: str) -> Traits:
        return self._provider.traits(type)

    def config_schema(self) -> Schema:
        return self._provider.config_schema()

    def schema(self, mode: Mode, type: str) -> Schema | None:
        return self._provider.schema(mode, type)

    def type_names(self, mode: Mode) -> Iterable[str]:
        return self._provider.type_names(mode)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        return self._provider.configure(config) if self._is_confined else ()

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        return self._provider.validate(address, config)

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        return self._provider.read(
            [each if self._is_rehearsed(each) else each._replace(refresh=False) for each in requests]
        )

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        return _split(requests, self._is_rehearsed, self._provider.import_, self._import)

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        return _split(requests, self._is_rehearsed, self._provider.query, self._query)

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        def can_plan(request: Propose) -> bool:
            return self._is_confined and not (request.prior and request.prior.private == _UNREAD)

        return _split(requests, can_plan, self._provider.plan, self._plan)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied | Accepted]:
        return _split(requests, self._is_rehearsed, partial(self._provider.apply, journal=journal), _apply)

    def open_ephemeral(self, requests: Sequence[ReadData]) -> Replies[Opened]:
        """No state has their values."""
        for index, (address, config, _) in enumerate(requests):
            yield {index: Opened(unknown_computed(self._schema(address), config), Lease())}

    def close_ephemeral(self, address: Address, lease: Lease) -> Sequence[Diagnostic]:
        return ()

    def effects(self, plan_view: PlanView) -> Iterable[tuple[Address, Effect]]:
        return self._provider.effects(plan_view)

    def review(self, plan_view: PlanView) -> Review:
        review = self._provider.review(plan_view)
        note = warning(NOT_REHEARSED, "Its type is not rehearsed, so an apply here does not try this change.")
        review.diagnostics += [
            (change.address, note)
            for change in plan_view.changes
            if change.provider.identity == plan_view.me.identity
            and self._serves(change.address)
            and change.address.type not in self._rehearsed
            and change.action not in (Action.NO_OP, Action.READ, Action.FORGET)
        ]
        return review

    def present(self, address: Address, value: Object) -> Object:
        if address.mode == "data" and address.type not in self._rehearsed:
            return value if self._stored(address, value) else unknown_computed(self._schema(address), value)
        return self._provider.present(address, value)

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        return self._provider.call(name, arguments)

    def expire(self) -> None:
        self._provider.expire()

    def stop(self) -> None:
        self._provider.stop()

    def close(self) -> None:
        self._provider.close()

    def _is_rehearsed(self, request: Request) -> bool:
        return request.address.type in self._rehearsed

    def _schema(self, address: Address) -> Schema:
        schema = self._provider.schema(address.mode, address.type)
        assert schema is not None
        return schema

    def _stored(self, address: Address, config: Object) -> Object | None:
        """What a data source last gave, if that was for the same arguments."""
        stored, type = self._state.objects.get(address), self._schema(address).type
        if stored is None or stored.attributes is None:
            return None
        try:
            value: Object = from_json({name: stored.attributes.get(name) for name in type.attributes}, type)
        except ConversionError:  # another version of the provider stored it
            return None
        return value if _satisfies(value, config) else None

    def _import(self, request: ImportObject) -> ProviderObject:
        type = self._schema(request.address).type
        known = {"id": request.id} if "id" in type.attributes else {}
        return ProviderObject(from_json(known, type), _UNREAD)

    def _query(self, request: ReadData) -> DataResult:
        if stored := self._stored(request.address, request.config):
            return DataResult(stored)
        detail = "The state has no result for these arguments, so its values stay unknown here."
        return DataResult(request.config, [*self._checked(request), warning(NOT_REHEARSED, detail)])

    def _plan(self, request: Propose) -> Planned:
        prior, config = request.prior, request.config
        if config is None:
            return Planned(None)
        is_same = prior and prior.private != _UNREAD and _satisfies(prior.value, config)
        value = prior.value if prior and is_same else unknown_computed(self._schema(request.address), config)
        return Planned(value, prior.private if prior else b"", legacy=True)

    def _checked(self, request: ReadData) -> Sequence[Diagnostic]:
        found = self._provider.validate(request.address, request.config)
        if has_errors(found):
            raise Error.of(found)
        return found


def _apply(request: Apply) -> Applied:
    """The copy of the state takes what the plan knew. Nothing is made up, so what reads the rest waits."""
    value = request.planned.value
    request.begin()
    if value is None:
        return Applied(None)
    if not is_known(value):
        return Applied(None, held="its type is not rehearsed")
    made = ProviderObject(value, request.planned.private)
    return Applied(request.prior._replace(value=value) if request.prior else made, legacy=True)


def _satisfies(value: Value, config: Value) -> bool:
    """Whether it has every argument that is set. Only its provider knows the defaults of the others."""
    if is_null(config) or equal(value, config):
        return True
    if isinstance(config, dict) and isinstance(value, dict):
        return value.keys() == config.keys() and all(_satisfies(value[key], config[key]) for key in config)
    if not isinstance(config, tuple):
        return False
    if not isinstance(value, tuple) or len(value) != len(config):
        return not config  # a block that is not written may have defaults too
    if isinstance(config, Set):
        return all(any(_satisfies(had, wanted) for had in value) for wanted in config)
    return all(map(_satisfies, value, config))


def _split(
    requests: Sequence[Request],
    is_theirs: Callable[[Request], bool],
    theirs: Callable[[Sequence[Request]], Replies[Reply]],
    ours: Callable[[Request], Reply],
) -> Iterable[Mapping[int, Reply | Error]]:
    passed = [index for index, request in enumerate(requests) if is_theirs(request)]
    if own := {i: attempt(partial(ours, each)) for i, each in enumerate(requests) if not is_theirs(each)}:
        yield own
    for replies in theirs([requests[index] for index in passed]) if passed else ():
        yield {passed[index]: reply for index, reply in replies.items()}
