"""DMARC policies (RFC 7489), DKIM keys (RFC 6376) and the null MX (RFC 7505)."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.values.text import go_quote

INVALID_DMARC = Rule(
    "invalid-dmarc",
    "warning",
    "The DMARC policy is not valid",
    "Receivers skip a policy, or a part of one, that is malformed, doubled or not at `_dmarc`.",
    Example([record("_dmarc", "TXT", "v=DMARC1; p=rejct")]),
    needs="record",
)
INVALID_DKIM = Rule(
    "invalid-dkim",
    "warning",
    "The DKIM key is not valid",
    "Signatures fail if the key is malformed, cut short, spread over several values, or under 1,024 bits.",
    Example([record("mail._domainkey", "TXT", "v=DKIM1; k=rsa; p=MIIBIjANBgkq")]),
    needs="record",
)
MIXED_NULL_MX = Rule(
    "mixed-null-mx",
    "warning",
    "A null MX is not alone",
    "`0 .` says that a name takes no mail, so it must be the only value (RFC 7505).",
    Example([record("", "MX", "0 .", "10 mail.example.net")]),
    needs="record",
)

_IS_DMARC = re.compile(r"[vV][ \t]*=[ \t]*DMARC1[ \t]*(?:;|\Z)").match
_MEANT_AS_DMARC = re.compile(r"v\s*=\s*dmarc|\bp\s*=", re.IGNORECASE).search
_MEANT_AS_DKIM = re.compile(r"v\s*=\s*dkim|(?:^|;)\s*p\s*=", re.IGNORECASE).search
_POLICY = "none|quarantine|reject", "none, quarantine or reject"
_URI = r"(?:mailto:[^\s,@:]+@[^\s,@]+\.[^\s,@]+|https?://[^\s,]+)"
_REPORTS = rf"{_URI}(?:\s*,\s*{_URI})*", "addresses such as mailto:reports@example.com, with commas between"
# The form of each tag, and how to say it. Receivers skip tags that they do not know.
_DMARC_TAGS = {
    "adkim": ("[rs]", "r or s"),
    "aspf": ("[rs]", "r or s"),
    "fo": (r"[01ds](?:\s*:\s*[01ds])*", "0, 1, d or s, with colons between"),
    "np": _POLICY,
    "p": _POLICY,
    "pct": ("100|0?[0-9]{1,2}", "a number from 0 to 100"),
    "ri": ("[0-9]+", "a number of seconds"),
    "rua": _REPORTS,
    "ruf": _REPORTS,
    "sp": _POLICY,
}
_LEAST_RSA_BITS = 1024  # RFC 8301
_ED25519_BYTES = 32


def check(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    if rrset.type == "MX":
        if len(rrset.values) > 1 and any(value.split()[1:] == ["."] for value in rrset.values):
            detail = (
                f'{rrset} says with "." that it takes no mail, and also names a host. Keep one or the other.'
            )
            yield MIXED_NULL_MX.finding(detail, "records")
    elif rrset.name.startswith("_dmarc."):
        yield from (INVALID_DMARC.finding(f"{rrset} {fault}", "records") for fault in _dmarc(rrset))
    elif "._domainkey." in rrset.name:
        for fault in filter(None, map(_dkim, filter(_MEANT_AS_DKIM, rrset.texts()))):
            split = '\nEach value is a record of its own. Join the parts of one key with \\"\\".'
            yield INVALID_DKIM.finding(f"{rrset} {fault}{split if rrset.values[1:] else ''}", "records")
    elif rrset.name == zone.name and any(map(_IS_DMARC, rrset.texts())):
        detail = (
            f"{rrset} has a DMARC policy, which receivers look for only at _dmarc.{names.to_text(zone.name)}."
        )
        yield INVALID_DMARC.finding(detail, "name")


def _tags(text: str) -> dict[str, str]:
    """Raises `ValueError` with the rest of a sentence."""
    tags = {}
    for part in filter(None, map(str.strip, text.split(";"))):
        name, equals, value = map(str.strip, part.partition("="))
        if not (equals and re.fullmatch(r"[A-Za-z]\w*", name)):
            raise ValueError(f"has {go_quote(part[:40])}, which is not of the form tag=value.")
        if name.lower() in tags:
            raise ValueError(f"has the tag {name} twice.")
        tags[name.lower()] = value
    return tags


def _dmarc(rrset: RecordSet) -> Iterator[str]:
    if sum(bool(_IS_DMARC(text)) for text in rrset.texts()) > 1:
        yield "has more than one policy, so receivers use none. Keep one."
    for text in filter(_MEANT_AS_DMARC, rrset.texts()):
        if not _IS_DMARC(text):
            yield f'has {go_quote(text)}. It must begin with exactly "v=DMARC1;".'
            continue
        try:
            tags = _tags(text)
        except ValueError as error:
            yield str(error)
            continue
        if "p" not in tags and "rua" not in tags:
            yield "has no policy. Add p=none, p=quarantine or p=reject."
        for name, (form, expected) in _DMARC_TAGS.items():
            if name in tags and not re.fullmatch(form, tags[name], re.IGNORECASE):
                yield f"has {go_quote(f'{name}={tags[name]}')}. {name} takes {expected}."


def _dkim(text: str) -> str:
    try:
        tags = _tags(text)
    except ValueError as error:
        return str(error)
    if "v" in tags and (tags["v"], next(iter(tags))) != ("DKIM1", "v"):
        return 'must have exactly "v=DKIM1" as its first tag, or no version.'
    if "p" not in tags:
        return "has no key. Give it as p=, which stays empty for a key that is revoked."
    kind, key = tags.get("k", "rsa").lower(), "".join(tags["p"].split())
    if kind not in ("rsa", "ed25519"):
        return f"has the key type {go_quote(kind)}. The types are rsa and ed25519."
    return _key_fault(kind, key) if key else ""


def _key_fault(kind: str, key: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_der_public_key

    try:
        data = b64decode(key.rstrip("=") + "=" * (-len(key.rstrip("=")) % 4), validate=True)
        if kind == "ed25519":
            return (
                "" if len(data) == _ED25519_BYTES else f"has a key that is not {_ED25519_BYTES} bytes long."
            )
        bits = getattr(load_der_public_key(data), "key_size", 0)
    except (ValueError, UnsupportedAlgorithm):
        return "has a key that cannot be read. It may have been cut short or altered: copy it again."
    return f"has no RSA key of {_LEAST_RSA_BITS} bits or more." if bits < _LEAST_RSA_BITS else ""
