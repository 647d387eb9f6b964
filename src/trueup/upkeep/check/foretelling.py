"""What Terraform will get wrong when it applies a plan that trueup would apply well."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from trueup.aws.ec2.effects import ADDRESS, INSTANCE, effects
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet, is_apex_ns_or_soa
from trueup.aws.route53.resources.record_values import is_placed, to_set
from trueup.aws.route53.review.claims import target_zone, zone_key, zone_name, zones_of
from trueup.aws.route53.rules.table import terraform as rules
from trueup.aws.route53.rules.table.zones import RECORD_EXISTS
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.providers.changes import Action, Change, PlanView
from trueup.upkeep.check.terraform_plan import TerraformPlan
from trueup.values.model import Object, Value
from trueup.values.ops import find, is_known, origins

Findings: TypeAlias = Iterator[tuple[Address, Diagnostic]]
_WORDS = re.compile(r"[\w.-]+").findall


class Foreteller:
    def __init__(self, plan: TerraformPlan, views: list[PlanView], zone_names: Mapping[str, str]) -> None:
        """There is a view for each provider configuration. `zone_names` is by id."""
        self._plan, self._views = plan, views
        self._by_address = {change.address: change for change in plan.changes}
        self._records = [c for c in plan.changes if (c.address.mode, c.address.type) == ("managed", RECORD)]
        self._zones = zones_of(views[0])
        self._zone_names = {key: zone_name(key, zone) for key, zone in self._zones.items()} | dict(zone_names)

    def findings(self) -> Findings:
        yield from self._stale_addresses()
        yield from self._empty_addresses()
        yield from self._apex_records()
        yield from self._dark_names()

    def _set(self, value: Object, key: str) -> RecordSet:
        return to_set(value, self._zone_names.get(key) or names.ROOT)

    def _instances_read(self, record: Change) -> Iterator[Change]:
        for address, attribute in self._plan.sources(record.address, "records"):
            if address.type == INSTANCE and attribute in (None, *ADDRESS):
                yield self._by_address[address]

    def _stale_addresses(self) -> Findings:
        elastic = {
            c.before["public_ip"] for c in self._plan.changes if c.address.type == "aws_eip" and c.before
        }
        for writer, instance, reason in self._moved():
            old = {instance.before.get(name) for name in ADDRESS} - {None, ""} if instance.before else set()
            is_elastic = not old.isdisjoint(elastic)
            if is_elastic and writer.type != "aws_eip" and writer.type != "aws_eip_association":
                continue  # an Elastic IP stays through a stop
            for record in (
                record for record in self._records if record.after and record.action is not Action.FORGET
            ):
                assert record.after is not None
                values = record.after["records"]
                has_old = any(old.intersection(_WORDS(text.rstrip("."))) for text in find(values, str))
                waits = any(
                    o.address == str(instance.address) and o.attribute in ADDRESS for o in origins(values)
                )
                # What waits for the instance gets its address as it is before any later writer runs.
                is_early = waits and writer != instance.address and instance.address.mode == "managed"
                if is_early or (has_old and (not is_elastic or instance in self._instances_read(record))):
                    yield record.address, _stale(writer, instance, reason)

    def _moved(self) -> Iterator[tuple[Address, Change, str]]:
        instances = [change for change in self._plan.changes if change.address.type == INSTANCE]
        for writer, effect in (found for view in self._views for found in effects(view)):
            named = {origin.address for origin in origins(effect.target_id)}
            for instance in instances:
                id = instance.before and instance.before.get("id")
                if str(instance.address) in named or (id and id == effect.target_id):
                    yield writer, instance, effect.reason

    def _empty_addresses(self) -> Findings:
        for record in (record for record in self._records if record.writes and record.after):
            assert record.after is not None
            if any(re.search(r"^$|ip4:(\s|$)", text) for text in find(record.after["records"], str)):
                for instance in self._instances_read(record):
                    if instance.after and instance.after.get("public_ip") == "":
                        detail = (
                            f"{instance.address} is {instance.after.get('instance_state')}, and has no "
                            "public address. The apply will fail at this record, or publish a broken value.\n"
                            "Start the instance first, attach an Elastic IP and read that, or give a "
                            "fallback with coalesce()."
                        )
                        yield record.address, rules.EMPTY_ADDRESS.broken(detail, "records")

    def _apex_records(self) -> Findings:
        for record in self._records:
            key = zone_key(target_zone(record)) if record.after and is_placed(record.after) else ""
            zone, name = self._zones.get(key), self._zone_names.get(key)
            if not (record.after and zone and name and is_apex_ns_or_soa(self._set(record.after, key), name)):
                continue
            if record.action is Action.CREATE and not record.after["allow_overwrite"]:
                detail = (
                    f"Every zone has an {record.after['type']} record at its apex, so Terraform's create "
                    "will be refused.\nSet allow_overwrite = true."
                )
                yield record.address, RECORD_EXISTS.broken(detail, "name")
            if record.after["type"] == "NS" and zone.after and _differ(record.after["records"], zone):
                yield from self._stale_delegations(record, zone)

    def _stale_delegations(self, apex: Change, zone: Change) -> Findings:
        for reader in self._plan.changes:
            is_ns = reader.address.type == RECORD and reader.after and reader.after["type"] == "NS"
            delegates = is_ns or reader.address.type.startswith("aws_route53domains_")
            is_touched = reader is not apex and (reader.writes or apex.writes)
            if (
                delegates
                and is_touched
                and (zone.address, "name_servers") in self._plan.sources(reader.address)
            ):
                detail = (
                    f"{apex.address} sets the zone's own servers, but {zone.address}.name_servers stays the "
                    f"four that AWS assigned.\nRead {apex.address}.records instead."
                )
                yield reader.address, rules.STALE_NAME_SERVERS.broken(detail, "records")

    def _dark_names(self) -> Findings:
        going = defaultdict(list)
        for record in self._records:
            if record.deletes and record.before:
                old = self._set(record.before, key := zone_key(record.before["zone_id"]))
                going[key, old.name].append((record, old))
        for record in self._records:
            if record.action in (Action.CREATE, Action.REPLACE) and record.after and is_placed(record.after):
                new = self._set(record.after, key := zone_key(target_zone(record)))
                for other, old in going.get((key, new.name), ()):
                    clash = old.key == new.key or (old.type == new.type and old.policy != new.policy)
                    if clash or (old.type != new.type and "CNAME" in (old.type, new.type)):
                        yield record.address, rules.DARK_NAME.broken(_gap(record, other, old, new), "name")


def _differ(records: Value, zone: Change) -> bool:
    """Whether an apex NS record names other servers than the zone was assigned."""
    assert zone.after is not None
    assigned = zone.after["name_servers"]
    if is_known(records) and is_known(assigned):
        return set(map(names.canonical, records)) != set(map(names.canonical, assigned))
    return is_known(records) or not any(origin.attribute == "name_servers" for origin in origins(records))


def _stale(writer: Address, instance: Change, reason: str) -> Diagnostic:
    fix = (
        f"Read {writer}.public_ip instead"
        if writer.type.startswith("aws_eip")
        else ("Attach an Elastic IP and read that")
    )
    detail = (
        f"{reason}, which moves the public address of {instance.address}. The record keeps the one from "
        f"before, which AWS may give to someone else.\n{fix}, or apply a second time straight after."
    )
    return rules.STALE_ADDRESS.broken(detail, "records")


def _gap(record: Change, other: Change, old: RecordSet, new: RecordSet) -> str:
    if other is not record:
        same_set = f"Add a moved block from {other.address} to {record.address}."
        return (
            f"It deletes {old} and creates {new} in no fixed order. The name has no answer in between, or "
            "the create is refused, or the delete takes the new record.\n"
            + (same_set if old.type == new.type else "Change it by hand in one batch, then import it.")
        )
    if record.create_before_destroy:
        return (
            f"It creates {new} while {old} is there. The create is refused, or the delete takes the new "
            "record.\nRemove create_before_destroy, and apply at a quiet time."
        )
    return (
        f"It deletes {old}, waits until that is published, and only then creates {new}.\n"
        "Lower the zone's negative TTL first, or change it by hand in one batch and import it."
    )
