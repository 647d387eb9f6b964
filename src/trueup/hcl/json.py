"""Parsing HCL's JSON syntax. The standard library keeps no positions, so it reads only strings."""

from __future__ import annotations

import json
import re

from trueup.diagnostics import Error, Range, Source
from trueup.hcl.body import json_body
from trueup.hcl.expressions import number
from trueup.hcl.lexer import MAX_DEPTH, normalize, stray, too_deep
from trueup.hcl.simple import KEYWORDS
from trueup.hcl.syntax import Body, Expression, JsonObject, JsonString, Literal, TupleLiteral
from trueup.patterns import lazy_pattern

_TOKEN = lazy_pattern(
    r"""[ \t\r\n]*+(?:
        (?P<string>"(?:[^"\\\x00-\x1f]++|\\.)*+")
      | (?P<number>-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)
      | (?P<symbol>[A-Za-z_]++|[\s\S]|\Z)
    )""",
    re.VERBOSE,
)
_SURROGATE = lazy_pattern(r"[\ud800-\udfff]")


def parse_json_file(source: Source) -> Body:
    parser = _Parser(source)
    value = parser.value(0)
    if parser.kind:
        raise parser.error("the end of the file")
    if not isinstance(value, JsonObject | TupleLiteral):
        raise Error("Root value must be object", "A JSON file must hold an object.", value.range)
    return json_body(value)


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = _TOKEN.finditer(source.text)
        self.advance()

    def advance(self) -> None:
        match = next(self.tokens)
        kind = match.lastgroup or ""
        self.range = Range(self.source, *match.span(kind))
        self.kind = match[kind] if kind == "symbol" else f"<{kind}>"

    def value(self, depth: int) -> Expression:
        kind, range = self.kind, self.range
        result: Expression
        if kind == "<string>":
            result = JsonString(range, _text(range))
        elif kind == "<number>":
            result = number(range)
        elif kind in KEYWORDS:
            result = Literal(range, KEYWORDS[kind])
        elif kind not in ("[", "{"):
            raise self.error("a value")
        elif depth >= MAX_DEPTH:
            raise too_deep(range)
        else:
            result = self.container(depth + 1)
        self.advance()
        return result

    def container(self, depth: int) -> Expression:
        start, closer = self.range.start, "]" if self.kind == "[" else "}"
        keys: list[Expression] = []
        values: list[Expression] = []
        self.advance()
        while self.kind != closer:
            if values:
                comma = self.range
                self.expect(",", f'a comma or "{closer}"')
                if self.kind == closer:
                    raise Error("Invalid JSON", "JSON allows no comma after the last item. Remove it.", comma)
            if closer == "}":
                if self.kind != "<string>":
                    raise self.error("a property's name in double quotes")
                keys.append(self.value(depth))
                self.expect(":", "a colon")
            values.append(self.value(depth))
        range = Range(self.source, start, self.range.end)
        if closer == "]":
            return TupleLiteral(range, tuple(values))
        return JsonObject(range, tuple(zip(keys, values, strict=True)))

    def expect(self, kind: str, wanted: str) -> None:
        if self.kind != kind:
            raise self.error(wanted)
        self.advance()

    def error(self, wanted: str) -> Error:
        if self.kind in ("/", "#"):
            detail = 'JSON has no comments. In a block, a property named "//" serves as one.'
        elif self.kind == '"':
            detail = (
                r"This string is not closed, or has a raw line break or tab in it. Write those as \n and \t."
            )
        elif cause := stray(self.source.text, self.range.start):
            return Error(*cause, self.range)
        else:
            detail = f"Expected {wanted} here." if self.kind else f"Expected {wanted}, but the file ends."
        return Error("Invalid JSON", detail, self.range)


def _text(range: Range) -> str:
    written = range.text
    if "\\" not in written:
        return normalize(written[1:-1])
    try:
        return normalize(_SURROGATE.sub("\ufffd", json.loads(written)))
    except ValueError:
        raise Error(
            "Invalid JSON", r"This string has an invalid escape. For a backslash itself, write \\.", range
        ) from None
