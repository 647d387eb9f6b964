"""Faults that strike chosen requests, before or after they take effect."""

from collections.abc import Callable
from dataclasses import dataclass

from trueup.sandbox.wire import AwsError, Reply, Request

DROP = "drop"

# An AWS error code, DROP, a reply to give in AWS's place, or a function that may return any of those.
# Any other result lets the request go on.
Action = str | Reply | Callable[[Request], object]

_MESSAGES = {
    "ExpiredToken": "The security token included in the request is expired",
    "PriorRequestNotComplete": "Route 53 was still processing a prior request",
    "Throttling": "Rate exceeded",
}


class Dropped(Exception):
    """The connection is to be closed with no reply."""


class Intercepted(Exception):
    """Something on the way, such as a proxy, gives its own reply."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


@dataclass
class Fault:
    operation: str
    action: Action
    after: bool
    skip: int
    times: int | None
    match: Callable[[Request], bool] | None
    fired: int = 0

    def is_due(self, request: Request) -> bool:
        """Counts the request, if it is of the chosen kind."""
        if self.operation not in ("*", request.operation) or (self.match and not self.match(request)):
            return False
        if self.skip:
            self.skip -= 1
            return False
        if self.fired == self.times:
            return False
        self.fired += 1
        return True

    def strike(self, request: Request) -> None:
        outcome = self.action(request) if callable(self.action) else self.action
        if isinstance(outcome, Reply):
            raise Intercepted(outcome)
        if outcome == DROP:
            raise Dropped
        if outcome == "AccessDenied":
            if request.service == "s3":  # Stores that imitate S3 name no action.
                raise AwsError("AccessDenied", "Access Denied")
            action = f"{request.service}:{request.operation}"
            raise AwsError("AccessDenied", f"User: sandbox is not authorized to perform: {action}")
        if isinstance(outcome, str):
            raise AwsError(outcome, _MESSAGES.get(outcome, "The sandbox was told to fail this request"))
