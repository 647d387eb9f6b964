"""Which hosted zones can be made, used and deleted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.values.model import Object
from trueup.values.text import one_line

_OTHER_ZONE = 'resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n'

UNKNOWN_ZONE = Rule(
    "unknown-zone",
    "error",
    "No such hosted zone",
    "The account has no zone with this id. Lower the grade to plan with a placeholder id, which cannot be "
    "applied.",
    Example([record("www", "A", IP, zone_id="ZPLACEHOLDER")]),
    "Route 53 has just answered `NoSuchHostedZone`.",
    needs="zone",
)
INVALID_ZONE = Rule(
    "invalid-zone",
    "error",
    "Invalid hosted zone",
    "A zone needs a valid name, a comment and tags within their limits, and no delegation set if private.",
    Example(blocks='resource "aws_route53_zone" "other" {\n  name = "example..org"\n}\n'),
    "The API's model gives the limits and the error `InvalidDomainName`. The AWS provider refuses a "
    "delegation set beside `vpc`.",
    needs="record",
)
PRIVATE_RECOVERY = Rule(
    "private-recovery",
    "warning",
    "Accelerated recovery is for public zones",
    "AWS documents it for public zones only, so Route 53 may refuse it for a private one.",
    Example(
        blocks='resource "aws_route53_zone" "other" {\n  name                        = "example.org"\n'
        '  enable_accelerated_recovery = true\n  vpc {\n    vpc_id = "vpc-0123456789abcdef0"\n  }\n}\n'
    ),
    needs="record",
)
ZONE_CONFLICT = Rule(
    "zone-conflict",
    "error",
    "The zones conflict",
    "Zones of one name cannot share a VPC or a delegation set, and nor can a zone and its child share a set.",
    Example(
        blocks='resource "aws_route53_zone" "twin" {\n  count = 2\n  name  = "example.org"\n'
        '  vpc {\n    vpc_id = "vpc-0123456789abcdef0"\n  }\n}\n'
    ),
    "The API's model gives the errors `ConflictingDomainExists` and `DelegationSetNotAvailable` for these.",
)
ZONE_NOT_EMPTY = Rule(
    "zone-not-empty",
    "error",
    "A zone with records cannot be deleted",
    "A zone can be deleted once it has only its NS and SOA, or with `force_destroy`.",
    Example(
        blocks="removed {\n  from = aws_route53_record.kept\n  lifecycle {\n    destroy = false\n  }\n}\n",
        applied_blocks=_OTHER_ZONE + '\nresource "aws_route53_record" "kept" {\n'
        '  zone_id = aws_route53_zone.other.zone_id\n  name    = "www"\n  type    = "A"\n'
        '  ttl     = 300\n  records = ["192.0.2.1"]\n}\n',
    ),
    "The API's model gives the error `HostedZoneNotEmpty` for this.",
)
LINKED_ZONE = Rule(
    "linked-zone",
    "error",
    "Another service manages the zone",
    "Only the service that made a zone, such as Cloud Map, can change its records. No permission helps.",
    evidence='Route 53 answers `AccessDenied`: "can only be managed through servicediscovery.amazonaws.com" '
    "(amazon-archives/service-discovery-ecs-dns#44).",
    needs="zone",
)

MAX_TAGS = 50


def check_arguments(config: Object) -> Iterator[Finding]:
    def invalid(argument: str, detail: str) -> Finding:
        return INVALID_ZONE.finding(detail, argument)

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
        yield PRIVATE_RECOVERY.finding("Remove it, or `vpc`.", "enable_accelerated_recovery")
    if isinstance(tags := config["tags"], dict):
        long = any(not 0 < len(k) <= 128 or (isinstance(v, str) and len(v) > 256) for k, v in tags.items())
        if long or len(tags) > MAX_TAGS:
            yield invalid(
                "tags", f"A zone takes {MAX_TAGS} tags, with keys of 1 to 128 characters and values to 256."
            )


def unknown(zone_id: str) -> Finding:
    detail = f'This account has no hosted zone with the id "{zone_id}". Check the id and the credentials.'
    return UNKNOWN_ZONE.finding(detail, "zone_id")


def linked(service: Mapping[str, str]) -> Finding:
    """`service` is a zone's `LinkedService`."""
    owner = service.get("ServicePrincipal", "another service")
    if description := service.get("Description"):
        owner += f" ({description})"
    return LINKED_ZONE.finding(
        f"The zone belongs to {one_line(owner)}, and Route 53 lets no one else change its records.\n"
        "Make the change through that service, or use another zone.",
        "zone_id",
    )


def check_shared(argument: str, name: str, other_name: str, other: str) -> Iterator[Finding]:
    """For two zones that have the same VPC or delegation set in `argument`."""
    is_nested = names.within(name, other_name) or names.within(other_name, name)
    if name == other_name or (is_nested and argument != "vpc"):
        shared = "a VPC" if argument == "vpc" else "a delegation set"
        detail = f"{names.to_text(name)} cannot share {shared} with {names.to_text(other_name)}, of {other}."
        yield ZONE_CONFLICT.finding(detail, argument)


def check_empty(name: str, left: Sequence[RecordSet]) -> Iterator[Finding]:
    """`left` are the sets that a zone would still have when it is deleted, but for its NS and SOA."""
    if left:
        listed = ", ".join(map(str, left[:5])) + (f" and {len(left) - 5} more" if len(left) > 5 else "")
        yield ZONE_NOT_EMPTY.finding(
            f"{names.to_text(name)} would still hold {listed}.\n"
            "Delete those records, or apply force_destroy = true to the zone first."
        )
