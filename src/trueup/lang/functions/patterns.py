"""Regular expressions. RE2 has Go's syntax, and takes linear time whatever the pattern."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from trueup.lang.functions.function import FunctionError, check_length, function
from trueup.values.model import List, Null, Unknown, Value
from trueup.values.types import DYNAMIC, STRING, ListType, ObjectType, TupleType, Type

_GROUP_REFERENCE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


@lru_cache(maxsize=256)
def _compile(pattern: str, index: int) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise FunctionError("invalid regular expression", index, reason) from None


def _matches(compiled: Any, text: str) -> Iterator[Any]:
    """Go ignores an empty match that touches the match before it."""
    end = -1
    for match in compiled.finditer(text):
        if match.end() > end:
            yield match
        end = match.end()


def _match_type(pattern: str | Unknown, _: Value = None) -> Type:
    if isinstance(pattern, Unknown):
        return DYNAMIC
    compiled = _compile(pattern, 0)
    if not compiled.groupindex:
        return TupleType((STRING,) * compiled.groups) if compiled.groups else STRING
    if len(compiled.groupindex) < compiled.groups:
        raise FunctionError("cannot mix both named and unnamed capture groups", 0)
    return ObjectType(dict.fromkeys(compiled.groupindex, STRING))


def _captured(match: Any, type: Type) -> Value:
    if type is STRING:
        return match.group()
    groups = tuple(Null(STRING) if group is None else group for group in match.groups())
    if isinstance(type, TupleType):
        return groups
    return {name: groups[number - 1] for name, number in match.re.groupindex.items()}


@function(STRING, STRING, returns=_match_type)
def regex(pattern: str, text: str) -> Value:
    type = _match_type(pattern)
    match = _compile(pattern, 0).search(text)
    if match is None:
        raise FunctionError("pattern did not match any part of the given string")
    return _captured(match, type)


@function(STRING, STRING, returns=lambda pattern, _: ListType(_match_type(pattern)))
def regexall(pattern: str, text: str) -> List:
    type = _match_type(pattern)
    return List((_captured(match, type) for match in _matches(_compile(pattern, 0), text)), type)


@function(STRING, STRING, STRING, returns=STRING)
def replace(text: str, old: str, new: str) -> str:
    if len(old) < 2 or old[0] != "/" or old[-1] != "/":
        check_length(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    parts, end, added = [], 0, 0
    for match in _matches(_compile(old[1:-1], 1), text):
        parts += [text[end : match.start()], _expand(new, match)]
        check_length(added := added + len(parts[-1]))
        end = match.end()
    return "".join(parts) + text[end:]


def _expand(template: str, match: Any) -> str:
    """`$1`, `$name` and `${name}` stand for groups, and for nothing if there is no such group."""

    def group(reference: re.Match[str]) -> str:
        name = reference[2] or reference[3]
        number = int(name) if re.fullmatch("0|[1-9][0-9]{0,7}", name or "") else match.re.groupindex.get(name)
        if number is None or number > match.re.groups:
            return reference[1] or ""
        return match.group(number) or ""

    return _GROUP_REFERENCE.sub(group, template)
