"""The zones of the state and of a past run, as they are now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.types import RECORD, ZONE
from trueup.concurrency import map_counted
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Error
from trueup.dns.zone import Zone
from trueup.dns_plan.build import build
from trueup.engine.engine import Engine
from trueup.operations.history.runs import DnsRun
from trueup.operations.native import reach
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import Refresh
from trueup.state.model import State
from trueup.values.json import implied


def present_zones(engine: Engine, state: State, run: DnsRun) -> dict[str, Zone]:
    """By id, without those that are gone.

    A zone that the run did not write matters only to the rules. Where it cannot be read, the state stands in.
    """
    stored = {zone.before.id: zone.before for zone in build(list(_as_unchanged(state))).zones}
    zones = {zone.before.id: zone.before for zone in run.changes.zones} | stored
    providers = {id: _provider_of(zone, state) for id, zone in stored.items()} | run.providers
    accounts: dict[ProviderAddress, LiveZones] = {}
    for provider in set(providers.values()):
        try:
            accounts[provider] = reach(engine, state, engine.nearest_provider(provider)).zones
        except Error:
            if provider in run.providers.values():
                raise
    written = defaultdict(list)
    for zone_id, (name, _, _) in run.writes:
        written[zone_id].append(name)

    def read(id: str) -> Zone | None:
        if id in run.providers:
            return _live(zones[id], accounts[providers[id]], written[id])
        if account := accounts.get(providers[id]):
            with suppress(Error):
                return _live(zones[id], account, [])
        return zones[id]

    return {zone.id: zone for zone in map_counted("Reading zones", read, zones) if zone}


def written_zones(engine: Engine, state: State, run: DnsRun) -> dict[str, LiveZone | None]:
    """After `present_zones` this costs no request."""
    return {
        id: reach(engine, state, engine.nearest_provider(provider)).zones.find(id)
        for id, provider in run.providers.items()
    }


def _live(known: Zone, account: LiveZones, wanted: list[str]) -> Zone | None:
    """It reads the names that the state has too, as a plan's refresh would."""
    live = account.find(known.id)
    if live is None:
        return None
    live.load([*wanted, *(name for name, _, _ in known.owners)])
    return replace(live.as_zone(), vpcs=known.vpcs, address=known.address, owners=known.owners)


def _provider_of(zone: Zone, state: State) -> ProviderAddress:
    return state.objects[zone.address or next(iter(zone.owners.values()))].provider


def _as_unchanged(state: State) -> Iterator[Change]:
    """The state's zones and records, as a plan that changes nothing has them."""
    for address, stored in state.objects.items():
        if address.type not in (RECORD, ZONE) or not stored.attributes:
            continue
        handler = RESOURCES[address.type]
        if address.mode == "managed":
            value = handler.upgrade(Refresh(address, stored)).value
        else:
            value = implied(stored.attributes)
        yield Change(address, stored.provider, handler.schema, Action.NO_OP, value, value)
