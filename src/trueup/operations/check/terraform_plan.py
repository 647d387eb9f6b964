"""The output of `terraform show -json PLAN`, or of OpenTofu's, as changes."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import filterfalse
from typing import Any

from trueup.aws.route53.handlers.table import HANDLERS
from trueup.aws.route53.types import RECORD, SIGNING_KEY, ZONE
from trueup.config.addresses import Address, ProviderAddress, ResourceAddress, key_text
from trueup.config.parse_address import parse_address
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.dns_plan.playthrough.apply_graph import Dependencies
from trueup.engine.engine import BlockSummary
from trueup.operations.check.references import AWS, Read, References
from trueup.providers.changes import Action, Change, WholePlan
from trueup.state import format as state_format
from trueup.state.model import State
from trueup.values.convert import ConversionError
from trueup.values.json import from_json, implied
from trueup.values.model import List, Object, Origin, Path, Unknown, Value
from trueup.values.ops import make_set, type_of
from trueup.values.types import DYNAMIC, ListType, ObjectType, SetType, Type

_HOW = "Make one with: terraform plan -out=tfplan && terraform show -json tfplan > plan.json"
_NO_SCHEMA = Schema({})
# Every list of actions that Terraform or OpenTofu writes for a resource or a data source.
_ACTIONS = {
    ("no-op",): Action.NO_OP,
    ("create",): Action.CREATE,
    ("read",): Action.READ,
    ("update",): Action.UPDATE,
    ("delete",): Action.DELETE,
    ("forget",): Action.FORGET,
    ("delete", "create"): Action.REPLACE,
    ("create", "delete"): Action.REPLACE,
}
_FORGET_AND_CREATE = (("forget", "create"), ("create", "forget"))
_EPHEMERAL_ACTIONS = (("open",), ("renew",), ("close",))


def read(path: str | os.PathLike[str], name: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise _invalid(f"Cannot read {name}: {error.strerror}.") from None
    return parse(data, name)


def read_state(path: str | os.PathLike[str], name: str) -> State:
    try:
        with open(path, "rb") as file:
            return state_format.parse(file.read(), name)
    except OSError as error:
        detail = f"Cannot read {name}: {error.strerror}.\nMake one with: terraform state pull > state.json"
        raise Error("Invalid state file", detail) from None


def parse(data: bytes, name: str) -> dict[str, Any]:
    if data.startswith((b"PK", b"trueup plan ")):
        raise _invalid(f"{name} is a saved plan, and check reads its JSON form.")
    try:
        document = json.loads(data, parse_float=Decimal)
    except (RecursionError, ValueError) as error:
        raise _invalid(f"{name} is not one JSON document: {error}.") from None
    if not isinstance(document, dict) or "planned_values" not in document:
        raise _invalid(f"{name} is not a plan. It may be a state, or a line of `plan -json`.")
    if not str(document.get("format_version")).startswith(("0.", "1.")):
        raise Error("Unsupported plan format", f"{name} has a newer format than 1. Upgrade trueup.")
    if document.get("errored"):
        raise Error(
            "The plan has errors", f"{name} is of a plan that failed, so it is not whole. Plan again."
        )
    return document


def variables(document: Mapping[str, Any]) -> dict[str, Value]:
    try:
        return {name: implied(item.get("value")) for name, item in document.get("variables", {}).items()}
    except AttributeError as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> Error:
    return _invalid(f"A part of it is not as Terraform writes it: {error}.")


def _invalid(cause: str) -> Error:
    return Error("Invalid plan file", f"{cause}\n{_HOW}")


class TerraformPlan:
    def __init__(
        self, document: Mapping[str, Any], blocks: Mapping[ResourceAddress, BlockSummary], state: State | None
    ) -> None:
        self._listed: dict[Address, Any] = {}
        self._instances: dict[ResourceAddress, list[Address]] = defaultdict(list)
        self._by_key: dict[tuple[ResourceAddress, str], list[Address]] = defaultdict(list)
        self._blocks = blocks
        self.not_checked: list[str] = []
        try:
            self.references = References(document.get("configuration", {}), blocks)
            prior = document.get("prior_state", {}).get("values", {}).get("root_module", {})
            for item in (*_unchanged(prior), *document.get("resource_changes", ())):
                if not _is_ephemeral(item):
                    self._add(_address(item), item["change"])
            for address in self._listed:
                if not address.deposed:
                    self._instances[address.resource].append(address)
                    self._by_key[address.resource, key_text(address.key)].append(address)
            self.changes = [self._change(address, listed) for address, listed in self._listed.items()]
            self.dependencies = Dependencies(
                {str(block): set(map(str, needs)) for block, needs in self.references.needs().items()},
                {_stored_address(item): list(item.get("depends_on", ())) for item in _objects(prior)},
                {str(address) for address, block in blocks.items() if block.lifecycle.create_before_destroy},
                None if state is None else _deleted_last(state, document),
            )
            self.drift = list(self._drift(document.get("resource_drift", ())))
            planned = filterfalse(_is_ephemeral, document.get("resource_changes", ()))
            self._planned = set(map(_address, planned))
            self.not_checked += _left_out(document)
        except (AttributeError, ConversionError, LookupError, TypeError, ValueError) as error:
            raise _damaged(error) from None

    def whole(self) -> WholePlan:
        def ignores(address: Address, argument: str) -> bool:
            block = self._blocks.get(address.resource)
            return block is not None and block.lifecycle.ignores(argument)

        return WholePlan(
            self.changes,
            (),
            self.drift,
            dependencies=lambda address: self.dependencies.stored.get(address, ()),
            ignores=ignores,
            is_left_out=lambda address: address not in self._planned,
        )

    def _add(self, address: Address, listed: Mapping[str, Any]) -> None:
        actions = tuple(listed["actions"])
        if not actions:
            raise ValueError(f"{address} has no action")
        if actions in _ACTIONS:
            self._listed[address] = listed
        elif actions in _FORGET_AND_CREATE:
            # The old object stays in the zone with no resource, so it is a change of its own.
            old: dict[str, Any] = {
                "actions": ["forget"],
                "after": None,
                "after_unknown": {},
                "after_sensitive": False,
            }
            self._listed[address._replace(deposed="forgotten")] = {**listed, **old}
            self._listed[address] = {**listed, "actions": ["create"], "before": None}
        else:
            cause = f"{address} has the actions {json.dumps(actions)}, which trueup does not know."
            if address.type.startswith("aws_route53_"):
                raise Error("Unsupported action in the plan", f"{cause}\nUpgrade trueup.")
            self.not_checked.append(cause)

    def _drift(self, items: Iterable[Mapping[str, Any]]) -> Iterator[Change]:
        """Each goes from what the state had to what the refresh found."""
        for item in items:
            if not _is_ephemeral(item) and (address := _address(item)).type in (RECORD, ZONE):
                yield self._change(address, item["change"])

    def sources(self, reader: Address, *path: str | int) -> Iterator[tuple[Address, str | None]]:
        """The instances that an argument may be computed from, each with the attribute."""
        for read in self.references.of(reader.resource, *path):
            yield from ((address, read.attribute) for address in self._meant(reader, read))

    def _meant(self, reader: Address, read: Read) -> list[Address]:
        def is_near(other: Address) -> bool:
            calls = zip(reader.module, other.module, strict=False)
            return all(mine == theirs for mine, theirs in calls if mine[0] == theirs[0])

        keyed = list(filter(is_near, self._by_key[read.resource, read.key or key_text(reader.key)]))
        return keyed if keyed or read.key else list(filter(is_near, self._instances[read.resource]))

    def _change(self, address: Address, listed: Mapping[str, Any]) -> Change:
        handler = HANDLERS.get((address.mode, address.type))
        type = handler.schema.type if handler else DYNAMIC
        before, after = (
            self._value(address, (), listed.get(side), unknown, type)
            if listed.get(side) is not None
            else None
            for side, unknown in (("before", False), ("after", listed.get("after_unknown")))
        )
        if address.type == RECORD and after and self._leaves_out(address, after, "allow_overwrite"):
            after = after.replace({"allow_overwrite": None})
        actions = tuple(listed["actions"])
        return Change(
            address,
            self.references.provider(address.resource) or ProviderAddress((), AWS),
            handler.schema if handler else _NO_SCHEMA,
            _ACTIONS[actions],
            before,
            after,
            config=after,
            sensitive_before=_marked(listed.get("before_sensitive")),
            sensitive_after=_marked(listed.get("after_sensitive")),
            create_before_destroy=actions == ("create", "delete"),
        )

    def _leaves_out(self, address: Address, after: Object, argument: str) -> bool:
        """Terraform plans an argument as unknown if it is not set and the provider may compute it."""
        return isinstance(after[argument], Unknown) and not self.references.is_set(address.resource, argument)

    def _value(self, address: Address, path: Path, data: Any, unknown: Any, type: Type) -> Value:
        if unknown is True:
            return Unknown(type, frozenset(self._origins(address, path)), not_null=True)
        if isinstance(data, dict) and (
            isinstance(type, ObjectType) or not path or (unknown and type is DYNAMIC)
        ):
            unknown = unknown or {}
            types = (
                type.attributes if isinstance(type, ObjectType) else dict.fromkeys({*data, *unknown}, DYNAMIC)
            )
            items = {
                n: self._value(address, (*path, n), data.get(n), unknown.get(n), types[n]) for n in types
            }
            whole = type if isinstance(type, ObjectType) else type_of(items)
            assert isinstance(whole, ObjectType)
            return Object(items, whole)
        if isinstance(data, list) and unknown and isinstance(type, ListType | SetType):
            pairs = enumerate(zip(data, unknown, strict=True))
            members = [self._value(address, (*path, n), *pair, type.element) for n, pair in pairs]
            return (
                List(members, type.element) if isinstance(type, ListType) else make_set(members, type.element)
            )
        if type is not DYNAMIC:
            return from_json(data, type)
        if isinstance(data, list) and unknown:
            pairs = enumerate(zip(data, unknown, strict=True))
            return tuple(self._value(address, (*path, n), *pair, DYNAMIC) for n, pair in pairs)
        return implied(data)

    def _origins(self, reader: Address, path: Path) -> Iterator[Origin]:
        for address, attribute in self.sources(reader, *path):
            unknown = self._listed[address].get("after_unknown") or {}
            is_zone = address.type == "aws_route53_zone"
            if path == ("hosted_zone_id",) == (attribute,) and address.type == SIGNING_KEY != reader.type:
                yield from self._origins(address, path)  # a zone's DNSSEC takes the id from its key
            elif (unknown.get(attribute) if attribute else any(unknown.values())) and (
                is_zone or path != ("zone_id",)
            ):
                yield Origin(str(address), attribute or "id")


def _address(item: Mapping[str, Any]) -> Address:
    return parse_address(item["address"])._replace(deposed=item.get("deposed", ""))


def _is_ephemeral(item: Mapping[str, Any]) -> bool:
    """Such a resource changes nothing. OpenTofu lists it, and Terraform does not."""
    return item.get("mode") == "ephemeral" or tuple(item["change"]["actions"]) in _EPHEMERAL_ACTIONS


def _left_out(document: Mapping[str, Any]) -> Iterator[str]:
    for deferred in document.get("deferred_changes", ()):
        yield f"{deferred['resource_change']['address']}: its change is deferred to a later plan."
    if document.get("complete") is False:
        yield "What the plan leaves for a later one. It is not complete, as after -target."


def _unchanged(module: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Data sources that were read are only in the prior state, and so is what -target left out."""
    for item in _objects(module):
        values, marks = item.get("values"), item.get("sensitive_values")
        sides = {"before": values, "after": values, "before_sensitive": marks, "after_sensitive": marks}
        if not item.get("deposed_key"):
            yield {"address": item["address"], "change": {"actions": ["no-op"], **sides}}


def _objects(module: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Those of the prior state."""
    yield from (item for item in module.get("resources", ()) if item.get("mode") != "ephemeral")
    for child in module.get("child_modules", ()):
        yield from _objects(child)


def _deleted_last(state: State, document: Mapping[str, Any]) -> set[Address]:
    """The objects that have create_before_destroy in the state, by their addresses in the plan."""
    moves = {
        parse_address(item["previous_address"]): _address(item)
        for item in document.get("resource_changes", ())
        if "previous_address" in item
    }
    return {
        moves.get(address, address)
        for address, stored in state.objects.items()
        if stored.create_before_destroy
    }


def _stored_address(item: Mapping[str, Any]) -> Address:
    return parse_address(item["address"])._replace(deposed=item.get("deposed_key", ""))


def _marked(marks: Any) -> tuple[Path, ...]:
    """A mark anywhere inside an attribute counts for all of it."""

    def has_mark(item: Any) -> bool:
        inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
        return item is True or any(map(has_mark, inner))

    if marks is True:
        return ((),)
    return tuple((name,) for name, item in marks.items() if has_mark(item)) if isinstance(marks, dict) else ()
