"""The zones that a configuration manages or writes to, and the accounts that it can see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from trueup.aws.auth.errors import DENIED
from trueup.aws.route53.api.client import Refused
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address, ProviderAddress
from trueup.diagnostics import Error
from trueup.engine.engine import Engine, Options
from trueup.state.model import State
from trueup.upkeep.audit.report import Item, Report, Subject
from trueup.upkeep.native import Route53Access, key_of, reach, stored_of


@dataclass(eq=False)
class AuditedZone:
    live: LiveZone
    account: Route53Access
    sets: list[RecordSet]
    owners: dict[RecordKey, Address] = field(default_factory=dict)

    def subject(self, found: RecordSet) -> Subject:
        owner = self.owners.get(found.key)
        address = str(owner) if owner else None
        return Subject(self.live.id, names.shown(found.name), found.type, found.set_id or None, address)

    @cached_property
    def nodes(self) -> set[str]:
        """The names that exist, if only because there are others below them."""
        return {name for found in self.sets for name in lineage(found.name, self.live.name)}


def lineage(name: str, zone: str) -> Iterator[str]:
    """The name and those above it, down to the zone's own."""
    while names.within(name, zone):
        yield name
        name = name.partition(".")[2]


def cause(error: Error) -> str:
    first = error.diagnostics[0]
    return first.detail.partition("\n")[0] or first.title


def is_denied(error: Error) -> bool:
    return isinstance(error, Refused) and error.code in DENIED


class AuditScope:
    def __init__(self, engine: Engine, state: State, report: Report) -> None:
        self.engine, self.state, self.report = engine, state, report
        self.zones: dict[str, AuditedZone] = {}
        self.gone: set[str] = set()  # the ids of zones that no longer exist
        self._accounts: dict[ProviderAddress, Route53Access | Error] = {}
        wanted = dict(self._unapplied()) | dict(self._stored())
        if not wanted and not report.not_checked:
            raise Error("No zones to audit", "This configuration manages no hosted zone, and writes to none.")
        for id, provider in wanted.items():
            self._open(id, provider)
        if not self.zones:
            raise Error("No zone could be read", "\n".join(item.evidence for item in report.not_checked))
        for address in stored_of(state, RECORD):
            record = state.objects[address].attributes or {}
            if zone := self.zones.get(names.bare_id(record.get("zone_id") or "")):
                zone.owners.setdefault(key_of(record, zone.live.name), address)
        self.zones = dict(
            sorted(self.zones.items(), key=lambda pair: (names.order(pair[1].live.name), pair[0]))
        )
        report.zones = [Subject(id, zone.live.name[:-1]) for id, zone in self.zones.items()]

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

    @cached_property
    def accounts(self) -> list[Route53Access | Error]:
        """One for each configuration of the AWS provider, which may be the same account."""
        declared = [
            *self.engine.provider_blocks(),
            *(block.provider.identity for block in self.engine.blocks.values()),
        ]
        sources = {provider.source for provider in self._accounts}
        return [self.account(p) for p in sorted({*self._accounts, *declared}) if p.source in sources]

    def is_sensitive(self, zone: AuditedZone, found: RecordSet) -> bool:
        owner = zone.owners.get(found.key)
        return bool(owner and self.state.objects[owner].sensitive_attributes)

    def _stored(self) -> Iterator[tuple[str, ProviderAddress]]:
        for type in (RECORD, ZONE):  # a zone's own provider wins
            for address in stored_of(self.state, type):
                attributes = self.state.objects[address].attributes or {}
                if id := attributes.get("zone_id"):
                    yield names.bare_id(id), self.provider_of(address)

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
            if change.address.resource in waiting and value and isinstance(value["zone_id"], str):
                yield names.bare_id(value["zone_id"]), change.provider.identity
        failure = next((d for d in plan.diagnostics if d.is_error), None)
        for resource in (
            sorted(waiting - {change.address.resource for change in plan.changes}) if failure else ()
        ):
            evidence = f"Its zone is not known, as the plan fails: {failure and failure.title}."
            self.report.not_checked.append(Item("zone", Subject(None, None, address=str(resource)), evidence))

    def _open(self, id: str, provider: ProviderAddress) -> None:
        account = self.account(provider)
        try:
            if isinstance(account, Error):
                why = cause(account)
            elif live := account.zones.find(id):
                self.zones[id] = AuditedZone(live, account, live.everything())
                return
            else:
                self.gone.add(id)
                why = f"The account has no hosted zone {id}."
        except Error as error:
            if not is_denied(error):
                raise
            why = cause(error)
        self.report.not_checked.append(Item("zone", Subject(id, None), why))
