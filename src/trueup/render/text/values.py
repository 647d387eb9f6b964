"""One value, or the difference between two, as the lines of a plan.

Every function gives lines of which the first continues the caller's line. A row starts with four
columns that hold its sign.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

from trueup.config.schema import Nested, Schema
from trueup.render.style import counted, green, grey, printable, red, yellow
from trueup.values.json import implied, loads
from trueup.values.model import Map, Path, Sensitive, Set, Unknown, Value
from trueup.values.numbers import number_text
from trueup.values.ops import children, equal, is_null
from trueup.values.text import go_quote

Lines: TypeAlias = list[str]

ADD, REMOVE, CHANGE, KEEP = f"  {green('+')} ", f"  {red('-')} ", f"  {yellow('~')} ", "    "
TO_NULL = grey(" -> null")
FORCES = red(" # forces replacement")
_ARROW = yellow(" -> ")
_NAME = re.compile(r"[A-Za-z_][\w-]*\Z", re.ASCII)
_ALWAYS_SHOWN = ("id", "name", "tags")
_DEEPEST_JSON = 30  # deeper text is shown as text
_LONGEST_MATCHED = 2000  # matching two sequences takes quadratic time


class Place(NamedTuple):
    """Where a value sits in its object."""

    forcing: Sequence[Path] = ()  # the paths from here that force a replacement
    schema: Schema | None = None  # of the objects at or below here
    in_full: bool = False  # hide nothing for being unchanged

    def at(self, step: str | int) -> Place:
        if not self.forcing:
            return self
        return self._replace(forcing=[path[1:] for path in self.forcing if path and path[0] == step])

    def attribute(self, name: str) -> Place:
        field = self.schema.fields.get(name) if self.schema else None
        nested = field.nested if field else self.schema.blocks.get(name) if self.schema else None
        return Place(self.at(name).forcing, nested.schema if nested else None, self.in_full)


def row(sign: str, head: str, lines: Lines, tail: str = "") -> Lines:
    if len(lines) == 1:
        return [f"{sign}{head}{lines[0]}{tail}"]
    return [sign + head + lines[0], *[KEEP + line for line in lines[1:-1]], KEEP + lines[-1] + tail]


def hidden(count: int, noun: str) -> Lines:
    return [KEEP + grey(f"# ({counted(count, 'unchanged ' + noun)} hidden)")] if count else []


def quoted(text: str) -> str:
    return f'"{text}"' if text.isprintable() and '"' not in text and "\\" not in text else go_quote(text)


def whole(value: Value, sign: str, schema: Schema | None = None) -> Lines:
    """A value that comes, goes or stays as a whole: each of its rows has the same sign."""
    if isinstance(value, str):
        if (document := _as_json(value)) is not None:
            return _json_lines(KEEP, whole(document, sign))
        if "\n" in value:
            return ["<<-EOT", *(KEEP + line for line in _text_lines(value)), "EOT"]
        return [quoted(value)]
    if isinstance(value, Unknown):
        return ["(known after apply)"]
    if isinstance(value, Sensitive):
        return ["(sensitive value)"]
    if isinstance(value, tuple):
        rows = [line for item in value for line in row(sign, "", whole(item, sign, schema), ",")]
        return ["[", *rows, "]"] if rows else ["[]"]
    if isinstance(value, dict):
        rows = whole_body(value, sign, schema)
        return ["{", *rows, "}"] if rows else ["{}"]
    if isinstance(value, bool):
        return ["true" if value else "false"]
    return ["null" if is_null(value) else number_text(value)]


def whole_body(value: dict[str, Value], sign: str, schema: Schema | None, tail: str = "") -> Lines:
    """The rows of a map, an object or a block. `tail` ends each attribute."""
    is_map = isinstance(value, Map)
    own = None if is_map else schema
    names = sorted(value if own is None else [n for n in own.fields if not is_null(value.get(n))])
    # Older providers write an empty string for an argument that is not set.
    unset = [name for name in names if value[name] == ""] if own else []
    if unset and sign != KEEP:
        names = [name for name in names if name not in unset]
    rows = []
    for name, head in zip(names, _heads(names, is_map, own), strict=True):
        nested = own and own.fields[name].nested
        inner = schema if is_map else nested.schema if nested else None
        rows += row(sign, head, whole(None if name in unset else value[name], sign, inner), tail)
    rows += hidden(0 if sign == KEEP else len(unset), "attribute")
    if not own:
        return rows
    for name, nested in sorted(own.blocks.items()):
        if blocks := _blocks(value.get(name), nested):
            rows += [""] if rows else []
            for key, block in blocks.items():
                rows += _whole_block(sign, _block_head(name, key), block, nested.schema, tail)
    return rows


def difference(before: Value, after: Value, place: Place) -> tuple[str, Lines]:
    """The sign and lines of a value that is on both sides. A sensitive one is marked on both."""
    if equal(before, after):
        return KEEP, whole(after, KEEP, place.schema)
    forces = () in place.forcing
    if is_null(before):
        sign, lines = ADD, whole(after, ADD, place.schema)
    elif is_null(after):
        sign, lines = REMOVE, whole(before, REMOVE, place.schema)
        lines[-1] += TO_NULL
    elif isinstance(before, Sensitive) or isinstance(after, Sensitive):
        sign, lines = CHANGE, ["(sensitive value)"]
    elif (inside := _inside(before, after, place)) is not None:
        return CHANGE, [inside[0] + FORCES, *inside[1:]] if forces else inside
    else:
        old, new = whole(before, REMOVE, place.schema), whole(after, ADD, place.schema)
        sign, lines = CHANGE, [*old[:-1], old[-1] + _ARROW + new[0], *new[1:]]
    if place.forcing:
        lines[0] += FORCES
    return sign, lines


def _inside(before: Value, after: Value, place: Place) -> Lines | None:
    """The difference within two values of one kind."""
    if isinstance(before, dict) and isinstance(after, dict):
        return ["{", *changed_body(before, after, place), "}"]
    if isinstance(before, tuple) and isinstance(after, tuple):
        is_set = isinstance(before, Set) and isinstance(after, Set)
        return ["[", *(_set_rows if is_set else _list_rows)(before, after, place), "]"]
    if not (isinstance(before, str) and isinstance(after, str)):
        return None
    old, new = _as_json(before), _as_json(after)
    if old is not None and new is not None:
        lines = _json_lines(*difference(old, new, Place()))
        return [lines[0] + " # whitespace changes", *lines[1:]] if equal(old, new) else lines
    if "\n" in before or "\n" in after:
        olds, news = _text_lines(before), _text_lines(after)
        if olds != news:
            signed = (
                KEEP + olds[i] if i is not None and j is not None else _one_side(olds, news, i, j)
                for i, j in _aligned(olds, news)
            )
            return ["<<-EOT", *signed, "EOT"]
        return [quoted(before) + _ARROW + quoted(after)]
    return None


def _one_side(olds: Lines, news: Lines, i: int | None, j: int | None) -> str:
    return REMOVE + olds[i] if i is not None else ADD + news[j or 0]


def changed_body(before: dict[str, Value], after: dict[str, Value], place: Place) -> Lines:
    is_map = isinstance(after, Map)
    schema = None if is_map else place.schema
    if schema:
        names = [n for n in sorted(schema.fields) if _is_set(before.get(n)) or _is_set(after.get(n))]
        unchanged = sum("" in (before.get(n), after.get(n)) for n in schema.fields.keys() - names)
    else:
        names, unchanged = sorted(before.keys() | after.keys()), 0
    rows = []
    for name, head in zip(names, _heads(names, is_map, schema), strict=True):
        old, new = before.get(name), after.get(name)
        if name not in before or name not in after:
            sign = ADD if name in after else REMOVE
            lines = whole(new if name in after else old, sign)
            lines[-1] += TO_NULL if sign == REMOVE else ""
            lines[0] += FORCES if place.at(name).forcing else ""
            rows += row(sign, head, lines)
        elif place.in_full or name in _ALWAYS_SHOWN or not equal(old, new):
            inner = place.at(name) if is_map else place.attribute(name)
            sign, lines = difference(old, new, inner._replace(in_full=True) if name == "tags" else inner)
            rows += row(sign, head, lines)
        else:
            unchanged += 1
    rows += hidden(unchanged, "element" if is_map else "attribute")
    return rows + _changed_blocks(before, after, schema, place) if schema and schema.blocks else rows


def _changed_blocks(before: dict[str, Value], after: dict[str, Value], schema: Schema, place: Place) -> Lines:
    rows, unchanged = [], 0
    for name, nested in sorted(schema.blocks.items()):
        olds, news = _blocks(before.get(name), nested), _blocks(after.get(name), nested)
        outer = place.attribute(name)
        block_rows: Lines = []
        for key in {**olds, **news}:
            old, new, head = olds.get(key), news.get(key), _block_head(name, key)
            inner = outer.at(key) if isinstance(key, str | int) else outer
            if equal(old, new) and not place.in_full:
                unchanged += 1
                continue
            if isinstance(old, dict) and isinstance(new, dict):
                sign = KEEP if equal(old, new) else CHANGE
                lines = row(sign, head, ["{", *changed_body(old, new, inner), "}"])
                forces = () in outer.forcing or () in inner.forcing
            else:
                sign = ADD if old is None else REMOVE if new is None else CHANGE
                tail = TO_NULL if new is None else ""
                lines = _whole_block(sign, head, old if new is None else new, nested.schema, tail)
                forces = () in outer.forcing or bool(inner.forcing)
            block_rows += [lines[0] + (FORCES if forces and sign != KEEP else ""), *lines[1:]]
        rows += ["", *block_rows] if block_rows else []
    return [*rows, "", *hidden(unchanged, "block")] if unchanged else rows


def _blocks(value: Value, nested: Nested) -> dict[Hashable, Value]:
    """Each block under what pairs it with its other side: its index, its label, or in a set its content."""
    if value == () or is_null(value):
        return {}
    if isinstance(value, Unknown | Sensitive) or nested.nesting in ("single", "group"):
        return {None: value}
    if nested.nesting == "map":
        return dict(sorted(value.items()))
    return {_identity(item): item for item in value} if nested.nesting == "set" else dict(enumerate(value))


def _block_head(name: str, key: Hashable) -> str:
    return f"{name} {quoted(key)} " if isinstance(key, str) else f"{name} "


def _whole_block(sign: str, head: str, block: Value, schema: Schema, tail: str) -> Lines:
    if isinstance(block, Sensitive):
        return row(sign, head, ["{", KEEP + "# This block holds a sensitive value, so it is not shown.", "}"])
    if not isinstance(block, dict):
        return row(sign, head, whole(block, sign))
    rows = whole_body(block, sign, schema, tail)
    return row(sign, head, ["{", *rows, "}"] if rows else ["{}"])


def _set_rows(before: Sequence[Value], after: Sequence[Value], place: Place) -> Lines:
    olds, news = ({_identity(item): item for item in side} for side in (before, after))
    rows = []
    for key, item in {**olds, **news}.items():
        sign = REMOVE if key not in news else ADD if key not in olds else KEEP
        if sign != KEEP or place.in_full:
            rows += row(sign, "", whole(item, sign, place.schema), ",")
    return rows + hidden(0 if place.in_full else len(olds.keys() & news.keys()), "element")


def _list_rows(before: Sequence[Value], after: Sequence[Value], place: Place) -> Lines:
    pairs: list[tuple[int | None, int | None]]
    if len(before) == len(after):
        pairs = [(index, index) for index in range(len(after))]
    else:
        pairs = _aligned(list(map(_identity, before)), list(map(_identity, after)))
    same = [i is not None and j is not None and equal(before[i], after[j]) for i, j in pairs]
    rows, unchanged = [], 0
    for at, (i, j) in enumerate(pairs):
        # One unchanged element stays on each side of a change, to show where it is.
        if all(same[max(at - 1, 0) : at + 2]) and not place.in_full:
            unchanged += 1
            continue
        if i is not None and j is not None:
            sign, lines = difference(before[i], after[j], place.at(j))
        else:
            sign = ADD if i is None else REMOVE
            lines = whole(after[j or 0] if i is None else before[i], sign, place.schema)
        rows += hidden(unchanged, "element") + row(sign, "", lines, ",")
        unchanged = 0
    return rows + hidden(unchanged, "element")


def _aligned(olds: Sequence[Hashable], news: Sequence[Hashable]) -> list[tuple[int | None, int | None]]:
    """The indexes of both sides in order, paired where the items are the same."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, olds, news, autojunk=len(news) > _LONGEST_MATCHED)
    pairs: list[tuple[int | None, int | None]] = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old, new = range(old_start, old_end), range(new_start, new_end)
        if tag == "equal":
            pairs += zip(old, new, strict=True)
        else:
            pairs += [*((i, None) for i in old), *((None, j) for j in new)]
    return pairs


def _identity(value: Value) -> Hashable:
    """Equal for equal values. An unknown equals no other."""
    if isinstance(value, Sensitive):
        return _identity(value.value)
    if isinstance(value, dict):
        return frozenset((name, _identity(item)) for name, item in value.items())
    if isinstance(value, tuple):
        return tuple(map(_identity, value))
    return object() if isinstance(value, Unknown) else (isinstance(value, bool), value)


def _heads(names: list[str], is_map: bool, schema: Schema | None) -> list[str]:
    labels = names if schema else [n if not is_map and _NAME.match(n) else quoted(n) for n in names]
    width = max(map(len, labels), default=0)
    return [label.ljust(width) + " = " for label in labels]


def _is_set(value: Value) -> bool:
    return value is not None and value != "" and not is_null(value)


def _text_lines(text: str) -> Lines:
    return printable(text.removesuffix("\n")).split("\n")


def _as_json(text: str) -> Value:
    if text[:1] not in ("{", "["):
        return None
    try:
        document = implied(loads(text))
    except (ValueError, RecursionError):
        return None
    return document if _depth(document) <= _DEEPEST_JSON else None


def _depth(value: Value) -> int:
    depth, level = 0, [value]
    while level := [child for item in level for child in children(item)]:
        depth += 1
    return depth


def _json_lines(sign: str, lines: Lines) -> Lines:
    return [f"jsonencode({lines[0]})"] if len(lines) == 1 else ["jsonencode(", *row(sign, "", lines), ")"]
