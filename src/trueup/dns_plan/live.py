"""The zones of a plan as Route 53 has them. Nothing is read until a rule asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from trueup.aws.route53.api.client import Refused
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.config.addresses import ProviderAddress
from trueup.dns.records import Records
from trueup.dns.recordset import RecordSet
from trueup.dns.zone import Signing, Zone


class LiveSource:
    def __init__(self, accounts: Mapping[ProviderAddress, LiveZones]) -> None:
        """By the identity of each provider configuration."""
        self._accounts = accounts
        self._finders: dict[str, Callable[[], LiveZone | None]] = {}

    def find(self, id: str, provider: ProviderAddress) -> LiveZone | None:
        """Terraform may not need to read the zone, so a policy may not allow it."""
        account = self._accounts.get(provider.identity)
        try:
            return account.find(id) if account else None
        except Refused:
            return None

    def by_id(self, id: str) -> LiveZone | None:
        """For a zone that it has completed."""
        return self._finders[id]() if id in self._finders else None

    def name_of(self, id: str, provider: ProviderAddress) -> str | None:
        live = self.find(id, provider)
        return live.name if live and live.name != "." else None

    def completed(self, zone: Zone, provider: ProviderAddress) -> Zone:
        account = self._accounts.get(provider.identity)
        find = self._finders[zone.id] = cache(lambda: self.find(zone.id, provider))

        def signing() -> Signing:
            live = find()
            return live.signing() if live else Signing()

        records = _LazyRecords(find, zone.records, is_found=bool(account and account.has_found(zone.id)))
        zone = replace(zone, records=records, signing=cache(signing))
        if zone.address is None and (live := find()):
            return replace(zone, is_private=live.private, servers=live.servers)
        return zone


class _LazyRecords:
    """The live sets, or where those cannot be read the ones that the state has."""

    def __init__(self, find: Callable[[], LiveZone | None], stored: Records, *, is_found: bool) -> None:
        """With `is_found`, finding the zone costs no request."""
        self._find, self._stored = find, stored
        self._is_found, self._is_denied = is_found, False
        # The order and the rules ask for the same names many times.
        self._at: dict[str, Sequence[RecordSet]] = {}

    def _source(self, wanted: Iterable[str] = ()) -> Records:
        self._is_found = True
        try:
            if not self._is_denied and (live := self._find()):
                if wanted:
                    live.load(wanted)
                return live
        except Refused:
            self._is_denied = True
        return self._stored

    @property
    def is_partial(self) -> bool:
        return self._source().is_partial

    @property
    def count(self) -> int:
        return self._source().count

    def load(self, wanted: Iterable[str]) -> None:
        if unread := [name for name in wanted if name not in self._at]:
            source = self._source(unread)
            self._at.update({name: source.at(name) for name in unread})

    def at(self, name: str) -> Sequence[RecordSet]:
        if name not in self._at:
            self.load([name])
        return self._at[name]

    def at_hand(self) -> Iterable[RecordSet]:
        """Under -refresh=false little has been read, and the state stands in for the rest."""
        source = self._source() if self._is_found else self._stored
        if not isinstance(source, LiveZone) or source.is_read_whole:
            return source.at_hand()
        return {rrset.key: rrset for rrset in (*self._stored.at_hand(), *source.at_hand())}.values()

    def names_below(self, name: str) -> Iterable[str]:
        self.load([name])
        return self._source().names_below(name)
