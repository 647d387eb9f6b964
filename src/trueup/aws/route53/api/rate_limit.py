"""Our own copy of Route 53's token buckets, so that a request waits here instead of being refused."""

from __future__ import annotations

import math
import threading
import time
from functools import cache

from trueup.diagnostics import Error
from trueup.environment import Environment

# Each is a burst and a refill a second.
_REQUESTS = 50, 10
_CHANGES = 1500, 100
_ACTIONS = {
    "create_hosted_zone": (40, 2),
    "create_reusable_delegation_set": (40, 2),
    "delete_hosted_zone": (40, 5),
    "delete_reusable_delegation_set": (40, 5),
    "associate_vpc_with_hosted_zone": (20, 5),
    "disassociate_vpc_from_hosted_zone": (10, 5),
}
# AWS counts a request when it arrives, so its buckets run a little behind ours.
_LAG = 0.25


class TokenBucket:
    def __init__(self, burst: float, rate: float, scale: float) -> None:
        self._burst, self._rate = burst * scale, rate * scale
        self._tokens, self._time = self._burst, time.monotonic()
        self._lock = threading.Lock()

    def take(self, count: float) -> float:
        """Gives the seconds to wait. Tokens can be owed, so callers go in the order that they came."""
        with self._lock:
            self._refill()
            self._tokens -= count
            return max(0, _LAG - self._tokens / self._rate) if count > 0 else 0

    def seconds_for(self, count: float) -> float:
        """How long that many would take from now. None is taken."""
        with self._lock:
            self._refill()
            return max(0, (count - self._tokens) / self._rate)

    def confirm(self, count: float) -> None:
        """AWS may have taken them only now, and while its bucket was full it earned nothing."""
        self._limit(self._burst - count)

    def drain(self) -> None:
        self._limit(0)

    def _limit(self, most: float) -> None:
        with self._lock:
            self._refill()
            self._tokens = min(self._tokens, most)

    def _refill(self) -> None:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._time) * self._rate)
        self._time = now


class RateLimiter:
    def __init__(self, request_rate: float, change_rate: float) -> None:
        self.request_rate = request_rate
        scale = request_rate / _REQUESTS[1]
        self.requests = TokenBucket(*_REQUESTS, scale)
        self.changes = TokenBucket(*_CHANGES, change_rate / _CHANGES[1])
        self._actions = {action: TokenBucket(*limits, scale) for action, limits in _ACTIONS.items()}

    def request(self, action: str) -> float:
        own = self._actions.get(action)
        return max(self.requests.take(1), own.take(1) if own else 0)


def seconds_to_write(changes: int, new_zones: int, calls: int) -> float:
    """The least that AWS's own rates allow. Each of the calls takes another, to learn of INSYNC."""
    limits = (changes, _CHANGES), (new_zones, _ACTIONS["create_hosted_zone"]), (2 * calls, _REQUESTS)
    return max(0, *((count - burst) / rate for count, (burst, rate) in limits))


def pacer(account: str, environment: Environment) -> RateLimiter:
    """The same one for every provider configuration that names the account alike.

    Asking AWS whose the credentials are would cost a request, and sharing too widely only slows.
    """
    rates = (
        _rate("TRUEUP_ROUTE53_REQUEST_RATE", environment.route53_request_rate, _REQUESTS[1]),
        _rate("TRUEUP_ROUTE53_CHANGE_RATE", environment.route53_change_rate, _CHANGES[1]),
    )
    with _LOCK:
        return _shared(account, *rates)


_LOCK = threading.Lock()


@cache
def _shared(account: str, request_rate: float, change_rate: float) -> RateLimiter:
    return RateLimiter(request_rate, change_rate)


def _rate(variable: str, text: str, default: float) -> float:
    try:
        rate = float(text or default)
    except ValueError:
        rate = 0
    if not 0 < rate < math.inf:
        raise Error("Invalid rate", f"{variable} must be a number above 0, such as {default} (a second).")
    return rate
