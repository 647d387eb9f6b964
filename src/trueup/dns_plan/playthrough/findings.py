"""Says what goes wrong in one of Terraform's orders, and how to rule that order out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from trueup.aws.route53.types import ASSOCIATION, RECORD, ZONE
from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.queries import shown_name
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.ordering import outages, targets
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.clashes import Clash
from trueup.dns_plan.playthrough.dark_names import Gap
from trueup.dns_plan.playthrough.orders import Orders
from trueup.dns_plan.playthrough.requests import in_words
from trueup.providers.changes import Action, Half, write_of

_BY_HAND = "Make the whole change by hand in one batch, then import the new records."
_MOST_NAMES = 10  # that one finding lists


def _weighted_pair(ttl: int) -> list[Mapping[str, object]]:
    return [record("www", "A", IP, ttl=ttl, **routed(set_id, "weighted", weight=1)) for set_id in "ab"]


DARK_NAME = Rule(
    "dark-name",
    "warning",
    "Terraform may leave the name without an answer",
    "The name answers before the apply and after it, but not between two of Terraform's requests, and "
    "resolvers cache the gap.",
    Example([record("www", "CNAME", "example.net")], applied=[record("www", "A", IP)]),
)
REFUSED_REQUEST = Rule(
    "refused-request",
    "warning",
    "Route 53 may refuse one of Terraform's requests",
    "Terraform sends a request for each resource. Route 53 judges each by itself, so it can refuse a step "
    "towards a zone that it would accept.",
    Example(_weighted_pair(60), applied=_weighted_pair(300)),
)


class Findings:
    def __init__(self, steps: PlanSteps, orders: Orders, *, knows_state: bool) -> None:
        self._steps, self._orders, self._knows_state = steps, orders, knows_state

    def dark(self, gaps: Sequence[Gap], clash: Clash | None) -> Finding:
        """The gaps all lie between the same two steps. With `clash`, the other order is no way out."""
        first, then, before = gaps[0].done[0], gaps[0].undone[0], gaps[0].before
        asked = sorted({_asked(gap) for gap in gaps})
        more = f" and {len(asked) - _MOST_NAMES} more" if len(asked) > _MOST_NAMES else ""
        detail = f"{self._order(first, then)}. In between there is no answer for "
        detail += f"{', '.join(asked[:_MOST_NAMES])}{more}."
        if clash and self._orders.can_be_sent_before(then, first):
            detail += f" In the other order {_outcome(clash)}."
        finding = DARK_NAME.finding(f"{detail}\n{self._fix(first, then, clash)}", "name")
        address = min((then, first), key=lambda step: step.deletes).address
        if not before.zone:
            return finding.at(address)
        return finding.about(before.zone, before.sets[0].key if before.sets else None, address)

    def clash(self, clash: Clash) -> Finding:
        step, prerequisite = clash.step, clash.prerequisite
        detail = f"{self._order(step, prerequisite)}. Then {_outcome(clash)}."
        is_certain = not self._orders.can_succeed(step)
        if is_certain and clash.other and not prerequisite.deletes:
            detail = f"Terraform {self._words(step)} by itself, and {_outcome(clash)}. No order gets through."
            fix = "Make the whole change by hand in one batch. The next plan then has nothing to do for it."
        elif step.address == prerequisite.address and prerequisite.deletes:
            fix = (
                "Remove create_before_destroy, here and from what depends on this, and apply at a quiet time."
            )
        elif clash.is_of_one_key and prerequisite.deletes:
            fix = _moved(prerequisite, step)
        elif is_certain and clash.other:
            fix = _BY_HAND
        else:
            fix = self._fix(step, prerequisite, None)
        rule = DARK_NAME if clash.overwrites else REFUSED_REQUEST
        finding = rule.finding(f"{detail}\n{fix}", "name")
        return finding.about(clash.zone.before, clash.rrset.key if clash.rrset else None, step.address)

    def shared(self, zone: ZoneChange, key: RecordKey, delete: Half) -> Finding:
        detail = (
            f"Terraform {self._words(delete)}, and with it {RecordSet(*key)}, which another resource goes on "
            "managing. The record is missing until the next apply.\n"
            f"Put a removed block with destroy = false in the place of {delete.address}."
        )
        return DARK_NAME.finding(detail).about(zone.before, key)

    def dangling(self, use: targets.Use, step: Half) -> Finding:
        """`step` takes the record off its target."""
        end, resource = use.target.end, use.target.resource
        fix = self._fix(end, step, None)
        if use.target.mover is resource and not self._orders.can_be_sent_before(step, end):
            fix = f"Attach an Elastic IP to {resource.address} in an earlier apply, and read that."
        detail = f"{self._order(end, step)}. In between, {use.rrset} points at what is gone.\n{fix}"
        address = resource.address if step.deletes and resource.writes else step.address
        return targets.TARGET_OUTAGE.finding(detail).about(use.zone.before, use.rrset.key, address)

    def interrupted(self, use: targets.Use) -> Finding:
        """The record stays, as its target returns under the same name."""
        resource = use.target.resource
        detail = (
            f"{self._order(use.target.end, write_of(resource))}. In between, {use.rrset} points at what is "
            "gone.\nAvoid the replacement, or give the new object another name and create_before_destroy."
        )
        return targets.TARGET_OUTAGE.finding(detail).about(use.zone.before, use.rrset.key, resource.address)

    def zone_outage(self, zone: ZoneChange, *, has_rival: bool) -> Finding:
        fix = "set create_before_destroy = true in the zone's lifecycle block"
        if has_rival:
            other = "another VPC at first" if zone.before.is_private else "another delegation set"
            fix = f"give the new zone {other}, and {fix}"
        detail = (
            f"{names.to_text(zone.before.name)} is deleted first, so its names get no answer until they are "
            f"in their new zone.\nTo keep them answering, {fix}."
        )
        return outages.ZONE_OUTAGE.finding(detail).about(zone.before)

    def _words(self, step: Half) -> str:
        return in_words(step, self._steps)

    def _order(self, first: Half, then: Half) -> str:
        order = f"{self._words(first)} before it {self._words(then)}"
        if self._orders.can_be_sent_before(then, first) and self._orders.can_succeed(then):
            return f"In some runs Terraform {order}"
        return f"Terraform {order}"

    def _fix(self, first: Half, then: Half, clash: Clash | None) -> str:
        """How to have `then` done before `first`."""
        resource = self._steps.resources[first.address]
        if clash and clash.is_of_one_key and first.address == then.address:
            return (
                "The record's name and type stay, so avoid the replacement: untaint it, or keep its spelling."
            )
        if clash and clash.rrset and clash.other:
            if first.address != then.address and clash.rrset.type == clash.other.type:
                return _moved(first, then) if clash.is_of_one_key else _BY_HAND
            return "Lower the zone's negative TTL first, or change it by hand in one batch and import it."
        if clash:
            return "Route 53 allows no other order, so apply at a quiet time."
        goes_first = (
            first.deletes and resource.action is Action.REPLACE and not resource.create_before_destroy
        )
        if goes_first and (first.address == then.address or self._waits_for_write(then, first)):
            return f"Set create_before_destroy = true in the lifecycle block of {first.address.resource}."
        if not (first.deletes or then.deletes) and self._may_depend(first, then):
            return f"Add depends_on = [{then.address.resource}] to {first.address.resource}."
        if (first.address.type, then.address.type, first.deletes) == (ZONE, RECORD, False):
            return (
                f"Fill the zone before the VPC joins it, with an {ASSOCIATION} that depends on the records."
            )
        held = "keep" if resource.action is Action.DELETE else "leave out the change to"
        fix = f"Use two applies, and {held} {first.address} in the first."
        if (
            resource.action is not Action.DELETE
            or then.deletes
            or self._orders.can_be_sent_before(then, first)
        ):
            return fix
        fix += " Or apply create_before_destroy = true to it before you remove it."
        if self._knows_state:
            return fix
        return f"{fix} A JSON plan does not show whether it has that already: -state=FILE does."

    def _waits_for_write(self, step: Half, delete: Half) -> bool:
        """Then create_before_destroy turns the two around."""
        return not step.deletes and not self._orders.can_be_sent_before(step, delete._replace(deletes=False))

    def _may_depend(self, step: Half, other: Half) -> bool:
        is_in_reach = step.address.resource.module == other.address.resource.module
        is_apart = step.address.resource != other.address.resource
        return is_in_reach and is_apart and self._orders.can_precede(other, step)


def _asked(gap: Gap) -> str:
    name = shown_name(gap.query)
    return f"{name} {gap.query.type}" + (" in a VPC" if gap.before.zone and gap.query.vpc else "")


def _outcome(clash: Clash) -> str:
    if clash.overwrites:
        return "the delete takes the new record, which is missing until the next apply"
    return f"Route 53 refuses the request, as {clash.reason}"


def _moved(old: Half, new: Half) -> str:
    return f"Add a moved block from {old.address} to {new.address}."
