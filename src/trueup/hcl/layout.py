"""Sets tokens out in HCL's canonical style. Only spaces change: no line is broken or joined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, takewhile

import regex

from trueup.hcl.tokens import CLOSERS, OPENERS, Token

INDENT = "  "

_NO_SPACE_AFTER = OPENERS | {".", "::", "!", "string", "heredoc", "text"}
_NO_SPACE_BEFORE = CLOSERS | {"\n", ".", "::", ",", "...", "string end", "heredoc end", "text"}
# After these, a minus sign negates. The empty kind is the start of a column.
_BEFORE_A_VALUE = {"", *"( [ { = : , ? + - * / % == != < <= > >= && || !".split()}  # noqa: SIM905


def lay_out(tokens: Sequence[Token]) -> str:
    lines = list(_lines(tokens))
    heads, values, comments = zip(*map(_columns, lines), strict=True) if lines else ((), (), ())
    rows = [
        [INDENT * level if head[0].kind != "\n" else "", *_spaced(head)]
        for head, level in zip(heads, _levels(heads), strict=True)
    ]
    _add_column(rows, values)
    _add_column(rows, comments)
    return "".join(chain.from_iterable(rows))


def _lines(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.ends_line or end == len(tokens):
            yield tokens[start:end]
            start = end


def _columns(line: Sequence[Token]) -> tuple[Sequence[Token], Sequence[Token], Sequence[Token]]:
    """What comes first, `= value` if the value ends on this line, and a closing comment."""
    end = len(line) - (len(line) > 1 and line[-1].kind == "comment")
    equals = next((i for i in range(1, end) if line[i].kind == "="), end)
    if sum(token.nesting for token in line[equals:]):
        equals = end
    return line[:equals], line[equals:end], line[end:]


def _levels(lines: Sequence[Sequence[Token]]) -> Iterator[int]:
    """A line indents those below it by one level, however many brackets it leaves open."""
    openers: list[int] = []  # for each open bracket, the number of its line
    for number, line in enumerate(lines):
        change = sum(token.nesting for token in takewhile(lambda token: token.kind != "heredoc", line))
        if change < 0:
            del openers[change:]
        yield len(set(openers))
        openers += [number] * change


def _add_column(rows: Sequence[list[str]], column: Sequence[Sequence[Token]]) -> None:
    """The column starts at the same place in neighbouring lines that have it."""
    for present, group in groupby(zip(rows, column, strict=True), lambda pair: bool(pair[1])):
        if present:
            measured = [(row, sum(map(_width, row)), cell) for row, cell in group]
            start = max(width for _, width, _ in measured) + 1
            for row, width, cell in measured:
                row += [" " * (start - width), *_spaced(cell)]


def _width(text: str) -> int:
    return len(text) - text.count("\r\n") if text.isascii() else len(regex.findall(r"\X", text))


def _spaced(tokens: Sequence[Token]) -> list[str]:
    parts, earlier = [tokens[0].text], ""
    for left, right in pairwise(tokens):
        parts += [" " * _are_apart(earlier, left, right.kind), right.text]
        earlier = left.kind
    return parts


def _are_apart(earlier: str, left: Token, right: str) -> bool:
    """Whether a space follows `left`, given the kinds on either side of it."""
    match left.kind, right:
        case (_, "\n") | ("{", "}") | ("name", "(") | ("sequence end", "${" | "%{"):
            return False
        case ("{", _) | (_, "}") | ("${" | "%{", "{") | ("}", "sequence end"):
            return True
        case (",", _):
            return True
        case ("name", "["):
            return left.text == "in" and earlier == "name"
        case (kind, "[") if kind == "number" or kind in CLOSERS:
            return False
        case ("-", _) if earlier in _BEFORE_A_VALUE:
            return False
    return left.kind not in _NO_SPACE_AFTER and right not in _NO_SPACE_BEFORE
