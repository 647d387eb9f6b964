"""YAML. PyYAML handles the syntax; what a scalar means follows Terraform."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import yaml

from trueup.lang.functions.encoding import BOM
from trueup.lang.functions.function import FunctionError, Param, function
from trueup.values.convert import convert
from trueup.values.model import Value
from trueup.values.numbers import INFINITY, parse_number
from trueup.values.ops import elements, is_null
from trueup.values.types import DYNAMIC, STRING

_TAG = "tag:yaml.org,2002:"
_MAX_NODES = 5_000_000  # aliases of aliases can make a small file stand for any number
_WORDS: dict[str, Value] = {
    spelling: value
    for words, value in (("y yes true on", True), ("n no false off", False), ("~ null", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_WORDS |= {"": None} | {
    sign + word: -INFINITY if sign == "-" else INFINITY
    for sign in ("", "+", "-")
    for word in (".inf", ".Inf", ".INF")
}
_BASED = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII
)
_HINTS = {
    "\t": " (there is a tab, and YAML is indented with spaces)",
    "\xa0": " (there is a no-break space, perhaps where a plain one belongs)",
}
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Dumper = getattr(yaml, "CDumper", yaml.Dumper)


@function(STRING)
def yamldecode(text: str) -> Value:
    try:
        events = yaml.parse(text.removeprefix(BOM), _Loader)
        next(events)
        if not isinstance(next(events), yaml.DocumentStartEvent):
            raise FunctionError("the text has no YAML document", 0)
        value = _Reader(events).read(next(events))
        next(events)
        if isinstance(next(events), yaml.DocumentStartEvent):
            raise FunctionError("only one YAML document is allowed", 0)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "".join(text.split("\n")[max(line - 2, 0) : line])
        hint = next((hint for character, hint in _HINTS.items() if character in near), "")
        raise FunctionError(f"invalid YAML on line {line}{hint}", 0, error.problem) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise FunctionError("invalid YAML", 0, error) from None
    return value


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Value, int]] = {}
        self.nodes = 0

    def read(self, event: Any) -> Value:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _invalid(event, "an alias names no finished anchor")
            value, size = self.anchors[event.anchor]
            self.nodes += size
            if self.nodes > _MAX_NODES:
                raise _invalid(event, "aliases make the document too large")
            return value
        before = self.nodes
        self.nodes += 1
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif event.tag not in (None, _TAG + ("seq" if isinstance(event, yaml.SequenceStartEvent) else "map")):
            raise _invalid(event, "unsupported tag")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = tuple(map(self.read, self._members()))
        else:
            value = self._mapping()
        if event.anchor:
            self.anchors[event.anchor] = value, self.nodes - before
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for event in self._members():
            key, value = self.read(event), self.read(next(self.events))
            if key == "<<":
                if not isinstance(value, dict):
                    raise _invalid(event, "<< merges a single mapping")
                found |= value
            elif key is None or isinstance(key, tuple | dict):
                raise _invalid(event, "a key must be a string")
            else:
                found[convert(key, STRING)] = value
        return found


def _invalid(event: Any, reason: str) -> FunctionError:
    return FunctionError(f"invalid YAML on line {event.start_mark.line + 1}: {reason}", 0)


def _scalar(event: Any) -> Value:
    text, tag = event.value, (event.tag or "").removeprefix(_TAG)
    if tag in ("str", "binary") or (not tag and event.style):
        return text
    # Both are valid YAML, but would silently give another value or another shape than the one meant.
    if not event.style and text.startswith("\xa0"):
        raise _invalid(event, "it has a no-break space where a plain space belongs")
    if not event.style and re.fullmatch("\u201c[^\u201d]*\u201d", text):
        raise _invalid(event, 'it has curly quotes; write " instead, or around them to keep them')
    time = _timestamp(text)
    value = time or _resolve(text)
    fits = {
        "": True,
        "null": True,
        "bool": isinstance(value, bool),
        "timestamp": bool(time),
        **dict.fromkeys(("int", "float"), not isinstance(value, str | bool | None)),
    }
    if not fits.get(tag):
        raise _invalid(event, "the tag is unsupported, or does not fit its value")
    return text if event.style in ("'", '"') else None if tag == "null" else value


def _resolve(text: str) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if text in (".nan", ".NaN", ".NAN"):
        raise FunctionError("floating point NaN is not supported", 0)
    if _BASED.fullmatch(text):
        return int(text, 0)
    return parse_number(text) if _DECIMAL.fullmatch(text) else text


def _timestamp(text: str) -> str | None:
    match = _TIME.fullmatch(text)
    if not match or (match[4] and match[4].isspace() == bool(match[8])):
        return None
    year, month, day, hour, minute, second = (int(match[n] or 0) for n in (1, 2, 3, 5, 6, 7))
    try:
        local = datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return None
    return local + ("Z" if match[8] in (None, "+00:00", "-00:00") else match[8])


@function(Param(DYNAMIC, null=True, unknown="nowhere"), returns=STRING)
def yamlencode(value: Value) -> str:
    start = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    end = [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text = str(yaml.emit([*start, *_events(value), *end], Dumper=_Dumper, allow_unicode=True))
    text = text.removesuffix("...\n") if text.endswith("\n...\n") else text
    return text if isinstance(value, str | tuple | dict) else text + "...\n"


def _events(value: Value) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key in sorted(value):
            yield from _events(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    elif isinstance(value, tuple):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in elements(value):
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), str(value), style="|" if "\n" in value else '"')
    else:
        text = "null" if is_null(value) else convert(value, STRING)
        yield yaml.ScalarEvent(None, None, (True, True), text)
