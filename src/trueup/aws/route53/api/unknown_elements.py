"""The elements of a listed record set that a later API has added. They are sent back where they stood."""

from __future__ import annotations

from collections.abc import Set
from xml.etree.ElementTree import Element, fromstring, tostring


def outline(listed: Element, known: Set[str]) -> str:
    """The unknown elements whole, among the known ones with no text, so that no value is stored twice."""
    return tostring(_outline(listed, known), "unicode")


def _outline(element: Element, known: Set[str]) -> Element:
    if element.tag not in known:
        return element
    if element.tag == "ResourceRecord" and len(element) > 1:
        return element  # its value tells it from the others
    emptied = Element(element.tag)
    emptied.extend([_outline(child, known) for child in element])
    return emptied


def put_back(sent: bytes, outlined: str, known: Set[str]) -> bytes:
    """The set with the unknown elements, but for those inside an element that it no longer has."""
    element = fromstring(sent)
    _put_back(element, fromstring(outlined), known)
    return tostring(element, "unicode").encode()


def _put_back(sent: Element, outlined: Element, known: Set[str]) -> None:
    position = 0
    for child in outlined:
        if child.tag not in known:
            sent.insert(position, child)
            position += 1
            continue
        for index, own in enumerate(sent):
            if own.tag == child.tag and own.findtext("Value") == child.findtext("Value"):
                _put_back(own, child, known)
                position = max(position, index + 1)
                break
