"""The entries of a zone file, each with its place. dnspython's tokenizer says what is a comment."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import dns.exception
import dns.rdatatype
from dns.tokenizer import Token, Tokenizer

from trueup.diagnostics import Error, Range, Source

_TTL_OR_CLASS = re.compile(r"[0-9].*|IN|CH|HS|ANY|AWS|CLASS[0-9]+", re.IGNORECASE).fullmatch
_AGING_STAMP = re.compile(r"\[(?:AGE|Aging):[0-9]+\]", re.IGNORECASE).fullmatch


class Entry(NamedTuple):
    """A line, or the lines that parentheses hold together. A directive has all its words in `owner`."""

    place: Range
    owner: Sequence[Token]  # none, if it has that of the entry before
    ttl_and_class: Sequence[str]
    type: str  # in upper case
    data: Sequence[Token]
    comments: Sequence[str]  # without their semicolons
    has_aging_stamp: bool

    @property
    def directive(self) -> str:
        word: str = self.owner[0].value if self.owner else ""
        return word.upper() if word.startswith("$") else ""

    @property
    def ttl(self) -> str:
        return next((word for word in self.ttl_and_class if word[0].isdigit()), "")


def entries(source: Source) -> Iterator[Entry]:
    stream = io.StringIO(source.text + "\n")
    tokenizer, start = Tokenizer(stream), 0
    tokens: list[Token] = []
    try:
        while not (token := tokenizer.get(want_comment=True)).is_eof():
            if not token.is_eol():
                tokens.append(token)
                continue
            if tokens:
                yield _entry(Range(source, start, stream.tell() - 1), tokens)
            tokens, start = [], stream.tell()
    except dns.exception.DNSException:
        place = Range(source, start, stream.getvalue().index("\n", start))
        raise Error("Invalid zone file", "A quote or a parenthesis here has no partner.", place) from None


def _entry(place: Range, tokens: Sequence[Token]) -> Entry:
    comments = [token.value for token in tokens if token.is_comment()]
    words = [token for token in tokens if not token.is_comment()]
    first = _owner_length(place.text, words)
    head: list[str] = []
    for word in words[first:]:
        if not (word.is_identifier() and (_TTL_OR_CLASS(word.value) or _AGING_STAMP(word.value))):
            break
        head.append(word.value)
    rest = words[first + len(head) :]
    type = _type(rest.pop(0).value) if rest and rest[0].is_identifier() else ""
    ttl_and_class = [word for word in head if not _AGING_STAMP(word)]
    return Entry(place, words[:first], ttl_and_class, type, rest, comments, ttl_and_class != head)


def _owner_length(text: str, words: Sequence[Token]) -> int:
    if text.upper().startswith("$GENERATE"):
        return 3  # with its range, and the pattern of its names
    if text.startswith("$"):
        return len(words)
    return 0 if text.startswith((" ", "\t")) else 1


def _type(word: str) -> str:
    """By its name, where an older tool has written a number such as TYPE46."""
    try:
        return dns.rdatatype.to_text(dns.rdatatype.from_text(word))
    except (dns.exception.DNSException, ValueError):
        return word.upper()
