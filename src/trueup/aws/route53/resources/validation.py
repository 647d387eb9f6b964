"""What can be checked of a block of any native type without asking AWS."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from trueup.aws.route53.dns import names
from trueup.aws.route53.resources import record_rules
from trueup.aws.route53.types import RECORD, RECORDS, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.values.model import Object

MAX_TAGS = 50
LONGEST_REFERENCE = 128


def check(address: Address, config: Object) -> list[Diagnostic]:
    if address.mode == "data":
        return list(_lookup(address.type, config))
    if address.type == RECORD:
        return record_rules.check(config)
    return list(_zone(config) if address.type == ZONE else _delegation_set(config))


def _zone(config: Object) -> Iterator[Diagnostic]:
    def invalid(argument: str, detail: str) -> Diagnostic:
        return Diagnostic("Invalid hosted zone", detail, path=(argument,))

    if isinstance(config["name"], str):
        name = names.canonical(config["name"])
        fault = "is empty" if not config["name"] else names.fault(name)
        if fault or name.startswith(names.WILDCARD):
            yield invalid("name", f"The name {fault or 'cannot begin with a wildcard'}.")
    if isinstance(config["comment"], str) and len(config["comment"]) > 256:
        yield invalid("comment", "A comment holds at most 256 characters.")
    private = isinstance(config["vpc"], tuple) and bool(config["vpc"])
    if private and isinstance(config["delegation_set_id"], str) and config["delegation_set_id"]:
        yield invalid("delegation_set_id", "A private zone cannot use a delegation set. Remove it, or `vpc`.")
    if private and config["enable_accelerated_recovery"] is True:
        yield invalid("enable_accelerated_recovery", "Only a public zone can have accelerated recovery.")
    if isinstance(tags := config["tags"], dict):
        long = any(not 0 < len(k) <= 128 or (isinstance(v, str) and len(v) > 256) for k, v in tags.items())
        if long or len(tags) > MAX_TAGS:
            yield invalid(
                "tags", f"A zone takes {MAX_TAGS} tags, with keys of 1 to 128 characters and values to 256."
            )
    yield from record_rules.timeouts(config)


def _delegation_set(config: Object) -> Iterator[Diagnostic]:
    if isinstance(config["reference_name"], str) and len(config["reference_name"]) > LONGEST_REFERENCE:
        detail = f"It holds at most {LONGEST_REFERENCE} characters."
        yield Diagnostic("Invalid reference_name", detail, path=("reference_name",))


def _lookup(type: str, config: Object) -> Iterator[Diagnostic]:
    if type == ZONE and all(isinstance(config[name], str) and config[name] for name in ("name", "zone_id")):
        yield Diagnostic("Conflicting arguments", "Give name or zone_id, not both.", path=("zone_id",))
    if type == RECORDS and isinstance(config["name_regex"], str):
        try:
            name_pattern(config["name_regex"])
        except Error as error:
            yield from error.diagnostics


def name_pattern(source: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error:
        raise Error(
            "Invalid name_regex", "It is not a valid regular expression.", path=("name_regex",)
        ) from None
