"""Finds many patterns in one pass over a text (Aho and Corasick, 1975).

The automaton is built only as far as the texts lead, so a pattern that never occurs costs no more than its
place in a sorted list.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class _Prefix:
    """The beginning of some patterns, which the text has just spelled."""

    length: int
    patterns: range  # their places in the sorted list
    fallback: _Prefix | None  # the longest shorter prefix that it ends with
    matched: int  # the length of the longest whole pattern that it ends with
    following: dict[int, _Prefix] = field(default_factory=dict)  # by the next byte


class Search:
    def __init__(self, patterns: Iterable[bytes]) -> None:
        self._patterns = sorted(set(patterns) - {b""})
        self._start = _Prefix(0, range(len(self._patterns)), None, 0)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        """For each place where patterns end, the start and end of the longest."""
        prefix = self._start
        for end, byte in enumerate(text, 1):
            prefix = prefix.following.get(byte) or self._follow(prefix, byte)
            if prefix.matched:
                yield end - prefix.matched, end

    def _follow(self, prefix: _Prefix, byte: int) -> _Prefix:
        unexplored = []
        shorter: _Prefix | None = prefix
        while shorter and byte not in shorter.following:
            unexplored.append(shorter)
            shorter = shorter.fallback
        reached = shorter.following[byte] if shorter else self._start
        for each in reversed(unexplored):
            reached = each.following[byte] = self._extended(each, byte, reached) or reached
        return reached

    def _extended(self, prefix: _Prefix, byte: int, fallback: _Prefix) -> _Prefix | None:
        """None if no pattern goes on with that byte."""
        length, wanted = prefix.length + 1, bytes([byte])

        def next_byte(pattern: bytes) -> bytes:
            return pattern[prefix.length : length]

        first = bisect_left(
            self._patterns, wanted, prefix.patterns.start, prefix.patterns.stop, key=next_byte
        )
        stop = bisect_right(self._patterns, wanted, first, prefix.patterns.stop, key=next_byte)
        if first == stop:
            return None
        is_whole = len(self._patterns[first]) == length
        return _Prefix(length, range(first, stop), fallback, length if is_whole else fallback.matched)
