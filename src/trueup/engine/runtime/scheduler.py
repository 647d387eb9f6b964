"""Runs coroutines on one thread, and hands their provider requests to worker threads in lists."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from trueup.concurrency import Jobs, Pool
from trueup.diagnostics import Bug, Error
from trueup.providers.protocol import Accepted, Replies

T = TypeVar("T")
R = TypeVar("R")

_THREADS = 16  # a call that can take long gives back its `Jobs`, and so holds none


class Blocked(Exception):
    """Work that cannot go on, for a cause that is reported elsewhere. Unlike an Error, `try` misses it."""


class CallFailed(Error):
    """A whole call failed, so the error is about none of its objects in particular."""


class Pending(Generic[T]):
    """A result to await. An exception given as the result is raised in whoever awaits it."""

    __slots__ = ("done", "result", "waiters")

    def __init__(self) -> None:
        self.done = False
        self.result: Any = None
        self.waiters: list[_Task] = []

    @property
    def succeeded(self) -> bool:
        return self.done and not isinstance(self.result, Exception)

    def __await__(self) -> Generator[Pending[T], None, T]:
        if not self.done:
            yield self
        if isinstance(self.result, Exception):
            raise self.result.with_traceback(None)
        return self.result  # type: ignore[no-any-return]


_Task = tuple[Coroutine[Any, Any, Any], Pending[Any]]
_ListCall = Callable[[Sequence[Any]], Iterable[Mapping[int, Any]]]


class Scheduler:
    def __init__(self) -> None:
        self.interrupted = False
        self.failure: BaseException | None = None  # the first exception that nothing expected
        self._ready: deque[_Task] = deque()
        self._requests: dict[_ListCall, tuple[list[Any], list[Pending[Any]]]] = {}
        self._inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._pool = Pool(_THREADS)
        self._calls = 0  # in flight
        self._on_accepted: dict[Pending[Any], Callable[[Accepted], None]] = {}

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Pending[T]:
        pending: Pending[T] = Pending()
        self._ready.append((coroutine, pending))
        return pending

    def request(
        self,
        call: Callable[[Sequence[R]], Replies[T | Accepted]],
        request: R,
        on_accepted: Callable[[Accepted], None] | None = None,
    ) -> Pending[T]:
        """Joins the list that `call` gets once nothing else can run."""
        pending: Pending[T] = Pending()
        if on_accepted:
            self._on_accepted[pending] = on_accepted
        requests, results = self._requests.get(call) or self._requests.setdefault(call, ([], []))
        requests.append(request)
        results.append(pending)
        return pending

    def offload(self, work: Callable[[], T], pool: Pool | None = None) -> Pending[T]:
        """Work that is still waiting for a thread at an interrupt is not started."""
        jobs: Jobs[Mapping[int, T]] = Jobs(pool or self._pool)

        def job() -> None:
            if self.interrupted:
                raise Blocked
            jobs.emit({0: work()})

        def call(_: Sequence[None]) -> Replies[T]:
            jobs.start(job)
            return jobs

        return self.request(call, None)

    def post(self, action: Callable[[], object]) -> None:
        """Has the deciding thread run `action`. Safe from any thread, and from a signal handler."""
        self._inbox.put(action)

    def resolve(self, pending: Pending[T], result: T | Exception) -> None:
        pending.done, pending.result = True, result
        self._ready.extend(pending.waiters)
        pending.waiters.clear()

    def abort(self, failure: BaseException) -> None:
        """Starts nothing new. The calls in flight still end and are heard, and then `run` raises this."""
        self.interrupted, self.failure = True, self.failure or failure

    @contextmanager
    def contained(self) -> Iterator[None]:
        """An exception in here aborts the run, and the code after it goes on."""
        try:
            yield
        except Exception as exception:
            self.abort(exception)

    def run(self, idle: Callable[[], None]) -> None:
        """Until all work has ended. Everything ready runs before a list is sent, so batches need no timer."""
        while True:
            while not self._inbox.empty():
                with self.contained():
                    self._inbox.get()()
            self._drain()
            self._send()
            if self._ready:
                continue
            if not self._calls:
                break
            with self.contained():
                idle()
            with self.contained(), suppress(Empty):
                self._inbox.get(timeout=1)()
        if self.failure:
            raise self.failure

    def _drain(self) -> None:
        while self._ready:
            coroutine, pending = task = self._ready.popleft()
            try:
                coroutine.send(None).waiters.append(task)
            except StopIteration as end:
                self.resolve(pending, end.value)
            except Blocked:
                self.resolve(pending, Blocked())
            except Exception as exception:
                self.abort(exception)
                self.resolve(pending, Blocked())

    def _send(self) -> None:
        lists, self._requests = self._requests, {}
        for call, (requests, results) in lists.items():
            if not self.interrupted:
                with self.contained():  # the system may have no thread to give
                    self._pool.submit(partial(self._work, call, requests, results))
                    self._calls += 1
                    continue
            self._fail(results, Blocked())

    def _work(self, call: _ListCall, requests: list[Any], results: list[Pending[Any]]) -> None:
        def deliver(replies: Mapping[int, Any]) -> None:
            self.post(partial(self._deliver, [(results[i], reply) for i, reply in replies.items()]))

        def end(failure: BaseException | None) -> None:
            self.post(partial(self._finish, results, failure))

        try:
            if self.interrupted:  # while it waited for a thread
                raise Blocked
            stream = call(requests)
            if isinstance(stream, Jobs):
                stream.listen(deliver, end)
                return
            for replies in stream:
                deliver(replies)
        except BaseException as failure:
            end(failure)
        else:
            end(None)

    def _deliver(self, replies: list[tuple[Pending[Any], Any]]) -> None:
        for pending, reply in replies:
            if isinstance(reply, Bug):
                self.abort(reply.exception)
            elif isinstance(reply, Accepted):
                self._on_accepted.pop(pending)(reply)
            else:
                self.resolve(pending, reply)

    def _finish(self, results: list[Pending[Any]], failure: BaseException | None) -> None:
        self._calls -= 1
        if isinstance(failure, Blocked):
            self._fail(results, failure)
        elif isinstance(failure, Error):
            self._fail(results, CallFailed.of(failure.diagnostics))
        elif failure := failure or self.failure:
            self.abort(failure)
            self._fail(results, Blocked())
        else:
            self._fail(results, CallFailed("A provider gave no answer", "Run the command again."))

    def _fail(self, results: list[Pending[Any]], failure: Exception) -> None:
        self._deliver([(pending, failure) for pending in results if not pending.done])


async def finish(pendings: Iterable[Pending[Any]]) -> None:
    """Waits for all of them, even after one has failed."""
    blocked = False
    for pending in pendings:
        try:
            await pending
        except Blocked:
            blocked = True
    if blocked:
        raise Blocked
