"""Keeps in the state until when each switch of a run leaves old answers in caches."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from math import ceil

from trueup.providers.changes import CacheTime, Half
from trueup.state.caches import Announcement, read_caches, write_caches
from trueup.state.model import State


class Switches:
    def __init__(self, state: State, cache_times: Iterable[CacheTime]) -> None:
        self._state = state
        self.last = ceil(time.time())  # the time of the last one, or else of the start
        self.caches = read_caches(state, self.last)
        self._coming: dict[Half, list[CacheTime]] = defaultdict(list)
        for cache_time in cache_times:
            self._coming[cache_time.step].append(cache_time)

    def note(self, steps: Iterable[Half]) -> None:
        """After the steps, even failed ones, as part of them may have happened."""
        for cache_time in chain.from_iterable(self._coming.pop(step, ()) for step in steps):
            self.last = ceil(time.time())
            until, cause = cache_time.until(self.last), str(cache_time.step.address)
            self.caches.extend(cache_time.key, until, cause, cache_time.is_sensitive)

    def announce(self) -> None:
        """Enters the times so far, and the switches to come, so that those outlast a crash."""
        announced: dict[str, Announcement] = {}
        for cache_time in chain.from_iterable(self._coming.values()):
            seconds, cause = cache_time.until(self.last) - self.last, str(cache_time.step.address)
            entry = Announcement(seconds, cause, cache_time.is_sensitive)
            announced[cache_time.key] = max(announced.get(cache_time.key, entry), entry)
        self.caches.announced = announced
        write_caches(self._state, self.caches)

    def end(self) -> None:
        """Enters the times. What has not switched by now will not in this run."""
        self._coming.clear()
        self.announce()
