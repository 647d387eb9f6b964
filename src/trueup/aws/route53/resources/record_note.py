"""The contract between plan and apply: what the review decided about one record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trueup.aws.route53 import stored_form
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.providers.changes import Note


class OtherClaim(NamedTuple):
    address: str
    wants: RecordSet


@dataclass(slots=True)
class RecordNote:
    """Its sets are as the plan saw them, so that apply can tell whether someone has edited them since."""

    # Whether the review decided `gives_up`. If not, the resource gives up the set that its state describes.
    old_set_reviewed: bool = False
    # The live set that it deletes or rewrites. None if that is gone, or stays for another resource.
    gives_up: RecordSet | None = None
    # The live set that it overwrites, and did not have before.
    takes_over: RecordSet | None = None
    # The configuration manages the zone, so the NS and SOA at its apex may be overwritten.
    zone_is_managed: bool = False
    # Other resources' sets, which it may turn out to claim too once its values are known.
    other_claims: Sequence[OtherClaim] = ()
    # Why the plan left it as it is. It is then never written.
    held: str = ""
    # Its values were unknown, so apply gives the warnings that the plan could not.
    warn_at_apply: bool = False
    # What the apex NS that it gives up goes back to. It is kept for the DNS view, which reads no zone.
    resets_to: RecordSet | None = None
    # Sets that this state made. If it overwrites one of them, it has not found someone else's in place.
    own_keys: Sequence[RecordKey] = ()
    # The unknown fields of the set that an undo puts back, which no argument can hold.
    verbatim: str = ""

    def to_json(self) -> dict[str, Any]:
        """The keys are part of the saved plan's format."""
        optional = {
            "over": self.takes_over and stored_form.to_json(self.takes_over),
            "managed": self.zone_is_managed,
            "rivals": [[other.address, stored_form.to_json(other.wants)] for other in self.other_claims],
            "held": self.held,
            "unjudged": self.warn_at_apply,
            "reset": self.resets_to and stored_form.to_json(self.resets_to),
            "made": list(map(list, self.own_keys)),
            "verbatim": self.verbatim,
        }
        data: dict[str, Any] = {key: value for key, value in optional.items() if value}
        if self.old_set_reviewed:
            data["own"] = self.gives_up and stored_form.to_json(self.gives_up)
        return data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> RecordNote:
        own, over = data.get("own"), data.get("over")
        return cls(
            old_set_reviewed="own" in data,
            gives_up=stored_form.from_json(own) if own else None,
            takes_over=stored_form.from_json(over) if over else None,
            zone_is_managed=data.get("managed", False),
            other_claims=tuple(
                OtherClaim(who, stored_form.from_json(wants)) for who, wants in data.get("rivals", ())
            ),
            held=data.get("held", ""),
            warn_at_apply=data.get("unjudged", False),
            resets_to=stored_form.from_json(data["reset"]) if "reset" in data else None,
            own_keys=tuple((name, type, set_id) for name, type, set_id in data.get("made", ())),
            verbatim=data.get("verbatim", ""),
        )

    @classmethod
    def of(cls, note: Note | None) -> RecordNote:
        """The note of a request, whether it comes straight from the review or out of a saved plan."""
        if note is None:
            return cls()
        return note if isinstance(note, RecordNote) else cls.from_json(note.to_json())
