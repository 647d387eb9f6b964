"""The parser for quoted strings, heredocs and template files.

A template is first read as a flat run of pieces, because strip markers and a heredoc's indentation act on
neighbours whatever directive they are in. Then the directives are nested.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from trueup.diagnostics import Code, Diagnostic, Error, Range
from trueup.hcl.lexer import normalize
from trueup.hcl.syntax import Conditional, Expression, For, Join, Literal, Template
from trueup.patterns import lazy_pattern

if TYPE_CHECKING:
    from trueup.hcl.expressions import ExpressionParser

_SIGNS = r"\$\$\{|%%\{|[$%](?!\{)"
_QUOTED_TEXT = lazy_pattern(rf'(?:[^"\\$%\n\r]++|\\[^\n]|{_SIGNS})*+')
_LINE_TEXT = lazy_pattern(rf"(?:[^$%\n]++|{_SIGNS})*+\n?")
_ESCAPE = lazy_pattern(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\"": '"', "\\\\": "\\", "$${": "${", "%%{": "%{"}


class _Directive(NamedTuple):
    keyword: str
    range: Range
    subject: Expression | None = None  # the condition or the collection
    key_name: str | None = None
    value_name: str = ""


_Piece: TypeAlias = str | Expression | _Directive


class _Pieces:
    def __init__(self, parser: ExpressionParser) -> None:
        self.parser = parser
        self.items: list[_Piece] = []
        self.strip_next = False

    def add_text(self, text: str) -> None:
        self.items.append(text.lstrip() if self.strip_next else text)
        self.strip_next = False

    def add_line(self, offset: int) -> int:
        """Reads text as far as the end of its line, or else one sequence. Returns where that ends."""
        match = _LINE_TEXT.match(self.parser.text, offset)
        if not match or not match[0]:
            return self.add_sequence(offset)
        self.add_text(match[0].replace("$${", "${").replace("%%{", "%{"))
        return match.end()

    def add_sequence(self, offset: int) -> int:
        """Reads `${...}` or `%{...}`. Returns where it ends."""
        parser = self.parser
        parser.start, parser.end = offset, offset + 2
        if parser.text.startswith("~", parser.end):
            parser.end += 1
            if self.items and isinstance(self.items[-1], str):
                self.items[-1] = self.items[-1].rstrip()
        parser.open(newlines=False)
        self.items.append(parser.expression() if parser.text[offset] == "$" else _directive(parser))
        if parser.kind not in ("}", "~}"):
            raise parser.error(
                "Extra characters after interpolation expression",
                'Expected "}" here. If this text is meant for another program, write $${ or %%{ to keep it.',
            )
        parser.newlines = parser.opened.pop()[1]
        self.strip_next = parser.kind == "~}"
        return parser.end

    def build(self, range: Range) -> Expression:
        if len(self.items) == 1 and isinstance(self.items[0], Expression):
            return self.items[0]  # "${x}" is x itself, of whatever type
        template, closer = _nest(self.parser, iter(self.items), range)
        if closer:
            raise _unexpected(closer)
        return template


def quoted(parser: ExpressionParser) -> Expression:
    text, start, offset = parser.text, parser.start, parser.end
    pieces = _Pieces(parser)
    while not text.startswith('"', offset):
        match = _QUOTED_TEXT.match(text, offset)
        if match and match[0]:
            pieces.add_text(_unescape(parser, match))
            offset = match.end()
        elif text.startswith(("${", "%{"), offset):
            offset = pieces.add_sequence(offset)
        else:
            curly = " A curly quote does not close it." if "\u201d" in text[start:offset] else ""
            raise Error(
                "Unterminated string",
                f'This string has no closing " on its line.{curly} For several lines, use \\n or a heredoc.',
                Range(parser.source, start, offset),
            )
    parser.jump(offset + 1)
    return pieces.build(parser.since(start))


def heredoc(parser: ExpressionParser) -> Expression:
    text, opening, offset = parser.text, parser.here(), parser.end
    marker = opening.text.strip().lstrip("<-")
    pieces = _Pieces(parser)
    while True:
        if text[offset - 1] == "\n":
            end = text.find("\n", offset)
            if end >= 0 and text[offset:end].strip() == marker:
                break
        if offset == len(text):
            raise Error(
                "Unterminated heredoc",
                f"A heredoc ends at a line with only {marker} on it, and that line must end with a newline.",
                opening._replace(end=opening.end - 1),
                code=Code.UNTERMINATED,
            )
        offset = pieces.add_line(offset)
    if opening.text.startswith("<<-"):
        _dedent(pieces.items)
    parser.jump(end)
    return pieces.build(parser.since(opening.start))


def bare(parser: ExpressionParser) -> Expression:
    pieces = _Pieces(parser)
    offset = 0
    while offset < len(parser.text):
        offset = pieces.add_line(offset)
    return pieces.build(Range(parser.source, 0, offset))


def _unescape(parser: ExpressionParser, text: re.Match[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        escape = match[0]
        if escape in _ESCAPES:
            return _ESCAPES[escape]
        if len(escape) > 2 and (code := int(escape[2:], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
        parser.problems.append(
            Diagnostic(
                "Invalid escape sequence",
                r"The escapes are \n, \r, \t, \", \uNNNN and \UNNNNNNNN. For a backslash itself, write \\.",
                Range(parser.source, text.start() + match.start(), text.start() + match.end()),
            )
        )
        return escape

    return _ESCAPE.sub(replace, text[0])


def _dedent(pieces: list[_Piece]) -> None:
    """Removes the indentation that all lines share. Blank lines neither count nor change."""
    lines: dict[int, str] = {}
    starts_line = True
    for index, piece in enumerate(pieces):
        if starts_line:
            if not isinstance(piece, str):
                return
            if not (piece.isspace() and piece.endswith("\n")):
                lines[index] = piece
        starts_line = isinstance(piece, str) and piece.endswith("\n")
    indent = min((len(line) - len(line.lstrip()) for line in lines.values()), default=0)
    for index, line in lines.items():
        pieces[index] = line[indent:]


def _directive(parser: ExpressionParser) -> _Directive:
    keyword, range = parser.token, parser.here()
    if keyword == "for":
        key_name, value_name, collection = parser.loop_header()
        return _Directive(keyword, range, collection, key_name, value_name)
    if keyword not in ("if", "else", "endif", "endfor"):
        raise parser.error(
            "Invalid template directive",
            'Expected if, else, endif, for or endfor after "%{". To keep "%{" as text, write %%{.',
        )
    parser.advance()
    return _Directive(keyword, range, parser.expression() if keyword == "if" else None)


def _nest(
    parser: ExpressionParser, pieces: Iterator[_Piece], range: Range
) -> tuple[Expression, _Directive | None]:
    """The template as far as a directive that closes it, and that directive."""
    parts: list[str | Expression] = []
    closer = None
    for piece in pieces:
        if not isinstance(piece, _Directive):
            parts.append(piece)
        elif piece.subject is None:
            closer = piece
            break
        else:
            parts.append(_section(parser, pieces, piece, piece.subject))
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) == len(parts):
        return Literal(range, normalize("".join(texts))), closer
    return Template(range, tuple(parts)), closer


def _section(
    parser: ExpressionParser, pieces: Iterator[_Piece], opener: _Directive, subject: Expression
) -> Expression:
    parser.descend()
    range = opener.range
    body, closer = _nest(parser, pieces, range)
    otherwise: Expression = Literal(range, "")
    if opener.keyword == "if" and closer and closer.keyword == "else":
        otherwise, closer = _nest(parser, pieces, range)
    parser.depth -= 1
    if closer is None:
        raise Error("Unexpected end of template", f"This directive has no %{{ end{opener.keyword} }}.", range)
    if closer.keyword != f"end{opener.keyword}":
        raise _unexpected(closer)
    if opener.keyword == "if":
        return Conditional(range, subject, body, otherwise)
    return Join(range, For(range, opener.key_name, opener.value_name, subject, None, body))


def _unexpected(directive: _Directive) -> Error:
    return Error(
        "Unexpected template directive",
        f'This "{directive.keyword}" does not belong to the directive that is open here.',
        directive.range,
    )
