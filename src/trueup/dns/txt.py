"""TXT and SPF values: quoted strings of up to 255 bytes each, with octal escapes."""

from __future__ import annotations

import re

from trueup.dns.names import unescape

TYPES = frozenset({"TXT", "SPF"})
LONGEST = 255
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_STRINGS = re.compile(rf"(?:{_STRING.pattern} *+)++", re.DOTALL)
_BAD_ESCAPE = re.compile(r"\\(?:[0-3][0-7]{2}|[^0-9]|([0-9]))")
_RAW = re.compile(r"\\[ -~]|\\?([^ -~])")
_SPELLED = [
    f"\\{chr(byte)}" if chr(byte) in '"\\' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
    for byte in range(256)
]


def quote(text: str) -> str:
    """The provider adds one pair of quotes on the way out, and takes one off on the way in."""
    return f'"{text}"'


def unquote(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def strings(value: str) -> tuple[bytes, ...]:
    """Raises `ValueError`."""
    if not _STRINGS.fullmatch(value):
        raise ValueError(
            'has a stray quote or backslash. Leave out the outer quotes, and write a quote as \\\\\\"'
        )
    if "\\" in value and any(_BAD_ESCAPE.findall(value)):
        raise ValueError("has an escape that is not three octal digits, from \\000 to \\377")
    return tuple(map(unescape, _STRING.findall(value)))


def oversized(value: str) -> bytes:
    """The content of a value that is one string, too long to be sent as it is. Otherwise nothing."""
    if len(value) <= LONGEST // 4:
        return b""
    try:
        parts = strings(value)
    except ValueError:
        return b""
    return parts[0] if len(parts) == 1 and len(parts[0]) > LONGEST else b""


def split(content: bytes) -> str:
    pieces = (content[start : start + LONGEST] for start in range(0, len(content), LONGEST))
    return " ".join(quote("".join(_SPELLED[byte] for byte in piece)) for piece in pieces)


def escaped(value: str) -> str:
    """With octal escapes for the bytes that a request may not hold."""
    return _RAW.sub(lambda m: "".join(_SPELLED[byte] for byte in m[1].encode()) if m[1] else m[0], value)
