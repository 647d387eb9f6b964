"""What a row yields."""

from collections.abc import Callable, Iterator
from statistics import median_low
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
    """For each, the median of every figure. They take turns, so that a busy moment falls on all alike."""
    rounds = [[work() for work in works] for _ in range(times)]
    return [Run(*map(median_low, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def cpu_ratio(ours: Callable[[], Run], theirs: Callable[[], Run], times: int) -> float:
    """The median over pairs of runs. It tells a small difference from the machine's drift."""
    return median_low(ours().cpu / theirs().cpu for _ in range(times))
