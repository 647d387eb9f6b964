"""Route 53's token buckets: one for requests, one for record changes, and a few for single operations."""

import time

from trueup.sandbox.wire import AwsError

Rate = tuple[float, float]  # The burst, and the refill each second.

REQUESTS: Rate = (50, 10)
CHANGES: Rate = (1500, 100)
_OPERATIONS: dict[str, Rate] = {
    "AssociateVPCWithHostedZone": (20, 5),
    "CreateHostedZone": (40, 2),
    "CreateReusableDelegationSet": (40, 2),
    "DeleteHostedZone": (40, 5),
    "DeleteReusableDelegationSet": (40, 5),
    "DisassociateVPCFromHostedZone": (10, 5),
}


class _Bucket:
    def __init__(self, rate: Rate) -> None:
        self._burst, self._refill = rate
        self._tokens, self._time = self._burst, time.monotonic()

    def take(self, count: int) -> None:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._time) * self._refill)
        self._time = now
        if self._tokens < count:
            raise AwsError("Throttling", "Rate exceeded")
        self._tokens -= count

    def drain(self) -> None:
        self._tokens, self._time = 0, time.monotonic()


class Throttle:
    """A bucket whose rate is None never refuses."""

    def __init__(self, requests: Rate | None = None, changes: Rate | None = None) -> None:
        rates = {"requests": requests, "changes": changes, **(_OPERATIONS if requests else {})}
        self._buckets = {name: _Bucket(rate) for name, rate in rates.items() if rate}

    def admit(self, operation: str) -> None:
        self._take("requests", 1)
        self._take(operation, 1)

    def spend(self, changes: int) -> None:
        self._take("changes", changes)

    def drain(self, name: str) -> None:
        if name in self._buckets:
            self._buckets[name].drain()

    def _take(self, name: str, count: int) -> None:
        if name in self._buckets:
            self._buckets[name].take(count)
