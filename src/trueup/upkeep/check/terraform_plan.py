"""The output of `terraform show -json PLAN`, or of OpenTofu's, as changes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from trueup.aws.route53.handlers.table import HANDLERS
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address, ProviderAddress, ResourceAddress, key_text
from trueup.config.parse_address import parse_address
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.engine.engine import BlockSummary
from trueup.providers.changes import Action, Change
from trueup.upkeep.check.references import AWS, Read, References
from trueup.values.convert import ConversionError
from trueup.values.json import from_json, implied
from trueup.values.model import List, Object, Origin, Path, Unknown, Value
from trueup.values.ops import make_set, type_of
from trueup.values.types import DYNAMIC, ListType, ObjectType, SetType, Type

_HOW = "Make one with: terraform plan -out=tfplan && terraform show -json tfplan > plan.json"
_NO_SCHEMA = Schema({})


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
    def __init__(self, document: Mapping[str, Any], blocks: Mapping[ResourceAddress, BlockSummary]) -> None:
        self._listed: dict[Address, Any] = {}
        self._instances: dict[ResourceAddress, list[Address]] = defaultdict(list)
        try:
            self.references = References(document.get("configuration", {}), blocks)
            prior = document.get("prior_state", {}).get("values", {}).get("root_module", {})
            for item in (*_unchanged(prior), *document.get("resource_changes", ())):
                address = parse_address(item["address"])._replace(deposed=item.get("deposed", ""))
                self._listed[address] = item["change"]
            for address in self._listed:
                self._instances[address.resource].append(address)
            self.changes = [self._change(address, listed) for address, listed in self._listed.items()]
        except (AttributeError, ConversionError, LookupError, TypeError, ValueError) as error:
            raise _damaged(error) from None

    def sources(self, reader: Address, *path: str | int) -> Iterator[tuple[Address, str | None]]:
        """The instances that an argument may be computed from, each with the attribute."""
        for read in self.references.of(reader.resource, *path):
            yield from ((address, read.attribute) for address in self._meant(reader, read))

    def _meant(self, reader: Address, read: Read) -> list[Address]:
        def is_near(other: Address) -> bool:
            calls = zip(reader.module, other.module, strict=False)
            return all(mine == theirs for mine, theirs in calls if mine[0] == theirs[0])

        found = [
            a for a in self._instances[read.resource] if is_near(a) and read.key in ("", key_text(a.key))
        ]
        return [address for address in found if address.key == reader.key] or found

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
        actions = listed["actions"]
        action = Action.REPLACE if {"create", "delete"} == set(actions) else Action(actions[0])
        return Change(
            address,
            self.references.provider(address.resource) or ProviderAddress((), AWS),
            handler.schema if handler else _NO_SCHEMA,
            action,
            before,
            after,
            config=after,
            sensitive_before=_marked(listed.get("before_sensitive")),
            sensitive_after=_marked(listed.get("after_sensitive")),
            create_before_destroy=actions == ["create", "delete"],
        )

    def _leaves_out(self, address: Address, after: Object, argument: str) -> bool:
        """Terraform plans an argument as unknown if it is not set and the provider may compute it."""
        return isinstance(after[argument], Unknown) and not self.references.is_set(address.resource, argument)

    def _value(self, address: Address, path: Path, data: Any, unknown: Any, type: Type) -> Value:
        if unknown is True:
            return Unknown(type, frozenset(self._origins(address, path)), not_null=True)
        if isinstance(data, dict) and (isinstance(type, ObjectType) or not path):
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
        return implied(data) if type is DYNAMIC else from_json(data, type)

    def _origins(self, reader: Address, path: Path) -> Iterator[Origin]:
        for address, attribute in self.sources(reader, *path):
            unknown = self._listed[address].get("after_unknown") or {}
            is_zone = address.type == "aws_route53_zone"
            if (unknown.get(attribute) if attribute else any(unknown.values())) and (
                is_zone or path != ("zone_id",)
            ):
                yield Origin(str(address), attribute or "id")


def _unchanged(module: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Data sources that were read are only in the prior state, and so is what -target left out."""
    for item in module.get("resources", ()):
        values, marks = item.get("values"), item.get("sensitive_values")
        sides = {"before": values, "after": values, "before_sensitive": marks, "after_sensitive": marks}
        if not item.get("deposed_key"):
            yield {"address": item["address"], "change": {"actions": ["no-op"], **sides}}
    for child in module.get("child_modules", ()):
        yield from _unchanged(child)


def _marked(marks: Any) -> tuple[Path, ...]:
    """A mark anywhere inside an attribute counts for all of it."""

    def has_mark(item: Any) -> bool:
        inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
        return item is True or any(map(has_mark, inner))

    return tuple((name,) for name, item in marks.items() if has_mark(item)) if isinstance(marks, dict) else ()
