"""Bounds how many instances are under way at once, as each takes much memory until its provider answers."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from trueup.engine.runtime.scheduler import Pending, Scheduler

AT_ONCE = 1000


class Turns:
    """First come, first served. A turn is never split, so up to twice `AT_ONCE` can be under way."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._under_way = 0
        self._waiting: deque[tuple[Pending[None], int]] = deque()

    @asynccontextmanager
    async def take(self, instances: int) -> AsyncIterator[None]:
        admitted: Pending[None] = Pending()
        self._waiting.append((admitted, instances))
        self._admit()
        await admitted
        try:
            yield
        finally:
            self._under_way -= instances
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._under_way < AT_ONCE:
            admitted, instances = self._waiting.popleft()
            self._under_way += instances
            self._scheduler.resolve(admitted, None)
