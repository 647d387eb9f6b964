"""What Route 53 asks of one record, whatever else its zone holds. Unknown values pass."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.aws.route53.dns import batching, names, rdata, txt
from trueup.aws.route53.dns.recordset import BLOCKS, MULTIVALUE, RecordSet
from trueup.aws.route53.rules.table import records as rules
from trueup.diagnostics import Diagnostic, did_you_mean
from trueup.values.durations import nanoseconds
from trueup.values.model import AbsentText, Object, Path, Unknown, Value
from trueup.values.ops import is_known
from trueup.values.text import go_quote

MAX_VALUES = 400
MAX_TTL = 2**31 - 1
_QUOTABLE = range(4, 200)  # a shorter secret would not be hidden
_POINTERS = ("CNAME", "MX", "NS", "SRV")  # their last field is a host
_CONTINENTS = ("AF", "AN", "AS", "EU", "NA", "OC", "SA")
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-[0-9]+").fullmatch

_Faults = Iterator[Diagnostic]


def check(config: Object) -> list[Diagnostic]:
    """A message quotes a value whole or not at all, so that the engine can hide a secret one."""
    type = config["type"]
    if isinstance(type, str) and type not in rdata.TYPES:
        hint = did_you_mean(type.upper(), rdata.TYPES)
        if type.upper() in ("ALIAS", "ANAME"):
            hint = " For an alias, use type A or AAAA with an alias block."
        detail = f"Route 53 has these types: {', '.join(rdata.TYPES)}.{hint}"
        return [rules.INVALID_TYPE.broken(detail, "type")]
    faults = [*_name(config), *_form(config), *_values(config), *_routing(config), *timeouts(config)]
    if block := _block(config, "alias"):
        faults += _alias(config, block)
    return faults


def timeouts(config: Object) -> _Faults:
    for name, duration in config["timeouts"].items() if isinstance(config["timeouts"], dict) else ():
        if isinstance(duration, str) and nanoseconds(duration) is None:
            yield Diagnostic("Invalid timeout", 'Write a duration such as "30m".', path=("timeouts", name))


def placement(config: Object, name: str, zone: str) -> _Faults:
    """The rules for a canonical name in its zone."""
    shown, type = names.shown(name), config["type"]
    if not names.within(name, zone):
        yield rules.NAME_OUTSIDE_ZONE.broken(
            f"{shown} is not under {zone[:-1]}. A name that ends as the zone's does is taken as a full "
            f"name: write {shown}.{zone[:-1]} if you mean that, or use the zone that it belongs to.",
            "name",
        )
    elif fault := names.fault(name):
        yield rules.INVALID_NAME.broken(f"With the zone's name added, it {fault}.", "name")
    elif name == zone and type == "CNAME":
        detail = f"{shown} is the zone's apex. Use an alias of type A or AAAA."
        yield rules.CNAME_AT_APEX.broken(detail, "name")
    elif name == zone and type == "DS":
        yield rules.DS_AT_APEX.broken(f"{shown} is the zone's apex. It belongs in the parent zone.", "name")
    elif name != zone and type == "SOA":
        yield rules.SOA_BELOW_APEX.broken(f"{shown} is not the zone's apex.", "name")


def surprises(written: str, name: str) -> _Faults:
    """Names that zone files read otherwise."""
    if written == "@" or (written.endswith(".") and "." in written[:-1] and names.canonical(written) != name):
        way_out = "Use the zone that it belongs to, or drop the final dot if you mean this."
        if written == "@":
            way_out = 'For the apex, write name = "".'
        detail = f"The record will be {names.shown(name)}, as in Terraform. {way_out}"
        yield rules.ZONE_NAME_ADDED.broken(detail, "name")


def _given(value: Value) -> bool | None:
    """None if only apply can tell."""
    return None if isinstance(value, Unknown) else value is not None and value not in ("", ())


def _block(config: Object, name: str) -> Object | None:
    blocks = config[name]
    return blocks[0] if isinstance(blocks, tuple) and blocks and isinstance(blocks[0], Object) else None


def _range(value: Value, low: int, high: int, *path: str | int) -> _Faults:
    if _given(value) and not (isinstance(value, int) and low <= value <= high):
        detail = f"It must be a whole number from {low} to {high}."
        yield rules.OUT_OF_RANGE.broken(detail, *path, title=f"Invalid {path[-1]}")


def _name(config: Object) -> _Faults:
    if config["zone_id"] == "":
        yield rules.INCOMPLETE_RECORD.broken("It must not be empty.", "zone_id", title="Invalid zone_id")
    if type(config["name"]) is not str:
        return
    name = names.canonical(config["name"])
    if fault := names.fault(name):
        yield rules.INVALID_NAME.broken(f"The name {fault}.", "name")
    elif config["type"] == "NS" and name.startswith(names.WILDCARD):
        yield rules.WILDCARD_NS.broken("The name is a wildcard. Delegate each name by itself.", "name")


def _form(config: Object) -> _Faults:
    alias, records, ttl = _given(config["alias"]), _given(config["records"]), _given(config["ttl"])
    if alias and (records or ttl):
        yield rules.INCOMPLETE_RECORD.broken(
            "An alias answers with its target's. Remove `records` and `ttl`, or the alias block.",
            "records" if records else "ttl",
            title="An alias has no values or TTL",
        )
    elif alias is False and records is False:
        yield rules.INCOMPLETE_RECORD.broken("Give `records` a value, or add an alias block.", "records")
    elif records and ttl is False:
        detail = "A record with `records` needs `ttl`."
        yield rules.INCOMPLETE_RECORD.broken(detail, "ttl", title="The record has no TTL")
    yield from _range(config["ttl"], 0, MAX_TTL, "ttl")


def _values(config: Object) -> _Faults:
    type, records = config["type"], config["records"]
    if not isinstance(records, tuple) or not isinstance(type, str):
        return
    values = []
    for index, item in enumerate(records, 1):
        if isinstance(item, AbsentText | Unknown):
            continue
        which = _which(item or "", index, len(records))
        if not item:
            rule = rules.EMPTY_TEXT if type in txt.TYPES and item == "" else rules.EMPTY_VALUE
            yield rule.broken(f"{which} is empty. Give one, or leave it out.", "records")
            continue
        value = txt.quote(item) if type in txt.TYPES else item
        if type in txt.TYPES and (content := txt.oversized(value)):
            value = txt.split(content)
            yield rules.LONG_TEXT.broken(
                f"A DNS string holds {txt.LONGEST} bytes, so trueup sends this value as several. Terraform "
                'cannot do so: for both to work, write \\"\\" at each place where it may be split.',
                "records",
            )
        if fault := rdata.fault(type, value):
            detail = f"{which} {fault}.{_advice(type, value)}"
            yield rules.INVALID_VALUE.broken(detail, "records", title=f"Invalid {type} value")
        else:
            yield from _flaws(type, value, which)
        values.append(value)
    if len(values) > 1:
        yield from _count(type, list({rdata.comparable(type, value): value for value in values}.values()))


def flaws(found: RecordSet) -> _Faults:
    """Of the values of a set that Route 53 holds."""
    for index, value in enumerate(sorted(found.values) if found.type in rdata.TYPES else (), 1):
        if not rdata.fault(found.type, value):
            yield from _flaws(found.type, value, _which(value, index, len(found.values)))


def _flaws(type: str, value: str, which: str) -> _Faults:
    if flaw := rdata.flaw(type, value):
        yield rules.MALFORMED_VALUE.broken(f"{which} {flaw}.", "records")
    elif type in _POINTERS and (mistaken := _no_host(value)):
        yield rules.TARGET_NOT_A_HOST.broken(f"{which} {mistaken}", "records")


def _which(value: str, index: int, count: int) -> str:
    """The source line does not show a value that came from a file."""
    if len(value) in _QUOTABLE:
        return f"The value {go_quote(value)}"
    return f"Value {index} of {count}, in sorted order," if count > 1 else "The value"


def _advice(type: str, value: str) -> str:
    """A sentence to append for the usual slips, with its leading space, or nothing."""
    if type == "CAA":
        return ' In a .tf file, write it as "0 issue \\"ca.example.net\\"".'
    if type not in ("A", "AAAA"):
        return ""
    if not rdata.fault(type, value.strip()):
        return " Remove the white space around it, as trimspace() does."
    if re.search(r"[,\s]", value):
        return " Give each address as an element of its own."
    if not rdata.fault(other := "A" if type == "AAAA" else "AAAA", value):
        return f" It belongs in a record of type {other}."
    return " To point at a name, use a CNAME or an alias." if re.search(r"\.[A-Za-z]", value) else ""


def _no_host(value: str) -> str:
    """Nothing resolves these, though they have the form of a name."""
    target = value.split()[-1] if value.split() else ""
    if "://" in target:
        return "holds a URL. DNS cannot redirect: give the host's name alone."
    if not rdata.fault("A", target.removesuffix(".")):
        return "holds an address, which resolvers will look up as a name. Put the address in an A record."
    if re.search(r":[0-9]+\.?\Z", target):
        return (
            "ends in a port, which is no part of a name. Give the host alone, such as an `address` attribute."
        )
    return ""


def _count(type: str, values: list[str]) -> _Faults:
    most = 1 if type in ("CNAME", "SOA") else MAX_VALUES
    characters = sum(len(rdata.sendable(type, value)) for value in values)
    if len(values) > most:
        detail = f"A record of type {type} holds at most {most}, and this has {len(values)}."
        yield rules.TOO_MANY_VALUES.broken(detail, "records")
    elif characters > batching.MAX_CHARACTERS:
        detail = f"Route 53 takes {batching.MAX_CHARACTERS} characters at once, and these have {characters}."
        yield rules.TOO_MANY_VALUES.broken(detail, "records", title="The values are too long")


def _alias(config: Object, block: Object) -> _Faults:
    def invalid(detail: str, *path: str | int) -> Diagnostic:
        return rules.INCOMPLETE_RECORD.broken(detail, "alias", *path, title="Invalid alias")

    if config["type"] in ("NS", "SOA"):
        yield rules.UNSUPPORTED_FOR_TYPE.broken(f"An {config['type']} record cannot be an alias.", "alias")
    if config[MULTIVALUE] is True:
        yield _invalid("A multivalue answer record cannot be an alias.", "alias")
    if type(target := block["name"]) is str and (fault := names.fault(names.canonical(target)) or not target):
        yield invalid(f"The target's name {fault if target else 'is empty'}.", 0, "name")
    if isinstance(block["zone_id"], str) and not 0 < len(names.bare_id(block["zone_id"])) <= 32:
        yield invalid("zone_id must be the id of the target's hosted zone.", 0, "zone_id")


def _invalid(detail: str, *path: str | int) -> Diagnostic:
    return rules.INVALID_ROUTING.broken(detail, *path)


def _routing(config: Object) -> _Faults:
    present = [name for name in (*BLOCKS.values(), MULTIVALUE) if config[name]]
    chosen = [name for name in present if not isinstance(config[name], Unknown)]
    set_id, type = config["set_identifier"], config["type"]
    if not chosen:
        if _given(set_id) and not present:
            yield _invalid("set_identifier needs a routing policy. Add one, or remove it.", "set_identifier")
        return
    if len(chosen) > 1:
        yield _invalid(f"A record takes one policy, and this has {' and '.join(chosen)}.", chosen[1])
    if _given(set_id) is False:
        yield _invalid(f"A record with {chosen[0]} needs a set_identifier.", chosen[0])
    elif isinstance(set_id, str) and len(set_id) > 128:
        yield _invalid("set_identifier holds at most 128 characters.", "set_identifier")
    if type in ("NS", "SOA", "DS") or (type == "CNAME" and MULTIVALUE in chosen):
        rule = rules.INVALID_ROUTING if type == "CNAME" else rules.UNSUPPORTED_FOR_TYPE
        yield rule.broken(f"A record of type {type} cannot have {chosen[0]}.", chosen[0])
    for policy, name in BLOCKS.items():
        if (block := _block(config, name)) and is_known(block):
            yield from _policy(policy, block, (name, 0))


def _policy(policy: str, block: Object, path: Path) -> _Faults:
    match policy:
        case "weighted":
            yield from _range(block["weight"], 0, 255, *path, "weight")
        case "failover" if block["type"] not in ("PRIMARY", "SECONDARY"):
            yield _invalid('The type must be "PRIMARY" or "SECONDARY".', *path, "type")
        case "latency" if not _REGION(block["region"]):
            yield _invalid("The region must be an AWS region, such as us-east-1.", *path, "region")
        case "cidr" if not re.fullmatch(r"[0-9A-Za-z_*-]{1,16}", block["location_name"]):
            yield _invalid("A location's name has 1 to 16 letters, digits, _ or -, or is *.", *path)
        case "cidr" if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", block["collection_id"]):
            yield _invalid("collection_id must be the id of a CIDR collection.", *path, "collection_id")
        case "geolocation":
            yield from _geolocation(block, path)
        case "geoproximity":
            yield from _geoproximity(block, path)


def _geolocation(block: Object, path: Path) -> _Faults:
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


def _geoproximity(block: Object, path: Path) -> _Faults:
    places = block["coordinates"] or ()
    if bool(block["aws_region"]) + bool(block["local_zone_group"]) + len(places) != 1:
        yield _invalid("Give exactly one of aws_region, local_zone_group and coordinates.", *path)
    if block["aws_region"] and not _REGION(block["aws_region"]):
        yield _invalid("aws_region must be an AWS region, such as us-east-1.", *path, "aws_region")
    yield from _range(block["bias"], -99, 99, *path, "bias")
    for place in places:
        for name, limit in (("latitude", 90), ("longitude", 180)):
            if (
                not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[0-9]{0,2})?", place[name])
                or abs(float(place[name])) > limit
            ):
                yield _invalid(f"A {name} is from -{limit} to {limit}, with two decimals at most.", *path)
