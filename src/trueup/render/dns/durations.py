"""Times for caches, in words."""

from __future__ import annotations

from trueup.dns_plan.cutover import Cutover, Lifetime
from trueup.render.style import counted

_UNITS = {"day": 86400, "hour": 3600, "minute": 60}


def duration(seconds: int) -> str:
    """In the largest unit that gives it exactly."""
    unit = next((name for name, size in _UNITS.items() if seconds and not seconds % size), "second")
    return counted(seconds // _UNITS.get(unit, 1), unit)


def span_text(cutover: Cutover, lifetime: Lifetime) -> str:
    """What is left of an earlier TTL is rounded up, as it shrinks while it is read."""
    seconds = cutover.seconds(lifetime)
    if seconds != lifetime.seconds:
        unit = next((size for size in (3600, 60) if seconds > 2 * size), 1)
        seconds += -seconds % unit
    return duration(seconds)


def lifetime_text(cutover: Cutover, lifetime: Lifetime) -> str:
    """To follow "for". Nothing if there is no such answer."""
    known = [] if lifetime.seconds is None else [f"up to {span_text(cutover, lifetime)}"]
    return ", or for ".join([*known, *lifetime.untold])
