"""DNS names. The canonical form is the one Route 53 lists: lower case, octal escapes, and a final dot."""

from __future__ import annotations

import re
from collections.abc import Iterator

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


def within(name: str, zone: str) -> bool:
    return name == zone or name.endswith("." + zone) or zone == ROOT


def parent(name: str) -> str:
    return name.partition(".")[2] or ROOT


def ancestors(name: str, below: str = ROOT) -> Iterator[str]:
    """The name itself and each one above it, up to but without `below`."""
    while name and name not in (below, ROOT):
        yield name
        name = name.partition(".")[2]


def to_text(name: str) -> str:
    """A canonical name as people write it, and as `fqdn` has it."""
    return "*." + name[len(WILDCARD) : -1] if name.startswith(WILDCARD) else name[:-1]


def order(name: str) -> str:
    """Sorts as Route 53 lists. Where escapes fall is not documented, so do not rely on it for those."""
    return ".".join(name.split(".")[-2::-1]) + "."
