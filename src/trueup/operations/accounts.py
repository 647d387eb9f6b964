"""Every zone of the accounts that a folder reaches, for about one request a zone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from trueup.activity import counting
from trueup.aws.auth.errors import DENIED
from trueup.aws.route53.api.client import PAGE, Refused
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources.zones import vpcs
from trueup.concurrency import attempt, map_or_raise
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.records import ListedRecords
from trueup.dns.zone import Zone
from trueup.engine.engine import Engine
from trueup.operations.native import Route53Access, provider_address, reach
from trueup.state.model import State

_GONE = "NoSuchHostedZone"


class UnreadZone(NamedTuple):
    zone: Zone  # as the listing has it; its records are partial, and none is known
    error: Error


@dataclass
class AccountZones:
    """Zones are by id, in the order of their names."""

    accounts: dict[ProviderAddress, Route53Access | Error]
    zones: dict[str, Zone] = field(default_factory=dict)  # those that were read whole
    denied: dict[str, UnreadZone] = field(default_factory=dict)
    providers: dict[str, ProviderAddress] = field(default_factory=dict)  # through which each zone was read
    unlisted: dict[ProviderAddress, Error] = field(default_factory=dict)  # whose zones are not known


class _Listed(NamedTuple):
    provider: ProviderAddress
    live: LiveZone


def open_accounts(engine: Engine, state: State) -> dict[ProviderAddress, Route53Access | Error]:
    """One for each configuration of the AWS provider. With none, the environment names the account."""
    default = provider_address(engine.root, "aws")
    declared = {*engine.provider_blocks(), *(block.provider for block in engine.blocks.values())}
    providers = {each.identity for each in declared if each.source.identity == default.source.identity}
    return {
        provider: attempt(partial(reach, engine, state, provider))
        for provider in sorted(providers) or [default.identity]
    }


def read_accounts(engine: Engine, state: State) -> AccountZones:
    """It goes on past an account that cannot be listed and a zone that is denied, and says which."""
    result = AccountZones(open_accounts(engine, state))
    listed: dict[str, list[_Listed]] = {}  # several configurations may reach one account
    pace = 1.0
    for provider, account in result.accounts.items():
        zones = account if isinstance(account, Error) else attempt(account.zones.all)
        if isinstance(zones, Error):
            result.unlisted[provider] = zones
            continue
        assert isinstance(account, Route53Access)
        pace = account.client.requests_a_second
        for live in zones:
            listed.setdefault(live.id, []).append(_Listed(provider, live))

    ordered = sorted(listed.values(), key=lambda ways: (names.order(ways[0].live.name), ways[0].live.id))
    requests = sum(_requests(ways[0].live) for ways in ordered)
    with counting("Reading zones", len(ordered), requests / pace) as advance:
        outcomes = map_or_raise(partial(_read_by_any, advance), ordered)
    for (provider, live), outcome in outcomes:
        if isinstance(outcome, Zone):
            result.zones[live.id] = outcome
        elif outcome.code == _GONE:  # deleted since it was listed
            continue
        else:
            unread = replace(live.as_zone(), records=ListedRecords(is_partial=True))
            result.denied[live.id] = UnreadZone(unread, outcome)
        result.providers[live.id] = provider
    return result


def _requests(live: LiveZone) -> int:
    return -(-live.count // PAGE) + live.private


def _read_by_any(advance: Callable[[], None], ways: list[_Listed]) -> tuple[_Listed, Zone | Refused]:
    """One role may be allowed what another is denied."""
    for way in ways:
        outcome = _read(way.live)
        if isinstance(outcome, Zone):
            break
    advance()
    return way, outcome


def _read(live: LiveZone) -> Zone | Refused:
    try:
        records = ListedRecords(live.everything())
    except Refused as refusal:
        if refusal.code not in DENIED | {_GONE}:
            raise
        return refusal
    return replace(live.as_zone(), records=records, vpcs=_vpc_ids(live))


def _vpc_ids(live: LiveZone) -> set[str] | None:
    if not live.private:
        return None
    try:
        return {vpc["vpc_id"] for vpc in vpcs(live)}
    except Refused:
        return None
