"""The values of the 17 record types: whether one is valid, and what it means whatever its spelling."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable

from trueup.dns import names, txt

LONGEST = 4000
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = re.compile(rf"(?:{_OCTET}\.){{3}}{_OCTET}").fullmatch
_ORDINARY = re.compile(r"[ -\[\]-~]*").fullmatch  # printable ASCII, with no backslash
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_FIELD = re.compile(rf'(?:{_QUOTED}|[^\s"])++')
_DIGEST_LENGTHS = {
    "DS": {1: 20, 2: 32, 4: 48},
    "SSHFP": {1: 20, 2: 32},
    "TLSA": {1: 32, 2: 64},
}

_Reader = Callable[[str], Hashable]


def _ipv4(field: str) -> str:
    if not _IPV4(field):
        raise ValueError("is not an IPv4 address")
    return field


def _ipv6(field: str) -> int:
    from ipaddress import IPv6Address

    try:
        return int(IPv6Address(field.replace("%", "?")))  # DNS has no place for a scope
    except ValueError:
        raise ValueError("is not an IPv6 address") from None


def _name(field: str) -> str:
    name = names.canonical(field)
    if fault := names.fault(name):
        raise ValueError(f"has a name that {fault}")
    return name


def _number(bits: int) -> _Reader:
    def read(field: str) -> int:
        if not re.fullmatch("[0-9]{1,10}", field) or int(field) >> bits:
            raise ValueError(f"has no number from 0 to {2**bits - 1} where one belongs")
        return int(field)

    return read


def _quoted(field: str) -> bytes:
    if not re.fullmatch(_QUOTED, field):
        raise ValueError("lacks the quotes around its text")
    return names.unescape(field[1:-1])


def _short_text(field: str) -> bytes:
    if len(content := _quoted(field)) > txt.LONGEST:
        raise ValueError(f"has a string longer than {txt.LONGEST} bytes")
    return content


def _tag(field: str) -> str:
    if not re.fullmatch("[A-Za-z0-9]{1,255}", field):
        raise ValueError("has a tag that is not just letters and digits")
    return field.lower()


def _hex(field: str) -> bytes:
    if not re.fullmatch("(?:[0-9A-Fa-f]{2})+", field):
        raise ValueError("does not end in pairs of hexadecimal digits")
    return bytes.fromhex(field)


_U8, _U16, _U32 = _number(8), _number(16), _number(32)
# Each type's fields, and an example to show.
_FORMS: dict[str, tuple[tuple[_Reader, ...], str]] = {
    "A": ((_ipv4,), "192.0.2.1"),
    "AAAA": ((_ipv6,), "2001:db8::1"),
    "CAA": ((_U8, _tag, _quoted), '0 issue "ca.example.net"'),
    "CNAME": ((_name,), "host.example.com"),
    "DS": ((_U16, _U8, _U8, _hex), "KEY-TAG ALGORITHM DIGEST-TYPE DIGEST"),
    "HTTPS": ((_U16, _name), '1 . alpn="h2"'),
    "MX": ((_U16, _name), "10 mail.example.com"),
    "NAPTR": ((_U16, _U16, *[_short_text] * 3, _name), '100 10 "S" "SIP+D2U" "" _sip._udp.example.com'),
    "NS": ((_name,), "ns1.example.com"),
    "PTR": ((_name,), "host.example.com"),
    "SOA": ((_name, _name, *[_U32] * 5), "ns1.example.com hostmaster.example.com 1 7200 900 1209600 86400"),
    "SRV": ((_U16, _U16, _U16, _name), "10 5 443 host.example.com"),
    "SSHFP": ((_U8, _U8, _hex), "ALGORITHM HASH-TYPE FINGERPRINT"),
    "SVCB": ((_U16, _name), "1 host.example.com port=8443"),
    "TLSA": ((_U8, _U8, _U8, _hex), "USAGE SELECTOR MATCHING-TYPE DATA"),
}
TYPES = tuple(sorted({*_FORMS, *txt.TYPES}))


def meaning(type: str, value: str) -> Hashable:
    """Equal for all spellings of a value, given as Route 53 takes it. Raises `ValueError` with the fault."""
    if type in txt.TYPES:
        return txt.strings(value)
    readers, example = _FORMS[type]
    if type in ("A", "AAAA"):
        return readers[0](value)
    fields = _FIELD.findall(value)
    if _FIELD.sub("", value).strip(" \t"):
        raise ValueError("has a stray quote or a line break")
    fields, rest = fields[: len(readers)], fields[len(readers) :]
    if rest and readers[-1] is _hex:
        fields[-1] += "".join(rest)
    elif len(fields) < len(readers) or (rest and type not in ("HTTPS", "SVCB")):
        raise ValueError(f"does not have the form of: {example}")
    parts = tuple(read(field) for read, field in zip(readers, fields, strict=True))
    return (*parts, _parameters(fields[0], rest)) if type in ("HTTPS", "SVCB") else parts


def why_unusable(type: str, value: str) -> str:
    """Why clients cannot use a value that Route 53 takes, or nothing."""
    if type in txt.TYPES or type in ("A", "AAAA"):
        return ""
    parts = meaning(type, value)
    assert isinstance(parts, tuple)
    if any(read is _name and "\\042" in part for read, part in zip(_FORMS[type][0], parts, strict=False)):
        return "has a name in quotes"
    if type in _DIGEST_LENGTHS and (length := _DIGEST_LENGTHS[type].get(parts[-2], 0)) not in (
        0,
        len(parts[-1]),
    ):
        return f"needs a digest of {2 * length} hexadecimal digits for its digest type"
    if type in ("HTTPS", "SVCB") and isinstance(parts[-1], str):
        return "has service parameters that are not valid, or any at all with priority 0"
    return ""


def _parameters(priority: str, fields: list[str]) -> bytes | str:
    """As text, if they cannot be read."""
    if not fields:
        return b""
    import dns.exception
    import dns.rdata

    # dnspython reads escapes as decimal.
    joined = re.sub(r"\\([0-3][0-7]{2})", lambda m: f"\\{int(m[1], 8):03d}", " ".join(fields))
    try:
        return dns.rdata.from_text("IN", "SVCB", f"{priority} . {joined}").to_digestable()
    except (dns.exception.DNSException, ValueError):
        return txt.escaped(" ".join(fields))


def comparable(type: str, value: str) -> Hashable:
    """As `meaning`, but a value that cannot be read equals only itself."""
    try:
        return meaning(type, value)
    except (KeyError, ValueError):
        return value


def why_refused(type: str, value: str) -> str:
    """Why Route 53 would refuse the value, or nothing."""
    try:
        parts = meaning(type, value)
    except ValueError as error:
        return str(error)
    # RFC 3403, 4.1. Route 53 answers NAPTRRRDATARegexpAndReplacementError.
    if type == "NAPTR" and isinstance(parts, tuple) and parts[4] and parts[5] != names.ROOT:
        return 'has both a regexp and a replacement. Write "" for the regexp, or a dot for the replacement'
    if type in txt.TYPES and max(map(len, txt.strings(value))) > txt.LONGEST:
        return f"is split by hand, into a string longer than {txt.LONGEST} bytes"
    return f"is longer than {LONGEST} characters" if len(sendable(type, value)) > LONGEST else ""


def sendable(type: str, value: str) -> str:
    """In ASCII: names in Punycode, and other bytes as octal escapes."""
    if type in txt.TYPES:
        return txt.escaped(value)
    value = value.strip(" ")
    if _ORDINARY(value):
        return value
    readers = iter(_FORMS[type][0])

    def field(match: re.Match[str]) -> str:
        if next(readers, None) is _name and not _ORDINARY(match[0]):
            return names.canonical(match[0])
        return txt.escaped(match[0])

    return _FIELD.sub(field, value)
