"""The text in an entry, as people and registrars write it, where BIND would refuse it or read less."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dns.tokenizer import QUOTED_STRING, Token

from trueup.dns import txt
from trueup.dns.zonefile.entries import Entry

_CHARACTER = re.compile(r"\\[0-9]{3}|\\?.")
_TAG = re.compile(r"\s*(?!cf_tags=)\w+=").match  # as DMARC, DKIM and CAA go on after a semicolon
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_CURLY_QUOTES = tuple("\u201c\u201d\u201e\u2018\u2019")


def check_decoded(text: str) -> None:
    if _UNDECODED in text:
        raise ValueError("This line has bytes of an unknown encoding. Save the file as UTF-8.")


def check(entry: Entry) -> None:
    """Raises `ValueError` if the entry would not be read as it looks."""
    tokens = [*entry.owner, *entry.data]
    check_decoded("".join(token.value for token in tokens))
    unquoted = [entry.type, *entry.ttl_and_class, *(token.value for token in tokens if token.is_identifier())]
    for character in "".join(unquoted):
        if not character.isprintable():
            raise ValueError(f"This line has the invisible character U+{ord(character):04X}. Retype it.")
    if entry.data and entry.type in (*txt.TYPES, "CAA") and entry.data[0].value != r"\#":
        _check_quotes(entry)


def _check_quotes(entry: Entry) -> None:
    strings = entry.data[2:] if entry.type == "CAA" else entry.data
    words = [token.value for token in strings if token.is_identifier()]
    if not words:
        return
    if words[0].startswith(_CURLY_QUOTES):
        raise ValueError('This text is in curly quotes, which would become part of it. Use straight ones: ".')
    is_cut = any(_TAG(comment) or f"{words[-1]};{comment}" in entry.place.text for comment in entry.comments)
    if is_cut or len(strings) > 1:
        raise ValueError("Without quotes, this text would lose its spaces, or end at a semicolon. Quote it.")


def check_no_numeric_escape(entry: Entry) -> None:
    for token in (*entry.owner, *entry.data):
        for character in _CHARACTER.findall(token.value):
            if character[1:].isdigit():
                raise ValueError(
                    f"In a file from Windows, {character} may be octal or decimal. "
                    "Write the character itself, with a backslash before a space."
                )


def split(entry: Entry) -> Iterator[Token]:
    """Its data, with no string of a TXT record over the limit."""
    for token in entry.data:
        if entry.type in txt.TYPES and token.is_quoted_string():
            yield from (Token(QUOTED_STRING, piece) for piece in _pieces(token.value))
        else:
            yield token


def _pieces(string: str) -> Iterator[str]:
    piece, size = "", 0
    for character in _CHARACTER.findall(string):
        length = 1 if character.isascii() else len(character.removeprefix("\\").encode())
        if size + length > txt.LONGEST:
            yield piece
            piece, size = "", 0
        piece, size = piece + character, size + length
    yield piece
