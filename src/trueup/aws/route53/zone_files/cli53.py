"""cli53's additions to a zone file: aliases in the class AWS, and routing policies in comments."""

from __future__ import annotations

import re
import shlex

from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.zone_files.comments import THIS_ZONE
from trueup.dns import names
from trueup.dns.recordset import Alias, RecordSet
from trueup.dns.zonefile import texts
from trueup.dns.zonefile.entries import Entry

# A remark such as "AWS load balancer" is none.
ROUTING_COMMENT = re.compile(r"(?:^|;)\s*AWS\s+(?=.*\b(?:routing|identifier|healthCheckId)\s*=)(.*)", re.I)
# The keys of each policy, in the order of `RecordSet.routing`.
_KEYS = {
    "failover": ("failover",),
    "geolocation": ("continentCode", "countryCode", "subdivisionCode"),
    "latency": ("region",),
    "multivalue": (),
    "weighted": ("weight",),
}


def is_alias(entry: Entry) -> bool:
    return entry.type == "ALIAS" and "AWS" in map(str.upper, entry.ttl_and_class)


def to_alias(entry: Entry, name: str, zone_name: str) -> RecordSet:
    words = [token.value for token in entry.data]
    if len(words) != 4 or words[3].lower() not in ("true", "false"):
        raise ValueError("An alias needs a type, a target, a zone id or $self, and true or false.")
    type, target, zone_id, evaluates_health = words
    if zone_id.lower() == "$self":
        zone_id = THIS_ZONE
        if target == "@":
            target = zone_name
        elif not target.endswith("."):
            target = f"{target}.{zone_name}"
    alias = Alias(names.canonical(target), bare_id(zone_id), evaluates_health.lower() == "true")
    return RecordSet(name, type.upper(), alias=alias)


def alias_line(name: str, target: str, zone_id: str) -> str:
    return f"{name} AWS ALIAS A {target} {zone_id} false"


def with_routing(rrset: RecordSet, text: str) -> RecordSet:
    """`text` is the pairs of a routing comment. Raises `ValueError` unless all of them are understood."""
    pairs = _pairs(text)
    policy = pairs.pop("routing", "").lower()
    if policy not in _KEYS:
        raise _invalid(f"routing must be one of {', '.join(_KEYS).upper()}")
    set_id, health_check = pairs.pop("identifier", ""), pairs.pop("healthCheckId", "")
    values = [pairs.pop(key, "") for key in _KEYS[policy]]
    if pairs:
        raise _invalid(f"{policy.upper()} has no {min(pairs)}")
    if not set_id:
        raise _invalid("it has no identifier")
    if values and not any(values):
        raise _invalid(f"it has no {' or '.join(_KEYS[policy])}")
    routing = (_weight(values[0]),) if policy == "weighted" else tuple(values)
    return rrset._replace(set_id=set_id, policy=policy, routing=routing, health_check=health_check)


def _pairs(text: str) -> dict[str, str]:
    texts.check_decoded(text)
    try:
        words = shlex.split(text)
    except ValueError:
        raise _invalid("a quote has no partner") from None
    pairs: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (key and equals and word.isprintable()) or re.search("=[\u201c\u201d\u201e]", word):
            raise _invalid(f'{word!r} does not have the form key="value"')
        if key == "subdivisonCode":  # the only spelling that cli53 itself imports
            key = "subdivisionCode"
        if key in pairs:
            raise _invalid(f"{key} is given twice")
        pairs[key] = value
    return pairs


def _weight(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise _invalid("the weight must be a whole number")
    return int(text)


def _invalid(cause: str) -> ValueError:
    return ValueError(f"This routing comment of cli53 cannot be read: {cause}.")
