"""The zones of a plan, as the rules of meaning and of loss take them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.dnssec import read_signing
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet, same
from trueup.aws.route53.review.claims import Claim, zone_key, zone_name
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.rules.zone_states import Diff, Signing, Zone
from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.providers.changes import Action, Change, PlanView
from trueup.values.model import Object
from trueup.values.ops import is_known


def judged_zones(
    plan_view: PlanView,
    planned: Mapping[str, PlannedZone],
    declared: Mapping[str, Change],
    claims: Mapping[str, Sequence[Claim]],
    client: Client,
    live: LiveZones,
) -> list[Zone]:
    """Both mappings of zones are by `zone_key`. It reads nothing until a rule asks."""
    signers, zones = _signers(plan_view), []
    for key in sorted({*declared, *planned}):
        change, plan = declared.get(key), planned.get(key)
        if not (name := plan.name if plan else change and zone_name(key, change)):
            continue
        is_new = bool(change and key == str(change.address))
        if is_new and change and change.action is Action.READ:
            continue  # a data source that has not been read yet
        is_mine = bool(plan or (change and change.provider.identity == plan_view.me.identity))
        if plan:
            zone = _with_diffs(plan)
        else:
            zone = _from_claims(key, name, claims.get(key, ()))
            zone.is_partial = bool(claims.get(key)) or not is_mine
            zone.reader = _Reader(live, key) if is_mine and not is_new else None
        if change:
            _describe(zone, change, is_new)
        zone.signer = next((c.address for c in signers[key] if c.before and (c.writes or c.deletes)), None)
        zone.signing = cache(partial(_signing, zone, signers[key], client if is_mine else None))
        zones.append(zone)
    return zones


def _from_claims(key: str, name: str, claims: Sequence[Claim]) -> Zone:
    owners, sensitive = {}, set()
    for claim in claims:
        for found in filter(None, (claim.had, claim.wants)):
            if found is claim.wants or found.key not in owners:
                owners[found.key] = claim.change.address
            if claim.change.sensitive_before or claim.change.sensitive_after:
                sensitive.add(found.key)
    return Zone(key, name, owners=owners, sensitive=sensitive)


def _with_diffs(plan: PlannedZone) -> Zone:
    zone = _from_claims(plan.key, plan.name, plan.claims)
    stored = {claim.had.key: claim.had for claim in plan.claims if claim.had}
    keys = (found.key for claim in plan.acting for found in (claim.had, claim.wants) if found)
    taken = {claim.wants.key for claim in plan.acting if claim.wants and claim.overwrites} - stored.keys()
    diffs = (Diff(plan.before.get(key), plan.after.get(key), key in taken) for key in dict.fromkeys(keys))
    zone.diffs = [diff for diff in diffs if not same(diff.old, diff.new)]
    zone.is_partial = plan.is_partial
    if plan.live:
        zone.sets = list((stored | {found.key: found for found in plan.live.at_hand()}).values())
        zone.reader, zone.count, zone.is_private = plan.live, plan.live.count, plan.live.private
        if not plan.live.is_listed or any(diff.new and diff.new.type == "NS" for diff in zone.diffs):
            zone.servers = set(map(names.canonical, plan.live.assigned))
    else:
        zone.sets = plan.before.at(plan.name)
    return zone


def _describe(zone: Zone, change: Change, is_new: bool) -> None:
    value = change.after if is_new else change.before or change.after
    assert value is not None
    zone.is_new, zone.is_deleted = is_new, change.deletes and not is_new
    zone.is_private |= bool(value.get("vpc")) or value.get("private_zone") is True
    if not zone.servers and is_known(servers := value["name_servers"]):
        zone.servers = set(map(names.canonical, servers or ()))


class _Reader:
    """For a zone that the plan does not write to. Terraform would not list it, so that may be denied."""

    def __init__(self, live: LiveZones, id: str) -> None:
        self._live, self._id, self._is_denied = live, id, False

    def load(self, wanted: Iterable[str]) -> None:
        try:
            if not self._is_denied and (zone := self._live.find(self._id)):
                zone.load(wanted)
        except Refused:
            self._is_denied = True

    def at(self, name: str) -> Sequence[RecordSet] | None:
        self.load([name])
        zone = None if self._is_denied else self._live.find(self._id)
        return zone.at(name) if zone and not zone.is_partial else None


def _signers(plan_view: PlanView) -> Mapping[str, list[Change]]:
    """By `zone_key`, the resources that sign a zone or are its keys."""
    found = defaultdict(list)
    for change in (*plan_view.changes, *plan_view.unplanned):
        if change.address.type in (DNSSEC, SIGNING_KEY) and change.action is not Action.FORGET:
            for key in dict.fromkeys(_zones_of(change)):
                found[key].append(change)
    return found


def _zones_of(change: Change) -> Iterator[str]:
    for value in filter(None, (change.before, change.config)):
        yield zone_key(value["hosted_zone_id"], loosely=True)


def _signing(zone: Zone, changes: Sequence[Change], client: Client | None) -> Signing:
    """What Route 53 says now, with the plan's changes made."""
    now = (False, set[str]()) if zone.is_new else client and read_signing(client, zone.id)
    is_on, keys = now or Signing()
    # What is left comes after what goes, as one resource may take the place of another.
    for change in sorted(changes, key=lambda change: change.action is not Action.DELETE):
        after = _left_in(zone, change)
        if change.address.type == DNSSEC:
            is_on = bool(after) and after is not None and after["signing_status"] != "NOT_SIGNING"
        elif keys is not None:
            keys = keys - {change.before["ds_record"]} if change.before else keys
            if after and after["status"] != "INACTIVE":
                keys = keys | {after["ds_record"]} if isinstance(after["ds_record"], str) else None
    return Signing(is_on, keys)


def _left_in(zone: Zone, change: Change) -> Object | None:
    is_here = change.config and zone_key(change.config["hosted_zone_id"], loosely=True) == zone.id
    return change.after if is_here and change.action is not Action.DELETE else None
