"""The one way to run work side by side: on a `Pool`, which has a bounded number of threads.

`map_or_errors` and `map_or_raise` give their results at the end, and may be used anywhere, also inside each
other. `Jobs` gives results as they come, and its jobs can wait without holding a thread.
"""

from __future__ import annotations

import heapq
import itertools
import threading
import time
import types
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from trueup.activity import counting
from trueup.diagnostics import Error

T = TypeVar("T")
R = TypeVar("R")

_MAP_WIDTH = 8
_STOP_CHECK = 0.1  # seconds; a signal handler sets `stopped`, and cannot safely take a pool's lock


def start_thread(work: Callable[[], object]) -> threading.Thread:
    """For a pool's workers and a pipe's reader. It is a daemon, so it never holds up the exit."""
    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise Error(
            "Could not start a thread",
            "The operating system refused. Raise its limit on processes (ulimit -u) or memory (ulimit -v).",
        ) from None
    return thread


class Overdue(TimeoutError):
    pass


def within(seconds: float, work: Callable[[], R]) -> R:
    """Raises `Overdue` when the time is up, and leaves the work to end by itself.

    A socket's own timeout starts anew with each byte, and does not cover looking up the host.
    """
    ended: SimpleQueue[tuple[R] | BaseException] = SimpleQueue()

    def run() -> None:
        try:
            ended.put((work(),))
        except BaseException as failure:
            ended.put(failure)

    try:
        start_thread(run)
    except Error:  # a state must be saved even then
        return work()
    try:
        result = ended.get(timeout=max(seconds, 0))
    except Empty:
        raise Overdue from None
    if isinstance(result, BaseException):
        raise result
    return result[0]


class Pool:
    """Runs jobs in the order that they are due. Its threads end when idle, so it needs no closing."""

    def __init__(self, size: int, stopped: threading.Event | None = None) -> None:
        """Once `stopped` is set, every job is due."""
        self._size = size
        self._stopped = stopped or threading.Event()
        self._changed = threading.Condition()
        self._queue: list[tuple[float, int, Callable[[], object]]] = []
        self._numbers = itertools.count()
        self._threads = self._busy = 0

    def submit(self, job: Callable[[], object], delay: float = 0) -> None:
        """The job must not raise, or wait for another that may still be queued here."""
        with self._changed:
            if self._threads < min(self._size, self._busy + len(self._queue) + 1):
                try:
                    start_thread(self._work)
                    self._threads += 1
                except Error:
                    if not self._threads:  # otherwise those that run will get to it
                        raise
            heapq.heappush(self._queue, (time.monotonic() + delay, next(self._numbers), job))
            self._changed.notify()

    def _work(self) -> None:
        while job := self._take():
            job()
            with self._changed:
                self._busy -= 1

    def _take(self) -> Callable[[], object] | None:
        with self._changed:
            while self._queue:
                left = self._queue[0][0] - time.monotonic()
                if left <= 0 or self._stopped.is_set():
                    self._busy += 1
                    return heapq.heappop(self._queue)[2]
                self._changed.wait(min(left, _STOP_CHECK))
            self._threads -= 1
            return None


@types.coroutine
def sleep(seconds: float) -> Generator[float, None, None]:
    """For a job of `Jobs` to await. It may go on in another thread, so it must hold no lock meanwhile."""
    yield seconds


class Jobs(Generic[T]):
    """A group of jobs, which may start others. What they emit goes to one reader, until all have ended."""

    def __init__(self, pool: Pool, failed: Callable[[BaseException], T] | None = None) -> None:
        """`failed` turns a job's exception into a result. Otherwise the first is kept for the end."""
        self._pool, self._failed = pool, failed
        self._lock = threading.Lock()
        self._running = 1  # the group stays open until it has a reader
        self._failure: BaseException | None = None
        self._unread: list[T] = []
        self._on_result: Callable[[T], object] = self._unread.append
        self._on_end: Callable[[BaseException | None], object] = lambda _: None

    def start(self, job: Callable[[], object], pool: Pool | None = None) -> None:
        """The job may be an `async` function, which can await `sleep`."""

        async def run() -> None:
            if isinstance(result := job(), Coroutine):
                await result

        with self._lock:
            self._running += 1
        self._submit(run(), pool or self._pool, 0)

    def emit(self, result: T) -> None:
        with self._lock:
            self._on_result(result)

    def listen(
        self, on_result: Callable[[T], object], on_end: Callable[[BaseException | None], object]
    ) -> None:
        """Reads without holding a thread. Both are called on the jobs' threads, and must only pass it on."""
        with self._lock:
            self._on_result, self._on_end = on_result, on_end
            for result in self._unread:
                on_result(result)
        self._end(None)

    def __iter__(self) -> Iterator[T]:
        """Blocks, so it is not for a job of the same pool."""
        results: SimpleQueue[tuple[T] | None] = SimpleQueue()
        self.listen(lambda result: results.put((result,)), lambda _: results.put(None))
        while found := results.get():
            yield found[0]
        if self._failure:
            raise self._failure

    def _submit(self, job: Coroutine[float, None, None], pool: Pool, delay: float) -> None:
        try:
            pool.submit(partial(self._advance, job, pool), delay)
        except Error as error:
            job.close()
            self._end(error)

    def _advance(self, job: Coroutine[float, None, None], pool: Pool) -> None:
        try:
            self._submit(job, pool, job.send(None))
        except StopIteration:
            self._end(None)
        except BaseException as failure:
            if self._failed:
                self.emit(self._failed(failure))
            self._end(None if self._failed else failure)

    def _end(self, failure: BaseException | None) -> None:
        with self._lock:
            self._running -= 1
            self._failure = self._failure or failure
            if not self._running:
                self._on_end(self._failure)


_HELPERS = Pool(2 * _MAP_WIDTH)


def map_or_errors(work: Callable[[T], R], items: Iterable[T]) -> list[R | Error]:
    """The result or the `Error` for each item, in order. Any other exception is raised.

    The caller works through the items itself, with whatever help is free. So it waits only for items that are
    under way, and nested calls cannot deadlock.
    """
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)
    ended: SimpleQueue[BaseException | None] = SimpleQueue()

    def drain(caught: type[BaseException]) -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = attempt(partial(work, item))
                ended.put(None)
            except caught as failure:
                ended.put(failure)

    try:
        with suppress(Error):  # with no thread to help, it only takes longer
            for _ in range(min(_MAP_WIDTH, len(results)) - 1):
                _HELPERS.submit(partial(drain, BaseException))
        drain(Exception)  # Ctrl-C passes at once
        failures = [ended.get() for _ in results]
    finally:
        waiting.clear()
    if failure := next(filter(None, failures), None):
        raise failure
    return results


def map_or_raise(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The result for each item, in order. Once all have ended, it raises the first error among them."""
    return _without_errors(map_or_errors(work, items))


def map_counted(what: str, work: Callable[[T], R], items: Collection[T], seconds: float = 0) -> list[R]:
    """`map_or_raise`, with its progress shown. All of it should take `seconds`."""
    return _without_errors(map_counted_or_errors(what, work, items, seconds))


def map_counted_or_errors(
    what: str, work: Callable[[T], R], items: Collection[T], seconds: float = 0
) -> list[R | Error]:
    """`map_or_errors`, with its progress shown."""
    with counting(what, len(items), seconds) as advance:

        def counted_work(item: T) -> R:
            try:
                return work(item)
            finally:
                advance()

        return map_or_errors(counted_work, items)


def _without_errors(outcomes: Iterable[R | Error]) -> list[R]:
    results = []
    for outcome in outcomes:
        if isinstance(outcome, Error):
            raise outcome
        results.append(outcome)
    return results


def attempt(work: Callable[[], R]) -> R | Error:
    try:
        return work()
    except Error as error:
        return error
