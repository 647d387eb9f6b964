"""Parsing HCL's native syntax: files, single expressions and templates."""

from __future__ import annotations

import re
from sys import intern

from trueup.diagnostics import Code, Diagnostic, Error, Range, Source
from trueup.hcl import simple, templates
from trueup.hcl.expressions import ExpressionParser
from trueup.hcl.lexer import END
from trueup.hcl.simple import make_range
from trueup.hcl.syntax import Attribute, Block, Body, Expression, Literal
from trueup.patterns import lazy_pattern

MAX_ERRORS = 20

_SIMPLE_LINE = re.compile(
    rf"""(?:[ \t\n]++|\#[^\n]*+)*+
    (?: (?P<name>{simple.NAME})[ ]*+(?: =[ ]*+{simple.VALUE} | (?P<labels>(?:{simple.STRING}[ ]*+)*+)\{{ )
      | (?P<close>\}})
    )(?=\n)""",
    re.VERBOSE,
).match
_NEXT_BLOCK = lazy_pattern(rf'^{simple.NAME}(?: +"[^"\n]*")* *\{{', re.MULTILINE)


def parse_file(source: Source) -> Body:
    parser = _BodyParser(source, newlines=True)
    body = Body({}, [], Range(source, 0, 0))
    offset = 0
    while len(parser.problems) < MAX_ERRORS:
        try:
            parser.items(body, offset)
            if parser.kind != END:
                raise parser.error("Unexpected closing brace", 'This "}" has no block to close.')
            break
        except Error as error:
            parser.problems += error.diagnostics
            # A header in the first column is almost surely a new top-level block.
            header = _NEXT_BLOCK.search(source.text, max(parser.end, offset + 1))
            if header is None or error.diagnostics[0].code is Code.UNTERMINATED:
                break
            offset, parser.depth, parser.newlines, parser.opened = header.start(), 0, True, []
    _check(parser)
    return body


def parse_expression(source: Source) -> Expression:
    parser = ExpressionParser(source, newlines=False)
    parser.advance()
    expression = parser.expression()
    parser.expect(END, "Extra characters after expression", "The expression ends before this.")
    _check(parser)
    return expression


def parse_template(source: Source) -> Expression:
    parser = ExpressionParser(source, newlines=False)
    template = templates.bare(parser)
    _check(parser)
    return template


def _check(parser: ExpressionParser) -> None:
    if parser.problems:
        raise Error.of(parser.problems[:MAX_ERRORS])


class _BodyParser(ExpressionParser):
    def items(self, body: Body, offset: int) -> None:
        """Fills the body, and stops with a closing brace or the end of the file as the token."""
        source, text, attributes = self.source, self.text, body.attributes
        while True:
            line = _SIMPLE_LINE(text, offset)
            if line is None:
                self.jump(offset)
                self.skip_newlines()
                if self.kind in ("}", END):
                    return
                self._item(body)
                offset = self.start
                continue
            form = line.lastgroup or ""
            start, offset = line.span(form)
            if form == "close":
                self.kind, self.start, self.end = "}", start, offset
                return
            name = intern(line["name"])
            if form == "labels":
                self.start, self.end = offset, offset + 1
                labels = line[form].rstrip()
                header = make_range(
                    (source, line.start("name"), start + len(labels) if labels else line.end("name"))
                )
                body.blocks.append(
                    Block(name, tuple(labels.split('"')[1::2]), self._block_body(header), header)
                )
                offset = self.end
                if not text.startswith("\n", offset):
                    self.advance()
                    self._end_line("block")
                continue
            value = simple.value(source, line, form)
            attribute = Attribute(name, value, make_range((source, line.start("name"), offset)))
            if attributes.setdefault(name, attribute) is not attribute:
                self._redefined(attributes[name], attribute)

    def _block_body(self, header: Range) -> Body:
        """Starts with the opening brace as the token, and stops with the closing one."""
        body = Body({}, [], header)
        self.descend()
        self.opened.append((self.start, True))
        self.items(body, self.end)
        if self.kind != "}":
            raise self.error("Unclosed brace", 'This block has no closing "}".')
        self.opened.pop()
        self.depth -= 1
        return body

    def _item(self, body: Body) -> None:
        start = self.start
        name = self.expect(
            "name",
            "Argument or block definition required",
            "Expected NAME = VALUE or a block here. The name of an argument has no quotes.",
        )
        if self.accept("="):
            attribute = Attribute(name, self.expression(), self.since(start))
            self._end_line("argument")
            if body.attributes.setdefault(name, attribute) is not attribute:
                self._redefined(body.attributes[name], attribute)
            return
        labels = []
        while self.kind in ("name", "string", '"'):
            labels.append(self._label())
        if self.kind != "{":
            raise self.error(
                "Invalid block definition" if labels else "Argument or block definition required",
                'An argument needs "=" after its name, and a block needs "{" on the line of its header.',
            )
        header, brace = self.since(start), self.here()
        self.advance()
        if self.kind in ("\n", END):
            self.start, self.end = brace.start, brace.end
            inner = self._block_body(header)
        else:
            inner = self._one_line_body(header)
        body.blocks.append(Block(name, tuple(labels), inner, header))
        self.advance()
        self._end_line("block")

    def _label(self) -> str:
        if self.kind == "name":
            return self.expect("name", "", "")
        self.end = self.start + 1
        label = templates.quoted(self)
        if not isinstance(label, Literal) or label.range.end != self.last:
            raise Error("Invalid block label", "A label is plain text, with no ${...} in it.", label.range)
        return str(label.value)

    def _one_line_body(self, header: Range) -> Body:
        body = Body({}, [], header)
        problem = (
            "Invalid single-argument block definition",
            'A block on one line holds one argument at most. Put each argument and the "}" on its own line.',
        )
        if self.kind != "}":
            start = self.start
            name = self.expect("name", *problem)
            self.expect("=", *problem)
            body.attributes[name] = Attribute(name, self.expression(), self.since(start))
        if self.kind != "}":
            raise self.error(*problem)
        return body

    def _end_line(self, what: str) -> None:
        if self.kind not in ("\n", END):
            comma = " Remove the comma." if self.kind == "," else ""
            raise self.error(f"Missing newline after {what}", f"The line must end after the {what}.{comma}")

    def _redefined(self, first: Attribute, second: Attribute) -> None:
        if len(self.problems) < MAX_ERRORS:
            detail = f'"{first.name}" is already set on line {first.range.line}. Remove one of the two.'
            self.problems.append(Diagnostic("Attribute redefined", detail, second.range))
