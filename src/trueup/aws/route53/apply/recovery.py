"""Learns from Route 53 what became of the writes in a journal."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from trueup.aws.route53 import journal_entries
from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.apply.zone_writer import ZoneWriter
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, same
from trueup.aws.route53.journal_entries import BatchEntry, DelegationSetEntry, Entry, ResultEntry, ZoneEntry
from trueup.aws.route53.resources import delegation_sets
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.types import RECORD
from trueup.diagnostics import Error
from trueup.providers.protocol import ProviderObject, Recovered
from trueup.values.json import from_json


def stamped(client: Client, entry: Entry) -> dict[str, Any]:
    """The entry as JSON, with the account. In any other, the write would seem never to have happened."""
    return journal_entries.to_json(entry) | {"account": _account(client)}


def _account(client: Client) -> str:
    return client.account_id or client.account.role_account


def remote_key(type: str, attributes: Mapping[str, Any]) -> Hashable:
    def text(name: str) -> str:
        return str(attributes.get(name) or "")

    if type != RECORD:
        return names.bare_id(text("id"))
    name = names.canonical(text("fqdn") or text("name"))
    return names.bare_id(text("zone_id")), name, text("type"), text("set_identifier")


def recover(client: Client, live: LiveZones, tagging: Tagging, stored: Sequence[Any]) -> Iterator[Recovered]:
    entries = [journal_entries.from_json(data) for data in stored]
    accounts = [data["account"] for data in stored if data.get("account")]
    _check_accounts(accounts, _account(client))
    results = {entry.token: entry.sent for entry in entries if isinstance(entry, ResultEntry)}
    is_found = False
    for entry in entries:
        created: Iterable[tuple[Any, ProviderObject]] = ()
        match entry:
            case BatchEntry():
                yield from _batch(live, entry, results.get(entry.token))
            case ZoneEntry():
                created = ZoneWriter(client, live, tagging).recover(entry)
            case DelegationSetEntry():
                created = delegation_sets.recover(client, entry)
        for journal_key, made in created:
            is_found = True
            yield Recovered(journal_key, made, is_new=True)

    # Where AWS does not say whose the credentials are, finding something of the run's shows it.
    wanted = accounts[0] if accounts else ""
    written = (live.find(entry.zone_id) for entry in entries if isinstance(entry, BatchEntry))
    if wanted and not (_account(client) or is_found or any(written)):
        raise Error(
            "The journal's account cannot be confirmed",
            f"An interrupted run wrote to AWS account {wanted}, and STS did not say which account these "
            "credentials belong to. Try again where it answers, without skip_requesting_account_id.",
        )


def _check_accounts(journalled: Iterable[str], current: str) -> None:
    for account in journalled:
        if current and account != current:
            raise Error(
                "The journal belongs to another account",
                f"An interrupted run wrote to AWS account {account}, and these credentials belong to "
                f"{current}. Run again with credentials for {account}. Nothing was changed.",
            )


def _batch(live: LiveZones, entry: BatchEntry, sent: bool | None) -> Iterator[Recovered]:
    """`sent` is the journalled result, if the run lived to write one."""
    zone = live.find(entry.zone_id) if sent is None else None
    if zone:
        zone.load(name for unit in entry.units for name, _, _ in unit.leaves)
    for unit in entry.units:
        if sent or (zone and all(same(zone.get(key), new) for key, new in unit.leaves.items())):
            is_undone = partial(_is_undone, live, entry.zone_id, unit.leaves)
            deletes_first = sorted(unit.objects, key=lambda each: each.attributes is not None)
            for journal_key, value, identity in deletes_first:
                made = value and ProviderObject(from_json(value, RECORD_SCHEMA.type), identity=identity)
                yield Recovered(journal_key, made, is_undone=is_undone, remains=partial(_exists, live, value))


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
