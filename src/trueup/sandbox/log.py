"""What the sandbox was asked, counted at the HTTP level so that an SDK's own retries show."""

from collections import Counter
from dataclasses import dataclass, field

from trueup.sandbox.route53.batch import Batch
from trueup.sandbox.wire import Request


@dataclass
class Log:
    requests: list[Request] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)  # Applied.
    refused: list[Batch] = field(default_factory=list)  # Invalid; a throttled batch is in neither list.

    @property
    def counts(self) -> Counter[str]:
        return Counter(request.operation for request in self.requests)

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.is_write]

    @property
    def throttled(self) -> int:
        return sum(request.error == "Throttling" for request in self.requests)

    def clear(self) -> None:
        self.requests, self.batches, self.refused = [], [], []
