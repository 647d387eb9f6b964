"""The order of an undo's requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from trueup.aws.route53 import batching
from trueup.dns.changes import ChangeSet
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.guards import FindZone
from trueup.dns_plan.ordering.given_order import CorrectedOrder
from trueup.operations.history.draining import undo_steps
from trueup.operations.history.runs import DnsRun, Place, Write


def safe_to_reverse(
    run: DnsRun, places: Iterable[Place], changes: ChangeSet, find_zone: FindZone
) -> tuple[DnsRun, list[Finding]]:
    """The run as if it had written in such an order, and the names that go unanswered even so.

    In reverse, the zones pass through the states that the run took them through. That is not enough where the
    run could not keep a name answering, or where part of it is left alone.
    """
    run = _with_delegations_whole(run, changes, find_zone)
    by_request = defaultdict(list)
    for place in places:
        by_request[run.writes[place].request, place[0]].append(place)
    requests = [by_request[key] for key in sorted(by_request, reverse=True)]
    order = CorrectedOrder(requests, undo_steps(changes))
    writes = dict(run.writes)
    for number, batch in enumerate(reversed(order.batches)):
        together = [place for position in batch for place in requests[position]]
        writes |= dict.fromkeys(together, Write(number, run.writes[together[0]].provider))
    return replace(run, writes=writes), order.outages()


def _with_delegations_whole(run: DnsRun, changes: ChangeSet, find_zone: FindZone) -> DnsRun:
    """The occlusion guardrail may have come on since a run that wrote a delegation and its names apart."""
    writes = dict(run.writes)
    for zone in changes.zones:
        id = zone.before.id
        edits = [batching.Edit((id, c.key), (c.before,) if c.before else (), c.after) for c in zone.records]
        pairs = list(batching.across_delegations(edits))
        if pairs and (live := find_zone(id)) and live.refuses_occlusion():
            for cut, other in sorted(pairs, key=lambda pair: len(zone.records[pair[0]].rrset.name)):
                writes[edits[other].owner] = writes[edits[cut].owner]
    return replace(run, writes=writes)
