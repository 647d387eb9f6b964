"""What the native provider writes in the journal. The kinds and the keys are part of its format."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from trueup.aws.route53 import stored_form
from trueup.diagnostics import Error
from trueup.dns.recordset import RecordKey, RecordSet


class RecordObject(NamedTuple):
    """What the state gets for one resource, if its batch was applied."""

    journal_key: Any
    attributes: Any  # as JSON; None for a delete
    identity: Mapping[str, Any] | None
    private: bytes = b""


class BatchUnit(NamedTuple):
    """Changes that stand or fall together."""

    leaves: Mapping[RecordKey, RecordSet | None]  # what is in the zone afterwards
    objects: Sequence[RecordObject]
    replaces: Sequence[RecordSet] = ()  # what was at those keys before, for the history


class BatchEntry(NamedTuple):
    """A batch of record changes is about to be sent."""

    token: str
    zone_id: str
    units: Sequence[BatchUnit]
    zone_name: str = ""


class ResultEntry(NamedTuple):
    """Route 53 accepted or refused the request with this token."""

    token: str
    sent: bool
    change_id: str = ""


class OutcomeEntry(NamedTuple):
    """What a later look showed of a request that has no result. Only the history has these."""

    token: str  # for a new zone, its caller reference
    sets: Mapping[RecordKey, bool]  # whether each was written. One that is left out could not be told
    zone: bool | None = None  # whether it was created or deleted


class ZoneDeletionEntry(NamedTuple):
    """A zone is about to be emptied of these sets, and deleted. Only the history needs to know."""

    token: str
    zone_id: str
    zone_name: str
    sets: Sequence[RecordSet]
    journal_key: Any = None  # it tells what was sensitive. 0.2.0 wrote none


class ZoneEntry(NamedTuple):
    """A zone is about to be created, and can be found by its caller reference."""

    reference: str
    journal_key: Any
    attributes: Any  # as planned, in JSON

    @property
    def token(self) -> str:
        return self.reference


class DelegationSetEntry(NamedTuple):
    """A delegation set is about to be created, and can be found by its caller reference."""

    reference: str
    journal_key: Any
    reference_name: str | None


Entry: TypeAlias = (
    BatchEntry | ResultEntry | OutcomeEntry | ZoneEntry | ZoneDeletionEntry | DelegationSetEntry
)
Journal: TypeAlias = Callable[[Entry], str]  # gives the run's id


def to_json(entry: Entry) -> dict[str, Any]:
    match entry:
        case BatchEntry():
            units = [_unit_to_json(unit) for unit in entry.units]
            zone = {"zone": entry.zone_id, "name": entry.zone_name}
            return {"kind": "batch", "token": entry.token, **zone, "units": units}
        case ResultEntry():
            return {"kind": "result", "token": entry.token, "sent": entry.sent, "change": entry.change_id}
        case OutcomeEntry():
            written = [[list(key), is_written] for key, is_written in entry.sets.items()]
            return {"kind": "outcome", "token": entry.token, "sets": written, "zone": entry.zone}
        case ZoneDeletionEntry():
            zone = {"zone": entry.zone_id, "name": entry.zone_name, "ticket": entry.journal_key}
            sets = map(stored_form.to_json, entry.sets)
            return {"kind": "zone deletion", "token": entry.token, **zone, "sets": list(sets)}
        case ZoneEntry():
            return {
                "kind": "zone",
                "reference": entry.reference,
                "ticket": entry.journal_key,
                "value": entry.attributes,
            }
        case DelegationSetEntry():
            return {
                "kind": "delegation set",
                "reference": entry.reference,
                "ticket": entry.journal_key,
                "name": entry.reference_name,
            }


def from_json(data: Any) -> Entry:
    kind = str(data.get("kind")) if isinstance(data, dict) else ""
    try:
        match kind:
            case "batch":
                units = [_unit_from_json(unit) for unit in data["units"]]
                return BatchEntry(data["token"], data["zone"], units, zone_name=data.get("name", ""))
            case "result":
                return ResultEntry(data["token"], sent=data["sent"], change_id=data.get("change", ""))
            case "outcome":
                written = {(name, type, set_id): bool(fact) for (name, type, set_id), fact in data["sets"]}
                return OutcomeEntry(data["token"], written, data["zone"])
            case "zone deletion":
                sets = list(map(stored_form.from_json, data["sets"]))
                return ZoneDeletionEntry(data["token"], data["zone"], data["name"], sets, data.get("ticket"))
            case "zone":
                return ZoneEntry(data["reference"], journal_key=data["ticket"], attributes=data["value"])
            case "delegation set":
                return DelegationSetEntry(
                    data["reference"], journal_key=data["ticket"], reference_name=data["name"]
                )
    except KeyError as error:
        raise _damaged(f'An entry lacks "{error.args[0]}".') from None
    except (TypeError, ValueError):
        raise _damaged(f'An entry of the kind "{kind}" cannot be read.') from None
    raise Error(
        "Unknown journal entry",
        f'The journal has an entry of the kind "{kind}", perhaps from a newer trueup. '
        "Finish with the version that wrote it.",
    )


def _damaged(cause: str) -> Error:
    return Error("The journal is damaged", f"{cause} Check DNS by hand, then delete the journal.")


def _unit_to_json(unit: BatchUnit) -> dict[str, Any]:
    private = {str(index): each.private.decode() for index, each in enumerate(unit.objects) if each.private}
    return {
        "leaves": [[list(key), new and stored_form.to_json(new)] for key, new in unit.leaves.items()],
        "objects": [[each.journal_key, each.attributes, each.identity] for each in unit.objects],
        "replaces": list(map(stored_form.to_json, unit.replaces)),
        **({"private": private} if private else {}),
    }


def _unit_from_json(data: Any) -> BatchUnit:
    leaves = {
        (name, type, set_id): stored_form.from_json(new) if new else None
        for (name, type, set_id), new in data["leaves"]
    }
    private = dict(data.get("private", {}))
    objects = [
        RecordObject(key, attributes, identity, str(private.get(str(index), "")).encode())
        for index, (key, attributes, identity) in enumerate(data["objects"])
    ]
    return BatchUnit(leaves, objects, list(map(stored_form.from_json, data.get("replaces", ()))))
