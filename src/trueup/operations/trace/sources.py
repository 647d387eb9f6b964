"""What a configuration adds to a trace: resources, their lines, the last runs, and what is sensitive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD, ZONE
from trueup.aws.target_types import TARGET_TYPES, named_by_host, values_at
from trueup.config.addresses import Address
from trueup.diagnostics import Range
from trueup.dns.references import to_text
from trueup.dns.zone import Zone
from trueup.engine.engine import Engine
from trueup.operations.history.runs import DnsRun
from trueup.operations.history.sensitivity import Sensitivity
from trueup.operations.native import key_of, stored_of
from trueup.operations.trace.steps import End, RecordStep, Step
from trueup.state.model import State
from trueup.values.json import implied


class Source(NamedTuple):
    resource: Address | None = None
    range: Range | None = None  # of its block, if the files still have that
    last_run: DnsRun | None = None


class Sources:
    def __init__(self, engine: Engine, state: State, runs: Sequence[DnsRun]) -> None:
        """`runs` are the history's, oldest first."""
        self._engine, self._state = engine, state
        self.sensitivity = Sensitivity(state, runs, engine.marks(state, (RECORD, ZONE)))
        self._last_runs = {
            (zone.before.id, change.key): run for run in runs for zone, change in run.changes.records()
        }
        self._records: dict[str, list[Address]] = defaultdict(list)  # by zone id
        for address in stored_of(state, RECORD):
            if zone_id := (state.objects[address].attributes or {}).get("zone_id"):
                self._records[bare_id(zone_id)].append(address)
        self._targets = _by_target(state)

    def marked(self, zone: Zone) -> Zone:
        """With the owners of its records, and what is sensitive."""
        owners = {
            key_of(self._state.objects[address].attributes or {}, zone.name): address
            for address in self._records[zone.id]
        }
        return replace(self.sensitivity.mark(zone), owners=owners)

    def of(self, step: Step) -> Source:
        if isinstance(step, RecordStep):
            zone, rrset = step.record
            resource, last_run = zone.owners.get(rrset.key), self._last_runs.get((zone.id, rrset.key))
        else:
            resource, last_run = self._holder(step), None
        return Source(resource, self._engine.range_of(resource) if resource else None, last_run)

    def _holder(self, end: End) -> Address | None:
        if end.status != "outside":
            return None
        return next(filter(None, map(self._targets.get, named_by_host(to_text(end.target), end.asked))), None)


def _by_target(state: State) -> Mapping[str, Address]:
    """An address that several resources show goes to the one that owns it."""
    holders: dict[str, Address] = {}
    for type, row in sorted(TARGET_TYPES.items(), key=lambda pair: (pair[1].owns, not pair[1].borrows)):
        for address in stored_of(state, type):
            value = implied(state.objects[address].attributes or {})
            holders |= dict.fromkeys(values_at(row, value, (*row.attributes, *row.private)), address)
    return holders
