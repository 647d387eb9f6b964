"""A record set that BIND's syntax cannot hold, as a comment: a version, then a record's arguments as JSON."""

from __future__ import annotations

import json
import re

from trueup.aws.route53.resources.record_values import arguments, to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.spelling import bare_id
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.zonefile.texts import check_decoded
from trueup.values.convert import ConversionError
from trueup.values.json import from_json

VERSION = 1
THIS_ZONE = "@"  # as an alias's zone, which has another id wherever the file is read
_COMMENT = re.compile(r"\s*trueup ([0-9]+) (\{.*)", re.DOTALL)


def to_comment(rrset: RecordSet, zone_id: str) -> str:
    if rrset.alias and bare_id(rrset.alias.zone_id) == zone_id:
        rrset = rrset._replace(alias=rrset.alias._replace(zone_id=THIS_ZONE))
    data = {"name": names.to_text(rrset.name), **{k: v for k, v in arguments(rrset).items() if v}}
    return f"; trueup {VERSION} {json.dumps(data if rrset.alias else data | {'ttl': rrset.ttl})}"


def from_comment(text: str) -> RecordSet | None:
    """`text` follows the semicolon. None for any other comment. Raises `ValueError` with the fault."""
    if not (match := _COMMENT.fullmatch(text)):
        return None
    if match[1] != str(VERSION):
        raise ValueError("A newer trueup wrote this comment. Upgrade.")
    check_decoded(text)
    try:
        data = json.loads(match[2])
        if unknown := data.keys() - {"name", *arguments(RecordSet(".", ""))}:
            raise ValueError(f"a record has no {min(unknown)}")
        value = from_json(data, RECORD_SCHEMA.type)
        if not (value["name"] and value["type"] and (value["alias"] or value["ttl"] is not None)):
            raise ValueError("it needs a name, a type, and a ttl or an alias")
        return to_set(value, ".")
    except (ValueError, ConversionError, RecursionError) as error:
        raise ValueError(f"This comment does not describe a record: {error}.") from None
