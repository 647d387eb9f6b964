"""Creates, updates and deletes hosted zones."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from trueup.activity import waiting_for
from trueup.aws.route53 import batching
from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.optional_listings import read_protections
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.apply.record_write import timeout
from trueup.aws.route53.journal_entries import Entry, Journal, ResultEntry, ZoneDeletionEntry, ZoneEntry
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.schemas import ZONE_SCHEMA
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.spelling import bare_id
from trueup.concurrency import sleep
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa
from trueup.logs import Log
from trueup.providers.protocol import Applied, Apply, ProviderObject
from trueup.state.locks import Conflict
from trueup.values.json import from_json, plain_json
from trueup.values.model import Object
from trueup.values.ops import unknowns_to_null

_TAGS_A_CALL = 10

_log = Log("trueup.route53")


class ZoneWriter:
    def __init__(self, client: Client, live: LiveZones, tagging: Tagging) -> None:
        self._client, self._live, self._tagging = client, live, tagging

    async def apply(self, request: Apply, journal: Journal, accepted: Callable[[Object], None]) -> Applied:
        """A create that fails half-way gives no object, which would be tainted: `recover` finds the zone."""
        value, limit = request.planned.value, timeout(request)
        if request.prior and value is None:
            await self._delete(request.prior.value, request.journal_key(), limit, journal)
            return Applied(None)
        assert value is not None
        if request.prior:
            zone = self._live.need(value["id"])
            await self._update(zone, request.prior.value, value, limit)
            return Applied(request.prior._replace(value=value))
        reference = f"trueup-{uuid.uuid4()}"
        account_id = self._client.account_id  # asked for first, while AWS still answers
        wanted = plain_json(unknowns_to_null(value))
        journal(ZoneEntry(reference, request.journal_key(), wanted))
        zone, change = self._create(value, reference)
        zone.tags = {}
        with self._client.expecting(zone.id):
            made = self._describe(zone, value)
            if change and (len(value["vpc"]) > 1 or value["enable_accelerated_recovery"]):
                await self._client.wait(change, limit)  # these are changes of their own, to a finished zone
                change = None
            await self._update(zone, made, value, limit)
            # The delegation set is stored as "" where it was planned null.
            computed = ("arn", "delegation_set_id", "id", "name_servers", "primary_name_server", "zone_id")
            created = zones.live(value.replace({name: made[name] for name in computed}), account_id)
            if change:
                accepted(created.value)
                await self._client.wait(change, limit)
        return Applied(created, legacy=True)

    def recover(self, entry: ZoneEntry) -> Iterator[tuple[Any, ProviderObject]]:
        if zone := self._by_reference(entry.reference):
            value = self._describe(zone, from_json(entry.attributes, ZONE_SCHEMA.type))
            yield entry.journal_key, zones.live(value, self._client.account_id)

    def _describe(self, zone: LiveZone, stored: Object) -> Object:
        return zones.describe(zone, stored, self._tagging, self._client.account.partition)

    def _by_reference(self, reference: str) -> LiveZone | None:
        matches = (zone for zone in self._live.listing() if zone["CallerReference"] == reference)
        return next((self._live.find(zone["Id"]) for zone in matches), None)

    def _create(self, value: Object, reference: str) -> tuple[LiveZone, Any]:
        parameters: dict[str, Any] = {
            "Name": names.canonical(value["name"]),
            "CallerReference": reference,
            "HostedZoneConfig": {"Comment": value["comment"], "PrivateZone": bool(value["vpc"])},
        }
        if value["delegation_set_id"]:
            parameters["DelegationSetId"] = bare_id(value["delegation_set_id"])
        if value["vpc"]:
            parameters["VPC"] = _vpc(value["vpc"][0])
        try:
            # The reference makes a repeat safe: it is refused, and the zone can then be found by it.
            reply = self._client.call(
                "create_hosted_zone", f"create the zone {value['name']}", 2, **parameters
            )
        except Refused as refusal:
            self._live.forget_listing()
            if refusal.code == "HostedZoneAlreadyExists" and (zone := self._by_reference(reference)):
                return zone, None
            raise
        return self._live.add(reply | {"VPCs": [reply["VPC"]] if "VPC" in reply else []}), reply["ChangeInfo"]

    async def _update(self, zone: LiveZone, old: Object, new: Object, limit: float) -> None:
        call, id = self._client.call, zone.id
        recovery = "enable_accelerated_recovery"
        try:
            if (old["comment"] or "") != (new["comment"] or ""):
                call("update_hosted_zone_comment", f"change zone {id}", Id=id, Comment=new["comment"])
            self._tag(zone, old["tags_all"] or {}, new["tags_all"] or {})
            # The last VPC cannot be removed, so the new ones come first.
            for block in (block for block in new["vpc"] if block not in old["vpc"]):
                await self._associate("associate_vpc_with_hosted_zone", id, block, True, limit)
            for block in (block for block in old["vpc"] if block not in new["vpc"]):
                await self._associate("disassociate_vpc_from_hosted_zone", id, block, False, limit)
            if bool(old[recovery]) != bool(new[recovery]):
                await self._set_recovery(id, bool(new[recovery]), limit)
        finally:
            if any(old[name] != new[name] for name in ("comment", "vpc", recovery)):
                self._live.changed(id)

    def _tag(self, zone: LiveZone, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        added = [{"Key": key, "Value": value} for key, value in new.items() if old.get(key) != value]
        removed = [key for key in old if key not in new]
        for argument, items in (("RemoveTagKeys", removed), ("AddTags", added)):
            for start in range(0, len(items), _TAGS_A_CALL):
                vars(zone).pop("tags", None)
                self._client.call(
                    "change_tags_for_resource",
                    f"tag zone {zone.id}",
                    ResourceType="hostedzone",
                    ResourceId=zone.id,
                    **{argument: items[start : start + _TAGS_A_CALL]},
                )

    async def _associate(self, action: str, id: str, block: Object, wanted: bool, limit: float) -> None:
        purpose = f"{'add' if wanted else 'remove'} {block['vpc_id']} {'to' if wanted else 'from'} zone {id}"
        try:
            reply = self._client.call(action, purpose, 2, HostedZoneId=id, VPC=_vpc(block))
        except Refused:
            # It may be refusing the repeat of a request whose reply was lost.
            self._live.changed(id)
            if (block in zones.vpcs(self._live.need(id))) != wanted:
                raise
        else:
            await self._client.wait(reply["ChangeInfo"], limit)

    async def _set_recovery(self, id: str, enabled: bool, limit: float) -> None:
        purpose = f"change accelerated recovery for zone {id}"
        self._client.call(
            "update_hosted_zone_features", purpose, HostedZoneId=id, EnableAcceleratedRecovery=enabled
        )
        deadline = time.monotonic() + limit
        while True:
            hosted = self._client.call("get_hosted_zone", purpose, Id=id)["HostedZone"]
            status = hosted.get("Features", {}).get("AcceleratedRecoveryStatus", "DISABLED")
            if status == ("ENABLED" if enabled else "DISABLED"):
                return
            if status.endswith("FAILED") or time.monotonic() > deadline:
                raise Error("AWS request failed", f"Could not {purpose}: it is {status}.")
            _log.info("Waiting for accelerated recovery", status=status)
            with waiting_for("accelerated recovery", patience=0):
                await sleep(5)

    async def _delete(self, value: Object, journal_key: Any, limit: float, journal: Journal) -> None:
        zone = self._live.find(value["id"])
        if zone is None:
            return
        entry = ZoneDeletionEntry(uuid.uuid4().hex, zone.id, zone.name, (), journal_key)
        if value["force_destroy"]:
            # One may have come since the plan, and Route 53 would say so only when the records are gone.
            if zone.count > 2 and read_protections(self._client, zone.id):
                raise Error(
                    "The zone has protections",
                    "It cannot be deleted, so it was not emptied. Plan again to see the protections.",
                )
            self._empty(zone, lambda sets: _for_history(journal, entry._replace(sets=sets)))
            await self._stop_signing(zone, limit)
        else:
            _for_history(journal, entry)
        if value["enable_accelerated_recovery"]:
            await self._set_recovery(zone.id, False, limit)
        try:
            reply = self._client.call("delete_hosted_zone", f"delete zone {zone.id}", 2, Id=zone.id)
        except Refused as refusal:
            if refusal.code != "NoSuchHostedZone":
                raise
        else:
            _for_history(journal, ResultEntry(entry.token, sent=True, change_id=reply["ChangeInfo"]["Id"]))
            await self._client.wait(reply["ChangeInfo"], limit)
        finally:
            self._live.changed(zone.id)

    def _empty(self, zone: LiveZone, note: Callable[[list[RecordSet]], str]) -> None:
        """`note` hears of the sets that are about to go, and gives the run's id."""
        attempts = self._client.attempts()
        with zone.writing:
            while True:
                zone.reload(())
                sets = [rrset for rrset in zone.everything() if not is_apex_ns_or_soa(rrset, zone.name)]
                units = batching.ordered([[batching.Edit(rrset.key, (rrset,), None)] for rrset in sets])
                run = note(sets)
                try:
                    for batch in batching.pack(units, lambda unit: unit):
                        self._client.change(zone.id, batching.steps(e for unit in batch for e in unit), run)
                    return
                except Error as error:
                    lasting = isinstance(error, Refused) and error.code != "InvalidChangeBatch"
                    if lasting or not next(attempts, False):
                        raise

    async def _stop_signing(self, zone: LiveZone, limit: float) -> None:
        if zone.private:
            return
        purpose = f"turn off DNSSEC for zone {zone.id}"
        status = self._client.call("get_dnssec", purpose, HostedZoneId=zone.id)["Status"]
        if status.get("ServeSignature") == "SIGNING":
            reply = self._client.call("disable_hosted_zone_dnssec", purpose, HostedZoneId=zone.id)
            await self._client.wait(reply["ChangeInfo"], limit)


def _for_history(journal: Journal, entry: Entry) -> str:
    """Recovery does not need the entry, so a policy that forbids it must not stop the delete."""
    try:
        return journal(entry)
    except Conflict:
        raise
    except Error as error:
        _log.warn("The history lacks a deleted zone", cause=error.diagnostics[0].title)
        return ""


def _vpc(block: Object) -> dict[str, str]:
    return {"VPCId": block["vpc_id"], "VPCRegion": block["vpc_region"]}
