"""Learns from Route 53 what became of the writes in a journal."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.apply.zone_writer import ZoneWriter
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.resources import delegation_sets
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.types import RECORD
from trueup.diagnostics import Error
from trueup.providers.protocol import ProviderObject, Recovered
from trueup.values.json import from_json

_FIELDS = {
    "batch": {"token", "zone", "units"},
    "result": {"token", "sent"},
    "zone": {"reference", "ticket", "value"},
    "delegation set": {"reference", "ticket", "name"},
}


def stamped(client: Client, entry: dict[str, Any]) -> dict[str, Any]:
    """In any other account the write would seem never to have happened."""
    return entry | {"account": _account(client)}


def _account(client: Client) -> str:
    return client.account_id or client.account.role_account


def remote_key(type: str, attributes: Mapping[str, Any]) -> Hashable:
    def text(name: str) -> str:
        return str(attributes.get(name) or "")

    if type != RECORD:
        return names.bare_id(text("id"))
    name = names.canonical(text("fqdn") or text("name"))
    return names.bare_id(text("zone_id")), name, text("type"), text("set_identifier")


def recover(client: Client, live: LiveZones, tagging: Tagging, entries: Sequence[Any]) -> Iterator[Recovered]:
    for entry in entries:
        _check(entry, _account(client))
    results = {entry["token"]: entry["sent"] for entry in entries if entry["kind"] == "result"}
    is_found = False
    for entry in entries:
        if entry["kind"] == "batch":
            yield from _batch(live, entry, results.get(entry["token"]))
        elif entry["kind"] != "result":
            zones = ZoneWriter(client, live, tagging)
            find = zones.recover if entry["kind"] == "zone" else partial(delegation_sets.recover, client)
            for ticket, made in find(entry):
                is_found = True
                yield Recovered(ticket, made, is_new=True)

    # Where AWS does not say whose the credentials are, finding something of the run's shows it.
    wanted = next(filter(None, (entry.get("account") for entry in entries)), "")
    written = (live.find(entry["zone"]) for entry in entries if entry["kind"] == "batch")
    if wanted and not (_account(client) or is_found or any(written)):
        raise Error(
            "The journal's account cannot be confirmed",
            f"An interrupted run wrote to AWS account {wanted}, and STS did not say which account these "
            "credentials belong to. Try again where it answers, without skip_requesting_account_id.",
        )


def _check(entry: Any, account: str) -> None:
    kind = str(entry.get("kind")) if isinstance(entry, dict) else ""
    if kind not in _FIELDS:
        raise Error(
            "Unknown journal entry",
            f'The journal has an entry of the kind "{kind}", perhaps from a newer trueup. '
            "Finish with the version that wrote it.",
        )
    if missing := sorted(_FIELDS[kind] - entry.keys()):
        detail = f'An entry lacks "{missing[0]}". Check DNS by hand, then delete the journal.'
        raise Error("The journal is damaged", detail)
    if account and (entry.get("account") or account) != account:
        raise Error(
            "The journal belongs to another account",
            f"An interrupted run wrote to AWS account {entry['account']}, and these credentials belong to "
            f"{account}. Run again with credentials for {entry['account']}. Nothing was changed.",
        )


def _batch(live: LiveZones, entry: Any, sent: bool | None) -> Iterator[Recovered]:
    """`sent` is the journalled result, if the run lived to write one."""
    zone = live.find(entry["zone"]) if sent is None else None
    if zone:
        zone.load(key[0] for unit in entry["units"] for key, _ in unit["leaves"])
    for unit in entry["units"]:
        leaves = {tuple(key): RecordSet.from_json(new) for key, new in unit["leaves"]}
        if sent or (zone and all(same(zone.get(key), new) for key, new in leaves.items())):
            is_undone = partial(_is_undone, live, entry["zone"], leaves)
            for ticket, value, identity in sorted(unit["objects"], key=lambda each: each[1] is not None):
                made = value and ProviderObject(from_json(value, RECORD_SCHEMA.type), identity=identity)
                yield Recovered(ticket, made, is_undone=is_undone, remains=partial(_exists, live, value))


def _exists(live: LiveZones, attributes: Mapping[str, Any]) -> bool:
    zone = live.find(attributes["zone_id"])
    return bool(zone and zone.get(_set(attributes, zone.name).key))


def _is_undone(
    live: LiveZones, zone_id: str, leaves: Mapping[RecordKey, RecordSet | None], attributes: Mapping[str, Any]
) -> bool:
    zone = live.find(zone_id)
    if zone is None or names.bare_id(attributes["zone_id"]) != zone.id:
        return False
    old = _set(attributes, zone.name)
    return old.key in leaves and not same(leaves[old.key], old) and same(zone.get(old.key), old)


def _set(attributes: Mapping[str, Any], zone_name: str) -> RecordSet:
    known = {name: attributes.get(name) for name in RECORD_SCHEMA.fields}
    return to_set(from_json(known, RECORD_SCHEMA.type), zone_name)
