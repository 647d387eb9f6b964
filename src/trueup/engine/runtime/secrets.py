"""Finds sensitive values in text, however a provider or a remote service has respelled them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from trueup.diagnostics import Diagnostic
from trueup.state.model import State
from trueup.values.json import implied
from trueup.values.ops import find
from trueup.values.paths import at

HIDDEN = "(sensitive value)"
_SHORTEST = 4  # hiding a shorter text would garble a message
# An escape, however often its backslash was doubled; or what quoting and splitting add; or a character.
_TOKEN = re.compile(
    r"\\+(?:(?P<octal>[0-3][0-7]{2})|(?P<hex>x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})|(?P<letter>[abfnrtv]))"
    r'|(?P<quoting>\\*" \\*"|["\\])|.',
    re.DOTALL,
)
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


class Secrets:
    def __init__(self, texts: Iterable[str], shortest: int = _SHORTEST) -> None:
        spellings = (each for text in set(texts) if len(text) >= shortest for each in _spellings(text))
        self._folded = {_fold(spelling).removesuffix(b".") for spelling in spellings} - {b""}

    def are_in(self, text: str) -> bool:
        folded = _fold(text)
        return any(secret in folded for secret in self._folded)

    def hide(self, text: str) -> str:
        if not (self._folded and self.are_in(text)):
            return text
        folded = _fold(text)
        places = [token.span() for token in _TOKEN.finditer(text) for _ in _meaning(token)]
        spans = sorted(
            (places[found.start()][0], places[found.end() - 1][1])
            for secret in self._folded
            if secret in folded
            for found in re.finditer(re.escape(secret), folded)
        )
        parts: list[str] = []
        done = 0
        for start, end in spans:
            if start >= done:
                parts += text[done:start], HIDDEN
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def hide_in(self, diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(title=self.hide(diagnostic.title), detail=self.hide(diagnostic.detail))


def stored_secrets(state: State) -> Iterator[str]:
    for stored in state.objects.values():
        if stored.sensitive_attributes:
            value = implied(stored.attributes)
            # In JSON a dynamic attribute is wrapped, beside its type.
            for path in filter(None, stored.sensitive_paths):
                whole = at(value, path[:1])
                is_wrapped = isinstance(whole, dict) and whole.keys() == {"type", "value"}
                yield from find(at(whole["value"] if is_wrapped else whole, path[1:]), str)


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
        found = bytes([int(token["octal"], 8)])
    else:
        character = (
            chr(int(token["hex"][1:], 16)) if token["hex"] else _LETTERS.get(token["letter"], token[0])
        )
        found = character.encode(errors="replace")
    return b"" if token["quoting"] or found in (b'"', b"\\") else found.lower()
