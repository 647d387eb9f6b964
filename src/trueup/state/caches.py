"""`trueup_caches`, in the state: until when resolvers may still use what earlier runs have changed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.diagnostics import Error
from trueup.state.model import State

VERSION = 1
_FIELD = "trueup_caches"  # Terraform ignores it, and drops it when it writes the state


class Expiry(NamedTuple):
    until: int  # in seconds since the epoch
    cause: str  # the address of the resource whose change left the old answers behind
    is_reported: bool = False  # a run has already left a delete for it, and exited with 2
    is_sensitive: bool = False  # the time would give a sensitive TTL away

    @property
    def shown_until(self) -> int | None:
        return None if self.is_sensitive else self.until


class Announcement(NamedTuple):
    seconds: int
    cause: str
    is_sensitive: bool = False


@dataclass
class Caches:
    """A key is opaque here. It names a value, a record or a zone that a cached answer leads to."""

    expiries: dict[str, Expiry] = field(default_factory=dict)
    # What a run is about to change. If that run dies, the next one counts the seconds from its own start.
    announced: dict[str, Announcement] = field(default_factory=dict)

    def extend(self, key: str, until: int, cause: str, is_sensitive: bool) -> None:
        if until > self.until(key):
            self.expiries[key] = Expiry(until, cause, is_sensitive=is_sensitive)

    def until(self, key: str) -> int:
        return self.expiries[key].until if key in self.expiries else 0

    def is_sensitive(self, key: str) -> bool:
        return key in self.expiries and self.expiries[key].is_sensitive


def read_caches(state: State, now: int) -> Caches:
    """Without what has expired."""
    stored, caches = state.extra.get(_FIELD), Caches()
    if stored is None:
        return caches
    try:
        if stored["version"] != VERSION:
            raise Error(
                "Unsupported state",
                f'Its "{_FIELD}" was written by a newer trueup. Use that version.',
            )
        for key, (until, cause, *flags) in stored["expiries"].items():
            if int(until) > now:
                caches.expiries[key] = Expiry(int(until), str(cause), *map(bool, flags))
        for key, (seconds, cause, *flags) in stored["announced"].items():
            caches.extend(key, now + int(seconds), str(cause), any(flags))
    except (AttributeError, LookupError, TypeError, ValueError):
        detail = f'Its "{_FIELD}" cannot be read. Remove that field, with "state pull" and "state push".'
        raise Error("The state is damaged", detail) from None
    return caches


def write_caches(state: State, caches: Caches) -> None:
    stored = {
        "version": VERSION,
        "expiries": {key: list(expiry) for key, expiry in sorted(caches.expiries.items())},
        "announced": {key: list(entry) for key, entry in sorted(caches.announced.items())},
    }
    state.set_extra(_FIELD, stored if caches.expiries or caches.announced else None)
