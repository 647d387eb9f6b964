"""What a row yields."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bench.stage import Run


class Figures(NamedTuple):
    tool: str
    size: str
    run: Run


class Target(NamedTuple):
    what: str
    measured: float
    limit: float


Row = Iterator[Figures | Target]


def medians(*works: Callable[[], Run], times: int = 5) -> list[Run]:
    """Each one's run of median time. They take turns, so that a busy moment falls on all alike."""
    rounds = [[work() for work in works] for _ in range(times)]
    return [sorted(runs)[times // 2] for runs in zip(*rounds, strict=True)]
