"""The review of a whole plan: each zone's records, then what concerns the zones themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueup.aws.route53 import absence, name_servers, names
from trueup.aws.route53.claims import Claim, Claims, target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.client import Client, Refused
from trueup.aws.route53.jobs import each
from trueup.aws.route53.live import LiveZone, LiveZones
from trueup.aws.route53.record_values import to_set
from trueup.aws.route53.recordset import is_fixture
from trueup.aws.route53.review import ZoneReview
from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.changes import Action, Change, Review, Survey

_RECORD_QUOTA = 10_000  # the least that any zone has
_Faults = Iterator[tuple[Address, Diagnostic]]


class WholePlan:
    def __init__(self, survey: Survey, client: Client, live: LiveZones, on_empty: absence.OnEmpty) -> None:
        self._survey, self._client, self._live, self._on_empty = survey, client, live, on_empty
        self._zones = zones_of(survey)
        self._claims = Claims.of(survey).by_zone
        me = survey.me.identity
        self._mine = [c for c in survey.changes if (c.writes or c.deletes) and c.provider.identity == me]

    def review(self) -> Review:
        whole = Review()
        keys = [key for key, claims in self._claims.items() if key and any(claim.mine for claim in claims)]
        for part in each(self._review_zone, keys):
            if isinstance(part, Error):
                raise part
            whole.diagnostics += part.diagnostics
            whole.together += part.together
            whole.after += part.after
            whole.forget |= part.forget
            whole.hold |= part.hold
            for address, note in part.notes.items():
                whole.notes.setdefault(address, {}).update(note)
        for change in self._mine:
            if change.address.type == RECORD:
                whole.diagnostics += self._check_alias_zone(change)
                self._keep_lit(change, whole)
            elif change.address.type == ZONE and change.deletes:
                whole.diagnostics += self._check_empty(change)
        whole.diagnostics += self._check_new_zones()
        name_servers.order(self._survey, whole)
        return whole

    def _review_zone(self, key: str) -> Review:
        claims, known = self._claims[key], self._zones.get(key)
        name = zone_name(key, known) if known else None
        exists = any(
            isinstance((c.before or c.after or {})["zone_id"], str) for c in claims if c.before or c.after
        )
        acts = any(claim.acts and claim.mine for claim in claims)
        live = self._live.find(key) if exists and (acts or not name) else None
        name = live.name if live else name
        if name is None:
            return Review()
        managed = known is not None and known.address.mode == "managed"
        if not acts:
            for claim in claims:
                claim.acts = False
        zone = ZoneReview(key, name, live, managed, claims)
        zone.run(self._on_empty)
        if live and zone.growth > 0:
            zone.review.diagnostics += self._check_quota(live, zone.growth, claims)
        return zone.review

    def _check_quota(self, zone: LiveZone, growth: int, claims: Sequence[Claim]) -> _Faults:
        if zone.count + growth <= _RECORD_QUOTA:
            return
        limit = self._limit("get_hosted_zone_limit", Type="MAX_RRSETS_BY_ZONE", HostedZoneId=zone.id)
        writes = [claim.change.address for claim in claims if claim.mine and claim.acts and claim.after]
        if limit and writes and zone.count + growth > limit[0]:
            detail = (
                f"{zone.name[:-1]} would hold {zone.count + growth} record sets, and its quota is {limit[0]}.\n"
                "Ask AWS to raise it, in Service Quotas."
            )
            yield max(writes, key=lambda a: a.order), Diagnostic("Too many records for the zone", detail)

    def _limit(self, action: str, **parameters: str) -> tuple[int, int] | None:
        """A quota and its use. Terraform needs no leave to ask for one, so a refusal is no error."""
        try:
            reply = self._client.call(action, "read a quota", **parameters)
        except Refused:
            return None
        return reply["Limit"]["Value"], reply["Count"]

    def _keep_lit(self, change: Change, review: Review) -> None:
        """A `zone_id` that is unknown, and not a new zone's, may well turn out the same."""
        if change.action is not Action.REPLACE or isinstance(zone_id := target_zone(change), str):
            return
        assert change.before is not None
        old, new = self._zones.get(zone_key(change.before["zone_id"])), self._zones.get(zone_key(zone_id))
        if not (old and old.deletes) and not (new and new.writes):
            review.together.append([change.address])

    def _check_alias_zone(self, change: Change) -> _Faults:
        blocks = change.config["alias"] if change.config and change.writes else None
        if not (isinstance(blocks, tuple) and blocks and isinstance(blocks[0], dict)):
            return
        own, other = zone_key(target_zone(change)), zone_key(blocks[0]["zone_id"])
        zones = self._zones.get(own), self._zones.get(other)
        undecided = any(zone and zone.action is Action.READ for zone in zones)
        if own != other and zones[1] and not undecided and (zones[0] or isinstance(target_zone(change), str)):
            detail = "An alias to a record must be in that record's zone. Use a CNAME to cross zones."
            yield change.address, Diagnostic("Invalid alias", detail, path=("alias", 0, "zone_id"))

    def _check_empty(self, change: Change) -> _Faults:
        assert change.before is not None
        zone = self._live.find(change.before["id"])
        if zone is None or change.before["force_destroy"]:
            return
        claims = self._claims.get(zone.id, ())
        going = {to_set(c.before, zone.name).key for c in claims if c.before and c.acts and not c.after}
        going -= {(zone.name, type, "") for type in ("NS", "SOA")}
        if zone.count <= 2 + len(going):
            return
        left = [s for s in zone.everything() if s.key not in going and not is_fixture(s, zone.name)]
        if left:
            listed = ", ".join(map(str, left[:5])) + (f" and {len(left) - 5} more" if len(left) > 5 else "")
            detail = (
                f"{zone.name[:-1]} would still hold {listed}.\n"
                "Delete those records, or apply force_destroy = true to the zone first."
            )
            yield change.address, Diagnostic("A zone with records cannot be deleted", detail)

    def _check_new_zones(self) -> _Faults:
        """Two zones cannot share name servers if one holds the other, nor a VPC if they have one name."""
        coming = [
            c for c in self._mine if c.address.type == ZONE and c.action in (Action.CREATE, Action.REPLACE)
        ]
        staying = {
            c for c in self._zones.values() if c.address.mode == "managed" and c.action is not Action.DELETE
        }
        sharers: dict[tuple[str, str], list[tuple[str, Change]]] = {}
        for zone in sorted(staying, key=lambda c: (c in coming, c.address.order)) if coming else ():
            value = zone.config or zone.after
            if not value or not isinstance(value["name"], str):
                continue
            name = names.canonical(value["name"])
            blocks = value["vpc"] if isinstance(value["vpc"], tuple) else ()
            uses = [("delegation_set_id", zone_key(value["delegation_set_id"]))]
            uses += [("vpc", zone_key(block["vpc_id"])) for block in blocks if isinstance(block, dict)]
            for use in (use for use in uses if use[1]):
                for other_name, other in sharers.setdefault(use, []) if zone in coming else ():
                    nested = names.within(name, other_name) or names.within(other_name, name)
                    if name == other_name or (nested and use[0] != "vpc"):
                        shared = "a VPC" if use[0] == "vpc" else "a delegation set"
                        detail = (
                            f"{name[:-1]} cannot share {shared} with {other_name[:-1]}, of {other.address}."
                        )
                        yield zone.address, Diagnostic("The zones conflict", detail, path=(use[0],))
                sharers.setdefault(use, []).append((name, zone))
