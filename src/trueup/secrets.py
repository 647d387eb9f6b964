"""Finds sensitive values in text, however a provider or a remote service has respelled them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from trueup.diagnostics import Diagnostic
from trueup.patterns import lazy_pattern
from trueup.search import Search

HIDDEN = "(sensitive value)"
_SHORTEST = 4  # a shorter text is part of many others by chance, so it is hidden only alone in quotes
_QUOTED = lazy_pattern(r"""(?<=["'])[^"'\\\n]{1,3}(?=\\*["'])""")
# An escape, however often its backslash was doubled; or what quoting and splitting add; or a character.
_TOKEN = lazy_pattern(
    r"\\+(?:(?P<octal>[0-3][0-7]{2})|(?P<hex>x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})|(?P<letter>[abfnrtv]))"
    r'|(?P<quoting>\\*" \\*"|["\\])|.',
    re.DOTALL,
)
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# Turns whatever can stand between two labels into a dot, as a name is often put into others with dashes.
_SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("*") else ord(".") for byte in range(256)
)


class SecretName(str):
    """A secret that is made of labels, such as a host's name. It is found only as whole labels."""

    __slots__ = ()


class Secrets:
    """A search takes time in proportion to the text, however many secrets there are."""

    def __init__(self, texts: Iterable[str], shortest: int = _SHORTEST) -> None:
        texts = list(texts)
        names = {text for text in texts if isinstance(text, SecretName)}
        others = {text for text in texts if not isinstance(text, SecretName)}
        self._short = {text.lower() for text in others if len(text) < shortest and text.strip(" ,")}
        self._texts = Search(_folded_spellings(text for text in others if len(text) >= shortest))
        self._names = Search(_as_labels(name) for name in _folded_spellings(names) if name)

    def __bool__(self) -> bool:
        return bool(self._texts or self._names or self._short)

    def are_in(self, text: str) -> bool:
        return any(self._spans(text))

    def hide(self, text: str) -> str:
        text = self._hide_anywhere(text)
        if not self._short:
            return text
        return _QUOTED.sub(lambda quoted: HIDDEN if quoted[0].lower() in self._short else quoted[0], text)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """In the folded text."""
        if self._texts:
            yield from self._texts.spans(_fold(text))
        if self._names:
            yield from ((start, end - 2) for start, end in self._names.spans(_as_labels(_fold(text))))

    def _hide_anywhere(self, text: str) -> str:
        spans = sorted(self._spans(text))
        if not spans:
            return text
        places = [token.span() for token in _TOKEN.finditer(text) for _ in _meaning(token)]
        parts: list[str] = []
        done = 0
        for first, stop in spans:
            start, end = places[first][0], places[stop - 1][1]
            if start >= done:
                parts += text[done:start], HIDDEN
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def hide_in(self, diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(title=self.hide(diagnostic.title), detail=self.hide(diagnostic.detail))


def _folded_spellings(texts: Iterable[str]) -> Iterator[bytes]:
    return (_fold(spelling).removesuffix(b".") for text in texts for spelling in _spellings(text))


def _as_labels(folded: bytes) -> bytes:
    return b"." + folded.translate(_SEPARATORS) + b"."


def _spellings(text: str) -> set[str]:
    """Also as a name in DNS, and with its own backslashes taken for characters and not for escapes."""
    labels = text.lower().split(".")
    name = ".".join(each if each.isascii() else "xn--" + each.encode("punycode").decode() for each in labels)
    return {text, text.lower(), name, text.replace("\\", "")}


def _fold(text: str) -> bytes:
    """The same for every case, escape and quoting of one text."""
    if "\\" not in text and '"' not in text:
        return text.encode(errors="replace").lower()
    return b"".join(map(_meaning, _TOKEN.finditer(text)))


def _meaning(token: re.Match[str]) -> bytes:
    if token["octal"]:
        encoded = bytes([int(token["octal"], 8)])
    else:
        character = (
            chr(int(token["hex"][1:], 16)) if token["hex"] else _LETTERS.get(token["letter"], token[0])
        )
        encoded = character.encode(errors="replace")
    return b"" if token["quoting"] or encoded in (b'"', b"\\") else encoded.lower()
