"""Runs the rules over a plan of Terraform's, against the live zones where those can be read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA
from trueup.aws.route53.offline import FixedZones
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import EXCLUSIVE, RECORD, ZONE
from trueup.concurrency import map_counted
from trueup.config.addresses import Address, ProviderAddress
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns_plan import exclusive, review
from trueup.dns_plan.beyond import targets_to_search
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.cached_clients import cached_targets, terraform_cutover
from trueup.dns_plan.playthrough.play import Playthrough
from trueup.dns_plan.playthrough.stale_values import EMPTY_ADDRESS, StaleValues, check_spelling
from trueup.dns_plan.record_types import emptied_zone, why_unread
from trueup.dns_plan.relied_on import relied_on
from trueup.dns_plan.zones import PlanOnly, PlanZones
from trueup.engine.engine import Engine
from trueup.operations.check import terraform_plan
from trueup.operations.check.result import OFFLINE, CheckResult, why_zones_unread
from trueup.operations.check.terraform_plan import TerraformPlan
from trueup.project.project import Project
from trueup.providers.changes import Change, Note, PlanView, WholePlan
from trueup.providers.protocol import Propose, Provider, ProviderObject
from trueup.state.model import State
from trueup.values.json import from_json
from trueup.values.model import List, Object, Unknown
from trueup.values.ops import find
from trueup.values.paths import at

_UNSEEN = (
    "So these go unnoticed: a target that is missing or removed, a live record in the way, and the records "
    "that force_destroy or a new aws_route53_records_exclusive deletes."
)
_BROKEN_FILES = (
    "The files here are broken, or a module is not installed. So findings lack their lines, and no "
    "trueup:ignore comment counts."
)


def check_plan(
    project: Project, document: Mapping[str, Any], state: State | None, *, offline: bool
) -> CheckResult:
    """`document` is from `terraform_plan.parse`. The project's files are used as far as they are at hand."""
    # Only the provider blocks are evaluated, with the values that the plan had.
    planned = terraform_plan.variables(document)
    values = {name: planned.get(name, Unknown()) for name in project.config.root.variables}
    with project.engine(values) as engine:
        result = _PlanCheck(engine, TerraformPlan(document, engine.blocks, state), project.rules).run(
            state or State(), offline=offline
        )
    if project.config.is_partial:
        return result._replace(not_checked=[*result.not_checked, _BROKEN_FILES])
    return result


class _PlanCheck:
    def __init__(self, engine: Engine, plan: TerraformPlan, rules: Settings) -> None:
        self._engine, self._plan, self._rules = engine, plan, rules
        self._by_address = {str(change.address): change for change in plan.changes}
        self._live: dict[ProviderAddress, Route53] = {}  # those whose zones could be read
        self._unread: set[ProviderAddress] = set()  # those whose zones could not, which has been said
        self._diagnostics: list[tuple[Address | None, Diagnostic]] = []
        self._pitfalls: list[Finding] = []
        self._not_checked = [*plan.not_checked, *_unread_changes(plan.changes)]

    def run(self, state: State, *, offline: bool) -> CheckResult:
        plan = self._plan
        in_route53 = [change for change in plan.changes if change.address.type.startswith("aws_route53_")]
        if any(map(_is_changing, in_route53)):
            # Also a provider that changes nothing, as a record of another may point into its zones.
            for address in sorted({change.provider for change in in_route53}):
                changing = [c for c in in_route53 if c.provider == address and _is_changing(c)]
                self._check_provider(address, changing, offline=offline)
        whole = plan.whole()
        change_set, report = review.check_plan(whole, self._live, self._rules, resets_apex=False)
        if changing_providers := sorted({change.provider for change in plan.changes if _is_changing(change)}):
            views = list(map(self._view, changing_providers))
            stale_values = StaleValues(views, plan.sources, change_set)
            self._pitfalls += stale_values.findings()
            whole = whole._replace(moves=stale_values.moves())
            playthrough = Playthrough(change_set, whole, plan.dependencies)
            self._pitfalls += playthrough.findings()
            self._not_checked += playthrough.not_checked()
        limit = self._engine.context.environment.drain_limit
        cutover = terraform_cutover(change_set, whole, state, limit)
        self._search_beyond(change_set, whole, report, offline=offline)
        report.add(relied_on(change_set, whole, state))
        report.add([*self._pitfalls, *cached_targets(cutover)])
        return CheckResult(
            self._placed(report, change_set), list(dict.fromkeys(self._not_checked)), change_set, cutover
        )

    def _search_beyond(self, changes: ChangeSet, whole: WholePlan, report: Report, *, offline: bool) -> None:
        providers = {change.provider for change in whole.changes if change.address.type.startswith("aws_")}
        providers -= self._unread
        targets = targets_to_search(PlanSteps(changes, whole.changes), whole, self._rules)
        if not (providers and targets):
            return
        if offline:
            not_read = [OFFLINE]
        else:
            accounts = {address: self._account(address) for address in sorted(providers)}
            not_read = review.search_beyond(changes, targets, accounts, report)
        self._not_checked += (f"Other owners' records on what the plan gives up. {why}" for why in not_read)

    def _account(self, address: ProviderAddress) -> Provider | None:
        try:
            return self._engine.provider(State(), self._engine.nearest_provider(address), RECORD)
        except Error:
            return None

    def _view(self, provider: ProviderAddress) -> PlanView:
        return PlanView(self._plan.changes, provider, (), self._by_address)

    def _check_provider(self, address: ProviderAddress, changing: Sequence[Change], *, offline: bool) -> None:
        """With Route 53's own rules. Those of plain DNS come later, for the whole plan at once."""
        reason = OFFLINE
        if not offline:
            try:
                provider = self._connected(address, changing)
                notes = self._review(provider, address, changing)
            except Error as error:
                reason = why_zones_unread(error.diagnostics)
            else:
                self._live[address] = provider
                for change in changing:
                    change.note = notes.get(change.address)
                return
        self._unread.add(address)
        self._not_checked.append(f"{reason} {_UNSEEN}")
        self._review(self._without_account(), address, changing)

    def _connected(self, address: ProviderAddress, changing: Sequence[Change]) -> Route53:
        """Raises unless it can read the zones that these changes are in."""
        provider = self._engine.provider(State(), self._engine.nearest_provider(address), RECORD)
        if not isinstance(provider, Route53):
            raise Error("Route 53 is not served natively", "The installed provider serves the records.")
        live = provider.reach()[1]
        in_zones = [change for change in changing if change.address.type in (RECORD, ZONE, EXCLUSIVE)]
        # The plan has just read these, so credentials that cannot see one are those of another account.
        map_counted("Finding zones", live.need, _zone_ids(change.before for change in in_zones))
        map_counted("Finding zones", live.find, _zone_ids(change.after for change in in_zones))
        emptied = set(filter(None, map(emptied_zone, changing)))
        map_counted("Reading zones", lambda id: live.need(id).everything(), emptied)
        return provider

    def _without_account(self) -> Route53:
        zones = FixedZones(PlanZones(self._plan.changes, PlanOnly()).before.values())
        provider = Route53(self._engine.context.environment, rules=self._rules, fixed_zones=zones)
        provider.configure(from_json({}, PROVIDER_SCHEMA.type))
        return provider

    def _review(
        self, provider: Route53, address: ProviderAddress, changing: Sequence[Change]
    ) -> Mapping[Address, Note]:
        """The provider plans each record again, and reviews the plan. If it raises, nothing is kept."""
        writes = [change for change in changing if change.address.type == RECORD and change.after]
        for change in writes:
            change.config = change.after and _as_written(change.after)
        requests = [
            Propose(
                c.address,
                ProviderObject(c.before) if c.before else None,
                c.config,
                sensitive=c.sensitive_after,
            )
            for c in writes
        ]
        replies = {writes[index]: reply for part in provider.plan(requests) for index, reply in part.items()}
        accepted = [change for change in self._plan.changes if not isinstance(replies.get(change), Error)]
        verdict = provider.review(self._view(address)._replace(changes=accepted))

        self._diagnostics += verdict.diagnostics
        for change, reply in replies.items():
            self._diagnostics += ((change.address, diagnostic) for diagnostic in reply.diagnostics)
            if not isinstance(reply, Error):
                self._pitfalls += check_spelling(change, reply)
        return verdict.notes

    def _placed(self, report: Report, change_set: ChangeSet) -> list[Diagnostic]:
        """All the findings, each at its line."""
        # This pitfall says more than the error of the empty value itself does.
        explained = {finding.address for finding in self._pitfalls if finding.rule is EMPTY_ADDRESS}
        secrets = self._engine.secrets(_sensitive_texts(self._plan.changes))
        placed = [
            self._engine.placed(diagnostic, address) if address else diagnostic
            for address, diagnostic in (*self._diagnostics, *report.diagnostics())
            if not (address in explained and diagnostic.rule == "empty-value")
        ]
        planned = {address: change.after for address, change in self._by_address.items()}
        placed = self._engine.with_value_lines(placed, planned)
        # Terraform does not mark what is made from a sensitive name, such as an `fqdn`.
        return [change_set.secret_names.hide_in(secrets.hide_in(diagnostic)) for diagnostic in placed]


def _is_changing(change: Change) -> bool:
    return change.writes or change.deletes


def _unread_changes(changes: Iterable[Change]) -> Iterator[str]:
    for change in filter(_is_changing, changes):
        if reason := why_unread(change.address.type):
            yield f"{change.address}: {reason}."
        elif change.address.type == EXCLUSIVE and change.config:
            yield f"{change.address}: whether Route 53 accepts the records that it lists."
            if isinstance(change.config["zone_id"], Unknown) or not exclusive.are_keys_known(change.config):
                yield f"{change.address}: what it deletes is known only after apply."


def _zone_ids(values: Iterable[Object | None]) -> set[str]:
    return {bare_id(value["zone_id"]) for value in values if value and isinstance(value["zone_id"], str)}


def _as_written(value: Object) -> Object:
    """The provider stores an empty value for each argument that is not set."""
    unset = {
        name: None
        for name, item in value.items()
        if name in ("id", "fqdn")
        or (item == "" and name != "name")
        or (name.startswith("multivalue") and not item)
    }
    if value.get("alias"):
        unset |= {name: None for name in ("records", "ttl") if not value[name]}
    blocks = {
        name: List([_as_written(block) for block in item], item.element)
        for name, item in value.items()
        if name.startswith("geo") and isinstance(item, List)
    }
    return value.replace(unset | blocks)


def _sensitive_texts(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        for value, paths in (
            (change.before, change.sensitive_before),
            (change.after, change.sensitive_after),
        ):
            yield from (text for path in paths if value for text in find(at(value, path), str))
