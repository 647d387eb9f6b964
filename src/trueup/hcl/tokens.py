"""A valid file as a flat list of tokens, for rewriting it. Unlike the parser's lexer, this keeps comments."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import NamedTuple, TypeAlias


class Token(NamedTuple):
    """A symbol's kind is the symbol, and a line break's is "\\n". The other kinds are words."""

    kind: str
    text: str

    @property
    def ends_line(self) -> bool:
        return self.kind in ("\n", "comment") and self.text.endswith("\n")

    @property
    def nesting(self) -> int:
        return (self.kind in OPENERS) - (self.kind in CLOSERS)


OPENERS = frozenset({"(", "[", "{", "${", "%{"})
CLOSERS = frozenset({")", "]", "}", "sequence end"})

_NAME = r"[A-Za-z_\x80-\U0010ffff][-\w\x80-\U0010ffff]*+"
_CODE = re.compile(
    rf"""[ \t]*+(?:
        (?P<comment>(?:\#|//)[^\n]*+\n?|/\*[\s\S]*?\*/)
      | (?P<name>{_NAME})
      | (?P<number>[0-9]++(?:[eE][+-]?[0-9]++)?)
      | (?P<heredoc><<-?{_NAME}\r?\n)
      | (?P<symbol>\r?\n|[=!<>]=|&&|\|\||=>|::|\.\.\.|~}}|[^ \t])
    )""",
    re.VERBOSE,
).match
_SIGN = r"\$\$\{|%%\{|[$%](?!\{)"
_QUOTED_TEXT = re.compile(rf'(?:[^"\\$%]++|\\.|{_SIGN})++').match
_HEREDOC_TEXT = re.compile(rf"(?:[^$%\n]++|{_SIGN})++\n?|\n").match
_SEQUENCE = re.compile(r"[$%]\{~?").match
_LINE = re.compile(r"[^\r\n]*+(?=\r?\n)").match

_Scan: TypeAlias = Generator[Token, None, int]  # returns the offset where it stopped


def tokenize(text: str) -> list[Token]:
    """The text must have been parsed without error."""
    return list(_code(text, 0))


def _code(text: str, offset: int) -> _Scan:
    """Goes as far as the end of the file, or of the template sequence that it is in."""
    braces = 0
    while match := _CODE(text, offset):
        assert match.lastgroup
        kind, found, offset = match.lastgroup, match[match.lastgroup], match.end()
        if found in ("}", "~}") and not braces:
            yield Token("sequence end", found)
            break
        if found == '"':
            offset = yield from _string(text, offset)
        elif kind == "heredoc":
            offset = yield from _heredoc(text, offset, found)
        else:
            braces += (found == "{") - (found == "}")
            yield Token(found.lstrip("\r") if kind == "symbol" else kind, found)
    return offset


def _string(text: str, offset: int) -> _Scan:
    yield Token("string", '"')
    while text[offset] != '"':
        offset = yield from _piece(text, offset, _QUOTED_TEXT(text, offset))
    yield Token("string end", '"')
    return offset + 1


def _heredoc(text: str, offset: int, opener: str) -> _Scan:
    yield Token("heredoc", opener)
    marker = opener.lstrip("<-").strip()
    while not (text[offset - 1] == "\n" and (line := _LINE(text, offset)) and line[0].strip() == marker):
        offset = yield from _piece(text, offset, _HEREDOC_TEXT(text, offset))
    yield Token("heredoc end", line[0])
    return line.end()


def _piece(text: str, offset: int, literal: re.Match[str] | None) -> _Scan:
    if literal:
        yield Token("text", literal[0])
        return literal.end()
    opener = _SEQUENCE(text, offset)
    assert opener
    yield Token(opener[0][:2], opener[0])
    return (yield from _code(text, opener.end()))
