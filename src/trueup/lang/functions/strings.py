"""Functions on strings."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from trueup.lang.functions.function import MAX_TEXT, FunctionError, Param, check_length, function, whole
from trueup.values.model import List
from trueup.values.numbers import Number
from trueup.values.types import BOOL, NUMBER, STRING, ListType

# Unicode's White_Space. Python's own strip also takes four control characters.
_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def graphemes(text: str) -> Sequence[str]:
    """What a reader sees as characters, which is what Terraform counts."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    return list(regex.findall(r"\X", text))


def _each(text: str, *changes: Callable[[str], str]) -> str:
    """Go changes case one code point for another, so the German sharp s has no capital."""
    if text.isascii():
        return changes[0](text)
    return "".join(next((new for change in changes if len(new := change(c)) == 1), c) for c in text)


@function(STRING, returns=STRING)
def lower(text: str) -> str:
    return _each(text.replace("\u0130", "i"), str.lower)


@function(STRING, returns=STRING)
def upper(text: str) -> str:
    return _each(text, str.upper, str.title)


@function(STRING, returns=STRING)
def title(text: str) -> str:
    def separates(c: str) -> bool:
        return not (c.isalnum() or c == "_") if c.isascii() else c in _SPACE

    pairs = zip(" " + text, text, strict=False)
    return "".join(_each(c, str.title) if separates(before) else c for before, c in pairs)


@function(STRING, returns=STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function(NUMBER, STRING, returns=STRING)
def indent(spaces: Number, text: str) -> str:
    count = whole(spaces, 0)
    if count < 0 or count * (text.count("\n") + 1) > MAX_TEXT:
        raise FunctionError("the number of spaces is negative or too large", 0)
    return text.replace("\n", "\n" + " " * count)


@function(STRING, rest=Param(ListType(STRING), unknown="nowhere"), returns=STRING)
def join(separator: str, *lists: List) -> str:
    if not lists:
        raise FunctionError("at least one list is required")
    for index, items in enumerate(lists, 1):
        if None in items:
            raise FunctionError(f"element {items.index(None)} is null; cannot concatenate null values", index)
    parts = [item for items in lists for item in items]
    check_length(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return separator.join(parts)


@function(STRING, STRING, returns=ListType(STRING))
def split(separator: str, text: str) -> List:
    return List(text.split(separator) if separator else text, STRING)


@function(STRING, STRING, returns=BOOL)
def startswith(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@function(STRING, STRING, returns=BOOL)
def endswith(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


@function(STRING, STRING, returns=BOOL)
def strcontains(text: str, part: str) -> bool:
    return part in text


@function(STRING, returns=STRING)
def strrev(text: str) -> str:
    return "".join(reversed(graphemes(text)))


@function(STRING, NUMBER, NUMBER, returns=STRING)
def substr(text: str, offset: Number, length: Number) -> str:
    rest, count = graphemes(text)[whole(offset, 1) :], whole(length, 2)
    return "".join(rest if count < 0 or (count == 0 and offset < 0) else rest[:count])


@function(STRING, STRING, returns=STRING)
def trim(text: str, characters: str) -> str:
    return text.strip(characters)


@function(STRING, STRING, returns=STRING)
def trimprefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


@function(STRING, STRING, returns=STRING)
def trimsuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)


@function(STRING, returns=STRING)
def trimspace(text: str) -> str:
    return text.strip(_SPACE)
