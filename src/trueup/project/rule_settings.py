"""Reads the settings of the rules: `.trueup.toml`, then flags, and `trueup:ignore` comments."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trueup.config.addresses import ResourceAddress
from trueup.config.model import Config, Module
from trueup.diagnostics import Diagnostic, Error, Range, Source, did_you_mean
from trueup.dns.rules.settings import Settings, Thresholds
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Body
from trueup.patterns import lazy_pattern

if TYPE_CHECKING:
    from trueup.dns.rules.rule import Grade

FILE = ".trueup.toml"
_MARK = "trueup:ignore"
# The ids come first, and any reason after them.
_COMMENT = lazy_pattern(rf"(?:#|//)[ \t]*{_MARK}\b[ \t]*(?P<ids>[\w-]*(?:[ \t]*,[ \t]*[\w-]+)*)")
_TAIL = lazy_pattern(r"(?:\s|(?:#|//).*)*+")  # from a block's last argument to its closing brace
_GRADES: Mapping[str, Grade] = {"error": "error", "warning": "warning", "off": "off"}


def read_settings(directory: str, flags: Sequence[str] = (), strict: bool | None = None) -> Settings:
    """The directory's file, under the flags. Each of those is ID=GRADE."""
    settings = _from_file(directory) if os.path.lexists(os.path.join(directory, FILE)) else Settings()
    return with_flags(settings, flags, strict)


def with_flags(settings: Settings, flags: Sequence[str], strict: bool | None) -> Settings:
    grades = dict(settings.grades)
    for flag in flags:
        id, _, grade = flag.partition("=")
        grades[id] = _grade(id, grade, f"-rule={flag}")
    return settings._replace(grades=grades, strict=settings.strict if strict is None else strict)


def to_json(settings: Settings) -> dict[str, Any]:
    """As the file has them, which is also how a saved plan does."""
    thresholds = settings.thresholds._asdict()
    return {"strict": settings.strict, "rules": dict(settings.grades), "thresholds": thresholds}


def from_json(data: Mapping[str, Any], where: str = FILE) -> Settings:
    _only(data, {"strict": bool, "rules": dict, "thresholds": dict}, where)
    thresholds = data.get("thresholds", {})
    _only(thresholds, dict.fromkeys(Thresholds._fields, int), where)
    for name, number in thresholds.items():
        if number < 0 or (name.endswith("_percent") and number > 100):
            raise _invalid(where, f"{name} cannot be {number}.")
    grades = {id: _grade(id, grade, where) for id, grade in data.get("rules", {}).items()}
    return Settings(grades, data.get("strict", False), Thresholds(**thresholds))


def _from_file(directory: str) -> Settings:
    import tomllib

    try:
        return from_json(tomllib.loads(read_source(FILE, directory).text))
    except tomllib.TOMLDecodeError as error:
        raise _invalid(FILE, f"It is not valid TOML: {error}.") from None


def _invalid(where: str, detail: str, range: Range | None = None) -> Error:
    return Error("Invalid rule setting", f"{where}: {detail}", range)


def _only(table: Mapping[str, Any], types: Mapping[str, type], where: str) -> None:
    for name, value in table.items():
        if name not in types:
            raise _invalid(where, f'There is no setting "{name}" here, only {", ".join(types)}.')
        if type(value) is not types[name]:
            kind = {bool: "true or false", dict: "a table", int: "a whole number"}[types[name]]
            raise _invalid(where, f"{name} must be {kind}.")


def _grade(id: str, grade: object, where: str, range: Range | None = None) -> Grade:
    from trueup.project.all_rules import RULES

    if id not in RULES:
        hint = did_you_mean(id, RULES) or " A rule's id is printed with its message."
        raise _invalid(where, f'There is no rule "{id}".{hint}', range)
    if not isinstance(grade, str) or grade not in _GRADES:
        raise _invalid(where, f'The grade of {id} must be "error", "warning" or "off".', range)
    if RULES[id].fixed and grade != "error":
        raise _invalid(where, f"{id} is always an error. {RULES[id].reason}", range)
    return _GRADES[grade]


def ignored_rules(
    config: Config, problems: list[Diagnostic] | None = None
) -> dict[ResourceAddress, frozenset[str]]:
    """A comment counts inside a block or on the lines right above it. A module's covers all that it holds.

    An id that cannot be ignored is an error, unless there are `problems` to add it to.
    """
    if not any(_MARK in text for text in config.files.values()):
        return {}
    return {address: ids for address, ids in _in_module(config.root, frozenset(), problems) if ids}


def _in_module(
    module: Module, inherited: frozenset[str], problems: list[Diagnostic] | None
) -> Iterator[tuple[ResourceAddress, frozenset[str]]]:
    for resource in module.resources.values():
        yield resource.address, inherited | _ids(resource.range, _parts(resource.body), problems)
    for name, call in module.calls.items():
        ids = _ids(call.range, (argument.range for argument in call.arguments.values()), problems)
        yield from _in_module(module.children[name], inherited | ids, problems)


def _parts(body: Body) -> Iterator[Range]:
    yield from (attribute.expression.range for attribute in body.attributes.values())
    for block in body.blocks:
        yield from _parts(block.body)


def _ids(header: Range, parts: Iterable[Range], problems: list[Diagnostic] | None) -> frozenset[str]:
    source = header.source
    last = max((part.end for part in parts if part.source is source), default=header.end)
    tail = _TAIL.match(source.text, last)
    assert tail is not None
    return ids_between(source, _comments_start(source, header.start), tail.end(), problems)


def ids_between(source: Source, start: int, end: int, problems: list[Diagnostic] | None) -> frozenset[str]:
    """Those that the `trueup:ignore` comments in this part of a file name."""
    ids = set()
    for comment in _COMMENT.finditer(source.text, start, end):
        for id in map(str.strip, comment["ids"].split(",")):
            try:
                _grade(id, "off", _MARK, Range(source, *comment.span()))
                ids.add(id)
            except Error as error:
                if problems is None:
                    raise
                problems += error.diagnostics
    return frozenset(ids)


def _comments_start(source: Source, offset: int) -> int:
    """Where the comment lines right above an offset begin."""
    text = source.text
    start = text.rfind("\n", 0, offset) + 1
    while start and text[(above := text.rfind("\n", 0, start - 1) + 1) : start].lstrip().startswith(
        ("#", "//")
    ):
        start = above
    return start
