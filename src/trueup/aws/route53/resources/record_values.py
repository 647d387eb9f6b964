"""Between `aws_route53_record` values and record sets, with the provider's spellings, ids and identity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.spelling import BLOCKS, MULTIVALUE, bare_id, expand_name
from trueup.dns import names, rdata, txt
from trueup.dns.recordset import PENDING, POLICIES, Alias, RecordSet, same
from trueup.values.json import from_json
from trueup.values.model import List, Object, Set, Unknown, Value
from trueup.values.types import STRING

_APEX_TTL = 172800
_NUMBERS = ("bias", "weight")
_UNSET = {
    "health_check_id": "",
    "set_identifier": "",
    MULTIVALUE: False,
    "ttl": 0,
    "records": Set((), STRING),
}


def fill_unset(value: Object, prior: Object | None) -> None:
    """Gives a value under construction what the provider stores for each argument that is not set."""
    for argument, unset in _UNSET.items():
        if not value[argument]:
            value[argument] = prior[argument] if prior and not prior[argument] else unset
    for argument in (BLOCKS["geolocation"], BLOCKS["geoproximity"]):
        if (blocks := value[argument]) and isinstance(blocks, List) and isinstance(blocks[0], Object):
            unsets = {name: 0 if name in _NUMBERS else "" for name, item in blocks[0].items() if item is None}
            value[argument] = List([blocks[0].replace(unsets)], blocks.element)


def is_placed(value: Object) -> bool:
    """Whether its name and type are known."""
    return isinstance(value["name"], str) and isinstance(value["type"], str)


def to_set(value: Object, zone_name: str) -> RecordSet:
    """The value must be placed. Any other unknown becomes PENDING, or None for the TTL."""
    type, records, ttl, set_id = value["type"], value["records"], value["ttl"], value["set_identifier"]
    if isinstance(records, Unknown):
        values: tuple[str, ...] = (PENDING,)
    elif type in txt.TYPES:
        values = tuple([txt.quote(item) if isinstance(item, str) else PENDING for item in records or ()])
    else:
        values = tuple([item if isinstance(item, str) else PENDING for item in records or ()])
    alias = _alias(value["alias"])
    policy, routing = _routing(value) if set_id else ("", ())
    return RecordSet(
        expand_name(value["name"], zone_name),
        type,
        _known(set_id, ""),
        ttl if isinstance(ttl, int) and not alias else None,
        values,
        alias,
        policy,
        routing,
        _known(value["health_check_id"], ""),
    )


def _known(item: Value, unset: Value) -> Any:
    return PENDING if isinstance(item, Unknown) else item or unset


def _alias(blocks: Value) -> Alias | None:
    if not blocks:
        return None
    if isinstance(blocks, Unknown) or isinstance(blocks[0], Unknown):
        return Alias(PENDING, PENDING, False)
    block = blocks[0]
    return Alias(
        names.canonical(block["name"]) if isinstance(block["name"], str) else PENDING,
        bare_id(_known(block["zone_id"], "")),
        block["evaluate_target_health"] is True,
    )


def _routing(value: Object) -> tuple[str, tuple[Any, ...]]:
    for policy, argument in BLOCKS.items():
        if not (blocks := value[argument]):
            continue
        if isinstance(blocks, Unknown) or isinstance(blocks[0], Unknown):
            return PENDING, ()
        block = dict(blocks[0])
        if places := block.get("coordinates"):
            known = isinstance(places, tuple) and isinstance(places[0], dict)
            block |= places[0] if known else {"latitude": PENDING, "longitude": PENDING}
        return policy, tuple(_known(block.get(n), 0 if n in _NUMBERS else "") for n in POLICIES[policy])
    return "multivalue" if value[MULTIVALUE] is True else _known(value[MULTIVALUE], ""), ()


def arguments(rrset: RecordSet) -> dict[str, Any]:
    """What a set says of a record's arguments, as JSON. Its zone and name are left to the caller."""
    data: dict[str, Any] = {argument: [] for argument in (*BLOCKS.values(), "alias")}
    data |= {
        "type": rrset.type,
        "set_identifier": rrset.set_id,
        "ttl": rrset.ttl or 0,
        "records": [txt.unquote(v) for v in rrset.values] if rrset.type in txt.TYPES else list(rrset.values),
        "health_check_id": rrset.health_check,
        MULTIVALUE: rrset.policy == "multivalue",
    }
    if rrset.alias:
        data["alias"] = [rrset.alias._asdict() | {"name": rrset.alias.name[:-1]}]
    if rrset.policy in BLOCKS:
        block = dict(zip(POLICIES[rrset.policy], rrset.routing, strict=True))
        if rrset.policy == "geoproximity":
            place = {name: block.pop(name) for name in ("latitude", "longitude")}
            block["coordinates"] = [place] if place["latitude"] else []
        data[BLOCKS[rrset.policy]] = [block]
    return data


def from_set(rrset: RecordSet, rest: Mapping[str, Value]) -> Object:
    """`rest` has the attributes that a set does not hold."""
    data = arguments(rrset)
    read: Object = from_json(data, RECORD_SCHEMA.type)
    kept = {name: item for name, item in rest.items() if name not in data}
    return read.replace(kept | {"fqdn": names.to_text(rrset.name)})


def restored_apex(apex: RecordSet, assigned: Iterable[str]) -> RecordSet | None:
    """The apex NS as AWS made it, if it names other servers now."""
    values = tuple(map(names.canonical, assigned))
    if apex.type != "NS" or not values or same(apex, apex._replace(values=values)):
        return None
    return RecordSet(apex.name, "NS", ttl=_APEX_TTL, values=values)


def parse_id(id: str) -> tuple[str, str, str, str] | None:
    """The zone, name, type and set identifier. Names hold underscores too, so the type marks their end."""
    zone_id, *parts = id.split("_")
    for index, part in enumerate(parts[1:], 1):
        if part in rdata.TYPES:
            return zone_id, "_".join(parts[:index]), part, "_".join(parts[index + 1 :])
    return None


def identity(value: Object, account_id: str | None) -> dict[str, Any] | None:
    if not account_id:
        return None
    parts = {name: value[name] or None for name in ("name", "set_identifier", "type", "zone_id")}
    return {"account_id": account_id, **parts}
