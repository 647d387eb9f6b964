"""The AWS objects at the ends of a trace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from trueup.aws.auth.account import Account
from trueup.aws.inventory.hosts import AwsHost, Kind, aws_host
from trueup.aws.inventory.inventory import Inventory
from trueup.aws.target_types import named_by_host
from trueup.diagnostics import Error
from trueup.dns.references import to_text
from trueup.operations.trace.steps import End


class AwsObject(NamedTuple):
    kind: Kind
    status: Literal["found", "not_found", "not_checked"]
    text: str  # the object in words; or the regions that were searched, if not all; or the cause


class AwsObjects:
    def __init__(self, accounts: Sequence[Account | Error]) -> None:
        self._accounts = accounts
        self._inventory = Inventory()

    def at(self, end: End) -> AwsObject | None:
        """None where the end cannot be one of AWS's."""
        host = _host(end) if end.status == "outside" else None
        if host is None:
            return None
        failure, regions = None, set()
        for account in self._accounts:
            outcome = account if isinstance(account, Error) else self._inventory.find(host, account)
            if isinstance(outcome, str):
                return AwsObject(host.kind, "found", outcome)
            failure = failure or outcome
            if isinstance(account, Account) and host.kind == "address":
                regions.add(host.region or account.region)
        if failure:
            return AwsObject(host.kind, "not_checked", first_line(failure))
        return AwsObject(host.kind, "not_found", ", ".join(sorted(regions)))


def first_line(error: Error) -> str:
    first = error.diagnostics[0]
    return first.detail.partition("\n")[0] or first.title


def _host(end: End) -> AwsHost | None:
    if not isinstance(end.target, str):
        return AwsHost("address", (to_text(end.target),)) if end.target.num_addresses == 1 else None
    host = aws_host(end.target, end.asked)
    if host is None or host.kind not in ("bucket", "certificate") or end.asked != end.target:
        return host
    # No record led here, so only the host itself can name the object.
    buckets = [key for key in named_by_host(end.target, "") if key.startswith("bucket ")]
    return host._replace(keys=(buckets[0].removeprefix("bucket "),)) if buckets else None
