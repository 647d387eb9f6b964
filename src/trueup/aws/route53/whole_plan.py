"""The review of a whole plan: each zone's records, then what concerns the zones themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueup.aws.route53 import absence, names
from trueup.aws.route53.claims import Claim, claims_by_zone, target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.client import Client, Refused
from trueup.aws.route53.jobs import each
from trueup.aws.route53.live import LiveZone, LiveZones
from trueup.aws.route53.record_values import to_set
from trueup.aws.route53.recordset import is_fixture
from trueup.aws.route53.review import ZoneReview
from trueup.aws.route53.types import RECORD, ZONE
from trueup.aws.route53.zone_plan import ZonePlan
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.providers.changes import Action, Change, Review, Survey

_RECORD_QUOTA = 10_000  # the least that any zone has
_HEALTH_CHECK = "aws_route53_health_check"
_Faults = Iterator[tuple[Address, Diagnostic]]


class WholePlan:
    def __init__(self, survey: Survey, client: Client, live: LiveZones, on_empty: absence.OnEmpty) -> None:
        self._survey, self._client, self._live, self._on_empty = survey, client, live, on_empty
        self._zones = zones_of(survey)
        self._claims = claims_by_zone(survey)
        me = survey.me.identity
        self._mine = [c for c in survey.changes if (c.writes or c.deletes) and c.provider.identity == me]

    def review(self) -> Review:
        whole = Review()
        keys = [key for key, claims in self._claims.items() if any(claim.mine for claim in claims)]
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
        whole.diagnostics += self._check_health_checks()
        # At apply, a held record may be planned again, to learn what was unknown.
        held = {
            c.address: c.held
            for c in self._survey.changes
            if c.held and c.address.type == RECORD and not c.deletes
        }
        for address, why in (held | {address: why for address, (why, _) in whole.hold.items()}).items():
            whole.notes[address] = {"held": why}
        return whole

    def _review_zone(self, key: str) -> Review:
        claims, known = self._claims[key], self._zones.get(key)
        name = zone_name(key, known) if known else None
        exists = any(claim.before or isinstance(target_zone(claim.change), str) for claim in claims)
        live = self._live.find(key) if exists else None
        if (name := live.name if live else name) is None:
            return Review()
        plan = ZonePlan(key, name, live, claims)
        review = ZoneReview(plan, known is not None and known.address.mode == "managed").run(self._on_empty)
        if live and plan.growth > 0:
            review.diagnostics += self._check_quota(live, plan.growth, claims)
        return review

    def _check_health_checks(self) -> _Faults:
        seen = (
            change.before or change.after
            for change in (*self._survey.changes, *self._survey.bystanders)
            if change.address.type == _HEALTH_CHECK
        )
        known = {value["id"] for value in seen if value}
        users: dict[str, list[Address]] = {}
        for change in self._mine:
            id = (
                change.after["health_check_id"]
                if change.address.type == RECORD and change.after and change.writes
                else None
            )
            if (
                isinstance(id, str)
                and id
                and id not in known
                and not (change.before and change.before["health_check_id"] == id)
            ):
                users.setdefault(id, []).append(change.address)

        def fetch(id: str) -> None:
            self._client.call("get_health_check", f"read health check {id}", HealthCheckId=id)

        for addresses, result in zip(users.values(), each(fetch, users), strict=True):
            if isinstance(result, Refused) and result.code == "NoSuchHealthCheck":
                detail = "This account has no health check with that id."
                yield from (
                    (a, Diagnostic("No such health check", detail, path=("health_check_id",)))
                    for a in addresses
                )

    def _check_quota(self, zone: LiveZone, growth: int, claims: Sequence[Claim]) -> _Faults:
        if zone.count + growth <= _RECORD_QUOTA:
            return
        try:
            reply = self._client.call(
                "get_hosted_zone_limit", "read a quota", Type="MAX_RRSETS_BY_ZONE", HostedZoneId=zone.id
            )
        except Refused:  # Terraform needs no leave to ask this, so policies may not give it
            return
        limit = reply["Limit"]["Value"]
        writes = [claim.change.address for claim in claims if claim.mine and claim.acts and claim.after]
        if writes and zone.count + growth > limit:
            detail = (
                f"It would hold {zone.count + growth} sets, and its quota is {limit}. Ask AWS to raise that."
            )
            yield max(writes, key=lambda a: a.order), Diagnostic("Too many records for the zone", detail)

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
