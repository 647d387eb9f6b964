"""A record set, and the rules that it must meet on its own."""

import re
from itertools import pairwise
from typing import NamedTuple

from trueup.sandbox.route53 import names, service_zones, values
from trueup.sandbox.wire import AwsError, Document, escape, integer, sized, to_xml

_POLICIES = (
    "Weight",
    "Region",
    "GeoLocation",
    "Failover",
    "MultiValueAnswer",
    "CidrRoutingConfig",
    "GeoProximityLocation",
    "AZAffinity",
)
_FIELDS = frozenset(
    {"Name", "Type", "TTL", "ResourceRecords", "AliasTarget", "SetIdentifier", "HealthCheckId"}
    | {"TrafficPolicyInstanceId", *_POLICIES}
)
_CONTINENTS = ("AF", "AN", "AS", "EU", "NA", "OC", "SA")


class Alias(NamedTuple):
    zone_id: str
    name: str
    evaluate_target_health: bool


class RecordSet(NamedTuple):
    name: str
    type: str
    ttl: int | None = None
    values: tuple[str, ...] = ()
    alias: Alias | None = None
    set_id: str = ""
    policy: str = ""  # The element that holds the routing, such as "Weight"; empty when simple.
    routing: str | Document = ""
    health_check_id: str | None = None
    later_fields: Document | None = None  # Those of a later API, kept as they came.

    @property
    def key(self) -> tuple[str, str]:
        """Its identity among the sets of one name."""
        return self.type, self.set_id

    def __str__(self) -> str:
        set_id = f", set-identifier='{self.set_id}'" if self.set_id else ""
        return f"[name='{self.name}', type='{self.type}'{set_id}]"

    def matches(self, other: "RecordSet") -> bool:
        return self == other or self.comparable() == other.comparable()

    def comparable(self) -> "RecordSet":
        """Without what Route 53 ignores: the order of values, and a final dot on a name in one."""
        dot = "." if self.type in values.ENDS_IN_A_NAME else ""
        return self._replace(values=tuple(sorted(value.removesuffix(dot) for value in self.values)))

    @property
    def xml(self) -> str:
        """Written by hand where it is hot. A stored name holds nothing to escape."""
        text = f"<Name>{self.name}</Name><Type>{self.type}</Type>"
        if self.policy:
            text += to_xml({"SetIdentifier": self.set_id, self.policy: self.routing})
        if self.alias:
            keys = ("HostedZoneId", "DNSName", "EvaluateTargetHealth")
            text += to_xml({"AliasTarget": dict(zip(keys, self.alias, strict=True))})
        else:
            items = [f"<ResourceRecord><Value>{escape(v)}</Value></ResourceRecord>" for v in self.values]
            text += f"<TTL>{self.ttl}</TTL><ResourceRecords>{''.join(items)}</ResourceRecords>"
        if self.health_check_id is not None:
            text += to_xml({"HealthCheckId": self.health_check_id})
        if self.later_fields:
            text += to_xml(self.later_fields)
        return f"<ResourceRecordSet>{text}</ResourceRecordSet>"


def from_document(fields: Document) -> RecordSet:
    """Read a set as it was sent. A fault in its shape is InvalidInput; `checked` judges its content."""
    if fields["Type"] not in values.TYPES:
        raise AwsError("InvalidInput", f"Value '{fields['Type']}' at 'Type' is not a record type")
    texts = tuple(
        sized(item["Value"], "Value", 0, 4000) if item else "" for item in fields.get("ResourceRecords", ())
    )
    target = fields.get("AliasTarget")
    if ("TTL" in fields or texts) if target else ("TTL" not in fields or not texts):
        raise _invalid("Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]]", fields)
    policies = [p for p in _POLICIES if p in fields and (p, fields[p]) != ("MultiValueAnswer", "false")]
    if policies and "SetIdentifier" not in fields:
        raise _invalid("Missing field 'SetIdentifier'", fields)
    if "SetIdentifier" in fields and len(policies) != 1:
        raise _invalid(f"Expected exactly one of [{', '.join(_POLICIES)}]", fields)
    return RecordSet(
        name=fields["Name"],
        type=fields["Type"],
        ttl=None if target else integer(fields["TTL"], "TTL", 0, 2**31 - 1),
        values=texts,
        alias=_alias(target) if target else None,
        set_id=sized(fields["SetIdentifier"], "SetIdentifier", 1, 128) if policies else "",
        policy=policies[0] if policies else "",
        routing=_routing(policies[0], fields) if policies else "",
        health_check_id=fields.get("HealthCheckId"),
        later_fields={name: item for name, item in fields.items() if name not in _FIELDS} or None,
    )


def checked(record: RecordSet) -> RecordSet:
    """The set as it would be stored. Raises ValueError with the message for InvalidChangeBatch."""
    name, alias = _name(record.name), record.alias
    if alias:
        alias = alias._replace(name=_name(alias.name))
        if service_zones.is_elsewhere(alias.name, alias.zone_id):
            raise ValueError(
                f"Tried to create an alias that targets {alias.name}, type {record.type} in zone"
                f" {alias.zone_id}, but the alias target name does not lie within the target zone"
            )
    record = record._replace(name=name, alias=alias, values=tuple(_value(record, v) for v in record.values))
    if len(record.values) > 1:
        _check_values(record)
    if record.policy == "MultiValueAnswer" and (alias or record.type == "CNAME"):
        raise ValueError(f"RRSet {record} is not permitted: a multivalue answer is no alias and no CNAME")
    if record.routing == "PRIMARY" and not alias and record.health_check_id is None:
        raise ValueError("A non-alias primary ResourceRecordSet must have an associated health check.")
    return record


def _check_values(record: RecordSet) -> None:
    if record.type in ("CNAME", "SOA"):
        raise ValueError(f"RRSet of type {record.type} with DNS name {record.name} takes exactly one value")
    if len(record.values) > 400:
        raise ValueError(f"RRSet {record} has more than 400 resource records")
    ordered = record.comparable().values
    for value, following in pairwise(ordered):
        if value == following:
            raise ValueError(f"Duplicate Resource Record: '{value}'")


def _name(text: str) -> str:
    try:
        return names.from_text(text)
    except ValueError as error:
        raise ValueError(f"FATAL problem: {error} encountered with '{text}'") from None


def _value(record: RecordSet, text: str) -> str:
    try:
        return values.from_text(record.type, text)
    except ValueError as error:
        problem = f"FATAL problem: {error} encountered with '{text}'"
        raise ValueError(f"Invalid Resource Record: '{problem}'") from None


def _alias(target: Document) -> Alias:
    zone_id = sized(target["HostedZoneId"].removeprefix("/hostedzone/"), "HostedZoneId", 1, 32)
    return Alias(zone_id, target["DNSName"], target["EvaluateTargetHealth"] == "true")


def _routing(policy: str, fields: Document) -> str | Document:
    routing = fields[policy]
    match policy:
        case "Weight":
            return str(integer(routing, policy, 0, 255))
        case "Region":
            valid = bool(re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", routing))
        case "Failover":
            valid = routing in ("PRIMARY", "SECONDARY")
        case "GeoLocation":
            valid = bool(routing) and _is_location(routing)
        case "GeoProximityLocation":
            valid = len({"AWSRegion", "LocalZoneGroup", "Coordinates"} & set(routing)) == 1
            if valid:
                integer(routing.get("Bias", "0"), "Bias", -99, 99)
        case "CidrRoutingConfig":
            valid = bool(routing and routing["CollectionId"] and routing["LocationName"])
        case "AZAffinity":
            valid = bool(routing and routing["LocationType"] and routing["LocationId"])
        case _:
            valid = routing == "true"
    if not valid:
        raise _invalid(f"Invalid {policy}", fields)
    return dict(routing) if isinstance(routing, dict) else str(routing)


def _is_location(location: Document) -> bool:
    if "ContinentCode" in location:
        return len(location) == 1 and location["ContinentCode"] in _CONTINENTS
    country, subdivision = location.get("CountryCode", ""), location.get("SubdivisionCode")
    if subdivision is not None and (country == "*" or not 1 <= len(subdivision) <= 3):
        return False
    return bool(re.fullmatch(r"[A-Z]{2}|\*", country))


def _invalid(problem: str, fields: Document) -> AwsError:
    where = f"[Name={fields['Name']}, Type={fields['Type']}, SetIdentifier={fields.get('SetIdentifier')}]"
    return AwsError("InvalidInput", f"Invalid request: {problem} in Change with {where}")
