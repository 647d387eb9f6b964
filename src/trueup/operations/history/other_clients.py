"""What other clients did to the state's zones, by Route 53's own change history."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from trueup.activity import counted
from trueup.aws.route53.api.optional_listings import past_changes
from trueup.aws.route53.api.xml import PastChange
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import RECORD, ZONE
from trueup.concurrency import map_counted_or_errors
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.recordset import RecordKey, same
from trueup.dns.zone import Zone
from trueup.engine.engine import Engine
from trueup.operations.history.runs import DnsRun
from trueup.operations.history.sensitivity import Sensitivity
from trueup.operations.native import Route53Access, reach
from trueup.state.model import State

UPSERTED = "upserted; Route 53 keeps no earlier value"
_MOST_CHANGES = 2000  # of one zone


class OtherBatch(NamedTuple):
    id: str
    time: datetime
    who: str  # an ARN, if Route 53 has one
    changes: ChangeSet


class OtherClients:
    def __init__(self, runs: Sequence[DnsRun], sensitivity: Sensitivity) -> None:
        self._own: Set[str] = {id.rpartition("/")[2] for run in runs for id in run.change_ids}
        self._sensitivity = sensitivity
        self.batches: list[OtherBatch] = []
        self.faults: list[Diagnostic] = []

    def read(self, engine: Engine, state: State) -> None:
        """The history of our own runs needs no account, so one that cannot be reached is passed over."""
        for provider, ids in _zone_ids(state).items():
            with suppress(Error):
                self._read_account(reach(engine, state, engine.nearest_provider(provider)), ids)
        self.batches.sort(key=lambda batch: batch.time, reverse=True)

    def _read_account(self, account: Route53Access, ids: Sequence[str]) -> None:
        account.zones.preload(ids)
        zones = map_counted_or_errors("Reading zones", account.zones.find, ids)
        with_history = [live for live in zones if live and not isinstance(live, Error) and live.has_history]
        for live in counted("Reading the change history of zones", with_history):
            zone = self._sensitivity.mark(Zone(live.id, live.name))
            try:
                changes = list(islice(past_changes(account.client, live.id), _MOST_CHANGES))
            except Error as error:
                self._lacks(
                    zone, f"{error.diagnostics[0].title}. It takes route53:ListResourceRecordSetChanges."
                )
                continue
            if len(changes) == _MOST_CHANGES:
                self._lacks(zone, f"Only the newest {_MOST_CHANGES:,} changes were read.")
            self._add(zone, changes)

    def _lacks(self, zone: Zone, why: str) -> None:
        name = "A zone" if zone.sensitive else zone.name[:-1]
        detail = f"{name} has a change history in Route 53. {why}"
        self.faults.append(warning("Other clients' changes may be missing", detail))

    def _add(self, zone: Zone, changes: Iterable[PastChange]) -> None:
        by_id = defaultdict(list)
        for change in changes:
            if change.id not in self._own:
                by_id[change.id].append(change)
        for id, batch in by_id.items():
            if records := _net(batch):
                change_set = ChangeSet([ZoneChange(zone, records)], self._sensitivity.secret_names)
                self.batches.append(OtherBatch(id, batch[0].time, batch[0].who, change_set))


def _zone_ids(state: State) -> dict[ProviderAddress, list[str]]:
    providers = {
        bare_id(stored.attributes["zone_id"]): stored.provider
        for address, stored in state.objects.items()
        if address.type in (RECORD, ZONE) and stored.attributes and stored.attributes.get("zone_id")
    }
    ids = defaultdict(list)
    for id, provider in providers.items():
        ids[provider].append(id)
    return ids


def _net(batch: Iterable[PastChange]) -> list[RecordChange]:
    by_key: dict[RecordKey, RecordChange] = {}
    for change in batch:
        known = by_key.get(change.rrset.key, RecordChange(None, None))
        if change.action == "DELETE":
            by_key[change.rrset.key] = known._replace(before=change.rrset)
        else:
            remark = UPSERTED if change.action == "UPSERT" else ""
            by_key[change.rrset.key] = known._replace(after=change.rrset, remark=remark)
    return [change for change in by_key.values() if not same(change.before, change.after)]
