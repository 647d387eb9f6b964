"""Domain names as Route 53 stores them: lower case, absolute, with octal escapes."""

import re

_PLAIN = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+")
_LABEL = re.compile(r"(?:\\[0-3][0-7]{2}|\\[!-/:-~]|[!-\-/-\[\]-~])+")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)", re.DOTALL)
_SPECIAL = re.compile(r"[^a-z0-9_-]")

WILDCARD = "\\052"


def unescape(text: str) -> str:
    """One character for each byte that the text stands for."""
    return _ESCAPE.sub(lambda m: chr(int(m[1], 8)) if len(m[1]) == 3 else m[1], text)


def from_labels(labels: list[bytes]) -> str:
    lowered = (label.lower().decode("latin-1") for label in labels)
    return "".join(_SPECIAL.sub(lambda m: f"\\{ord(m[0]):03o}", label) + "." for label in lowered)


def to_labels(name: str) -> list[bytes]:
    return [unescape(label).encode("latin-1") for label in name.removesuffix(".").split(".") if label]


def from_text(text: str) -> str:
    """The stored form of a name. Raises ValueError with Route 53's word for the fault."""
    name = text if text.endswith(".") else text + "."
    if len(name) < 255 and _PLAIN.fullmatch(name):
        return name
    for label in name[:-1].split("."):
        if not label:
            raise ValueError("DomainLabelEmpty (Domain label is empty)")
        if not _LABEL.fullmatch(label):
            raise ValueError("UnsupportedCharacter (Value contains unsupported characters)")
    labels = to_labels(name)
    if any(len(label) > 63 for label in labels):
        raise ValueError("DomainLabelTooLong (Domain label is too long)")
    if sum(len(label) + 1 for label in labels) >= 255:
        raise ValueError("DomainNameTooLong (Domain name is too long)")
    return from_labels(labels)


def sort_key(name: str) -> str:
    """The dots take part in the comparison, so `a-b` comes before `a`."""
    key = ".".join(name.split(".")[-2::-1]) + "."
    return unescape(key) if "\\" in key else key


def is_within(name: str, zone: str) -> bool:
    return name == zone or name.endswith("." + zone)


def parent(name: str) -> str:
    return name.partition(".")[2]
