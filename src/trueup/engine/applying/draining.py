"""Holds a delete back while cached answers may still lead to what it removes."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from trueup.activity import waiting_for
from trueup.diagnostics import Diagnostic, has_errors, warning
from trueup.durations import moment_text
from trueup.engine.applying.steps import Step
from trueup.engine.applying.switches import Switches
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.runtime.scheduler import Blocked, Pending
from trueup.providers.changes import Action, Change
from trueup.state.caches import Expiry
from trueup.values.text import one_line

_TICK = 0.25  # seconds; an interrupt ends a wait within one
_NAMED = 5


class Left(NamedTuple):
    """What an apply leaves to a later one, as its wait would not fit."""

    steps: set[Step]
    diagnostics: list[Diagnostic]
    is_first: bool  # whether no earlier run has left it


class Draining:
    def __init__(self, walk: WriteWalk) -> None:
        self._walk, self._limit = walk, walk.context.environment.drain_limit
        self._switches = Switches(walk.state, walk.plan.cache_times)
        self._expiries = self._switches.caches.expiries
        self._keys = {drain.step: drain.keys for drain in walk.plan.drains} if self._limit is not None else {}
        self._timers: dict[int, Pending[None]] = {}
        self._tick: Pending[None] | None = None
        self._left: set[Step] = set()

    def announce(self) -> None:
        """Before the first save."""
        if self._limit is not None:
            self._switches.announce()

    def note(self, step: Step) -> None:
        self._switches.note(step.halves)

    async def wait(self, step: Step) -> None:
        """Raises `Blocked` if the step is left to a further round or a later apply."""
        expiry, walk = self._expiry(step), self._walk
        if expiry is None or expiry.until <= time.time():
            return
        if expiry.until > self._switches.last + (self._limit or 0):
            self._left.add(step)
            raise Blocked
        if walk.plan.deferred and not step.writes:
            raise Blocked  # the further round must not be held up, so the wait is in that
        for change in (*step.writes, *step.deletes):
            walk.observer.draining(change.address, expiry.cause, expiry.shown_until)
        if walk.context.environment.skips_waits:
            return
        if expiry.until not in self._timers:
            self._timers[expiry.until] = walk.scheduler.spawn(self._sleep_until(expiry))
        await self._timers[expiry.until]
        if expiry.until > time.time():
            self._left.add(step)
            raise Blocked

    def _expiry(self, step: Step) -> Expiry | None:
        return max((self._expiries[key] for key in self._cached_keys(step)), default=None)

    def _cached_keys(self, step: Step) -> list[str]:
        keys = (key for half in step.halves for key in self._keys.get(half, ()))
        return [key for key in keys if key in self._expiries]

    async def _sleep_until(self, expiry: Expiry) -> None:
        """All waits share one sleeping thread, and those that end together go in one batch.

        A failure ends them, as the repair of the records that it left wrong comes after the apply.
        """
        walk = self._walk
        self._switches.announce()
        walk.is_unsaved = True
        with waiting_for(f"cached answers of {one_line(expiry.cause)}", patience=0, until=expiry.shown_until):
            while (left := expiry.until - time.time()) > 0 and not has_errors(walk.diagnostics):
                if self._tick is None or self._tick.done:
                    self._tick = walk.scheduler.offload(partial(time.sleep, min(left, _TICK)))
                await self._tick

    def finish(self, steps: Sequence[Step]) -> Left:
        """`steps` are all of the apply's, in order."""
        left = self._with_followers(steps) if self._left else Left(set(), [], is_first=False)
        if steps:  # an empty apply does not store the state only to drop what has expired
            self._switches.end()
        return left

    def _with_followers(self, steps: Sequence[Step]) -> Left:
        held = set(self._left)
        for step in steps:
            if not held.isdisjoint(step.waits):
                held.add(step)
        keys = {key for step in held for key in self._cached_keys(step)}
        is_first = not all(self._expiries[key].is_reported for key in keys)
        if not has_errors(self._walk.diagnostics):  # or else this run exits with 1, and the next with 2
            self._expiries.update({key: self._expiries[key]._replace(is_reported=True) for key in keys})
        changes = (change for step in held for change in (*step.writes, *step.deletes))
        kept = [change for change in changes if change.action is not Action.NO_OP]
        last = max(self._expiries[key] for key in keys)
        detail = (
            f"Resolvers may still use the old answer of {last.cause}, so this apply keeps {_named(kept)}.\n"
            f"Apply again after {moment_text(last.shown_until)}. To delete at once, pass -drain=off."
        )
        return Left(held, [warning("Deletes wait for caches", detail)], is_first)


def _named(changes: Sequence[Change]) -> str:
    names = sorted(
        {f"the old {c.address}" if c.writes or c.address.deposed else str(c.address) for c in changes}
    )
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
