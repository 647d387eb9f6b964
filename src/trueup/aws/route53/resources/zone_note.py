"""What the review of a plan decided about a zone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from trueup.aws.route53 import stored_form
from trueup.dns.recordset import RecordSet
from trueup.providers.changes import Note


class ZoneNote(NamedTuple):
    kept_vpcs: Sequence[str] = ()  # the ids of those that it has no block for, as an association manages them
    # All that it held, for a change that deletes records without naming them. None if they were not read.
    sets: Sequence[RecordSet] | None = None

    def to_json(self) -> dict[str, Any]:
        """The keys are part of the saved plan's format."""
        sets = {} if self.sets is None else {"sets": list(map(stored_form.to_json, self.sets))}
        return {"kept_vpcs": list(self.kept_vpcs), **sets}

    @classmethod
    def of(cls, note: Note | None) -> ZoneNote:
        if note is None or isinstance(note, ZoneNote):
            return note or cls()
        data = note.to_json()
        sets = list(map(stored_form.from_json, data["sets"])) if "sets" in data else None
        return cls(data.get("kept_vpcs", ()), sets)
