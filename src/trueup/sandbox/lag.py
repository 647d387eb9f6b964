"""Reads that answer late, as EC2's do: for a while after a write, they repeat what they said before it."""

import time
from dataclasses import dataclass, field

from trueup.sandbox.wire import Reply, Request


@dataclass
class Lag:
    operation: str
    after: str
    seconds: float
    times: int | None  # for each question, after each write
    fired: int = 0
    _replies: dict[bytes, Reply] = field(default_factory=dict)
    _repeats: dict[bytes, int] = field(default_factory=dict)
    _until: float = 0

    def answer(self, request: Request, reply: Reply) -> Reply:
        """Is shown every reply, and gives the one to send. A question that is new gets the true one."""
        if request.operation == self.after:
            self._until, self._repeats = time.monotonic() + self.seconds, {}
        if request.operation != self.operation:
            return reply
        question = request.body
        repeats = self._repeats.get(question, 0)
        if question in self._replies and time.monotonic() < self._until and repeats != self.times:
            self._repeats[question] = repeats + 1
            self.fired += 1
        else:
            self._replies[question] = reply
        return self._replies[question]
