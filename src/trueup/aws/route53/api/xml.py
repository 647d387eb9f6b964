"""Record sets on the wire. Listings are parsed here, as botocore takes ten times as long over them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import Alias, RecordKey, RecordSet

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
            found if _is_known(element) else found._replace(verbatim=tostring(element, "unicode"))
            for found, element in zip(sets, listed, strict=True)
        ]
    if root.findtext("IsTruncated") != "true":
        return Page(sets, None)
    name, type, set_id = (root.findtext(f"NextRecord{part}", "") for part in ("Name", "Type", "Identifier"))
    if not name:
        raise ValueError("it does not say where the next page starts")
    return Page(sets, (names.canonical(name), type, set_id))


def _is_known(element: Element) -> bool:
    return _KNOWN.issuperset(map(attrgetter("tag"), element.iter()))


def with_verbatim(body: bytes, texts: Iterable[str]) -> bytes:
    """A change request, with each of its sets replaced by the text for it, if there is one."""
    rest = iter(texts)
    return re.sub(
        rb"(?s)<ResourceRecordSet>.*?</ResourceRecordSet>", lambda sent: next(rest).encode() or sent[0], body
    )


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
        if found := element.findtext(tag):
            return policy, (int(found) if policy == "weighted" else found,)
    for policy, (tag, parts) in _COMPOUND.items():
        if (inner := element.find(tag)) is not None:
            texts = {part: inner.findtext(f".//{part}", "") for part in parts}
            return policy, tuple(int(text or 0) if part == "Bias" else text for part, text in texts.items())
    return "multivalue" if element.findtext("MultiValueAnswer") == "true" else "", ()


def to_request(found: RecordSet) -> dict[str, Any]:
    """In boto3's shape."""
    shape: dict[str, Any] = {"Name": found.name, "Type": found.type}
    if found.alias:
        shape["AliasTarget"] = dict(
            zip(("DNSName", "HostedZoneId", "EvaluateTargetHealth"), found.alias, strict=True)
        )
    else:
        shape |= {} if found.ttl is None else {"TTL": found.ttl}
        shape["ResourceRecords"] = [{"Value": value} for value in found.values]
    if found.set_id:
        shape["SetIdentifier"] = found.set_id
    if found.health_check:
        shape["HealthCheckId"] = found.health_check
    if found.traffic_policy:
        shape["TrafficPolicyInstanceId"] = found.traffic_policy
    if found.policy == "multivalue":
        shape["MultiValueAnswer"] = True
    elif found.policy in _SINGLE:
        shape[_SINGLE[found.policy]] = found.routing[0]
    elif found.policy:
        tag, parts = _COMPOUND[found.policy]
        inner = shape[tag] = {
            part: item for part, item in zip(parts, found.routing, strict=True) if item != ""
        }
        if "Latitude" in inner:
            inner["Coordinates"] = {part: inner.pop(part) for part in ("Latitude", "Longitude")}
    return shape
