"""The zones to audit, what the state says of them, and the accounts in sight."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from trueup.activity import counting
from trueup.aws.auth.errors import DENIED
from trueup.aws.inventory.inventory import is_aws
from trueup.aws.route53.api.client import Refused
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources.zones import vpcs
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD, ZONE
from trueup.concurrency import map_or_raise
from trueup.config.addresses import Address, ProviderAddress
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordKey, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules.name_servers import hosts
from trueup.dns.zone import RecordPart, Zone, ZonePart
from trueup.dns_plan import sensitivity
from trueup.engine.engine import Engine, Options
from trueup.operations.accounts import AccountZones
from trueup.operations.audit.assigned_servers import MANY_ZONES, presumed_servers
from trueup.operations.audit.public_dns import PublicDns
from trueup.operations.audit.result import Note
from trueup.operations.native import Route53Access, key_of, reach, stored_of
from trueup.state.model import State
from trueup.values.model import Path


def cause(error: Error) -> str:
    first = error.diagnostics[0]
    return first.detail.partition("\n")[0] or first.title


def is_denied(error: Error) -> bool:
    return isinstance(error, Refused) and error.code in DENIED


def stored_key(record: Mapping[str, Any], zone_name: str) -> RecordKey:
    """Where the zone's name is not known, the record's `fqdn` has it."""
    key = key_of(record, zone_name)
    if zone_name == names.ROOT and record.get("fqdn"):
        return names.canonical(record["fqdn"]), key[1], key[2]
    return key


class AuditScope:
    def __init__(self, engine: Engine, state: State, listed: AccountZones) -> None:
        """The zones that the configuration manages or writes to, and those that are `listed`."""
        self.engine, self.state, self._listed = engine, state, listed
        self.zones: dict[str, Zone] = {}  # those that were read whole, by id
        self.unread: dict[str, Zone] = {}  # the others, as the state has them
        self.gone: set[str] = set()  # the ids of those that no longer exist
        self.not_checked: list[Note] = []
        self._accounts: dict[ProviderAddress, Route53Access | Error] = dict(listed.accounts)
        self.denied = [unread.zone for unread in listed.denied.values()]  # of those that are listed
        self._sensitive: dict[str, set[ZonePart]] = defaultdict(set)
        self._marks = engine.marks(state, (RECORD, ZONE))
        self.configured = dict(self._unapplied()) | dict(self._stored())  # by zone id, its provider
        self._providers = self.configured | listed.providers
        for provider, error in listed.unlisted.items():
            self.not_checked.append(Note("zone", f"The zones of {provider} are not known. {cause(error)}"))
        if not self._providers and not self.not_checked:
            if listed.accounts:
                raise Error("No zones to audit", "The account has no hosted zone. Check the credentials.")
            raise Error(
                "No zones to audit",
                "This configuration manages no hosted zone, and writes to none.\n"
                "To audit every zone of the account, pass -account.",
            )
        self._read_ahead([id for id in self.configured if id not in listed.providers])
        for id in self._providers:
            self._open(id)
        if not self.zones:
            reasons = "\n".join(note.text for note in self.not_checked)
            raise Error("No zone could be read", engine.secrets().hide(reasons))
        self.zones = dict(sorted(self.zones.items(), key=lambda pair: (names.order(pair[1].name), pair[0])))

    def provider_of(self, address: Address) -> ProviderAddress:
        block = self.engine.blocks.get(address.resource)
        return (block.provider if block else self.state.objects[address].provider).identity

    def account(self, provider: ProviderAddress) -> Route53Access | Error:
        if provider not in self._accounts:
            try:
                self._accounts[provider] = reach(self.engine, self.state, provider)
            except Error as error:
                self._accounts[provider] = error
        return self._accounts[provider]

    def account_of(self, zone: Zone) -> Route53Access:
        account = self.account(self._providers[zone.id])
        assert isinstance(account, Route53Access)
        return account

    @cached_property
    def accounts(self) -> list[Route53Access | Error]:
        """One for each configuration of the AWS provider, which may be the same account."""
        declared = [
            *self.engine.provider_blocks(),
            *(block.provider.identity for block in self.engine.blocks.values()),
        ]
        sources = {provider.source for provider in self._accounts}
        return [self.account(p) for p in sorted({*self._accounts, *declared}) if p.source in sources]

    @cached_property
    def resolver(self) -> Resolver:
        """Over the audited zones, and the private zones below them, which need no delegation to answer."""
        private = [zone for zone in self.zones.values() if zone.is_private]
        private_names = {zone.name for zone in private}
        unaudited = []
        for account in dict.fromkeys(map(self.account_of, private)):
            for hosted in _listing(account) or ():
                id, name = bare_id(hosted["Id"]), names.canonical(hosted["Name"])
                is_below = name not in private_names and not private_names.isdisjoint(names.ancestors(name))
                if is_below and hosted.get("Config", {}).get("PrivateZone"):
                    unaudited.append(Zone(id, name, ListedRecords(is_partial=True), is_private=True))
        return Resolver([*self.zones.values(), *unaudited])

    @cached_property
    def dns(self) -> PublicDns:
        accounts = {self.account_of(zone).client.account for zone in self.zones.values()}
        is_emulated = not all(is_aws(account, "route53") for account in accounts)
        return PublicDns(self.engine.context.environment.sandbox_dns_port, is_emulated=is_emulated)

    def may_be_shadowed(self, zone: Zone, name: str) -> bool:
        """Whether a zone that could not be listed or read may answer for a name that `zone` points at."""
        closest = max((len(holder.name) for holder in self.resolver.holding(name)), default=0)
        holders = (denied for denied in self.denied if names.within(name, denied.name))
        if any(denied.is_private or len(denied.name) >= closest for denied in holders):
            return True
        return zone.is_private and self.account_of(zone) in self._unlisted

    def sensitive_paths(self, address: Address) -> tuple[Path, ...]:
        return (*self.state.objects[address].sensitive_paths, *self._marks.get(address, ()))

    @cached_property
    def _unlisted(self) -> set[Route53Access]:
        accounts = set(map(self.account_of, self.zones.values()))
        return {account for account in accounts if _listing(account) is None}

    def _stored(self) -> Iterator[tuple[str, ProviderAddress]]:
        for type in (RECORD, ZONE):  # a zone's own provider wins
            for address in stored_of(self.state, type):
                attributes = self.state.objects[address].attributes or {}
                if id := attributes.get("zone_id"):
                    yield bare_id(id), self.provider_of(address)

    def _unapplied(self) -> Iterator[tuple[str, ProviderAddress]]:
        """Only a plan can tell where a block that is not in the state will write."""
        blocks = self.engine.blocks
        waiting = {r for r in blocks if r.mode == "managed" and r.type in (RECORD, ZONE)}
        waiting -= {address.resource for address in self.state.objects}
        if not waiting:
            return
        plan = self.engine.plan(self.state, Options(refresh=False))
        for change in plan.changes:
            value = change.after or change.before
            if change.address.type in (RECORD, ZONE) and value and isinstance(value["zone_id"], str):
                id = bare_id(value["zone_id"])
                self._sensitive[id] |= _zone_parts(change.address, change.sensitive_after)
                if change.address.resource in waiting:
                    yield id, change.provider.identity
        if failure := next((d for d in plan.diagnostics if d.is_error), None):
            text = f"Its zone is not known, as the plan fails: {failure.title}."
            unplanned = sorted(waiting - {change.address.resource for change in plan.changes})
            self.not_checked += [Note("zone", text, address=resource) for resource in unplanned]

    def _read_ahead(self, ids: list[str]) -> None:
        """Side by side, and from the account's listing. `_open` meets a failure again, and judges it."""
        by_account: dict[Route53Access, list[str]] = defaultdict(list)
        for id in ids:
            if isinstance(account := self.account(self._providers[id]), Route53Access):
                by_account[account].append(id)
        for account, own in by_account.items():
            _listing(account)  # the search for parents needs all of it anyway
            account.zones.preload(own)
            with counting("Reading zones", len(own), len(own) / account.client.requests_a_second) as advance:
                map_or_raise(partial(_fill_cache, account, advance), own)

    def _open(self, id: str) -> None:
        account = self.account(self._providers[id])
        try:
            if isinstance(account, Error):
                why = cause(account)
            elif id in self._listed.denied:
                why = cause(self._listed.denied[id].error)
            elif live := account.zones.find(id):
                zone = self._with_state(self._listed.zones.get(id) or _read_whole(live))
                self.zones[id] = replace(zone, servers=cache(partial(self._servers, live)))
                return
            else:
                self.gone.add(id)
                why = f"The account has no hosted zone {id}."
        except Error as error:
            if not is_denied(error):
                raise
            why = cause(error)
        self.unread[id] = self._with_state(self._as_stored(id))
        self.not_checked.append(Note("zone", why, replace(self.unread[id], name=names.ROOT)))

    def _servers(self, live: LiveZone) -> Set[str]:
        """Asking for those of every zone would double the requests."""
        zone = self.zones[live.id]
        if live.is_listed and len(self.zones) >= MANY_ZONES and (presumed := presumed_servers(zone)):
            stored = self._as_stored(zone.id).servers()
            if not stored or stored == presumed:
                return presumed
        try:
            return live.servers()
        except Error as error:
            if not is_denied(error):
                raise
            self.not_checked.append(Note("zone", f"Its own NS record is trusted. {cause(error)}", zone))
            return hosts(value for apex in of_type(zone.at(zone.name), "NS") for value in apex.values)

    @cached_property
    def _resources(self) -> dict[str, list[Address]]:
        """By a zone's id, the zone and record resources of the state. Data sources come last."""
        resources = defaultdict(list)
        for address in sorted(self.state.objects, key=lambda address: address.mode != "managed"):
            if address.type == ZONE or (address.type == RECORD and address.mode == "managed"):
                resources[bare_id(self._attributes(address).get("zone_id") or "")].append(address)
        return resources

    def _attributes(self, address: Address) -> Mapping[str, Any]:
        return self.state.objects[address].attributes or {}

    def _as_stored(self, id: str) -> Zone:
        address = next((address for address in self._resources[id] if address.type == ZONE), None)
        if address is None:
            return Zone(id, names.ROOT)
        stored = self._attributes(address)
        servers = hosts(stored.get("name_servers") or ())
        return Zone(id, names.canonical(stored["name"]), servers=lambda: servers, address=address)

    def _with_state(self, zone: Zone) -> Zone:
        """With the owners of its records, and what is sensitive."""
        owners: dict[RecordKey, Address] = {}
        sensitive = set(self._sensitive[zone.id])
        sensitive_records: dict[RecordKey, set[RecordPart]] = {}
        has_resource = any(address.type == ZONE for address in self._resources[zone.id])
        for address in self._resources[zone.id]:
            paths = self.sensitive_paths(address)
            sensitive |= _zone_parts(address, paths)
            if address.type == RECORD:
                key = stored_key(self._attributes(address), zone.name)
                owners.setdefault(key, address)
                if parts := sensitivity.record_parts(paths):
                    sensitive_records.setdefault(key, set()).update(parts)
                is_in_full = "name" in parts and sensitivity.ends_in_zone(
                    self._attributes(address), zone.name
                )
                if is_in_full and not has_resource:
                    sensitive.add("name")
        return replace(zone, owners=owners, sensitive=sensitive, sensitive_records=sensitive_records)


def _zone_parts(address: Address, paths: Iterable[Path]) -> set[ZonePart]:
    """Of its zone, a record has only the id."""
    parts = sensitivity.zone_parts(paths)
    return parts if address.type == ZONE else parts & {"id"}


def _fill_cache(account: Route53Access, advance: Callable[[], None], id: str) -> None:
    try:
        if live := account.zones.find(id):
            live.everything()
    except Error as error:
        if not is_denied(error):
            raise
    advance()


def _read_whole(live: LiveZone) -> Zone:
    vpc_ids = {vpc["vpc_id"] for vpc in vpcs(live)} if live.private else None
    return replace(live.as_zone(), records=ListedRecords(live.everything()), vpcs=vpc_ids)


def _listing(account: Route53Access) -> list[Any] | None:
    try:
        return account.zones.listing()
    except Error:
        return None
