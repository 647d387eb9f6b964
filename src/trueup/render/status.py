"""The words of the status display: how far the work has come, and what it waits for."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from trueup.activity import Count, Wait
from trueup.render.style import printable

_NAMED = 3  # of the things that are waited for
_SAMPLE = 10  # parts, which tell the pace of the rest if all are alike


def status_text(counts: Iterable[Count], waits: Iterable[Wait], now: float) -> str:
    """One line, or nothing if there is nothing to tell."""
    alike: dict[str, list[Count]] = {}
    for count in counts:
        if count.total or count.done:
            alike.setdefault(count.what, []).append(count)
    parts = [_count_text(group, now) for group in alike.values()]
    if awaited := sorted({_wait_text(wait, now) for wait in waits if wait.shown_from <= now}):
        more = [f"{len(awaited) - _NAMED} more"] if len(awaited) > _NAMED else []
        parts.append(f"{'waiting' if parts else 'Still waiting'} for {' and '.join(awaited[:_NAMED] + more)}")
    return "; ".join(parts)


def _wait_text(wait: Wait, now: float) -> str:
    return f"{wait.what} ({elapsed_text(max(wait.ends - now, 0))} left)" if wait.ends else wait.what


def _count_text(alike: Sequence[Count], now: float) -> str:
    first = alike[0]
    done, total = sum(count.done for count in alike), sum(count.total for count in alike)
    numbers = [done, total] if total else [done]
    amount = " of ".join(f"{number / 1e6:.1f} MB" if first.in_bytes else str(number) for number in numbers)
    left = max(_seconds_left(count, now) for count in alike)
    time_left = f"{left} s" if left < 120 else f"{round(left / 60)} min"
    return f"{first.what}: {amount}" + (f", about {time_left} left" if left else "")


def _seconds_left(count: Count, now: float) -> int:
    """At the expected pace, or at the pace so far if that is slower."""
    if not (count.total and (count.seconds or count.is_even)):
        return 0
    # The first few to end have often waited for what all the others wait for too, such as INSYNC.
    is_telling = 4 * count.done >= count.total or (count.is_even and count.done >= _SAMPLE)
    so_far = (now - count.began) * count.total / count.done if is_telling else 0
    return max(0, math.ceil(max(count.seconds, so_far) * (count.total - count.done) / count.total))


def elapsed_text(total: float) -> str:
    minutes, seconds = divmod(int(total), 60)
    return f"{minutes}m{seconds}s" if minutes else f"{seconds}s"


def fitted(lines: Iterable[str], columns: int, height: int) -> list[str]:
    """The rows of a terminal. All but the first are indented, and those that do not fit are left out."""
    from textwrap import wrap

    rows: list[str] = []
    for line in lines:
        rows += wrap(
            printable(line),
            max(columns - 1, 8),
            initial_indent="  " if rows else "",
            subsequent_indent="    " if rows else "  ",
            break_on_hyphens=False,
        )
    return rows[: max(height - 1, 1)]
