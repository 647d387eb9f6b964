"""The records of a plan, sorted by the zone that each is in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from trueup.aws.route53 import names
from trueup.aws.route53.record_values import PENDING, is_placed, to_set
from trueup.aws.route53.recordset import RecordSet, fitted
from trueup.aws.route53.types import RECORD, ZONE
from trueup.providers.changes import Action, Change, Survey
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import is_known


def zone_key(zone_id: Value) -> str:
    """The id, or for a zone that has none yet, the address that it will come from. Nothing if unclear."""
    if isinstance(zone_id, str):
        return names.bare_id(zone_id)
    origins = zone_id.origins if isinstance(zone_id, Unknown) else ()
    addresses = {origin.address for origin in origins}
    return addresses.pop() if len(addresses) == 1 else ""


def zones_of(survey: Survey) -> dict[str, Change]:
    """The zones that the configuration manages or looks up, by `zone_key`."""
    found: dict[str, Change] = {}
    zones = [change for change in (*survey.changes, *survey.bystanders) if change.address.type == ZONE]
    for change in sorted(zones, key=lambda change: change.address.mode):  # so that a managed one wins
        for value in filter(None, (change.before, change.after)):
            id = value["zone_id"]
            found[names.bare_id(id) if isinstance(id, str) else str(change.address)] = change
    return found


def zone_name(key: str, zone: Change) -> str | None:
    value = zone.before if zone.before and zone.before["zone_id"] == key else zone.after
    return names.canonical(value["name"]) if value and isinstance(value["name"], str) else None


def target_zone(change: Change) -> Value:
    """The `zone_id` that a record is to have. An unknown one keeps its origins only in the configuration."""
    assert change.after is not None
    zone_id = change.after["zone_id"]
    return change.config["zone_id"] if change.config and isinstance(zone_id, Unknown) else zone_id


@dataclass(slots=True, eq=False)
class Claim:
    """What one resource has, or is to have, in one zone."""

    change: Change
    mine: bool  # it is this provider configuration's, and part of this run
    acts: bool  # it changes something in this run
    before: Object | None = None
    after: Object | None = None
    had: RecordSet | None = None
    wants: RecordSet | None = None  # None too while its name or type is unknown
    held: str = ""

    @property
    def overwrites(self) -> bool:
        value = self.change.config or self.after
        return bool(value and value["allow_overwrite"])

    @property
    def sure(self) -> bool:
        return (
            self.after is not None
            and all(
                is_known(item)
                for name, item in self.after.items()
                if name not in ("id", "fqdn", "zone_id", "alias")
            )
            and not (self.wants and self.wants.alias and PENDING in self.wants.alias)
        )

    def place(self, key: str, name: str) -> None:
        """Works out its sets, given the zone's key and name."""
        self.had = self.before and to_set(self.before, name)
        if self.after is self.before:
            self.wants = self.had
        elif self.after and is_placed(self.after):
            wants = fitted(to_set(self.after, name), None)
            if wants.set_id == PENDING:
                wants = wants._replace(set_id=f"{PENDING}{self.change.address}")
            if wants.alias and wants.alias.zone_id == PENDING and self._alias_zone() == key:
                wants = wants._replace(alias=wants.alias._replace(zone_id=key))
            self.wants = wants

    def _alias_zone(self) -> str:
        blocks = self.change.config and self.change.config["alias"]
        return (
            zone_key(blocks[0]["zone_id"])
            if isinstance(blocks, tuple) and isinstance(blocks[0], dict)
            else ""
        )


@dataclass
class Claims:
    by_zone: dict[str, list[Claim]] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey) -> Claims:
        claims, me = cls(), survey.me.identity
        for change in _records(survey.changes):
            claims._add(change, change.provider.identity == me, running=True)
        for change in _records(survey.bystanders):
            claims._add(change, False, running=False)
        return claims

    def _add(self, change: Change, mine: bool, running: bool) -> None:
        acts = running and (change.writes or change.deletes)
        after = None if change.action in (Action.DELETE, Action.FORGET) else change.after
        if change.action is Action.FORGET:
            after = change.before  # it stays in the zone, so nothing may delete it
        held = "" if acts else change.held
        old = zone_key(change.before["zone_id"]) if change.before else None
        new = zone_key(target_zone(change) if after is change.after else after["zone_id"]) if after else None
        for key in dict.fromkeys((old, new)):
            if key is not None:
                here = (change.before if key == old else None, after if key == new else None)
                self.by_zone.setdefault(key, []).append(Claim(change, mine, acts, *here, held=held))


def _records(changes: Iterable[Change]) -> Iterable[Change]:
    return (change for change in changes if change.address.type == RECORD)
