"""The types that trueup serves itself. Importing this costs nothing."""

from __future__ import annotations

from trueup.config.addresses import Mode

ZONE = "aws_route53_zone"
RECORD = "aws_route53_record"
DELEGATION_SET = "aws_route53_delegation_set"
ZONES = "aws_route53_zones"
RECORDS = "aws_route53_records"

NATIVE_TYPES: frozenset[tuple[Mode, str]] = frozenset(
    {
        ("managed", ZONE),
        ("managed", RECORD),
        ("managed", DELEGATION_SET),
        ("data", ZONE),
        ("data", ZONES),
        ("data", RECORDS),
        ("data", DELEGATION_SET),
    }
)
