"""A zone goes last: after its records, after what leads to it has let go, and before its delegation set."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.types import DELEGATION_SET
from trueup.dns.changes import vpcs_after, vpcs_before
from trueup.dns.resolver import name_servers
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Target, server_of
from trueup.dns_plan.ordering.timeline import Event
from trueup.dns_plan.ordering.waits import Waits
from trueup.providers.changes import delete_of, write_of


def zone_targets(steps: PlanSteps) -> Iterator[Target]:
    for zone in steps.changes.zones:
        resource, old = steps.resource_of(zone), zone.before
        if zone.is_deleted and resource and not old.is_private:
            rivals = steps.rivals(zone)
            yield Target(
                resource,
                {server_of(old.name, server) for server in name_servers(old)},
                successors=list(filter(None, map(steps.resource_of, rivals))),
                returns=any(rival.before.name == old.name for rival in rivals),
            )


def order_zones(steps: PlanSteps, switches: Mapping[str, Sequence[Event]], waits: Waits) -> None:
    """`switches` has, by id, the events after which a zone is no longer asked."""
    for id, zone in steps.zones.items():
        deletes = steps.deletes_of(zone) if zone.is_deleted else []
        earlier = [steps.of_record(change) for change in zone.records] if deletes else []
        for delete in deletes:
            for half in (*earlier, *(() if id in steps.going_first else steps.registrations(zone))):
                if half not in deletes:
                    waits.add(delete, half)
            for switch in switches.get(id, ()):
                waits.add(delete, waits.end(switch))
            for rival in filter(None, map(steps.resource_of, steps.rivals(zone))):
                waits.add(write_of(rival), delete)
    _order_delegation_sets(steps, waits)
    _order_vpcs(steps, waits)


def _order_delegation_sets(steps: PlanSteps, waits: Waits) -> None:
    going = {zone_key(c.before["id"]): c for c in steps.of_type(DELEGATION_SET) if c.deletes and c.before}
    for zone in steps.changes.zones if going else ():
        for delete in steps.deletes_of(zone):
            before = steps.resources[delete.address].before
            if before and (used := going.get(zone_key(before["delegation_set_id"]))):
                waits.add(delete_of(used), delete)


def _order_vpcs(steps: PlanSteps, waits: Waits) -> None:
    """No VPC may see two private zones of one name, so it leaves the one before it joins the other."""
    private = [zone for zone in steps.changes.zones if zone.before.is_private]
    left = {
        (zone.before.name, vpc): zone
        for zone in private
        for vpc in {*vpcs_before(zone)} - {*vpcs_after(zone)}
    }
    for zone in private:
        for vpc in sorted({*vpcs_after(zone)} - {*vpcs_before(zone)}):
            if old := left.get((zone.before.name, vpc)):
                for join in steps.of_vpc(zone, vpc, joins=True):
                    for leave in steps.of_vpc(old, vpc, joins=False):
                        waits.add(join, leave)
