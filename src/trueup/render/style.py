"""Colour. Text is always rendered with it, and loses it on the way to anything but a terminal."""

from __future__ import annotations

from trueup.patterns import lazy_pattern

_COLOUR = lazy_pattern("\x1b\\[[0-9;]*m")
# Control characters, and those that reorder or break a line, could make text lie about itself.
_UNSAFE = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m"


def red(text: str) -> str:
    return f"\x1b[31m{text}\x1b[0m"


def green(text: str) -> str:
    return f"\x1b[32m{text}\x1b[0m"


def yellow(text: str) -> str:
    return f"\x1b[33m{text}\x1b[0m"


def cyan(text: str) -> str:
    return f"\x1b[36m{text}\x1b[0m"


def grey(text: str) -> str:
    return f"\x1b[90m{text}\x1b[0m"


def plain(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """For whole lines, so tabs and line feeds stay. What is set inside a line goes through `one_line`."""
    return text if text.isprintable() else _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
