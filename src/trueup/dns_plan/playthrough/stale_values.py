"""The values that Terraform writes wrongly in any order, such as an address that has moved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from trueup.aws.ec2.effects import ADDRESS, INSTANCE, effects
from trueup.aws.route53.resources.record_values import is_placed, to_set
from trueup.aws.route53.review.claims import target_zone, zone_key, zones_of
from trueup.aws.route53.rules import ownership
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa
from trueup.dns.rules.example import Example
from trueup.dns.rules.example import record as example_record
from trueup.dns.rules.rule import Finding, Rule
from trueup.providers.changes import Action, Change, Move, PlanView
from trueup.providers.protocol import Planned
from trueup.values.model import Object, Value
from trueup.values.ops import find, is_known, origins

# Given an instance and a path in its block: the instances that may be read there, each with the attribute.
Sources: TypeAlias = Callable[..., Iterable[tuple[Address, str | None]]]
_WORDS = re.compile(r"[\w.-]+").findall

_INSTANCE = """resource "aws_instance" "web" {
  ami           = "ami-12c6146b"
  instance_type = "t3.nano"
}

resource "aws_route53_record" "web" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "web"
  type    = "A"
  ttl     = 300
  records = [aws_instance.web.public_ip]
}
"""
_ELASTIC = '\nresource "aws_eip" "web" {\n  instance = aws_instance.web.id\n}\n'
_STOPPED = """
resource "aws_ec2_instance_state" "web" {
  instance_id = aws_instance.web.id
  state       = "stopped"
}
"""
_WHITE_LABEL = """resource "aws_route53_zone" "sub" {
  name = "sub.example.com"
}

resource "aws_route53_record" "own" {
  zone_id         = aws_route53_zone.sub.zone_id
  name            = "sub.example.com"
  type            = "NS"
  ttl             = 300
  records         = ["ns.example.net"]
  allow_overwrite = true
}

resource "aws_route53_record" "delegation" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "sub"
  type    = "NS"
  ttl     = 300
  records = aws_route53_zone.sub.name_servers
}
"""

STALE_ADDRESS = Rule(
    "stale-address",
    "warning",
    "Terraform will leave the old address in this record",
    "The plan moves an instance's public address in a way that Terraform does not foresee.",
    Example(blocks=_INSTANCE + _ELASTIC, applied_blocks=_INSTANCE),
)
EMPTY_ADDRESS = Rule(
    "empty-address",
    "warning",
    "Terraform will send an empty address",
    "An instance that is not running has no public address, and Terraform takes that for a value.",
    Example(blocks=_INSTANCE + _STOPPED, applied_blocks=_INSTANCE + _STOPPED),
)
STALE_NAME_SERVERS = Rule(
    "stale-name-servers",
    "warning",
    "Terraform will delegate to other servers than the zone names",
    "In Terraform, `name_servers` is always the four that AWS assigned, whatever the zone's NS record says.",
    Example(blocks=_WHITE_LABEL),
)
RESPELLING = Rule(
    "respelling",
    "warning",
    "Terraform will send a change that changes nothing",
    "Only the spelling differs. Where Route 53 keeps its own, every later plan shows the change again.",
    Example(
        [example_record("www", "CNAME", "example.net.")],
        applied=[example_record("www", "CNAME", "example.net")],
    ),
)


def check_spelling(change: Change, planned: Planned) -> Iterator[Finding]:
    """`planned` is what the native provider makes of the same record."""
    is_same = planned.equivalent or (planned.value is change.before and change.action is Action.UPDATE)
    if is_same and set(change.sensitive_before) == set(change.sensitive_after):
        detail = "The record means the same before and after.\nSpell it as the plan's old value does."
        yield RESPELLING.finding(detail).at(change.address)


class StaleValues:
    def __init__(self, views: Sequence[PlanView], sources: Sources, change_set: ChangeSet) -> None:
        """There is a view of the plan for each provider configuration, and at least one."""
        self._views, self._sources = views, sources
        self._changes = views[0].changes
        self._by_address = {change.address: change for change in self._changes}
        self._records = [c for c in self._changes if (c.address.mode, c.address.type) == ("managed", RECORD)]
        self._zone_resources = zones_of(self._changes)
        self._zones = {zone.before.id: zone.before for zone in change_set.zones}

    def findings(self) -> Iterator[Finding]:
        yield from self._stale_addresses()
        yield from self._empty_addresses()
        yield from self._apex_records()

    def moves(self) -> list[Move]:
        return [Move(self._by_address[writer], instance, ADDRESS) for writer, instance, _ in self._moved()]

    def _set(self, value: Object, key: str) -> RecordSet:
        return to_set(value, self._zones[key].name)

    def _instances_read(self, record: Change) -> Iterator[Change]:
        for address, attribute in self._sources(record.address, "records"):
            if address.type == INSTANCE and attribute in (None, *ADDRESS):
                yield self._by_address[address]

    def _stale_addresses(self) -> Iterator[Finding]:
        elastic = {c.before["public_ip"] for c in self._changes if c.address.type == "aws_eip" and c.before}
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
                    yield _stale(writer, instance, reason).at(record.address)

    def _moved(self) -> Iterator[tuple[Address, Change, str]]:
        instances = [change for change in self._changes if change.address.type == INSTANCE]
        for writer, effect in (pair for view in self._views for pair in effects(view)):
            named = {origin.address for origin in origins(effect.target_id)}
            for instance in instances:
                id = instance.before and instance.before.get("id")
                if str(instance.address) in named or (id and id == effect.target_id):
                    yield writer, instance, effect.reason

    def _empty_addresses(self) -> Iterator[Finding]:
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
                        yield EMPTY_ADDRESS.finding(detail, "records").at(record.address)

    def _apex_records(self) -> Iterator[Finding]:
        for record in self._records:
            key = zone_key(target_zone(record)) if record.after and is_placed(record.after) else ""
            zone = self._zone_resources.get(key)
            if not (
                record.after
                and zone
                and is_apex_ns_or_soa(self._set(record.after, key), self._zones[key].name)
            ):
                continue
            if record.action is Action.CREATE and not record.after["allow_overwrite"]:
                detail = (
                    f"Every zone has an {record.after['type']} record at its apex, so Terraform's create "
                    "will be refused.\nSet allow_overwrite = true."
                )
                yield ownership.RECORD_EXISTS.finding(detail, "name").at(record.address)
            if record.after["type"] == "NS" and zone.after and _differ(record.after["records"], zone):
                yield from self._stale_delegations(record, zone)

    def _stale_delegations(self, apex: Change, zone: Change) -> Iterator[Finding]:
        for reader in self._changes:
            is_ns = reader.address.type == RECORD and reader.after and reader.after["type"] == "NS"
            delegates = is_ns or reader.address.type.startswith("aws_route53domains_")
            is_touched = reader is not apex and (reader.writes or apex.writes)
            if delegates and is_touched and (zone.address, "name_servers") in self._sources(reader.address):
                detail = (
                    f"{apex.address} sets the zone's own servers, but {zone.address}.name_servers stays the "
                    f"four that AWS assigned.\nRead {apex.address}.records instead."
                )
                yield STALE_NAME_SERVERS.finding(detail, "records").at(reader.address)


def _differ(records: Value, zone: Change) -> bool:
    """Whether an apex NS record names other servers than the zone was assigned."""
    assert zone.after is not None
    assigned = zone.after["name_servers"]
    if is_known(records) and is_known(assigned):
        return set(map(names.canonical, records)) != set(map(names.canonical, assigned))
    return is_known(records) or not any(origin.attribute == "name_servers" for origin in origins(records))


def _stale(writer: Address, instance: Change, reason: str) -> Finding:
    fix = (
        f"Read {writer}.public_ip instead"
        if writer.type.startswith("aws_eip")
        else ("Attach an Elastic IP and read that")
    )
    detail = (
        f"{reason}, which moves the public address of {instance.address}. The record keeps the one from "
        f"before, which AWS may give to someone else.\n{fix}, or apply a second time straight after."
    )
    return STALE_ADDRESS.finding(detail, "records")
