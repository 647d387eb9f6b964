"""The stages of the review of a plan's DNS."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TypeAlias

from trueup.aws.ec2.elastic_ips import is_elastic
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.zone_note import ZoneNote
from trueup.config.addresses import Address, ProviderAddress
from trueup.diagnostics import Diagnostic, warning
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.report import Report
from trueup.dns.rules.run import check_changes
from trueup.dns.rules.settings import Settings
from trueup.dns_plan.beyond import Search, targets_to_search
from trueup.dns_plan.build import build
from trueup.dns_plan.cutover import negative_ttls
from trueup.dns_plan.guards import (
    check_guards,
    lifted_protections,
    waits_for_lifting,
    with_authors,
    with_withdrawals_excused,
)
from trueup.dns_plan.live import LiveSource
from trueup.dns_plan.ordering.dangling import dangling_beyond, stranded
from trueup.dns_plan.ordering.order import DnsOrder
from trueup.dns_plan.ordering.targets import Target
from trueup.dns_plan.reach import run as reach
from trueup.dns_plan.record_types import APEX_RESET, emptied_zone
from trueup.dns_plan.relied_on import note_own_sets, relied_on
from trueup.providers.changes import Change, Review, WholePlan
from trueup.providers.protocol import Provider

Accounts: TypeAlias = Mapping[ProviderAddress, Provider | None]  # None where it could not be configured

_WAY_TO_READ = (
    "A record there may point at what this plan gives up. The search needs route53:ListHostedZones and "
    "ListResourceRecordSets. To change its limit, set thresholds.search_requests in .trueup.toml."
)


def review(
    plan: WholePlan, providers: Mapping[ProviderAddress, Provider], accounts: Accounts, settings: Settings
) -> Review:
    """`providers` serve the plan's DNS, and `accounts` are all that a search beyond the state may read."""
    changes, report = check_plan(plan, providers, settings)
    order = DnsOrder(changes, plan, cache(partial(_is_elastic_ip, accounts)))
    report.add(order.findings)
    order.review.after += waits_for_lifting(order.steps, plan.changes)
    if plan.prior is not None:
        note_own_sets(changes, plan, plan.prior)
        report.add(relied_on(changes, plan, plan.prior))
    targets = targets_to_search(order.steps, plan, settings) if accounts else []
    if targets and (not_read := search_beyond(changes, targets, accounts, report)):
        # No rule, so that a narrow policy never stops a strict plan.
        notice = warning("Not every zone was searched", "\n".join([*not_read, _WAY_TO_READ]))
        order.review.diagnostics.append((targets[0].resource.address, notice))
    order.review.diagnostics += _placed(report)
    order.review.absence_times = negative_ttls(changes)
    order.review.stranded = stranded(report.findings)
    zones = [zone for change in changes.zones for zone in (change.before, change.after)]
    order.review.if_dropped = lambda waits: _placed(Report(settings, order.harms(waits), zones))
    return order.review


def search_beyond(
    changes: ChangeSet, targets: Sequence[Target], accounts: Accounts, report: Report
) -> list[str]:
    """Reports other owners' records that point at the targets, and says what it did not read."""
    native = {address: each if isinstance(each, Route53) else None for address, each in accounts.items()}
    search = Search(changes, targets, native, report.settings.thresholds.search_requests)
    report.add(dangling_beyond(changes, search.zones(), targets, cache(partial(_is_elastic_ip, accounts))))
    return list(map(changes.secret_names.hide, search.not_read()))


def _is_elastic_ip(providers: Accounts, instance: Change, value: str) -> bool:
    """One that was attached outside this state."""
    stored = instance.before or instance.after
    if not (instance.address.type == "aws_instance" and stored and stored.get("public_ip") == value):
        return False
    for address, provider in providers.items():
        if isinstance(provider, Route53) and address.identity == instance.provider.identity:
            account = provider.reach()[0].account
            return is_elastic(account, stored.get("region") or account.region, value)
    return False


def _placed(report: Report) -> list[tuple[Address, Diagnostic]]:
    return [(address, diagnostic) for address, diagnostic in report.diagnostics() if address]


def check_plan(
    plan: WholePlan,
    providers: Mapping[ProviderAddress, Provider],
    settings: Settings,
    *,
    resets_apex: bool = True,
) -> tuple[ChangeSet, Report]:
    accounts = {
        address.identity: provider.reach()[1]
        for address, provider in providers.items()
        if isinstance(provider, Route53)
    }
    source = LiveSource(accounts)
    _note_emptied_zones(plan, source)
    changes = build([*plan.changes, *plan.unplanned], plan.drift, source, resets_apex=resets_apex)
    _note_apex_resets(plan, changes)
    report = check_changes(changes, settings)
    report.findings = list(with_authors(report.findings, source.by_id))
    guarded = check_guards(changes, source.by_id, lifted_protections(plan.changes).keys())
    report.add(with_withdrawals_excused(guarded, plan.changes))
    report.add(reach.check_plan(changes, [*plan.changes, *plan.unplanned], accounts))
    return changes, report


def _note_emptied_zones(plan: WholePlan, source: LiveSource) -> None:
    """The note goes into a saved plan, which can then show what goes without asking Route 53."""
    for change in plan.changes:
        if (id := emptied_zone(change)) and (zone := source.find(id, change.provider)):
            change.note = ZoneNote(sets=zone.everything())


def _note_apex_resets(plan: WholePlan, changes: ChangeSet) -> None:
    """Of a zone that is given by its id, the plan alone tells neither the apex nor the servers."""
    resets = {change.owner: change.after for _, change in changes.records() if change.remark == APEX_RESET}
    for change in plan.changes:
        if isinstance(change.note, RecordNote) and change.address in resets:
            change.note.resets_to = resets[change.address]
