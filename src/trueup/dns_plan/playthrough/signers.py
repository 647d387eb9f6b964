"""Whether a zone signs with the key that a DS names, part of the way through an apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.dns.recordset import PENDING, RecordSet
from trueup.dns_plan.ordering.dnssec import is_signing, signed_zone, stops_signing
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.playthrough.orders import IsDone, Span
from trueup.providers.changes import Change, Half, write_of
from trueup.values.model import Object


class _Signer(NamedTuple):
    """A zone's DNSSEC, or a key, for as long as it signs."""

    type: str
    digest: str  # of a key, as a DS has it
    span: Span


class Signers:
    def __init__(self, steps: PlanSteps) -> None:
        self._steps = steps
        self._by_zone: dict[str, list[_Signer]] = defaultdict(list)
        for change in steps.of_type(DNSSEC, SIGNING_KEY):
            for value, signer in _signers(change):
                if zone := signed_zone(steps, value):
                    self._by_zone[zone.before.id].append(signer)

    def is_in_question(self, zone_id: str) -> bool:
        return zone_id in self._by_zone or self._steps.zones[zone_id].is_new

    def key_removals(self, zone_id: str) -> Iterator[tuple[Half, list[Span]]]:
        """Each step that ends a key, with the spans in which the zone has another or does not sign."""
        signers = self._by_zone.get(zone_id, ())
        switches = [signer.span for signer in signers if signer.type == DNSSEC]
        keys = [signer.span for signer in signers if signer.type == SIGNING_KEY]
        stops = next((span.end for span in switches if span.end), None)
        starts = next((span.start for span in switches if span.start), None)
        unsigned = [Span(stops, starts)] if stops or starts else []
        for key in keys:
            if key.end and switches:
                yield key.end, [*(other for other in keys if other is not key), *unsigned]

    def matches(self, zone_id: str, ds: RecordSet, is_done: IsDone) -> bool:
        """What the plan does not manage in an existing zone is taken to be in order."""
        signers, is_new = self._by_zone.get(zone_id, ()), self._steps.zones[zone_id].is_new
        switches = [signer for signer in signers if signer.type == DNSSEC]
        keys = [signer for signer in signers if signer.type == SIGNING_KEY]
        named = [key for key in keys if key.digest in map(str.lower, ds.values)]
        return all(
            any(signer.span.holds(is_done) for signer in needed) or not (is_new or managed)
            for needed, managed in ((switches, switches), (named, keys))
        )


def _signers(change: Change) -> Iterator[tuple[Object, _Signer]]:
    def signer(value: Object, starts: Half | None, stops: Half | None) -> tuple[Object, _Signer]:
        digest = value.get("ds_record")
        digest = digest.lower() if isinstance(digest, str) else PENDING
        return value, _Signer(change.address.type, digest, Span(starts, stops))

    if change.before and is_signing(change.before):
        yield signer(
            change.before, None, Half(change.address, change.deletes) if stops_signing(change) else None
        )
    if change.after and change.writes and is_signing(change.after):
        yield signer(change.after, write_of(change), None)
