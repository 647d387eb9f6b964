"""Pass after pass, until the watch is stopped."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import count
from queue import Empty, SimpleQueue
from typing import NamedTuple, TypeAlias

from trueup.activity import waiting_for
from trueup.diagnostics import Error
from trueup.engine.engine import Engine, Secrets
from trueup.operations.watch.deadline import Lease, run_within
from trueup.operations.watch.events import Event, errors, result_of, without
from trueup.operations.watch.one_pass import Pass, WatchOptions
from trueup.project.project import Project
from trueup.state.locks import Locked
from trueup.values.memo import forget_results

Write: TypeAlias = Callable[[Event, str], None]  # an event, and its time


class Schedule(NamedTuple):
    interval: float
    passes: int | None  # None for no end
    timeout: float  # for one pass


def keep_watch(
    project: Project,
    schedule: Schedule,
    rules: WatchOptions,
    write: Write,
    listen: tuple[str, int] | None = None,
) -> list[Event]:
    """Gives the events of the last pass, or none if the watch was stopped."""
    interval, log, watcher = schedule.interval, _Log(write), _Watcher(project, rules, schedule.timeout)
    with project.stoppable(watcher.stop):
        with closing(watcher), ExitStack() as servers:
            mode = "following records" if rules.write else "only reporting, without -auto-approve"
            greeting, monitor = f"A pass every {interval:g}s, {mode}.", None
            if listen:
                from trueup.operations.watch.monitoring import Monitor

                patience = interval + project.lock_timeout + schedule.timeout
                monitor = servers.enter_context(closing(Monitor(*listen, patience)))
                greeting += f" Listening on {monitor.url}"
            log.say([Event("started", greeting)])
            for number in count(1):
                began = time.monotonic()
                events = watcher.one_pass()
                if monitor:
                    monitor.passed(events, time.monotonic() - began)
                log.say(events if watcher.stopping else log.with_recovery(events))
                forget_results()
                gc.collect()  # a pass leaves cycles, and commands run with the collector all but off
                if number == 1:
                    gc.freeze()  # later collections need not look through the loaded modules again
                # However slow a pass is, others must get a turn at the lock.
                rest = max(interval / 10, began + interval - time.monotonic())
                if number == schedule.passes or watcher.pause(rest):
                    break
        log.say([Event("stopped")])
    return [] if watcher.stopping else events


class _Log:
    """What stays so from pass to pass is said once."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._standing: set[Event] = set()

    def with_recovery(self, events: list[Event]) -> list[Event]:
        if result_of(self._standing) == "error" and result_of(events) == "ok":
            return [*events, Event("resumed", "The errors have ended.")]
        return events

    def say(self, events: Iterable[Event]) -> None:
        distinct = dict.fromkeys(events)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        for event in distinct:
            if event.event == "changed" or event not in self._standing:
                self._write(event, now)
        # A pass that did not get to look says nothing of what has ended.
        is_blind = bool(distinct) and all(event.event == "locked" for event in distinct)
        kept = {event for event in self._standing if event.event != "locked"} if is_blind else set()
        self._standing = kept | distinct.keys()


class _Watcher:
    """Keeps one engine, and so its providers, for as long as that serves."""

    def __init__(self, project: Project, rules: WatchOptions, timeout: float) -> None:
        self._timeout = timeout
        self._lock_timeout = project.lock_timeout  # waited out here, so that a stop ends the wait
        self._rules, self._engines = rules, ExitStack()
        self._wakeups: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe in a signal handler
        self.stopping = False
        # The first run keeps the state and the workspace, whatever becomes of the directory.
        self._first = self._run = replace(project, interactive=False, lock_timeout=0)
        self._first.require_files()
        self._backend = self._first.backend
        self._engine: Engine | None = self._engines.enter_context(self._first.engine())

    def stop(self) -> None:
        self.stopping = True
        self._wakeups.put(None)
        if self._engine:
            self._engine.interrupt()

    def pause(self, seconds: float) -> bool:
        """Tells whether to stop."""
        if not self.stopping:
            with suppress(Empty), waiting_for("the next pass"):
                self._wakeups.get(timeout=seconds)
        return self.stopping

    def one_pass(self) -> list[Event]:
        deadline = time.monotonic() + self._lock_timeout
        while True:
            try:
                return self._attempt()
            except Locked as locked:
                left = deadline - time.monotonic()
                if left <= 0 or self.pause(min(1, left)):
                    return [
                        Event("locked", f"The state is locked by {locked.who}. The next pass tries again.")
                    ]

    def _attempt(self) -> list[Event]:
        events, current, engine = [], None, self._engine
        try:
            events += self._reload()
            engine = self._engine = self._engine or self._engines.enter_context(self._run.engine())
            with self._first.locked("watch"), closing(Lease(self._backend)) as lease:
                current = Pass(engine, lease, self._rules)
                if not self.stopping:
                    self._in_time(current, engine)
            failures = []
        except Locked:
            raise
        except Error as error:
            failures = errors(error.diagnostics)
        secrets = engine.secrets() if engine else Secrets(())
        if failures or (current and current.faltered):
            self.close()  # a provider reads its credentials only when it starts, and may have died
        return [without(secrets, e) for e in (*events, *(current.events if current else ()), *failures)]

    def _in_time(self, current: Pass, engine: Engine) -> None:
        def cut_short() -> None:
            engine.interrupt()
            message = (
                f"The pass ran out of time after {self._timeout:g}s, and gives up the lock. "
                "The next pass tries again. If passes need longer, raise -timeout."
            )
            current.events.append(Event("error", message))

        try:
            run_within(self._timeout, current.run, cut_short)
        finally:
            if engine.interrupted:  # its providers may still be writing, so they end before the lock is free
                self.close()

    def _reload(self) -> list[Event]:
        """Takes up edited files. Those that cannot be read yet leave the last good ones in force."""
        old, new = self._run, replace(self._first)  # the same options, with nothing loaded
        new.workspace = self._first.workspace
        try:
            new.require_files()
            if (new.config.files, new.values) == (old.config.files, old.values):
                return []
            engine = new.engine()
        except Error as error:
            return errors(error.diagnostics)
        if _backend_text(new) != _backend_text(self._first):
            raise Error("The backend block has changed", "Restart the watch, so that it uses the new state.")
        self.close()
        self._run, self._engine = new, self._engines.enter_context(engine)
        return []

    def close(self) -> None:
        self._engine = None
        self._engines.close()


def _backend_text(project: Project) -> list[str]:
    block = project.config.root.backend
    return [block.type, *block.body.range.text.split()] if block else []
