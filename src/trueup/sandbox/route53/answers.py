"""DNS answers from the hosted zones.

One port stands for every name server. A recursive question is answered by the closest zone. One without
recursion is put to the zones above first, so that it shows the referral that a parent gives.
"""

import random
import time
import zlib
from collections.abc import Collection
from contextlib import suppress

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.opcode
import dns.rcode
import dns.rdata
import dns.rdataclass
import dns.rdatatype
import dns.rrset
from dns.message import Message

from trueup.sandbox.route53 import names, values
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.route53.zone import Node, Zone

_ALIAS_TTL = 60
_LONGEST_CHAIN = 16


def respond(zones: Collection[Zone], query: Message) -> Message:
    response = dns.message.make_response(query, recursion_available=True)
    if query.opcode() != dns.opcode.QUERY or len(query.question) != 1:
        response.set_rcode(dns.rcode.NOTIMP)
        return response
    question = query.question[0]
    name, type_ = _stored(question.name), dns.rdatatype.to_text(question.rdtype)
    for link in range(_LONGEST_CHAIN):
        path = _zones_above(zones, name)
        if not path:
            response.set_rcode(dns.rcode.NOERROR if response.answer else dns.rcode.REFUSED)
            break
        if type_ == "DS" and len(path) > 1 and path[-1].name == name:
            path.pop()  # DS lives on the parent's side of a delegation.
        for zone in path[-1:] if query.flags & dns.flags.RD else path:
            if cut := _delegation(zone, name, type_):
                zone.answered[cut.name, "NS"] = zone.last_query = time.time()
                _refer(response, zone, cut)
                return response
        if link == 0:  # A query counts for a CNAME, and not for its target.
            _count_query(path[-1], name, type_)
        if not (name := _answer(response, path[-1], name, type_)):
            break
    return response


def respond_with_authority(zones: Collection[Zone], query: Message) -> Message:
    """As one name server with these zones. An answer carries its zone's own NS set, which resolvers keep."""
    response = respond(zones, query)
    if response.answer and not response.authority:
        zone = _zones_above(zones, _stored(query.question[0].name))[-1]
        apex = zone.nodes[zone.name]["NS", ""]
        if (servers := _rrset(zone.name, "NS", apex.ttl or 0, apex.values)) not in response.answer:
            response.authority.append(servers)
    return response


def _count_query(zone: Zone, name: str, type_: str) -> None:
    zone.last_query = time.time()
    for record in (_node(zone, name) or {}).values():
        if type_ == "ANY" or record.type in (type_, "CNAME"):
            zone.answered[record.name, record.type] = zone.last_query


def _zones_above(zones: Collection[Zone], name: str) -> list[Zone]:
    """From the top down, one for each zone name. Private zones answer only where no public one does."""
    holding = [zone for zone in zones if names.is_within(name, zone.name)]
    holding = [zone for zone in holding if not zone.is_private] or holding
    path: list[Zone] = []
    for zone_name in sorted({zone.name for zone in holding}, key=len):
        twins = [zone for zone in holding if zone.name == zone_name]
        delegated = _servers(path[-1], zone_name) if path else set()
        path.append(next((zone for zone in twins if delegated & _servers(zone, zone_name)), twins[0]))
    return path


def _servers(zone: Zone, name: str) -> set[str]:
    record = zone.nodes.get(name, {}).get(("NS", ""))
    return {names.from_text(value.strip()) for value in record.values} if record else set()


def _delegation(zone: Zone, name: str, type_: str) -> RecordSet | None:
    """The highest NS set below the apex that covers the name."""
    found = None
    name = names.parent(name) if type_ == "DS" and name != zone.name else name
    while name != zone.name:
        found = zone.nodes.get(name, {}).get(("NS", ""), found)
        name = names.parent(name)
    return found


def _refer(response: Message, zone: Zone, cut: RecordSet) -> None:
    response.authority.append(_rrset(cut.name, "NS", cut.ttl or 0, cut.values))
    for server in sorted(_servers(zone, cut.name)):
        for type_ in ("A", "AAAA"):
            ttl, texts = _data(zone, zone.nodes.get(server, {}), type_)
            if texts:
                response.additional.append(_rrset(server, type_, ttl, texts))


def _answer(response: Message, zone: Zone, name: str, type_: str) -> str:
    """Adds what the zone says. Returns the name that a CNAME leads on to, if any."""
    response.flags |= dns.flags.AA
    node = _node(zone, name)
    held = sorted({found for found, _ in node or ()})
    answered = False
    for found in held if type_ == "ANY" or held == ["CNAME"] else [type_]:
        ttl, texts = _data(zone, node or {}, found)
        if not (rrset := _rrset(name, found, ttl, texts)):
            continue
        if rrset in response.answer:
            return ""  # CNAMEs in a loop
        response.answer.append(rrset)
        answered = True
        if found == "CNAME" and type_ not in ("CNAME", "ANY"):
            return names.from_text(texts[0].strip())
    if not answered:
        soa = zone.nodes[zone.name]["SOA", ""]
        ttl = min(soa.ttl or 0, int(soa.values[0].split()[-1]))
        response.authority.append(_rrset(zone.name, "SOA", ttl, soa.values))
        response.set_rcode(dns.rcode.NXDOMAIN if node is None else dns.rcode.NOERROR)
    return ""


def _node(zone: Zone, name: str) -> Node | None:
    """The name's sets, or those of the wildcard that covers it. None if the name does not exist."""
    if zone.has_name(name):
        return zone.nodes.get(name, {})
    while not zone.has_name(name):
        name = names.parent(name)
    return zone.nodes.get(f"{names.WILDCARD}.{name}")


def _data(zone: Zone, node: Node, type_: str) -> tuple[int, list[str]]:
    ttl, texts = 0, list[str]()
    for record in _routed([record for record in node.values() if record.type == type_]):
        if not record.alias:
            ttl, texts = record.ttl or 0, [*texts, *record.values]
        elif record.alias.zone_id == zone.id:
            ttl, texts = _data(zone, zone.nodes.get(record.alias.name, {}), type_)
        else:
            ttl, texts = _ALIAS_TTL, _addresses(record.alias.name, type_)
    return ttl, texts


def _routed(group: list[RecordSet]) -> list[RecordSet]:
    """The sets that answer, for a client that is nowhere in particular, with every check healthy."""
    match group[0].policy if group else "":
        case "" | "MultiValueAnswer":
            return group[:8]
        case "Weight":
            weights = [int(str(record.routing)) for record in group]
            return random.choices(group, weights if any(weights) else None)
    preferred = [record for record in group if record.routing in ("PRIMARY", {"CountryCode": "*"})]
    return (preferred or group)[:1]


def _addresses(target: str, type_: str) -> list[str]:
    """A load balancer or the like gets a steady address from the ranges kept for documentation."""
    number = zlib.crc32(target.removeprefix("dualstack.").encode()) % 254 + 1
    return {"A": [f"198.51.100.{number}"], "AAAA": [f"2001:db8::{number:x}"]}.get(type_, [])


def _stored(name: dns.name.Name) -> str:
    return names.from_labels(list(name.labels[:-1]))


def _rrset(name: str, type_: str, ttl: int, texts: Collection[str]) -> dns.rrset.RRset:
    owner = dns.name.Name([*names.to_labels(name), b""])
    found = dns.rrset.RRset(owner, dns.rdataclass.IN, dns.rdatatype.from_text(type_))
    for text in texts:
        data = values.to_zone_file(type_, text)
        with suppress(dns.exception.SyntaxError):  # a malformed value is stored, but has no form on the wire
            found.add(dns.rdata.from_text("IN", type_, data, origin=dns.name.root, relativize=False), ttl)
    return found
