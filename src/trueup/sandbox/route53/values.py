"""What each of the 17 record types takes as a value."""

import ipaddress
import re

from trueup.sandbox.route53 import names

TYPES = frozenset(
    {"A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SOA", "SPF", "SRV"}
    | {"SSHFP", "SVCB", "TLSA", "TXT"}
)
ENDS_IN_A_NAME = frozenset({"CNAME", "MX", "NAPTR", "NS", "PTR", "SRV"})

_NAME = 0
_SHORT, _LONG = 2**16 - 1, 2**32 - 1
_FIELDS = {
    "CNAME": [_NAME],
    "MX": [_SHORT, _NAME],
    "NS": [_NAME],
    "PTR": [_NAME],
    "SOA": [_NAME, _NAME, _LONG, _LONG, _LONG, _LONG, _LONG],
    "SRV": [_SHORT, _SHORT, _SHORT, _NAME],
}
_IPV4 = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"] * 4))
_STRING = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[^0-9])*)"')
_STRINGS = re.compile(rf"(?: *{_STRING.pattern})+ *")
_UNPRINTABLE = re.compile(r"[^ -~]")
_OCTAL = re.compile(r"\\([0-3][0-7]{2}|.)")
_QUOTED = {
    "CAA": re.compile(r'\d+\s+\w+\s+".*"'),
    "NAPTR": re.compile(r'\d+\s+\d+\s+".*"\s+".*"\s+".*"\s+\S+'),
}
# Nothing shows that Route 53 looks into a digest or into service parameters.
_DIGEST = r"(?:\s+[0-9A-Fa-f]+)+"
_SERVICE = re.compile(r"\d+\s+\S+(?:\s.*)?")
_OUTLINES = {
    "DS": re.compile(rf"\d+\s+\d+\s+\d+{_DIGEST}"),
    "HTTPS": _SERVICE,
    "SSHFP": re.compile(rf"\d+\s+\d+{_DIGEST}"),
    "SVCB": _SERVICE,
    "TLSA": re.compile(rf"\d+\s+\d+\s+\d+{_DIGEST}"),
}


def from_text(type_: str, text: str) -> str:
    """The stored form of a value. Raises ValueError with Route 53's word for the fault."""
    if type_ == "A":
        if not _IPV4.fullmatch(text):
            raise ValueError("ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)")
    elif type_ == "AAAA":
        _check_ipv6(text)
    elif type_ in ("TXT", "SPF"):
        text = _UNPRINTABLE.sub(lambda m: "".join(f"\\{byte:03o}" for byte in m[0].encode()), text)
        _check_strings(text)
    elif type_ in _FIELDS:
        _check_fields(type_, text)
    elif type_ in _OUTLINES:
        if not _OUTLINES[type_].fullmatch(text.strip()):
            raise ValueError(f"Invalid{type_}RRDATA (Value lacks the fields of its type)")
    else:
        _check_presentation(type_, text)
    return text


def to_zone_file(type_: str, text: str) -> str:
    """The value as a zone file has it, where escapes are decimal."""
    if type_ in ("TXT", "SPF"):
        text = " ".join(f'"{string}"' for string in _STRING.findall(text))
    return _OCTAL.sub(lambda m: f"\\{int(m[1], 8):03d}" if len(m[1]) == 3 else m[0], text)


def _check_ipv6(text: str) -> None:
    try:
        ipaddress.IPv6Address(text.replace("%", "!"))  # Python takes a scope after `%`; DNS has none.
    except ValueError:
        raise ValueError("AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)") from None


def _check_strings(text: str) -> None:
    if not _STRINGS.fullmatch(text):
        raise ValueError("InvalidCharacterString (Value should be enclosed in quotation marks)")
    if any(len(names.unescape(string)) > 255 for string in _STRING.findall(text)):
        raise ValueError("CharacterStringTooLong (Value is too long)")


def _check_fields(type_: str, text: str) -> None:
    fields, kinds = text.split(), _FIELDS[type_]
    if len(fields) != len(kinds):
        raise ValueError(f"{type_}RRDATAWrongFieldCount (Value should have {len(kinds)} fields)")
    for field, kind in zip(fields, kinds, strict=True):
        if kind != _NAME:
            if not (field.isascii() and field.isdigit() and int(field) <= kind):
                raise ValueError(f"InvalidNumber (Value should be a number from 0 to {kind})")
        elif field != "." or type_ not in ("MX", "SRV"):
            names.from_text(field)


def _check_presentation(type_: str, text: str) -> None:
    import dns.exception
    import dns.name
    import dns.rdata
    from dns.rdtypes.IN.NAPTR import NAPTR

    if type_ in _QUOTED and not _QUOTED[type_].fullmatch(text.strip()):
        raise ValueError("InvalidCharacterString (Value should be enclosed in quotation marks)")
    try:
        data = dns.rdata.from_text("IN", type_, to_zone_file(type_, text))
    except (dns.exception.DNSException, ValueError) as error:
        raise ValueError(f"Invalid{type_}RRDATA ({error})") from None
    if isinstance(data, NAPTR) and data.regexp and data.replacement != dns.name.root:
        raise ValueError(
            "NAPTRRRDATARegexpAndReplacementError (NAPTR record can have only one field in regexp and"
            " replacement)"
        )
