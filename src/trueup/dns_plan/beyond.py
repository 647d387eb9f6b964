"""Searches the accounts for other owners' records that point at what a plan gives up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from trueup.aws.route53.api.client import PAGE, Client
from trueup.aws.route53.api.limited_reads import LimitedReads, Unread
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.types import ZONE
from trueup.config.addresses import ProviderAddress
from trueup.dns import names
from trueup.dns.changes import ChangeSet, ZoneChange
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone
from trueup.dns_plan.ordering.dangling import DANGLING_CLAIMABLE, DANGLING_UNMANAGED
from trueup.dns_plan.ordering.objects import object_targets
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target
from trueup.dns_plan.ordering.zones import zone_targets
from trueup.providers.changes import WholePlan

_INITIAL_SETS = 2  # the NS and the SOA
_MOST_NAMES = 5  # that a message lists


class _Reachable(NamedTuple):
    zone: LiveZone
    client: Client


def targets_to_search(steps: PlanSteps, plan: WholePlan, settings: Settings) -> list[Target]:
    """Those that the plan gives up, and that a record in an account could point at."""
    is_off = all(settings.grades.get(rule.id) == "off" for rule in (DANGLING_CLAIMABLE, DANGLING_UNMANAGED))
    if is_off or not settings.thresholds.search_requests:
        return []
    return [
        target
        for target in (*zone_targets(steps), *object_targets(plan))
        if target.values - target.kept and not (target.returns or _is_delegated_by_registry(target))
    ]


class Search:
    """`accounts` has None for a provider configuration that could not be used."""

    def __init__(
        self,
        changes: ChangeSet,
        targets: Sequence[Target],
        accounts: Mapping[ProviderAddress, Route53 | None],
        limit: int,
    ) -> None:
        self._own = {zone.before.id: zone for zone in changes.zones}
        self._reads = LimitedReads(limit)
        self._zones: dict[str, _Reachable] = {}
        self._sets: dict[str, dict[RecordKey, RecordSet]] = defaultdict(dict)  # by zone id
        self._unlisted: list[str] = []
        self._unread: dict[str, str] = {}  # by zone id, why
        for address, provider in accounts.items():
            self._list(address, provider)
        likely = self._read_likely_names(targets)
        # A delegation can only be in a zone above its name.
        if any(target.resource.address.type != ZONE for target in targets):
            self._read_whole_zones(likely)

    def zones(self) -> Iterator[ZoneChange]:
        """Each with the sets that were read, less those that the plan's own review has judged."""
        for id, sets in self._sets.items():
            live, own = self._zones[id].zone, self._own.get(id)
            judged: set[RecordKey] = set()
            if own:
                judged = {rrset.key for rrset in own.untouched} | {change.key for change in own.records}
            others = ListedRecords([rrset for key, rrset in sets.items() if key not in judged])
            yield ZoneChange(Zone(id, live.name, others, live.private))

    def not_read(self) -> Iterator[str]:
        """A sentence for each cause."""
        yield from self._unlisted
        by_cause = defaultdict(list)
        for id, cause in self._unread.items():
            by_cause[cause].append(names.to_text(self._zones[id].zone.name))
        for cause, zones in by_cause.items():
            more = f" and {len(zones) - _MOST_NAMES:,} more" if len(zones) > _MOST_NAMES else ""
            yield f"Zones not read in full, as {cause}: {', '.join(zones[:_MOST_NAMES])}{more}."

    def _list(self, address: ProviderAddress, provider: Route53 | None) -> None:
        if provider is None:
            self._unlisted.append(f"The zones of {address} were not listed, as trueup could not sign in.")
            return
        client, live, _ = provider.reach()
        known = set(self._zones)
        try:
            for index, hosted in enumerate(self._reads.zones(client)):
                zone = LiveZone(client, {"HostedZone": hosted}, is_listed=True)
                if index == 0 and zone.id in known and not self._unlisted:
                    break  # another configuration has listed this account
                self._zones.setdefault(zone.id, _Reachable(zone, client))
        except Unread as cause:
            self._unlisted.append(f"The zones of {address} were not all listed, as {cause}.")
        for zone in filter(None, map(live.find, sorted(live.asked_for()))):
            self._zones[zone.id] = _Reachable(zone, client)

    def _read_likely_names(self, targets: Sequence[Target]) -> set[str]:
        """Gives the ids of the zones that would hold them."""
        by_name = defaultdict(list)
        for id, (zone, _) in self._zones.items():
            by_name[zone.name].append(id)
        likely = set()
        for name in sorted(set(filter(None, map(_likely_name, targets)))):
            for id in (id for above in names.ancestors(name) for id in by_name.get(above, ())):
                likely.add(id)
                self._read(id, name)
        return likely

    def _read_whole_zones(self, likely: set[str]) -> None:
        def rank(id: str) -> tuple[bool, bool, bool, int, str]:
            zone = self._zones[id].zone
            return id not in likely, id not in self._own, zone.private, zone.count, zone.name

        for id in sorted(self._zones, key=rank):
            self._read(id)

    def _read(self, id: str, name: str = "") -> None:
        if id in self._own and self._own[id].is_deleted:
            return
        (zone, client), sets = self._zones[id], self._sets[id]
        if not sets:
            sets.update((rrset.key, rrset) for rrset in zone.at_hand())
        try:
            if zone.count > max(len(sets), _INITIAL_SETS):
                # One page from the start is all of a small zone, which then need not be read again.
                for rrset in self._reads.sets(client, id, name if zone.count > PAGE else ""):
                    sets[rrset.key] = rrset
        except Unread as cause:
            self._unread.setdefault(id, str(cause))


def _likely_name(target: Target) -> str:
    """A delegation has its zone's name, and S3 serves a record from the bucket of its name."""
    type, before = target.resource.address.type, target.resource.before
    argument = "name" if type == ZONE else "bucket" if type.startswith("aws_s3_bucket") else ""
    name = before and before.get(argument)
    return names.canonical(name) if isinstance(name, str) else ""


def _is_delegated_by_registry(target: Target) -> bool:
    """No account has a zone for a top-level domain."""
    return target.resource.address.type == ZONE and _likely_name(target).count(".") <= 2
