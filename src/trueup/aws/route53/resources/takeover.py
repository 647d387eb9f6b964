"""The mark of a record that `allow_overwrite` found in place.

It is in the object's private data, which the real provider reads as JSON and otherwise ignores.
"""

from __future__ import annotations

import json
from collections.abc import Set
from hashlib import sha256

from trueup.dns import rdata
from trueup.dns.recordset import RecordSet

_KEY, _VERSION = "trueup_taken_over", 1


def digests(rrset: RecordSet) -> set[str]:
    """One for each value, or for an alias's target. Private data has no way to mark a value as sensitive."""
    values = [rrset.alias.name] if rrset.alias else [rdata.comparable(rrset.type, v) for v in rrset.values]
    return {sha256(str(value).encode(errors="replace")).hexdigest()[:16] for value in values}


def to_private(values: Set[str] | None) -> bytes:
    """`values` are the digests of those that it found, and still has. None is for a record that it made."""
    if values is None:
        return b""
    return json.dumps({_KEY: {"version": _VERSION, "values": sorted(values)}}).encode()


def from_private(private: bytes) -> set[str] | None:
    """A mark of another version counts as none, as it only decides a warning."""
    if _KEY.encode() not in private:
        return None
    try:
        mark = json.loads(private)[_KEY]
        return set(mark["values"]) if mark["version"] == _VERSION else None
    except (LookupError, TypeError, ValueError):
        return None
