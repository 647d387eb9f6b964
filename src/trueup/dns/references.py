"""Every name and address that a record set's values lead to, in its zone or outside."""

from __future__ import annotations

import re
from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple, TypeAlias

from trueup.dns import names
from trueup.dns.pointers import ADDRESSES, is_spf_policy, pointers
from trueup.dns.recordset import RecordSet
from trueup.dns.zone import Zone

Network: TypeAlias = IPv4Network | IPv6Network
Target: TypeAlias = str | Network  # a canonical name; or a network, which may be one address

_SPF_TERM = re.compile(r"[-+~?]?(?P<kind>[a-z0-9]+)(?:[:=](?P<value>[^/]*))?(?P<length>/.*)?").fullmatch
_SPF_TYPES = {"a": ADDRESSES, "exists": ("A",), "include": ("TXT",), "mx": ("MX",), "redirect": ("TXT",)}
_HINTS = re.compile(r'\bipv[46]hint="?([0-9a-f.:,]+)', re.IGNORECASE).findall
_IS_HOST = re.compile(r"[\w.-]+").fullmatch  # and so has no macro
_BALANCER_PREFIX = re.compile(r"^(?:dualstack|ipv6)\.(?=.+\.amazonaws\.com(?:\.cn)?\.$)")


class Reference(NamedTuple):
    target: Target
    types: tuple[str, ...] = ()  # that are asked for at a name; with none, those that the client asked for
    term: str = ""  # of SPF, as it is written


def references(zone: Zone, rrset: RecordSet) -> Iterator[Reference]:
    if rrset.alias:
        yield Reference(rrset.alias.name, (rrset.type,))
    elif rrset.type in ADDRESSES:
        yield from map(Reference, filter(None, map(to_network, rrset.values)))
    elif rrset.type in ("TXT", "SPF"):
        yield from _spf_terms(rrset)
    elif rrset.type == "PTR":
        yield from (Reference(names.canonical(value), ADDRESSES) for value in rrset.values)
    else:
        types = () if rrset.type == "CNAME" else ADDRESSES
        yield from (Reference(pointer.name, types) for pointer in pointers(zone, rrset))
        if rrset.type in ("HTTPS", "SVCB"):
            hints = ",".join(_HINTS(" ".join(rrset.values))).split(",")
            yield from map(Reference, filter(None, map(to_network, hints)))


def _spf_terms(rrset: RecordSet) -> Iterator[Reference]:
    terms = (term for text in filter(is_spf_policy, rrset.texts()) for term in text.split()[1:])
    for term in terms:
        parts = _SPF_TERM(term.lower())
        if not parts:
            continue
        kind, value = parts["kind"], parts["value"] or ""
        if kind in ("ip4", "ip6") and (network := to_network(value + (parts["length"] or ""))):
            yield Reference(network, term=term)
        elif kind in _SPF_TYPES and _IS_HOST(value):
            yield Reference(names.canonical(value), _SPF_TYPES[kind], term)
        elif kind in ("a", "mx") and not value:
            yield Reference(rrset.name, _SPF_TYPES[kind], term)


def to_network(text: str) -> Network | None:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        return None


def to_target(text: str) -> Target:
    return to_network(text) or names.canonical(text)


def to_text(target: Target) -> str:
    if isinstance(target, str):
        return names.to_text(target)
    return str(target.network_address if target.num_addresses == 1 else target)


def bare_host(name: str) -> str:
    """AWS serves a load balancer under its name with and without these prefixes."""
    return _BALANCER_PREFIX.sub("", name)


def overlap(one: Target, other: Target) -> bool:
    """Whether they are one host, or share an address."""
    if isinstance(one, str) or isinstance(other, str):
        return isinstance(one, str) and isinstance(other, str) and bare_host(one) == bare_host(other)
    return one.version == other.version and one.overlaps(other)
