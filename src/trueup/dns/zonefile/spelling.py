"""Between Route 53's text, whose escapes are octal, and dnspython's, whose escapes are decimal."""

from __future__ import annotations

import re

import dns.name
import dns.rdata

from trueup.dns import names

_ESCAPE = re.compile(r"\\(?:([0-9]{3})|.)", re.DOTALL)


class _Punycode(dns.name.IDNACodec):
    """As in a configuration. dnspython's own default turns ß into ss, which is another name."""

    def encode(self, label: str) -> bytes:
        return label.encode() if label.isascii() else names.unescape(names.canonical(label)[:-1])


PUNYCODE = _Punycode()  # type: ignore[no-untyped-call]


def to_name(name: str) -> dns.name.Name:
    return dns.name.Name(map(names.unescape, name.split(".")))


def from_name(name: dns.name.Name) -> str:
    return names.canonical(_octal(name.to_text()))


def to_rdata(type: str, value: str) -> dns.rdata.Rdata:
    """To Route 53 every name in a value is absolute. Raises `DNSException` or `ValueError`."""
    text = _ESCAPE.sub(lambda m: f"\\{int(m[1], 8):03d}" if m[1] else m[0], value)
    return dns.rdata.from_text("IN", type, text, origin=dns.name.root, relativize=False)


def from_rdata(rdata: dns.rdata.Rdata) -> str:
    return _octal(rdata_text(rdata))


def rdata_text(rdata: dns.rdata.Rdata) -> str:
    return rdata.to_text(chunksize=0)


def _octal(text: str) -> str:
    return _ESCAPE.sub(lambda m: f"\\{int(m[1]):03o}" if m[1] else m[0], text)
