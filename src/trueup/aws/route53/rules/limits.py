"""How much a record, a request and a zone can hold."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53 import batching
from trueup.dns import rdata
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule


def _texts(letter: str) -> list[str]:
    return [f"{number}{letter * 250}" for number in range(64)]


TOO_MANY_VALUES = Rule(
    "too-many-values",
    "error",
    "Too many values",
    "A CNAME or an SOA holds one value. Other records hold 400, of 32,000 characters in all.",
    Example([record("www", "CNAME", "a.example.net", "b.example.net")]),
    'Route 53 answers "does not contain exactly one resource record", "Cannot have more than 400 records in '
    'a RRSet" or "character limit of 32000 exceeded" (octodns/octodns#73).',
    needs="record",
)
CHANGE_TOO_LARGE = Rule(
    "change-too-large",
    "error",
    "The change is too large to be atomic",
    "What must change together goes in one request, which holds 1,000 values and 32,000 characters. "
    "The old values count too.",
    Example([record("big", "TXT", *_texts("b"))], applied=[record("big", "TXT", *_texts("a"))]),
    'Route 53 answers "Number of records limit of 1000 exceeded" (DNSControl/dnscontrol#1114) or '
    '"character limit of 32000 exceeded" (octodns/octodns#73).',
    fixed=True,
)
ZONE_QUOTA = Rule(
    "zone-quota",
    "error",
    "Too many records for the zone",
    "A zone holds 10,000 record sets, unless AWS has raised its quota.",
    Example(
        blocks='resource "aws_route53_record" "host" {\n  count   = 9999\n'
        '  zone_id = aws_route53_zone.main.zone_id\n  name    = "host${count.index}"\n  type    = "A"\n'
        '  ttl     = 300\n  records = ["192.0.2.1"]\n}\n'
    ),
    "Route 53 itself gives the zone's limit, through `GetHostedZoneLimit`.",
)

MAX_VALUES = 400
LEAST_QUOTA = 10_000  # of record sets in a zone


def check_values(type: str, values: list[str]) -> Iterator[Finding]:
    most = 1 if type in ("CNAME", "SOA") else MAX_VALUES
    characters = sum(len(rdata.sendable(type, value)) for value in values)
    if len(values) > most:
        detail = f"A record of type {type} holds at most {most}, and this has {len(values)}."
        yield TOO_MANY_VALUES.finding(detail, "records")
    elif characters > batching.MAX_CHARACTERS:
        detail = f"Route 53 takes {batching.MAX_CHARACTERS} characters at once, and these have {characters}."
        yield TOO_MANY_VALUES.finding(detail, "records", title="The values are too long")


def too_large(unit: batching.Unit) -> Finding | None:
    elements, characters = batching.size(unit)
    if batching.fits(elements, characters):
        return None
    return CHANGE_TOO_LARGE.finding(
        f"With the values that it deletes, it has {elements} values and {characters} characters. Route 53 "
        f"takes {batching.MAX_ELEMENTS} and {batching.MAX_CHARACTERS} at once.\nRemove some values first.",
        "records",
    )


def check_quota(count: int, quota: int) -> Iterator[Finding]:
    if count > quota:
        detail = f"It would hold {count} record sets, and its quota is {quota}. Ask AWS to raise that."
        yield ZONE_QUOTA.finding(detail)
