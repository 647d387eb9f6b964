"""Record sets on the wire. Listings are parsed here, as botocore takes ten times as long over them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from trueup.aws.route53.api import unknown_elements
from trueup.dns import names
from trueup.dns.recordset import Alias, RecordKey, RecordSet

_NAMESPACE = b' xmlns="https://route53.amazonaws.com/doc/2013-04-01/"'
_SINGLE = {"failover": "Failover", "latency": "Region", "weighted": "Weight"}
_COMPOUND = {
    "cidr": ("CidrRoutingConfig", ("CollectionId", "LocationName")),
    "geolocation": ("GeoLocation", ("ContinentCode", "CountryCode", "SubdivisionCode")),
    "geoproximity": (
        "GeoProximityLocation",
        ("AWSRegion", "LocalZoneGroup", "Bias", "Latitude", "Longitude"),
    ),
}
_KNOWN = frozenset(
    (
        *("ResourceRecordSets", "ResourceRecordSet", "Name", "Type", "SetIdentifier", "TTL"),
        *("ResourceRecords", "ResourceRecord", "Value"),
        *("AliasTarget", "DNSName", "HostedZoneId", "EvaluateTargetHealth"),
        *("HealthCheckId", "TrafficPolicyInstanceId", "MultiValueAnswer", "Coordinates"),
        *_SINGLE.values(),
        *(name for tag, parts in _COMPOUND.values() for name in (tag, *parts)),
    )
)


class Page(NamedTuple):
    sets: list[RecordSet]
    next: RecordKey | None  # where the next page starts, if there is one


def parse_page(body: bytes) -> Page:
    """Raises `SyntaxError` or `ValueError` for a reply that is not a listing."""
    root = fromstring(body.replace(_NAMESPACE, b"", 1))
    listed = root.find("ResourceRecordSets")
    if listed is None or root.find("IsTruncated") is None:
        raise ValueError("it is not a listing of record sets")
    sets = [_parse_set(element) for element in listed]
    if not _is_known(listed):
        sets = [
            rrset if _is_known(element) else _with_unknown(rrset, element)
            for rrset, element in zip(sets, listed, strict=True)
        ]
    if root.findtext("IsTruncated") != "true":
        return Page(sets, None)
    name, type, set_id = (root.findtext(f"NextRecord{part}", "") for part in ("Name", "Type", "Identifier"))
    if not name:
        raise ValueError("it does not say where the next page starts")
    return Page(sets, (names.canonical(name), type, set_id))


class PastChange(NamedTuple):
    """An entry of a zone's change history."""

    id: str  # of its batch, without the prefix
    time: datetime
    who: str
    action: str
    rrset: RecordSet


def parse_changes(body: bytes) -> tuple[list[PastChange], str]:
    """With the token of the next page, if there is one."""
    root = fromstring(body.replace(_NAMESPACE, b"", 1))
    changes = [
        PastChange(
            entry.findtext("ChangeId", "").rpartition("/")[2],
            datetime.fromisoformat(entry.findtext("SubmittedAt", "")).astimezone(UTC),
            entry.findtext("SubmittedBy", ""),
            entry.findtext("Action", ""),
            _parse_set(element),
        )
        for entry in root.iter("ResourceRecordSetChange")
        for element in entry.findall("ResourceRecordSet")
    ]
    return changes, root.findtext("NextToken", "")


def _is_known(element: Element) -> bool:
    return _KNOWN.issuperset(map(attrgetter("tag"), element.iter()))


def _with_unknown(rrset: RecordSet, element: Element) -> RecordSet:
    values = element.iterfind(
        "ResourceRecords/ResourceRecord/Value"
    )  # an unknown element may have a Value too
    return rrset._replace(
        values=tuple(value.text or "" for value in values), verbatim=unknown_elements.outline(element, _KNOWN)
    )


def with_verbatim(body: bytes, texts: Iterable[str]) -> bytes:
    """A change request, with the unknown elements of each of its sets. `texts` has the `verbatim` of each."""
    rest = iter(texts)

    def complete(sent: re.Match[bytes]) -> bytes:
        text = next(rest)
        return unknown_elements.put_back(sent[0], text, _KNOWN) if text else sent[0]

    return re.sub(rb"(?s)<ResourceRecordSet>.*?</ResourceRecordSet>", complete, body)


def _parse_set(element: Element) -> RecordSet:
    read = element.findtext
    ttl, target = read("TTL"), element.find("AliasTarget")
    alias = None
    if target is not None:
        alias = Alias(
            names.canonical(target.findtext("DNSName", "")),
            target.findtext("HostedZoneId", ""),
            target.findtext("EvaluateTargetHealth") == "true",
        )
    set_id = read("SetIdentifier", "")
    policy, routing = _parse_routing(element) if set_id else ("", ())
    return RecordSet(
        names.canonical(read("Name", "")),
        read("Type", ""),
        set_id,
        int(ttl) if ttl else None,
        tuple([value.text or "" for value in element.iter("Value")]),
        alias,
        policy,
        routing,
        read("HealthCheckId", ""),
        read("TrafficPolicyInstanceId", ""),
    )


def _parse_routing(element: Element) -> tuple[str, tuple[Any, ...]]:
    for policy, tag in _SINGLE.items():
        if argument := element.findtext(tag):
            return policy, (int(argument) if policy == "weighted" else argument,)
    for policy, (tag, parts) in _COMPOUND.items():
        if (inner := element.find(tag)) is not None:
            texts = {part: inner.findtext(f".//{part}", "") for part in parts}
            return policy, tuple(int(text or 0) if part == "Bias" else text for part, text in texts.items())
    return "multivalue" if element.findtext("MultiValueAnswer") == "true" else "", ()


def to_request(rrset: RecordSet) -> dict[str, Any]:
    """In boto3's shape."""
    shape: dict[str, Any] = {"Name": rrset.name, "Type": rrset.type}
    if rrset.alias:
        shape["AliasTarget"] = dict(
            zip(("DNSName", "HostedZoneId", "EvaluateTargetHealth"), rrset.alias, strict=True)
        )
    else:
        shape |= {} if rrset.ttl is None else {"TTL": rrset.ttl}
        shape["ResourceRecords"] = [{"Value": value} for value in rrset.values]
    if rrset.set_id:
        shape["SetIdentifier"] = rrset.set_id
    if rrset.health_check:
        shape["HealthCheckId"] = rrset.health_check
    if rrset.traffic_policy:
        shape["TrafficPolicyInstanceId"] = rrset.traffic_policy
    if rrset.policy == "multivalue":
        shape["MultiValueAnswer"] = True
    elif rrset.policy in _SINGLE:
        shape[_SINGLE[rrset.policy]] = rrset.routing[0]
    elif rrset.policy:
        tag, parts = _COMPOUND[rrset.policy]
        inner = shape[tag] = {
            part: item for part, item in zip(parts, rrset.routing, strict=True) if item != ""
        }
        if "Latitude" in inner:
            inner["Coordinates"] = {part: inner.pop(part) for part in ("Latitude", "Longitude")}
    return shape
