"""Two long values side by side: what differs is in brackets, and most of what they share is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from os.path import commonprefix

_LONG = 64  # characters, up to which the eye finds the difference
_CONTEXT = 16  # characters that are kept at each end of what is shared
_TELLING = 4  # characters that two different words must share for that to be no chance
_MAX_WORDS = 300  # comparing takes quadratic time
_MAX_LENGTH = 4096  # Route 53 takes no longer value
_MAX_PAIRS = 100  # that are tried in one record set


def all_marked(going: Sequence[str], coming: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each value that goes is set against the first that comes and resembles it."""
    olds, news = list(going), list(coming)
    if len(olds) * len(news) > _MAX_PAIRS:
        return olds, news
    unpaired = dict(enumerate(coming))
    for old_index, old in enumerate(going):
        for new_index, new in unpaired.items():
            if (pair := marked(old, new)) != (old, new):
                olds[old_index], news[new_index] = pair
                del unpaired[new_index]
                break
    return olds, news


def marked(old: str, new: str) -> tuple[str, str]:
    """Values that are short, or share less than half, are given back as they are."""
    if not _LONG < max(len(old), len(new)) <= _MAX_LENGTH or old == new:
        return old, new
    pieces = [(before, after) for before, after in _pieces(old, new) if before or after]
    if 2 * sum(len(before) for before, after in pieces if before == after) < min(len(old), len(new)):
        return old, new
    old_text = new_text = shared = ""
    for before, after in pieces:
        if before == after:
            shared += before
            continue
        old_text += f"{_shortened(shared)}[{before}]"
        new_text += f"{_shortened(shared)}[{after}]"
        shared = ""
    return old_text + _shortened(shared), new_text + _shortened(shared)


def _pieces(old: str, new: str) -> Iterator[tuple[str, str]]:
    """By words, and by characters within long ones that differ. The chunks of a key are one word."""
    before, after = (re.findall(r'(?:[^\s";]|"")+|[\s";]', text) for text in (old, new))
    if max(len(before), len(after)) > _MAX_WORDS:
        yield from _around_difference(old, new)
        return
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        pair = "".join(before[start:end]), "".join(after[new_start:new_end])
        if max(map(len, pair)) > _LONG / 2:
            yield from _around_difference(*pair)
        else:
            yield pair


def _around_difference(old: str, new: str) -> Iterator[tuple[str, str]]:
    head = _shared_start(old, new)
    old, new = old.removeprefix(head), new.removeprefix(head)
    tail = _shared_start(old[::-1], new[::-1])[::-1]
    yield head, head
    yield from _between(old.removesuffix(tail), new.removesuffix(tail))
    yield tail, tail


def _between(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Both ends differ, but the two may meet again on the way."""
    for start in range(0, len(old) - _CONTEXT, _CONTEXT):
        if (new_start := new.find(old[start : start + _CONTEXT])) >= 0:
            yield from _around_difference(old[:start], new[:new_start])
            yield from _around_difference(old[start:], new[new_start:])
            return
    yield old, new


def _shared_start(old: str, new: str) -> str:
    shared = commonprefix([old, new])  # noqa: RUF071 - these are no paths
    return shared if len(shared) >= _TELLING else ""


def _shortened(shared: str) -> str:
    return shared if len(shared) <= 3 * _CONTEXT else f"{shared[:_CONTEXT]}...{shared[-_CONTEXT:]}"
