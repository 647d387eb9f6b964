"""Runs these rules, for a plan or for an audit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import ZONE
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.dns_plan.reach import certificates, services, zones
from trueup.dns_plan.reach.subjects import Subjects, of_plan
from trueup.providers.changes import Change


def check_plan(
    change_set: ChangeSet, changes: Sequence[Change], accounts: Mapping[ProviderAddress, LiveZones]
) -> Iterator[Finding]:
    """`accounts` are by the identity of each provider configuration."""
    made = {str(c.address): c for c in changes if c.address.type == ZONE and c.writes}
    going = {zone.before.id for zone in change_set.zones if zone.is_deleted}
    listings = Listings()

    def namesakes(zone: Zone) -> Set[str]:
        account = accounts.get(made[zone.id].provider.identity) if zone.id in made else None
        return listings.public_ids(account, zone.name) - going if account else frozenset()

    in_a_set = {id for id, change in made.items() if change.after and change.after["delegation_set_id"]}
    return check(of_plan(change_set, changes), namesakes, in_a_set)


def check(
    subjects: Subjects, namesakes: zones.Namesakes, may_have_any_servers: Set[str] = frozenset()
) -> Iterator[Finding]:
    yield from zones.check_duplicates(subjects, namesakes)
    yield from zones.check_registrars(subjects, may_have_any_servers)
    yield from certificates.check(subjects)
    yield from services.check(subjects)


class Listings:
    """Terraform does not list the zones, so a policy may not allow it. A failure is not tried again."""

    def __init__(self) -> None:
        self._read: dict[LiveZones, dict[str, set[str]]] = {}

    def public_ids(self, account: LiveZones, name: str) -> set[str]:
        if account not in self._read:
            by_name = self._read[account] = {}
            try:
                listing = account.listing()
            except Error:
                listing = []
            for hosted in listing:
                if not hosted.get("Config", {}).get("PrivateZone"):
                    by_name.setdefault(names.canonical(hosted["Name"]), set()).add(bare_id(hosted["Id"]))
        return self._read[account].get(name, set())
