"""The routing policy of one record resource. Unknown values pass."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.aws.route53.rules import arguments
from trueup.aws.route53.rules.arguments import block_of, check_range, is_given
from trueup.aws.route53.spelling import BLOCKS, MULTIVALUE
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Finding, Rule
from trueup.patterns import lazy_pattern
from trueup.values.model import AbsentText, Object, Path, Unknown
from trueup.values.ops import is_known

INVALID_ROUTING = Rule(
    "invalid-routing",
    "error",
    "Invalid routing policy",
    "A routed record has one valid policy and a set identifier. A multivalue answer is no alias or CNAME.",
    Example([record("www", "A", IP, **routed("a", "geolocation", continent="EU", country="DE"))]),
    'Route 53 answers "Expected exactly one of [Weight, Region, ...]" '
    '(hashicorp/terraform-provider-aws#1668), "Cannot find location" or "Multivalue answer rrset should not '
    "be an alias rrset\". The API's model gives the forms of the arguments.",
    needs="record",
)
UNCHECKED_PRIMARY = Rule(
    "unchecked-primary",
    "error",
    "The primary record has no health check",
    "A failover PRIMARY with values needs a health check, or nothing could make it fail over.",
    Example([record("www", "A", IP, **routed("a", "failover", type="PRIMARY"))]),
    'Route 53 answers "A non-alias primary ResourceRecordSet must have an associated health check" '
    "(kubernetes-sigs/external-dns#2362).",
    needs="record",
)

_CONTINENTS = ("AF", "AN", "AS", "EU", "NA", "OC", "SA")
_REGION = lazy_pattern(r"[a-z]{2,4}(-[a-z]+)+-[0-9]+")


def check(config: Object) -> Iterator[Finding]:
    if config[MULTIVALUE] is True and block_of(config, "alias"):
        yield _invalid("A multivalue answer record cannot be an alias.", "alias")
    present = [name for name in (*BLOCKS.values(), MULTIVALUE) if config[name]]
    chosen = [name for name in present if not isinstance(config[name], Unknown)]
    set_id, type = config["set_identifier"], config["type"]
    if not chosen:
        if is_given(set_id) and not present:
            yield _invalid("set_identifier needs a routing policy. Add one, or remove it.", "set_identifier")
        return
    if len(chosen) > 1:
        yield _invalid(f"A record takes one policy, and this has {' and '.join(chosen)}.", chosen[1])
    if is_given(set_id) is False:
        yield _invalid(f"A record with {chosen[0]} needs a set_identifier.", chosen[0])
    elif isinstance(set_id, str) and len(set_id) > 128:
        yield _invalid("set_identifier holds at most 128 characters.", "set_identifier")
    if type in ("NS", "SOA", "DS") or (type == "CNAME" and MULTIVALUE in chosen):
        rule = INVALID_ROUTING if type == "CNAME" else arguments.UNSUPPORTED_FOR_TYPE
        yield rule.finding(f"A record of type {type} cannot have {chosen[0]}.", chosen[0])
    for policy, name in BLOCKS.items():
        if (block := block_of(config, name)) and is_known(block):
            yield from _policy(policy, block, (name, 0))
    yield from _primary(config)


def _primary(config: Object) -> Iterator[Finding]:
    block, check_id = block_of(config, BLOCKS["failover"]), config["health_check_id"]
    is_unchecked = is_given(check_id) is False and not isinstance(check_id, AbsentText)
    if block and block["type"] == "PRIMARY" and is_given(config["alias"]) is False and is_unchecked:
        detail = "Only an alias can be PRIMARY without one. Set health_check_id."
        yield UNCHECKED_PRIMARY.finding(detail, BLOCKS["failover"])


def _policy(policy: str, block: Object, path: Path) -> Iterator[Finding]:
    match policy:
        case "weighted":
            yield from check_range(block["weight"], 0, 255, *path, "weight")
        case "failover" if block["type"] not in ("PRIMARY", "SECONDARY"):
            yield _invalid('The type must be "PRIMARY" or "SECONDARY".', *path, "type")
        case "latency" if not _REGION.fullmatch(block["region"]):
            yield _invalid("The region must be an AWS region, such as us-east-1.", *path, "region")
        case "cidr" if not re.fullmatch(r"[0-9A-Za-z_*-]{1,16}", block["location_name"]):
            yield _invalid("A location's name has 1 to 16 letters, digits, _ or -, or is *.", *path)
        case "cidr" if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", block["collection_id"]):
            yield _invalid("collection_id must be the id of a CIDR collection.", *path, "collection_id")
        case "geolocation":
            yield from _geolocation(block, path)
        case "geoproximity":
            yield from _geoproximity(block, path)


def _geolocation(block: Object, path: Path) -> Iterator[Finding]:
    continent, country, subdivision = block["continent"], block["country"], block["subdivision"]
    if bool(continent) == bool(country):
        yield _invalid('Give either a continent or a country. The default location is country = "*".', *path)
    elif continent and continent not in _CONTINENTS:
        yield _invalid(f"The continents are {', '.join(_CONTINENTS)}.", *path, "continent")
    elif country and not re.fullmatch(r"[A-Z]{2}|\*", country):
        yield _invalid('A country is two capital letters, or "*" for the default.', *path, "country")
    elif subdivision and (country in (None, "", "*") or not re.fullmatch("[A-Z0-9]{1,3}", subdivision)):
        yield _invalid(
            'A subdivision is a code within a country, such as "WA" in "US".', *path, "subdivision"
        )


def _geoproximity(block: Object, path: Path) -> Iterator[Finding]:
    places = block["coordinates"] or ()
    if bool(block["aws_region"]) + bool(block["local_zone_group"]) + len(places) != 1:
        yield _invalid("Give exactly one of aws_region, local_zone_group and coordinates.", *path)
    if block["aws_region"] and not _REGION.fullmatch(block["aws_region"]):
        yield _invalid("aws_region must be an AWS region, such as us-east-1.", *path, "aws_region")
    yield from check_range(block["bias"], -99, 99, *path, "bias")
    for place in places:
        for name, limit in (("latitude", 90), ("longitude", 180)):
            if (
                not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[0-9]{0,2})?", place[name])
                or abs(float(place[name])) > limit
            ):
                yield _invalid(f"A {name} is from -{limit} to {limit}, with two decimals at most.", *path)


def _invalid(detail: str, *path: str | int) -> Finding:
    return INVALID_ROUTING.finding(detail, *path)
