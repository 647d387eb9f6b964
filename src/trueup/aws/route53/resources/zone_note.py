"""What the review of a plan decided about a zone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from trueup.providers.changes import Note


class ZoneNote(NamedTuple):
    kept_vpcs: Sequence[str] = ()  # the ids of those that it has no block for, as an association manages them

    def to_json(self) -> dict[str, Any]:
        """The key is part of the saved plan's format."""
        return {"kept_vpcs": list(self.kept_vpcs)}

    @classmethod
    def of(cls, note: Note | None) -> ZoneNote:
        return cls(note.to_json().get("kept_vpcs", ())) if note else cls()
