"""Tokens, read one at a time: what counts as a token depends on where the parser is."""

from __future__ import annotations

import re
import unicodedata

from trueup.diagnostics import Code, Diagnostic, Error, Range, Source
from trueup.patterns import lazy_pattern

# Each level costs a few Python frames, here and in everything that walks the tree.
MAX_DEPTH = 100

# Outside ASCII the pattern takes too much, and `_identifier_length` cuts it back.
_NAME = r"(?:[A-Za-z_]|[^\x00-\x7f])(?:[A-Za-z0-9_-]++|[^\x00-\x7f])*+"
_TOKEN = rf"""(?:
    (?P<name>{_NAME})
  | "(?P<string>[^"\\$%\n\r]*+)"
  | (?P<number>[0-9]++(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)
  | (?P<heredoc><<-?{_NAME}\r?\n)
  | (?P<symbol>==|!=|<=|>=|&&|\|\||=>|::|\.\.\.|~}}|/\*|<<|[\s\S]|\Z)
)"""
_COMMENT = r"(?:\#|//)[^\n]*+|/\*[\s\S]*?\*/"
_IN_LINE = lazy_pattern(rf"(?:[ \t]++|\r(?=\n)|{_COMMENT})*+{_TOKEN}", re.VERBOSE)
_ACROSS_LINES = lazy_pattern(rf"(?:[ \t\n]++|\r(?=\n)|{_COMMENT})*+{_TOKEN}", re.VERBOSE)

END = ""


class Lexer:
    """Holds one token. Its kind is name, string, number or heredoc, or else the symbol itself."""

    def __init__(self, source: Source, *, newlines: bool) -> None:
        self.source = source
        self.text = source.text
        self.kind = END
        self.start = self.end = 0
        self.last = 0  # where the token before this one ended
        self.newlines = newlines  # whether a newline is a token
        self.opened: list[tuple[int, bool]] = []  # each open bracket, and `newlines` outside it
        self.depth = 0
        self.problems: list[Diagnostic] = []  # errors that parsing can carry on from

    def advance(self) -> None:
        self.last = self.end
        match = (_IN_LINE if self.newlines else _ACROSS_LINES).match(self.text, self.end)
        assert match is not None and match.lastgroup is not None
        kind = match.lastgroup
        self.start, self.end = match.span(kind)
        if kind == "symbol":
            kind = match[kind]
        elif kind == "string":
            self.start -= 1
            self.end += 1
        elif kind == "name" and not (name := match[kind]).isascii():
            length = _identifier_length(name)
            self.end = self.start + (length or 1)
            kind = "name" if length else name[0]
        self.kind = kind

    def jump(self, offset: int) -> None:
        self.end = offset
        self.advance()

    @property
    def token(self) -> str:
        return self.text[self.start : self.end]

    def here(self) -> Range:
        return Range(self.source, self.start, self.end)

    def since(self, start: int) -> Range:
        return Range(self.source, start, self.last)

    def accept(self, kind: str) -> bool:
        found = self.kind == kind
        if found:
            self.advance()
        return found

    def at_keyword(self, word: str) -> bool:
        return self.kind == "name" and self.token == word

    def expect(self, kind: str, title: str, detail: str) -> str:
        if self.kind != kind:
            raise self.error(title, detail)
        token = self.token
        self.advance()
        return token

    def skip_newlines(self) -> None:
        while self.kind == "\n":
            self.advance()

    def open(self, *, newlines: bool) -> None:
        """Steps over an opening bracket."""
        self.opened.append((self.start, self.newlines))
        self.newlines = newlines
        self.advance()

    def close(self, kind: str, title: str, detail: str) -> None:
        if self.kind != kind:
            raise self.error(title, detail)
        self.newlines = self.opened.pop()[1]
        self.advance()

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_deep(self.here())

    def error(self, title: str, detail: str) -> Error:
        """For an unexpected token. Where the token itself tells the cause, that is said instead."""
        if self.kind == END and self.opened:
            start = self.opened[-1][0]
            bracket = "${" if self.text[start] == "$" else self.text[start]
            return Error(
                "Unclosed bracket" if bracket in "([" else "Unclosed brace",
                f'The "{bracket}" here is never closed. Look for a missing closer in it or just after it.',
                Range(self.source, start, start + 1),
            )
        code = Code.UNTERMINATED if self.text.startswith("/*", self.start) else None
        return Error(*(stray(self.text, self.start) or (title, detail)), self.here(), code=code)


def too_deep(range: Range) -> Error:
    return Error(
        "Nested too deeply",
        f"Blocks and expressions can be nested {MAX_DEPTH} levels deep. Move a part into a local value.",
        range,
    )


def normalize(text: str) -> str:
    """Terraform keeps every string in Unicode's composed form."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def is_identifier(text: str) -> bool:
    return text[:1] != "-" and text.replace("-", "_").isidentifier()


def _identifier_length(text: str) -> int:
    if not text[0].isidentifier():
        return 0
    return next((i for i, c in enumerate(text) if c != "-" and not f"_{c}".isidentifier()), len(text))


_CONFLICT = lazy_pattern(r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|\Z)")
_HINTS = {
    "'": 'Strings take double quotes ("), not single ones.',
    "`": 'Strings take double quotes ("), not backticks. For several lines, use a heredoc (<<EOT).',
    ";": "Put each argument on a line of its own, with no semicolon.",
    "&": 'For "and", write &&.',
    "|": 'For "or", write ||.',
    "$": 'Outside a string, write the expression without "${" and "}".',
    "\r": "This is a carriage return with no line feed. Save the file with LF or CRLF line endings.",
    "\ufeff": "This is a byte-order mark inside the file, as joining two files leaves. Delete it.",
    **dict.fromkeys(
        "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb",
        'This is a curly quote, as word processors write. Replace it with a straight double quote (").',
    ),
}


def stray(text: str, offset: int) -> tuple[str, str] | None:
    """A title and cause for text that is valid nowhere outside a string."""
    if _CONFLICT.match(text, text.rfind("\n", 0, offset) + 1):
        return "Merge conflict marker", "This line was left by an unfinished merge. Resolve the conflict."
    if text.startswith("/*", offset):
        return "Unterminated comment", 'This comment has no closing "*/".'
    if text.startswith("<<", offset) and not re.match(rf"<<-?{_NAME}\r?\n", text[offset : offset + 200]):
        return (
            "Invalid heredoc",
            "After << or <<- and a name, the line must end. Not even a space may follow.",
        )
    character = text[offset : offset + 1]
    if character in _HINTS:
        return "Invalid character", _HINTS[character]
    if character in ("", "\n", "\t") or character.isidentifier():
        return None
    if character.isascii() and character.isprintable() and character not in "@^~\\":
        return None
    name = f"U+{ord(character):04X} {unicodedata.name(character, '(a control character)').lower()}"
    if character.isspace():
        return "Invalid character", f"This looks like a space, but is {name}. Replace it with a plain space."
    return "Invalid character", f"The character {name} is allowed only in strings and comments."
