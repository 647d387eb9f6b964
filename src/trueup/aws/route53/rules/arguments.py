"""Whether the arguments of a record resource make a record. Unknown values pass."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.spelling import bare_id
from trueup.diagnostics import Diagnostic, did_you_mean
from trueup.dns import names, rdata, txt
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Finding, Rule
from trueup.durations import nanoseconds
from trueup.values.model import Object, Unknown, Value

INVALID_TYPE = Rule(
    "invalid-type",
    "error",
    "Invalid record type",
    "Route 53 has 17 record types, written in capitals.",
    Example([record("www", "ALIAS", "host.example.net")]),
    "The API's model lists the types, and the AWS provider refuses any other.",
    fixed=True,
    needs="record",
)
INCOMPLETE_RECORD = Rule(
    "incomplete-record",
    "error",
    "The record has no value",
    "A record has a zone, and either values with a TTL or an alias with a target.",
    Example([record("www", "A", IP, ttl=None)]),
    'Route 53 answers "Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]" '
    "(hashicorp/terraform-provider-aws#36411).",
    fixed=True,
    needs="record",
)
OUT_OF_RANGE = Rule(
    "out-of-range",
    "error",
    "Invalid number",
    "A TTL, a weight and a bias are whole numbers, each within its range.",
    Example([record("www", "A", IP, **routed("a", "weighted", weight=256))]),
    "The API's model gives the ranges.",
    fixed=True,
    needs="record",
)
UNSUPPORTED_FOR_TYPE = Rule(
    "unsupported-for-type",
    "warning",
    "AWS does not document this for the type",
    "AWS lists no alias for NS and SOA, and no routing policy for NS, SOA and DS. Route 53 may refuse them.",
    Example([record("sub", "NS", "ns.example.net", **routed("a", "weighted", weight=1))]),
    needs="record",
)
LONG_TEXT = Rule(
    "long-text",
    "warning",
    "A long text value is split",
    "A DNS string holds 255 bytes. trueup splits a longer one, and Terraform fails on it.",
    Example([record("proof", "TXT", "x" * 256)]),
    needs="record",
)
ZONE_NAME_ADDED = Rule(
    "zone-name-added",
    "warning",
    "The zone's name is added to this name",
    "Unlike in a zone file, `@` is not the apex, and a final dot does not make a name complete.",
    Example([record("@", "A", IP)]),
    needs="zone",
)

MAX_TTL = 2**31 - 1


def invalid_type(type: Value) -> Finding | None:
    if not isinstance(type, str) or type in rdata.TYPES:
        return None
    hint = did_you_mean(type.upper(), rdata.TYPES)
    if type.upper() in ("ALIAS", "ANAME"):
        hint = " For an alias, use type A or AAAA with an alias block."
    return INVALID_TYPE.finding(f"Route 53 has these types: {', '.join(rdata.TYPES)}.{hint}", "type")


def check_complete(config: Object) -> Iterator[Finding]:
    if config["zone_id"] == "":
        yield INCOMPLETE_RECORD.finding("It must not be empty.", "zone_id", title="Invalid zone_id")
    alias, records, ttl = is_given(config["alias"]), is_given(config["records"]), is_given(config["ttl"])
    if alias and (records or ttl):
        yield INCOMPLETE_RECORD.finding(
            "An alias answers with its target's. Remove `records` and `ttl`, or the alias block.",
            "records" if records else "ttl",
            title="An alias has no values or TTL",
        )
    elif alias is False and records is False:
        yield INCOMPLETE_RECORD.finding("Give `records` a value, or add an alias block.", "records")
    elif (records or alias is False) and ttl is False:  # with no alias, unknown `records` need it too
        detail = "A record with `records` needs `ttl`."
        yield INCOMPLETE_RECORD.finding(detail, "ttl", title="The record has no TTL")
    yield from check_range(config["ttl"], 0, MAX_TTL, "ttl")


def check_alias(config: Object) -> Iterator[Finding]:
    def invalid(detail: str, argument: str) -> Finding:
        return INCOMPLETE_RECORD.finding(detail, "alias", 0, argument, title="Invalid alias")

    if not (block := block_of(config, "alias")):
        return
    if config["type"] in ("NS", "SOA"):
        yield UNSUPPORTED_FOR_TYPE.finding(f"An {config['type']} record cannot be an alias.", "alias")
    if type(target := block["name"]) is str:
        fault = names.fault(names.canonical(target)) if target else "is empty"
        if fault:
            yield invalid(f"The target's name {fault}.", "name")
    if isinstance(block["zone_id"], str) and not 0 < len(bare_id(block["zone_id"])) <= 32:
        yield invalid("zone_id must be the id of the target's hosted zone.", "zone_id")


def long_text() -> Finding:
    return LONG_TEXT.finding(
        f"A DNS string holds {txt.LONGEST} bytes, so trueup sends this value as several. Terraform "
        'cannot do so: for both to work, write \\"\\" at each place where it may be split.',
        "records",
    )


def check_zone_name_added(written: str, name: str) -> Iterator[Finding]:
    """Names that zone files read otherwise."""
    if written == "@" or (written.endswith(".") and "." in written[:-1] and names.canonical(written) != name):
        way_out = "Use the zone that it belongs to, or drop the final dot if you mean this."
        if written == "@":
            way_out = 'For the apex, write name = "".'
        detail = f"The record will be {names.to_text(name)}, as in Terraform. {way_out}"
        yield ZONE_NAME_ADDED.finding(detail, "name")


def check_timeouts(config: Object) -> Iterator[Diagnostic]:
    if not isinstance(config["timeouts"], dict):
        return
    for name, duration in config["timeouts"].items():
        if isinstance(duration, str) and nanoseconds(duration) is None:
            yield Diagnostic("Invalid timeout", 'Write a duration such as "30m".', path=("timeouts", name))


def check_range(value: Value, low: int, high: int, *path: str | int) -> Iterator[Finding]:
    if is_given(value) and not (isinstance(value, int) and low <= value <= high):
        detail = f"It must be a whole number from {low} to {high}."
        yield OUT_OF_RANGE.finding(detail, *path, title=f"Invalid {path[-1]}")


def is_given(value: Value) -> bool | None:
    """None if only apply can tell."""
    return None if isinstance(value, Unknown) else value is not None and value not in ("", ())


def block_of(config: Object, name: str) -> Object | None:
    blocks = config[name]
    return blocks[0] if isinstance(blocks, tuple) and blocks and isinstance(blocks[0], Object) else None
