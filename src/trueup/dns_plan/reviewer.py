"""Judges what a whole plan does to DNS, once each provider has reviewed its own part."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set

from trueup.aws.named_types import changes_names
from trueup.aws.route53.types import ASSOCIATION, DELEGATION_SET, DNSSEC, EXCLUSIVE, RECORD, SIGNING_KEY, ZONE
from trueup.config.addresses import ProviderAddress, ProviderSource
from trueup.dns.rules.settings import Settings
from trueup.providers.changes import Change, Move, Review, WholePlan
from trueup.providers.protocol import Provider

_DNS_TYPES = frozenset({RECORD, ZONE, EXCLUSIVE, DNSSEC, SIGNING_KEY, ASSOCIATION})


class DnsReviewer:
    """A plan that changes no DNS and takes nothing away costs it nothing, not even an import."""

    def __init__(self, aws: ProviderSource, settings: Settings) -> None:
        self._aws, self._settings = aws, settings

    def needs(self, plan: WholePlan) -> list[tuple[ProviderAddress, str]] | None:
        own = [change for change in plan.changes if change.address.type in _DNS_TYPES]
        is_changed = any(change.writes or change.deletes for change in own)
        if not (is_changed or self.may_use(plan) or (own and any(map(changes_names, plan.changes)))):
            return None
        return [(provider, RECORD) for provider in self._serving_dns(plan)]

    def may_use(self, plan: WholePlan) -> list[tuple[ProviderAddress, str]]:
        """Any account may have a record that points at what the plan gives up."""
        providers = self._of_aws((*plan.changes, *plan.unplanned))
        return [(provider, RECORD) for provider in providers] if providers and _gives_up_targets(plan) else []

    def review(self, plan: WholePlan, providers: Mapping[ProviderAddress, Provider]) -> Review:
        from trueup.dns_plan.review import review

        serving_dns = {address: providers[address] for address in self._serving_dns(plan)}
        accounts = {address: providers.get(address) for address, _ in self.may_use(plan)}
        return review(plan, serving_dns, accounts, self._settings)

    def _serving_dns(self, plan: WholePlan) -> list[ProviderAddress]:
        """What -target leaves out is judged by the state, as its provider may lack credentials."""
        return self._of_aws(change for change in plan.changes if change.address.type in _DNS_TYPES)

    def _of_aws(self, changes: Iterable[Change]) -> list[ProviderAddress]:
        providers = {change.provider for change in changes}
        return sorted(provider for provider in providers if provider.source.identity == self._aws)


def _gives_up_targets(plan: WholePlan) -> bool:
    deletes_zone = any(change.address.type == ZONE and change.deletes for change in plan.changes)
    return deletes_zone or any(map(going_values, plan.changes)) or any(map(moved_values, plan.moves))


def is_dns(change: Change) -> bool:
    return change.address.type in _DNS_TYPES or change.address.type == DELEGATION_SET


def going_values(change: Change) -> Set[str]:
    """What records can name of the object that it deletes."""
    if not (change.deletes and change.before) or change.keep_old or is_dns(change):
        return frozenset()
    from trueup.aws.target_types import target_values

    return target_values(change.address.type, change.schema, change.before)


def moved_values(move: Move) -> Set[str]:
    from trueup.aws.target_types import TARGET_TYPES, values_at

    target = move.target
    row, value = TARGET_TYPES.get(target.address.type), target.before or target.after
    if not (row and value):
        return frozenset()
    return values_at(row, value, (name for name in row.attributes if name in move.attributes))
