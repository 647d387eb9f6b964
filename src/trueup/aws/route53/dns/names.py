"""DNS names. The canonical form is the one Route 53 lists: lower case, octal escapes, and a final dot."""

from __future__ import annotations

import re

_PLAIN = re.compile(r"[a-z0-9_.-]*").fullmatch
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_LABEL = re.compile(r"(?!\Z)((?:\\.|[^.])*+)\.?", re.DOTALL)
_SPELLED = [chr(byte) if re.fullmatch(r"[a-z0-9_-]", chr(byte)) else f"\\{byte:03o}" for byte in range(256)]
_OCTAL = re.compile(r"\\[0-3][0-7]{2}")
WILDCARD = "\\052."
ROOT = "."  # which also stands for the name of a zone that is known only by its id


def canonical(text: str) -> str:
    """Equal for all spellings of one name. It takes any text: `fault` says whether that is a name."""
    name = text.lower()
    if _PLAIN(name):
        return name if name.endswith(".") else name + "."
    return "".join(_label(label) + "." for label in _LABEL.findall(name))


def _label(text: str) -> str:
    raw = unescape(text if text.isascii() else _punycode(text))
    return "".join(_SPELLED[byte] for byte in raw.lower())


def _punycode(label: str) -> str:
    import unicodedata

    # Python's own "idna" codec follows the 2003 rules, which turn ß into ss: another name.
    return "xn--" + unicodedata.normalize("NFC", label).encode("punycode").decode()


def unescape(text: str) -> bytes:
    return _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], text.encode())


def fault(name: str) -> str:
    """Why a canonical name is not valid, or nothing."""
    if name == ".":
        return ""
    if ".." in name or name[0] == ".":
        return "has an empty label"
    if len(name) > 64:
        bare = _OCTAL.sub("x", name)
        if len(bare) > 254:
            return "is longer than 255 bytes"
        if max(map(len, bare.split("."))) > 63:
            return "has a label longer than 63 bytes"
    return ""


def expand(text: str, zone: str) -> str:
    """The canonical name of a record in a zone.

    The provider only asks whether the text ends as the zone's name does, so myexample.com is not put
    under example.com. Doing otherwise would make the two programs manage different records.
    """
    name = canonical(text)
    if name == ".":
        return zone
    return name if name.endswith(zone) else name + zone


def within(name: str, zone: str) -> bool:
    return name == zone or name.endswith("." + zone) or zone == ROOT


def shown(name: str) -> str:
    """A canonical name as people write it, and as `fqdn` has it."""
    return "*." + name[len(WILDCARD) : -1] if name.startswith(WILDCARD) else name[:-1]


def stored(text: str) -> str:
    """A record's `name` as the provider stores it."""
    return text.lower().removesuffix(".")


def stored_domain(text: str) -> str:
    """A zone's name or an alias's target as the provider stores it."""
    return canonical(text)[:-1] or text


def order(name: str) -> str:
    """Sorts as Route 53 lists. Where escapes fall is not documented, so do not rely on it for those."""
    return ".".join(name[:-1].split(".")[::-1]) + "."


def bare_id(id: str) -> str:
    """Without the /hostedzone/ or /delegationset/ that AWS puts before it."""
    return id.rpartition("/")[2]
