"""Durations as Terraform writes them, such as 1h30m."""

from __future__ import annotations

import re
import time
from fractions import Fraction

_NANOSECONDS = {"ns": 1, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_NANOSECONDS |= dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 1000)
_AMOUNT = rf"([0-9]+\.?[0-9]*|\.[0-9]+)({'|'.join(_NANOSECONDS)})"


def nanoseconds(text: str) -> int | None:
    """None if the text is no duration."""
    if not re.fullmatch(rf"[-+]?(0|(?:{_AMOUNT})++)", text):
        return None
    total = sum(int(Fraction(n) * _NANOSECONDS[unit]) for n, unit in re.findall(_AMOUNT, text))
    return -total if text[0] == "-" else total


def moment_text(seconds_since_epoch: int | None) -> str:
    """To follow "until" or "after". None is a time that would give a sensitive TTL away."""
    if seconds_since_epoch is None:
        return "a sensitive TTL has run out"
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds_since_epoch))
