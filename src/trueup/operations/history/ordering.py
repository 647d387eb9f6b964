"""The order of an undo's requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from trueup.aws.route53 import batching
from trueup.config.addresses import ProviderAddress
from trueup.dns.changes import ChangeSet, RecordChange
from trueup.dns.pointers import pointers
from trueup.dns.resolver import Resolver
from trueup.dns.rules.rule import Finding
from trueup.dns_plan.guards import FindZone
from trueup.dns_plan.ordering.given_order import Batch, CorrectedOrder
from trueup.operations.history.runs import DnsRun, Place


@dataclass
class Stage:
    """Sets that are sent side by side. Those of one zone share a request, if they fit."""

    first: int  # the number of its first batch
    places: list[Place] = field(default_factory=list)
    senders: dict[str, ProviderAddress] = field(default_factory=dict)  # by zone
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)  # likewise
    atomic: set[str] = field(default_factory=set)  # the zones whose sets must share a request
    led_to: set[str] = field(default_factory=set)  # the other zones that its sets lead into
    has_delegation: bool = False


def order_undo(
    run: DnsRun, going_back: Mapping[Place, RecordChange], changes: ChangeSet, find_zone: FindZone
) -> tuple[list[Stage], list[Finding]]:
    """With the names that go unanswered even so.

    In reverse, the zones pass through the states that the run took them through. That is not enough where the
    run could not keep a name answering, or where part of it is left alone.
    """
    run = _with_delegations_whole(run, changes, find_zone)
    by_request = defaultdict(list)
    for place, change in going_back.items():
        by_request[run.writes[place].request, place[0]].append(_edit(place, change))
    requests = [by_request[key] for key in sorted(by_request, reverse=True)]
    order = _corrected(run, requests, changes)
    if tangled := {*order.left_in_cycles, *_joined_in_vain(order.batches, requests)}:
        parts = (
            _phases(edits) if position in tangled else [edits] for position, edits in enumerate(requests)
        )
        requests = [edits for of_request in parts for edits in of_request]
        order = _corrected(run, requests, changes)
    return _stages(run, order.batches, requests, changes.before), order.outages()


def _edit(place: Place, change: RecordChange) -> batching.Edit:
    return batching.Edit(place, (change.before,) if change.before else (), change.after)


def _corrected(run: DnsRun, requests: Sequence[batching.Unit], changes: ChangeSet) -> CorrectedOrder:
    def may_join(positions: list[int]) -> bool:
        """Where two configurations each sent a part of one step, IAM let neither send it whole."""
        units = batching.units([edit for position in positions for edit in requests[position]])
        return all(len({run.writes[edit.owner].provider for edit in unit}) == 1 for unit in units)

    return CorrectedOrder([[edit.owner for edit in edits] for edits in requests], changes, may_join)


def _edits_of(batch: Batch, requests: Sequence[batching.Unit]) -> batching.Unit:
    return [edit for position in batch.positions for edit in requests[position]]


def _joined_in_vain(batches: Iterable[Batch], requests: Sequence[batching.Unit]) -> Iterator[int]:
    for batch in batches:
        if batch.is_atomic and not batching.fits(*batching.size(_edits_of(batch, requests))):
            yield from batch.positions


def _phases(edits: batching.Unit) -> list[batching.Unit]:
    """What only creates, what changes, and what only deletes. Other requests can then come between."""
    phases: dict[tuple[bool, bool], batching.Unit] = defaultdict(list)
    for unit in batching.units(edits, refuses_occlusion=lambda: True):
        phases[any(edit.old for edit in unit), not any(edit.new for edit in unit)] += unit
    return [phases[key] for key in sorted(phases)]


def _stages(
    run: DnsRun, batches: Sequence[Batch], requests: Sequence[batching.Unit], resolver: Resolver
) -> list[Stage]:
    """Batches go together where they share a request, or where neither bears on the other."""
    stages: list[Stage] = []
    for number, batch in enumerate(batches):
        edits = _edits_of(batch, requests)
        places: list[Place] = [edit.owner for edit in edits]
        zone_id, provider = places[0][0], run.writes[places[0]].provider
        is_delegation = any(type in ("NS", "DS") for _, (_, type, _) in places)
        others, size = _zones_led_to(resolver, zone_id, edits), batching.size(edits)

        stage = stages[-1] if stages else Stage(number)
        waits = batch.follows >= stage.first
        elements, characters = stage.sizes.get(zone_id, (0, 0))
        total = elements + size[0], characters + size[1]
        is_atomic = batch.is_atomic or waits or zone_id in stage.atomic
        if (
            not stages
            or is_delegation
            or stage.has_delegation
            or zone_id in stage.led_to
            or not others.isdisjoint(stage.senders)
            or stage.senders.get(zone_id, provider) != provider
            or (waits and stage.senders.keys() != {zone_id})
            or (is_atomic and not batching.fits(*total))  # the provider would split them in its own order
        ):
            stages.append(stage := Stage(number, has_delegation=is_delegation))
            total, is_atomic = size, batch.is_atomic
        stage.places += places
        stage.senders[zone_id], stage.sizes[zone_id] = provider, total
        stage.led_to |= others
        if is_atomic:
            stage.atomic.add(zone_id)
    return stages


def _zones_led_to(resolver: Resolver, zone_id: str, edits: Iterable[batching.Edit]) -> set[str]:
    sets = (rrset for edit in edits for rrset in edit.sets)
    hosts = {pointer.name for rrset in sets for pointer in pointers(resolver.zones[zone_id], rrset)}
    return {zone.id for host in hosts for zone in resolver.holding(host)} - {zone_id}


def _with_delegations_whole(run: DnsRun, changes: ChangeSet, find_zone: FindZone) -> DnsRun:
    """The occlusion guardrail may have come on since a run that wrote a delegation and its names apart."""
    writes = dict(run.writes)
    for zone in changes.zones:
        id = zone.before.id
        edits = [_edit((id, change.key), change) for change in zone.records]
        pairs = list(batching.across_delegations(edits))
        if pairs and (live := find_zone(id)) and live.refuses_occlusion():
            for cut, other in sorted(pairs, key=lambda pair: len(zone.records[pair[0]].rrset.name)):
                writes[edits[other].owner] = writes[edits[cut].owner]
    return replace(run, writes=writes)
