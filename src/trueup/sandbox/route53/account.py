"""Everything that one account holds in Route 53."""

import random
import string
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from trueup.sandbox.route53.batch import Batch
from trueup.sandbox.route53.guardrails import Hosts
from trueup.sandbox.route53.zone import DelegationSet, Zone
from trueup.sandbox.wire import AwsError, Document, integer, timestamp

QUOTAS = {
    "MAX_HEALTH_CHECKS_BY_OWNER": 200,
    "MAX_HOSTED_ZONES_BY_OWNER": 500,
    "MAX_REUSABLE_DELEGATION_SETS_BY_OWNER": 100,
    "MAX_RRSETS_BY_ZONE": 10_000,
    "MAX_VPCS_ASSOCIATED_BY_ZONE": 300,
    "MAX_ZONES_BY_REUSABLE_DELEGATION_SET": 100,
}


@dataclass
class Account:
    insync_delay: float = 0
    quotas: dict[str, int] = field(default_factory=QUOTAS.copy)
    zones: dict[str, Zone] = field(default_factory=dict)
    delegation_sets: dict[str, DelegationSet] = field(default_factory=dict)
    health_checks: dict[str, Document] = field(default_factory=dict)
    cidr_collections: dict[str, Document] = field(default_factory=dict)
    query_logs: dict[str, Document] = field(default_factory=dict)
    tags: dict[str, dict[str, str]] = field(default_factory=dict)
    # Caller references with the kind of thing that each made. They outlive that thing.
    references: set[tuple[str, str]] = field(default_factory=set)
    retired_servers: set[str] = field(default_factory=set)  # Those of deleted zones.
    _changes: dict[str, tuple[str, float]] = field(default_factory=dict)

    def zone(self, id_: str) -> Zone:
        id_ = id_.rpartition("/")[2]
        if id_ not in self.zones:
            raise AwsError("NoSuchHostedZone", f"No hosted zone found with ID: {id_}")
        return self.zones[id_]

    def delegation_set(self, id_: str) -> DelegationSet:
        id_ = id_.rpartition("/")[2]
        if id_ not in self.delegation_sets:
            raise AwsError("NoSuchDelegationSet", f"No reusable delegation set found with ID: {id_}")
        return self.delegation_sets[id_]

    def health_check(self, id_: str) -> Document:
        if id_ not in self.health_checks:
            raise AwsError("NoSuchHealthCheck", f"No health check exists with id {id_}")
        return self.health_checks[id_]

    def name_servers(self) -> set[str]:
        sets = [*self.delegation_sets.values(), *(zone.delegation_set for zone in self.zones.values())]
        return {server for each in sets if each for server in each.name_servers}

    def hosts(self) -> Hosts:
        return Hosts(self.zones, self.name_servers() | self.retired_servers)

    def check_quota(self, quota: str, used: int, code: str) -> None:
        if used >= self.quotas[quota]:
            raise AwsError(code, f"Limits Exceeded: {quota} is {self.quotas[quota]}")

    def new_change(self) -> Document:
        id_ = new_id("C")
        self._changes[id_] = timestamp(), time.monotonic() + self.insync_delay
        return {"ChangeInfo": self.change(id_) | {"Status": "PENDING"}}

    def change(self, id_: str) -> Document:
        if id_ not in self._changes:
            raise AwsError("NoSuchChange", f"Could not find resource with ID: {id_}")
        submitted, due = self._changes[id_]
        status = "INSYNC" if time.monotonic() >= due else "PENDING"
        return {"Id": f"/change/{id_}", "Status": status, "SubmittedAt": submitted}


@dataclass
class Call:
    """What an operation is given."""

    account: Account
    ids: tuple[str, ...]  # The variable parts of the path.
    params: dict[str, str]
    body: Document
    spend: Callable[[int], None]  # Takes change tokens, or raises Throttling.
    caller: str = ""  # The ARN of who sent it.
    batch: Batch | None = None  # Left here for the log.

    @property
    def zone(self) -> Zone:
        return self.account.zone(self.ids[0])

    def max_items(self, limit: int) -> int:
        return min(limit, integer(self.params.get("maxitems", str(limit)), "MaxItems", 1, 2**31 - 1))

    def page(self, tag: str, items: dict[str, Document], limit: int) -> Document:
        """A page of a listing that goes by markers."""
        size, marker = self.max_items(limit), self.params.get("marker")
        ids = sorted(id_ for id_ in items if id_ >= (marker or ""))
        return {
            tag: [items[id_] for id_ in ids[:size]],
            "Marker": marker,
            "IsTruncated": len(ids) > size,
            "NextMarker": ids[size] if len(ids) > size else None,
            "MaxItems": size,
        }


def new_id(prefix: str) -> str:
    return prefix + "0" + "".join(random.SystemRandom().choices(string.ascii_uppercase + string.digits, k=18))
