"""The watch command."""

from __future__ import annotations

import gc
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import Duration, command, switch
from trueup.diagnostics import Error
from trueup.engine.engine import Engine
from trueup.engine.runtime.secrets import Secrets
from trueup.render.watch import event_json, event_text
from trueup.state.backends.locks import Locked
from trueup.upkeep.watch.events import Event, errors, without
from trueup.upkeep.watch.one_pass import DEFAULT_FLOOR, DEFAULT_SHARE, Pass, WatchOptions
from trueup.workdir.catalog import is_native
from trueup.workdir.run import Session


@command()
@click.option(
    "-interval", type=Duration(), default="30s", help="From one pass to the next. The default is 30s."
)
@switch("-auto-approve", help="Write the records. Without it, only report.")
@click.option(
    "-max-share",
    type=click.IntRange(0, 100),
    metavar="PERCENT",
    help="Write nothing in a pass that would change more of a zone than this. "
    f"The default is {DEFAULT_SHARE}, or {DEFAULT_FLOOR} record sets if that is more.",
)
@click.option("-passes", type=click.IntRange(min=1), metavar="N", help="End after this many passes.")
@switch("-json", "as_json", help="Log one JSON object a line.")
@options.variables
@options.dns
@options.interactive
@options.locking
@options.parallelism
@options.state_path
def watch(
    interval: float,
    auto_approve: bool,
    max_share: int | None,
    passes: int | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Keep A, AAAA, CNAME and alias records following what they point at, until SIGINT or SIGTERM."""
    if interval <= 0:
        raise Error("Invalid command line", "-interval must be more than 0.")
    if not is_native():
        detail = "The AWS provider overwrites a record whatever it holds, which is unsafe with nobody there."
        raise Error("A watch needs native Route 53", f"{detail} Unset TRUEUP_NATIVE.")
    log = _Log(as_json)
    with ExitStack() as engines:
        watcher = _Watcher(flags | {"interactive": False}, WatchOptions(auto_approve, max_share), engines)
        mode = "following records" if auto_approve else "only reporting, without -auto-approve"
        log.say([Event("started", f"A pass every {interval:g}s, {mode}.")])
        for number in count(1):
            began = time.monotonic()
            events = watcher.one_pass()
            log.say(events)
            gc.collect()  # a pass leaves cycles, and commands run with the collector all but off
            if number == 1:
                gc.freeze()  # later collections need not look through the loaded modules again
            # However slow a pass is, others must get a turn at the lock.
            if number == passes or watcher.pause(max(interval / 10, began + interval - time.monotonic())):
                break
    log.say([Event("stopped")])
    if watcher.stopping:
        return 0
    kinds = {event.event for event in events}
    return 1 if kinds & {"error", "locked"} else 2 if kinds - {"changed", "held", "recovered"} else 0


class _Log:
    """What stays so from pass to pass is said once."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._standing: set[Event] = set()

    def say(self, events: Iterable[Event]) -> None:
        found = dict.fromkeys(events)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        for event in found:
            if event.event == "changed" or event not in self._standing:
                if self._as_json:
                    terminal.say_json(event_json(event, now))
                    sys.stdout.flush()
                else:
                    terminal.say(event_text(event, now))
        # A pass that did not get to look says nothing of what has ended.
        is_blind = bool(found) and all(event.event == "locked" for event in found)
        kept = {event for event in self._standing if event.event != "locked"} if is_blind else set()
        self._standing = kept | found.keys()


class _Watcher:
    """Keeps one engine, and so its providers, for as long as that serves."""

    def __init__(self, flags: dict[str, Any], rules: WatchOptions, engines: ExitStack) -> None:
        self._lock_timeout = flags.pop("lock_timeout")
        self._flags, self._rules, self._engines = flags, rules, engines
        self._wakeups: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe in a signal handler
        self.stopping = False
        # The first session keeps the state and the workspace, whatever becomes of the directory.
        self._first = self._session = Session(**flags)
        self._first.require_files()
        self._backend = self._first.backend
        self._engine: Engine | None = engines.enter_context(self._first.engine())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._stop)

    def _stop(self, _number: int, _frame: object) -> None:
        if self.stopping:
            raise KeyboardInterrupt
        self.stopping = True
        self._wakeups.put(None)
        if self._engine:
            self._engine.interrupt()

    def pause(self, seconds: float) -> bool:
        """Tells whether to stop."""
        if not self.stopping:
            with suppress(Empty):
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
        events, current = [], None
        try:
            events += self._reload()
            self._engine = self._engine or self._engines.enter_context(self._session.engine())
            with self._first.locked("watch"):
                current = Pass(self._engine, self._backend, self._rules)
                if not self.stopping:
                    current.run()
            failures = []
        except Locked:
            raise
        except Error as error:
            failures = errors(error.diagnostics)
        secrets = Secrets(self._engine.context.secrets if self._engine else ())
        if failures or (current and current.faltered):
            self._retire()  # a provider reads its credentials only when it starts, and may have died
        return [without(secrets, e) for e in (*events, *(current.events if current else ()), *failures)]

    def _reload(self) -> list[Event]:
        """Takes up edited files. Those that cannot be read yet leave the last good ones in force."""
        old, new = self._session, Session(**self._flags)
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
        self._retire()
        self._session, self._engine = new, self._engines.enter_context(engine)
        return []

    def _retire(self) -> None:
        self._engine = None
        self._engines.close()


def _backend_text(session: Session) -> list[str]:
    block = session.config.root.backend
    return [block.type, *block.body.range.text.split()] if block else []
