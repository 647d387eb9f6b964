"""The parser for expressions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from sys import intern
from typing import Any

from trueup.diagnostics import Error, Range
from trueup.hcl import plain, simple, templates
from trueup.hcl.lexer import MAX_DEPTH, Lexer, normalize
from trueup.hcl.simple import KEYWORDS, make_range
from trueup.hcl.syntax import (
    Access,
    BareKey,
    Call,
    Conditional,
    Expression,
    For,
    Literal,
    ObjectLiteral,
    Operation,
    Selection,
    Splat,
    Traversal,
    TupleLiteral,
    Unary,
)
from trueup.patterns import lazy_pattern
from trueup.values.model import Value
from trueup.values.numbers import parse_number

_LEVELS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, group in enumerate(_LEVELS, 1) for operator in group.split()}
_FOR = "Invalid 'for' expression"
# A plain key, and its value too where that is simple.
_SIMPLE_PAIR = lazy_pattern(
    rf"(?P<key>{simple.NAME}|{simple.STRING})[ ]*+=(?![=>])(?:[ ]*+{simple.VALUE}(?=[ ]*+[,}}\n]))?",
    re.VERBOSE,
)


def number(range: Range) -> Literal:
    try:
        return Literal(range, parse_number(range.text))
    except (ValueError, ArithmeticError):
        raise Error("Invalid number literal", "This number is out of range.", range) from None


class ExpressionParser(Lexer):
    def expression(self) -> Expression:
        start = self.start
        condition = self._operation(1)
        if not self.accept("?"):
            return condition
        self.descend()
        if_true = self.expression()
        self.expect(
            ":",
            "Missing false expression in conditional",
            "A conditional is written CONDITION ? A : B. To break it over lines, put it in parentheses.",
        )
        if_false = self.expression()
        self.depth -= 1
        return Conditional(self.since(start), condition, if_true, if_false)

    def _operation(self, lowest: int) -> Expression:
        self.descend()
        start = self.start
        result = self._term()
        rest = []
        while (level := _PRECEDENCE.get(self.kind, 0)) >= lowest:
            operator = self.kind
            self.advance()
            rest.append((operator, self._operation(level + 1)))
        self.depth -= 1
        return Operation(self.since(start), result, tuple(rest)) if rest else result

    def _term(self) -> Expression:
        start, kind = self.start, self.kind
        result: Expression
        if kind == "name":
            name = self.token
            self.advance()
            if self.kind in ("(", "::"):
                result = self._call(name, start)
            elif name in KEYWORDS:
                result = Literal(self.since(start), KEYWORDS[name])
            else:
                accesses = self._accesses()
                return Traversal(self.since(start), (name, *map(_step, accesses)), accesses)
        elif kind == "string":
            result = Literal(self.here(), normalize(self.text[start + 1 : self.end - 1]))
            self.advance()
        elif kind == "number":
            result = number(self.here())
            self.advance()
        elif kind == '"':
            result = templates.quoted(self)
        elif kind == "heredoc":
            result = templates.heredoc(self)
        elif kind == "[":
            result = self._tuple()
        elif kind == "{":
            result = self._plain_object() or self._object()
        elif kind == "(":
            self.open(newlines=False)
            result = self.expression()
            self.close(")", "Unbalanced parentheses", 'Expected ")" to end the expression.')
        elif kind in ("-", "!"):
            self.advance()
            operand = self._operation(len(_LEVELS) + 1)
            return Unary(self.since(start), kind, operand)
        else:
            found = "the end of the line" if kind in ("\n", "") else f'"{self.token}"'
            raise self.error("Invalid expression", f"Expected a value, but found {found}.")
        if self.kind in (".", "["):
            accesses = self._accesses()
            return Selection(self.since(start), result, accesses)
        return result

    def _accesses(self) -> tuple[Access, ...]:
        accesses: list[Access] = []
        full: list[int] = []  # where each [*] is: it reaches to the end
        dotted: Splat | None = None  # a .* reaches only as far as the dots go
        while self.kind in (".", "["):
            if self.kind == "[":
                dotted = None
                self.open(newlines=False)
                if self.accept("*"):
                    self.descend()
                    full.append(len(accesses))
                    accesses.append(Splat(0))
                else:
                    accesses.append(self.expression())
                self.close("]", "Missing close bracket on index", 'Expected "]" to end the index.')
                continue
            self.advance()
            if self.kind == "*":
                if dotted:
                    raise self.error("Nested splat expression not allowed", "Write [*] instead of .* here.")
                dotted = Splat(0)
                accesses.append(dotted)
            else:
                accesses.append(self._after_dot())
                if dotted:
                    dotted.reach += 1
            self.advance()
        for index in full:
            accesses[index] = Splat(len(accesses) - index - 1)
        self.depth -= len(full)
        return tuple(accesses)

    def _after_dot(self) -> Access:
        if self.kind == "name":
            return self.token
        if self.kind != "number":
            raise self.error("Invalid attribute name", "An attribute's name must follow the dot.")
        if "." in self.token:
            brackets = "[{}][{}]".format(*self.token.split("."))
            raise self.error("Invalid legacy index syntax", f"Two indexes in a row are written {brackets}.")
        return number(self.here())

    def _call(self, name: str, start: int) -> Call:
        while self.accept("::"):
            name += "::" + self.expect("name", "Missing function name", 'A name must follow "::".')
        if self.kind != "(":
            raise self.error("Missing open parenthesis", 'A "(" must follow the name of a function.')
        self.open(newlines=False)
        arguments = []
        expands = False
        while self.kind != ")":
            arguments.append(self.expression())
            if (expands := self.accept("...")) or not self.accept(","):
                break
        if expands:
            self.close(")", "Missing closing parenthesis", 'Only the last argument can have "...".')
        else:
            self.close(")", "Missing argument separator", 'Expected a comma or ")" after the argument.')
        return Call(self.since(start), name, tuple(arguments), expands)

    def _tuple(self) -> Expression:
        start = self.start
        self.open(newlines=False)
        if self.at_keyword("for"):
            return self._for(start, "]")
        items = []
        while self.kind != "]":
            items.append(self.expression())
            if not self.accept(","):
                break
        self.close("]", "Missing item separator", 'Expected a comma or "]" after the item.')
        return TupleLiteral(self.since(start), tuple(items))

    def _plain_object(self) -> Expression | None:
        start = self.start
        found = plain.read_object(self.text, self.end, MAX_DEPTH - self.depth)
        if found is None:
            return None
        constant, end = found
        self.jump(end)
        range = self.since(start)
        return ObjectLiteral(range, _LazyPairs(range), constant)

    def _object(self) -> Expression:
        start = self.start
        self.open(newlines=False)
        if self.at_keyword("for"):
            return self._for(start, "}")
        self.newlines = True
        pairs = []
        while self.kind != "}":
            pairs.append(self._simple_pair() or self._pair())
            if self.kind not in (",", "\n"):
                break
            self.advance()
            self.skip_newlines()
        self.close("}", "Missing attribute separator", 'Expected a new line, a comma or "}" after the value.')
        return ObjectLiteral(self.since(start), tuple(pairs), _constant(pairs))

    def _simple_pair(self) -> tuple[Expression, Expression] | None:
        match = _SIMPLE_PAIR.match(self.text, self.start)
        if match is None or self.depth + 2 > MAX_DEPTH:  # a simple value takes up to two levels
            return None
        written, range = match["key"], make_range((self.source, self.start, self.end))
        key = Literal(range, written[1:-1]) if self.kind == "string" else BareKey(range, intern(written))
        self.jump(match.end())
        form = match.lastgroup or ""
        return key, self.expression() if form == "key" else simple.value(self.source, match, form)

    def _pair(self) -> tuple[Expression, Expression]:
        name = self.token if self.kind == "name" else None
        key = self.expression()
        if name is not None and key.range.text == name:
            key = BareKey(key.range, normalize(name))
        if not (self.accept("=") or self.accept(":")):
            raise self.error("Missing key/value separator", 'Expected "=" and a value after the key.')
        return key, self.expression()

    def loop_header(self) -> tuple[str | None, str, Expression]:
        """Reads `for KEY, VALUE in COLLECTION`."""
        self.advance()
        key_name = None
        value_name = self.expect("name", _FOR, 'A name must follow "for". As a key, "for" needs quotes.')
        if self.accept(","):
            key_name, value_name = value_name, self.expect("name", _FOR, "A name must follow the comma.")
        if not self.at_keyword("in"):
            raise self.error(_FOR, 'Expected "in" after the names.')
        self.advance()
        return key_name, value_name, self.expression()

    def _for(self, start: int, closer: str) -> For:
        header = self.loop_header()
        self.expect(":", _FOR, "Expected a colon after the collection.")
        key = condition = None
        value = self.expression()
        if closer == "}":
            self.expect("=>", _FOR, "Between braces, write KEY => VALUE. For a list, use square brackets.")
            key, value = value, self.expression()
        elif self.kind in ("=>", "..."):
            raise self.error(_FOR, f'"{self.kind}" builds an object, so it needs braces, not brackets.')
        groups = self.accept("...")
        if self.at_keyword("if"):
            self.advance()
            condition = self.expression()
        self.close(closer, _FOR, f'Expected "{closer}" to end the expression.')
        return For(self.since(start), *header, key, value, condition, groups)


class _LazyPairs(Sequence[tuple[Expression, Expression]]):
    """Those of an object of plain data, parsed only if someone wants more than its value."""

    def __init__(self, range: Range) -> None:
        self._range = range
        self._pairs: Sequence[tuple[Expression, Expression]] | None = None

    def __getitem__(self, index: Any) -> Any:
        return self._parsed()[index]

    def __len__(self) -> int:
        return len(self._parsed())

    def _parsed(self) -> Sequence[tuple[Expression, Expression]]:
        if self._pairs is None:
            parser = ExpressionParser(self._range.source, newlines=False)
            parser.jump(self._range.start)
            node = parser._object()
            assert isinstance(node, ObjectLiteral)
            self._pairs = node.pairs
        return self._pairs


def _constant(pairs: list[tuple[Expression, Expression]]) -> dict[str, Value] | None:
    """The object's value, if it is plain data. A large table then needs no walk and no evaluation."""
    result = {}
    for key, item in pairs:
        if not isinstance(key, Literal) or type(key.value) is not str:
            return None
        if type(item) is Literal:
            result[key.value] = item.value
        elif isinstance(item, (TupleLiteral, ObjectLiteral)) and item.constant is not None:
            result[key.value] = item.constant
        else:
            return None
    return result


def _step(access: Access) -> str | int | None:
    if isinstance(access, str):
        return access
    if isinstance(access, Literal) and type(access.value) in (str, int):
        key: str | int = access.value
        return key
    return None
