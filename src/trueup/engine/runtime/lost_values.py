"""The addresses and host names that objects had when the run began, and have no more."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from trueup.config.addresses import Address
from trueup.values.model import Value

_WORDS = re.compile(r"[\w.-]+").findall


class LostValues:
    def __init__(self) -> None:
        self._owners: dict[str, set[Address]] = defaultdict(set)

    def __bool__(self) -> bool:
        return bool(self._owners)

    def add(
        self, owner: Address, names: Iterable[str], before: Mapping[str, Value], after: Mapping[str, Value]
    ) -> None:
        """Enters what these attributes had, and have no more."""
        for name in names:
            for text in set(_texts(before.get(name))).difference(_texts(after.get(name))):
                self._owners[text].add(owner)

    def update(self, other: LostValues) -> None:
        for text, owners in other._owners.items():
            self._owners[text] |= owners

    def among(self, value: Value) -> set[str]:
        """Those that a value names, alone or within a text."""
        return {word for text in _texts(value) for word in _readings(text) if word in self._owners}

    def owners(self, texts: Iterable[str]) -> set[Address]:
        return {owner for text in texts for owner in self._owners[text]}

    def named_by(self, attributes: Mapping[str, Value] | None, names: Collection[str]) -> set[str]:
        return self.among([attributes.get(name) for name in names]) if attributes else set()


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        if "." in value or ":" in value:
            yield value.lower().removesuffix(".")
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _readings(text: str) -> Iterator[str]:
    yield text
    for word in _WORDS(text):
        yield word
        yield word.removeprefix("dualstack.")
