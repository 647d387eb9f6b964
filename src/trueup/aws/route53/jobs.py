"""Work on several threads, with its results in one stream."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Generic, TypeVar

from trueup.diagnostics import Error

T = TypeVar("T")
R = TypeVar("R")

_WIDTH = 8


class Jobs(Generic[T]):
    """A job may start others. Iterating gives what they emit, until all have ended."""

    def __init__(self, failed: Callable[[BaseException], T] | None = None) -> None:
        """`failed` turns a job's exception into a result. Otherwise it is raised once all have ended."""
        self._failed = failed
        self._events: SimpleQueue[tuple[int, list[T], BaseException | None]] = SimpleQueue()

    def start(self, job: Callable[[], object]) -> None:
        def run() -> None:
            try:
                job()
            except BaseException as failure:
                self._events.put((-1, [self._failed(failure)], None) if self._failed else (-1, [], failure))
            else:
                self._events.put((-1, [], None))

        self._events.put((1, [], None))
        threading.Thread(target=run, daemon=True).start()

    def emit(self, result: T) -> None:
        self._events.put((0, [result], None))

    def __iter__(self) -> Iterator[T]:
        running, first_failure = 0, None
        while running or not self._events.empty():
            change, results, failure = self._events.get()
            running += change
            first_failure = first_failure or failure
            yield from results
        if first_failure:
            raise first_failure


def each(work: Callable[[T], R], items: Iterable[T]) -> list[R | Error]:
    """The result or the error for each item, in order, from a few threads."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, R | Error] = {}

    def drain() -> None:
        while True:
            try:
                index, item = waiting.pop()
            except IndexError:
                return
            results[index] = attempt(partial(work, item))

    helpers: Jobs[None] = Jobs()
    for _ in range(min(_WIDTH, len(waiting)) - 1):
        helpers.start(drain)
    drain()
    list(helpers)
    return [results[index] for index in range(len(results))]


def every(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """As `each`, but it raises the first error."""
    results = []
    for result in each(work, items):
        if isinstance(result, Error):
            raise result
        results.append(result)
    return results


def attempt(work: Callable[[], R]) -> R | Error:
    try:
        return work()
    except Error as error:
        return error
