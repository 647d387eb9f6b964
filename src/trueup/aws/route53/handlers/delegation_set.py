"""`aws_route53_delegation_set`: the resource and the data source."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from trueup.aws.auth.provider_settings import optional
from trueup.aws.route53.handlers.base import DataHandler, HandlerContext, OnAccepted, UnbatchedHandler
from trueup.aws.route53.journal_entries import (
    DelegationSetEntry,
    Entry,
    Journal,
)
from trueup.aws.route53.resources.schemas import NAME_SERVERS, computed, native_schema, required
from trueup.aws.route53.spelling import bare_id
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.protocol import (
    Applied,
    Apply,
    ImportObject,
    Planned,
    Propose,
    ProviderObject,
    Recovered,
    Traits,
)
from trueup.values.json import from_json
from trueup.values.model import Object, Unknown
from trueup.values.types import STRING

if TYPE_CHECKING:
    from trueup.aws.route53.api.client import Client

_LONGEST_REFERENCE = 128


class DelegationSetHandler(UnbatchedHandler):
    plural = "delegation sets"
    schema = native_schema(
        optional(STRING, "reference_name")
        | computed(STRING, "id", settable=True)
        | computed(STRING, "arn")
        | NAME_SERVERS
    )
    entry_type = DelegationSetEntry
    traits = Traits(is_guarded=True)

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        if isinstance(config["reference_name"], str) and len(config["reference_name"]) > _LONGEST_REFERENCE:
            detail = f"It holds at most {_LONGEST_REFERENCE} characters."
            yield Diagnostic("Invalid reference_name", detail, path=("reference_name",))

    def refresh(self, context: HandlerContext, stored: Object) -> Object | None:
        attributes = _fetch(context.client, stored["id"])
        return _object(attributes, stored["reference_name"]).value if attributes else None

    def import_(self, context: HandlerContext, request: ImportObject) -> ProviderObject:
        return _object(_need(context.client, request.id or ""), None)

    def plan(self, context: HandlerContext, request: Propose) -> Planned:
        config, prior = request.config, request.prior
        assert config is not None
        self.require_valid(config)
        if prior and (prior.value["reference_name"] or "") == (config["reference_name"] or ""):
            return Planned(prior.value)
        name = config["reference_name"]
        if prior and not prior.value["reference_name"] and isinstance(name, str):
            # An import gives no name, but the caller reference begins with the one that it was made with.
            reference = _need(context.client, prior.value["id"])["caller_reference"]
            start = reference.rpartition("-trueup-")[0] if len(reference) == _LONGEST_REFERENCE else ""
            if reference.startswith(f"{name}-") or (start and name.startswith(start)):
                return Planned(prior.value.replace({"reference_name": name}), equivalent=True)
        fields = self.schema.fields
        unknowns = {
            name: Unknown(field.type, not_null=True) for name, field in fields.items() if field.computed
        }
        return Planned(config.replace(unknowns), replace_paths=[("reference_name",)] if prior else [])

    async def apply(
        self, context: HandlerContext, request: Apply, journal: Journal, accepted: OnAccepted
    ) -> Applied:
        from trueup.aws.route53.api.client import Refused

        client = context.client
        if request.prior and request.planned.value:
            return Applied(request.prior)
        if request.prior:
            id = request.prior.value["id"]
            try:
                client.call("delete_reusable_delegation_set", f"delete delegation set {id}", Id=id)
            except Refused as refusal:
                if refusal.code != "NoSuchDelegationSet":
                    raise
            return Applied(None)
        assert request.planned.value is not None
        name, unique = request.planned.value["reference_name"], f"trueup-{uuid.uuid4().hex}"
        reference = f"{name[: _LONGEST_REFERENCE - len(unique) - 1]}-{unique}" if name else unique
        entry = DelegationSetEntry(reference, request.journal_key(), name)
        journal(entry)
        try:
            reply = client.call(
                "create_reusable_delegation_set", "create a delegation set", CallerReference=reference
            )
        except Refused as refusal:
            if refusal.code == "DelegationSetAlreadyCreated" and (made := _created_by(client, entry)):
                return Applied(made)
            raise
        return Applied(_object(_attributes(client, reply["DelegationSet"]), name))

    def recover(self, context: HandlerContext, entry: Any, entries: Sequence[Entry]) -> Iterable[Recovered]:
        if made := _created_by(context.client, entry):
            yield Recovered(entry.journal_key, made, is_new=True)


class DelegationSetData(DataHandler):
    schema = native_schema(required(STRING, "id") | computed(STRING, "arn caller_reference") | NAME_SERVERS)

    def read(self, context: HandlerContext, config: Object) -> dict[str, Any]:
        return _need(context.client, config["id"]) | {"id": config["id"]}


def _fetch(client: Client, id: str) -> dict[str, Any] | None:
    """Its attributes, as JSON."""
    from trueup.aws.route53.api.client import Refused

    try:
        reply = client.call("get_reusable_delegation_set", f"read delegation set {id}", Id=bare_id(id))
    except Refused as refusal:
        if refusal.code == "NoSuchDelegationSet":
            return None
        raise
    return _attributes(client, reply["DelegationSet"])


def _need(client: Client, id: str) -> dict[str, Any]:
    if attributes := id and _fetch(client, id):
        return attributes
    raise Error("No such delegation set", f'This account has no reusable delegation set with the id "{id}".')


def _object(attributes: dict[str, Any], reference_name: str | None) -> ProviderObject:
    return ProviderObject(
        from_json(attributes | {"reference_name": reference_name}, DelegationSetHandler.schema.type)
    )


def _created_by(client: Client, entry: DelegationSetEntry) -> ProviderObject | None:
    for described in client.listing(
        "list_reusable_delegation_sets", "list the delegation sets", "DelegationSets"
    ):
        if described.get("CallerReference") == entry.reference:
            return _object(_attributes(client, described), entry.reference_name)
    return None


def _attributes(client: Client, described: Any) -> dict[str, Any]:
    id = bare_id(described["Id"])
    return {
        "arn": f"arn:{client.account.partition}:route53:::delegationset/{id}",
        "caller_reference": described.get("CallerReference", ""),
        "id": id,
        "name_servers": described["NameServers"],
    }
