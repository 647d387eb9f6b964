"""Which values hold an address, and which records a watch may therefore follow."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping

from trueup.values.model import Value

_ALL_ADDRESS = ("A", "AAAA", "CNAME")
_DELEGATING = ("NS", "SOA")  # a wrong server takes a whole zone away, for as long as caches keep it
_CANDIDATE = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+|(?<!\w)[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?!\w)")
_HOST_NAME = re.compile(r".+\.[a-z]{2,}")


def addresses_in(value: Value) -> set[str]:
    """The IP addresses and host names anywhere in a value."""
    if isinstance(value, str):
        return set(filter(_is_address, _CANDIDATE.findall(value.lower())))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return {address for item in items for address in addresses_in(item)}


def _is_address(word: str) -> bool:
    try:
        return not ipaddress.ip_address(word).is_unspecified  # an ARN has "::" in it
    except ValueError:
        return bool(_HOST_NAME.fullmatch(word))


def is_address_record(record: Mapping[str, Value]) -> bool:
    """Whether its whole value is an address."""
    return record.get("type") in _ALL_ADDRESS or bool(record.get("alias"))


def holds_address(record: Mapping[str, Value]) -> bool:
    return is_address_record(record) or any(map(addresses_in, record.get("records") or ()))


def delegates(record: Mapping[str, Value]) -> bool:
    return record.get("type") in _DELEGATING


def differ_only_in_addresses(before: Iterable[str], after: Iterable[str]) -> bool:
    """Whether the values are the same but for the words that hold an address. Those may come and go."""

    def other_words(values: Iterable[str]) -> set[tuple[str, ...]]:
        # Two quotes are where a long text was split, which may be anywhere.
        texts = (re.sub(r'" ?"', "", value) for value in values)
        return {tuple(word for word in text.split() if not addresses_in(word)) for text in texts}

    return other_words(before) == other_words(after)
