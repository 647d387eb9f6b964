"""`aws_route53_delegation_set`."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from typing import Any

from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.dns import names
from trueup.aws.route53.journal_entries import DelegationSetEntry, Journal
from trueup.aws.route53.resources import validation
from trueup.aws.route53.resources.schemas import DELEGATION_SET_SCHEMA
from trueup.diagnostics import Error
from trueup.providers.protocol import Applied, Apply, Planned, Propose, ProviderObject
from trueup.values.json import from_json
from trueup.values.model import Unknown


def plan(request: Propose) -> Planned:
    config, prior = request.config, request.prior
    assert config is not None
    if faults := validation.check(request.address, config):
        raise Error.of(faults)
    if prior and (prior.value["reference_name"] or "") == (config["reference_name"] or ""):
        return Planned(prior.value)
    fields = DELEGATION_SET_SCHEMA.fields
    unknowns = {name: Unknown(field.type, not_null=True) for name, field in fields.items() if field.computed}
    return Planned(config.replace(unknowns), replace_paths=[("reference_name",)] if prior else [])


def fetch(client: Client, id: str) -> dict[str, Any] | None:
    """Its attributes, as JSON."""
    try:
        reply = client.call("get_reusable_delegation_set", f"read delegation set {id}", Id=names.bare_id(id))
    except Refused as refusal:
        if refusal.code == "NoSuchDelegationSet":
            return None
        raise
    return _attributes(client, reply["DelegationSet"])


def need(client: Client, id: str) -> dict[str, Any]:
    if found := id and fetch(client, id):
        return found
    raise Error("No such delegation set", f'This account has no reusable delegation set with the id "{id}".')


def live(attributes: dict[str, Any], reference_name: str | None) -> ProviderObject:
    return ProviderObject(
        from_json(attributes | {"reference_name": reference_name}, DELEGATION_SET_SCHEMA.type)
    )


def apply(client: Client, request: Apply, journal: Journal) -> Applied:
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
    reference = f"{name[: validation.LONGEST_REFERENCE - len(unique) - 1]}-{unique}" if name else unique
    entry = DelegationSetEntry(reference, request.journal_key(), name)
    journal(entry)
    try:
        reply = client.call(
            "create_reusable_delegation_set", "create a delegation set", CallerReference=reference
        )
    except Refused as refusal:
        for _, found in recover(client, entry) if refusal.code == "DelegationSetAlreadyCreated" else ():
            return Applied(found)
        raise
    return Applied(live(_attributes(client, reply["DelegationSet"]), name))


def recover(client: Client, entry: DelegationSetEntry) -> Iterator[tuple[Any, ProviderObject]]:
    for found in client.listing(
        "list_reusable_delegation_sets", "list the delegation sets", "DelegationSets"
    ):
        if found.get("CallerReference") == entry.reference:
            yield entry.journal_key, live(_attributes(client, found), entry.reference_name)


def _attributes(client: Client, found: Any) -> dict[str, Any]:
    id = names.bare_id(found["Id"])
    return {
        "arn": f"arn:{client.account.partition}:route53:::delegationset/{id}",
        "caller_reference": found.get("CallerReference", ""),
        "id": id,
        "name_servers": found["NameServers"],
    }
