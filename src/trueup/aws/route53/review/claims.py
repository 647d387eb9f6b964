"""The records of a plan, sorted by the zone that each is in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trueup.aws.route53.resources.record_values import is_placed, to_set
from trueup.aws.route53.spelling import bare_id, expand_name, spelled_as_present
from trueup.aws.route53.types import RECORD, ZONE
from trueup.dns import names
from trueup.dns.recordset import PENDING, RecordSet
from trueup.providers.changes import Action, Change, PlanView
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import is_known

_NOT_IN_SET = ("id", "fqdn", "zone_id", "alias")


def zone_key(zone_id: Value, loosely: bool = False) -> str:
    """The id, or for a zone that has none yet, the address that it will come from. Nothing if unclear."""
    if isinstance(zone_id, str):
        return bare_id(zone_id)
    # What was taken out of an unknown list, as with split, may be any id that went into it.
    origins = zone_id.origins if isinstance(zone_id, Unknown) and (zone_id.not_null or loosely) else ()
    addresses = {origin.address for origin in origins}
    return addresses.pop() if len(addresses) == 1 else ""


def zones_of(changes: Iterable[Change]) -> dict[str, Change]:
    """The zones that the configuration manages or looks up, by `zone_key`."""
    by_key: dict[str, Change] = {}
    zones = [change for change in changes if change.address.type == ZONE]
    for change in sorted(zones, key=lambda change: change.address.mode):  # so that a managed one wins
        for value in filter(None, (change.before, change.after)):
            id = value["zone_id"]
            by_key[bare_id(id) if isinstance(id, str) else str(change.address)] = change
    return by_key


def zone_name(key: str, zone: Change) -> str | None:
    value = zone.before if zone.before and zone.before["zone_id"] == key else zone.after
    return names.canonical(value["name"]) if value and isinstance(value["name"], str) else None


def has_sensitive_name(change: Change) -> bool:
    return any(path[:1] in ((), ("name",)) for path in (*change.sensitive_before, *change.sensitive_after))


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
    tentative: RecordSet | None = None  # what it wants, put at the apex while its name is unknown
    is_zone_sensitive: bool = False  # its zone's name is

    def is_sensitive(self, *, values_too: bool = False) -> bool:
        """Whether a message must not name its record or quote its settings, or else its values."""
        paths = (*self.change.sensitive_before, *self.change.sensitive_after)
        return self.is_zone_sensitive or any(values_too or path[:1] != ("records",) for path in paths)

    @property
    def overwrites(self) -> bool:
        value = self.change.config or self.after
        return bool(value and value["allow_overwrite"])

    @property
    def is_fully_known(self) -> bool:
        """Whether all of the set that it wants is known."""
        if not (self.after and self.wants) or PENDING in (self.wants.alias or ()):
            return False
        return all(is_known(item) for name, item in self.after.items() if name not in _NOT_IN_SET)

    def place(self, key: str, name: str) -> None:
        """Works out its sets, given the zone's key and name."""
        self.had = to_set(self.before, name) if self.before else None
        if self.after is self.before:
            self.wants = self.had
        elif self.after and isinstance(self.after["type"], str):
            placed = is_placed(self.after)
            wants = spelled_as_present(
                to_set(self.after if placed else self.after.replace({"name": ""}), name), None
            )
            if wants.set_id == PENDING:
                wants = wants._replace(set_id=f"{PENDING}{self.change.address}")
            if wants.alias and wants.alias.zone_id == PENDING and self._alias_zone() == key:
                wants = wants._replace(alias=wants.alias._replace(zone_id=key))
            self.tentative, self.wants = wants, wants if placed else None

    def _alias_zone(self) -> str:
        blocks = self.change.config and self.change.config["alias"]
        return (
            zone_key(blocks[0]["zone_id"])
            if isinstance(blocks, tuple) and isinstance(blocks[0], dict)
            else ""
        )


def is_at_rest(claims: Sequence[Claim], zone: str) -> bool:
    """Whether each record stays as it is and has one owner, so that there is nothing to review."""
    keys = set()
    for claim in claims:
        value = claim.before
        if claim.acts or claim.held or value is None or claim.after is not value:
            return False
        keys.add((expand_name(value["name"], zone), value["type"], value["set_identifier"] or ""))
    return len(keys) == len(claims)


def claims_by_zone(plan_view: PlanView) -> dict[str, list[Claim]]:
    claims: dict[str, list[Claim]] = defaultdict(list)
    me, no_op = plan_view.me.identity, Action.NO_OP
    zones = (change for change in (*plan_view.changes, *plan_view.unplanned) if change.address.type == ZONE)
    sensitive_zones = zones_of(filter(has_sensitive_name, zones))
    for changes, running in ((plan_view.changes, True), (plan_view.unplanned, False)):
        for change in changes:
            if change.address.type != RECORD:
                continue
            mine = running and (change.provider is plan_view.me or change.provider.identity == me)
            if change.action is no_op and change.before and change.after is change.before:  # as most are
                if key := zone_key(change.before["zone_id"]):
                    claim = Claim(change, mine, False, change.before, change.before)
                    claim.held, claim.is_zone_sensitive = change.held, key in sensitive_zones
                    claims[key].append(claim)
                continue
            acts = running and (change.writes or change.deletes)
            before, after = change.before, None if change.action is Action.DELETE else change.after
            old = zone_key(before["zone_id"]) if before else None
            if change.action is Action.FORGET:
                after, new = before, old  # it stays in the zone
            else:
                new = zone_key(target_zone(change)) if after else None
            for key in filter(None, {old, new}):
                here = before if key == old else None, after if key == new else None
                claims[key].append(
                    Claim(
                        change, mine, acts, *here, held=change.held, is_zone_sensitive=key in sensitive_zones
                    )
                )
    return claims
