"""`format` and `formatlist`, whose verbs are Go's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from trueup.lang.functions.encoding import json_text
from trueup.lang.functions.function import MAX_TEXT, FunctionError, Param, Undecided, composed, function
from trueup.lang.functions.strings import graphemes
from trueup.values.absent import built_from
from trueup.values.convert import convert
from trueup.values.model import List, Unknown, Value
from trueup.values.numbers import Number, binary_decimal, is_infinite
from trueup.values.ops import elements, has_known_length, is_known, is_null, origins, type_of
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType, SetType, TupleType

_VERB = re.compile(
    r"%(?:%|(?P<flags>[-+ #0]*)(?P<width>[1-9][0-9]*)?(?:\.(?P<precision>[0-9]*))?"
    r"(?:\[(?P<position>[1-9][0-9]*)\])?(?P<letter>[a-zA-Z])?)"
)
_BASE_PREFIXES = {"b": "0b", "d": "", "o": "0", "x": "0x", "X": "0X"}


@function(STRING, rest=Param(DYNAMIC, null=True, unknown="nowhere"), returns=STRING)
def format_(template: str, *values: Value) -> str:
    return _fill(template, values)


@function(STRING, rest=Param(DYNAMIC, null=True, unknown="anywhere"), returns=ListType(STRING), selects=True)
def formatlist(template: str, *values: Value) -> List:
    columns = {}
    undecided = False
    for index, value in enumerate(values):
        if isinstance(value, Unknown):
            undecided |= value.type is DYNAMIC or isinstance(type_of(value), ListType | SetType | TupleType)
        elif not has_known_length(value):
            undecided = True
        elif isinstance(value, tuple):
            columns[index] = elements(value)
    lengths = set(map(len, columns.values())) or {1}
    if len(lengths) > 1:
        raise FunctionError("all list arguments must have the same length")
    if undecided:
        raise Undecided
    rows = (
        tuple(columns[index][row] if index in columns else value for index, value in enumerate(values))
        for row in range(lengths.pop())
    )
    return List((_line(template, row) for row in rows), STRING)


def _line(template: str, row: tuple[Value, ...]) -> Value:
    if not is_known(row):
        return Unknown(STRING, origins(row), not_null=True)
    return built_from(composed(_fill(template, row)), (template, row))


def _fill(template: str, values: Sequence[Value]) -> str:
    position = used = 0

    def verb_text(verb: re.Match[str]) -> str:
        nonlocal position, used
        if verb[0] == "%%":
            return "%"
        if not verb["letter"]:
            raise FunctionError("invalid format string", 0, f"no verb ends {verb[0]} at {verb.start()}")
        position = int(verb["position"] or position + 1)
        used = max(used, position)
        if position > len(values):
            raise FunctionError("not enough arguments for the format string", 0, verb[0])
        return _format_value(verb, values[position - 1], position)

    text = _VERB.sub(verb_text, template)
    if used < len(values):
        raise FunctionError(f"too many arguments; only {used} used by format string", used + 1)
    return text


def _format_value(verb: re.Match[str], value: Value, index: int) -> str:
    letter, flags, width = verb["letter"], verb["flags"], int(verb["width"] or 0)
    precision = None if verb["precision"] is None else int(verb["precision"] or 0)
    if max(width, precision or 0) > MAX_TEXT:
        raise FunctionError("a width or precision is too large", 0)
    if letter != "v" and is_null(value):
        raise FunctionError("null value cannot be formatted", index)
    if letter == "t":
        return "true" if convert(value, BOOL) else "false"
    if letter in "bdoxX":
        return _integer(convert(value, NUMBER), letter, flags, width, precision, index)
    if letter in "eEfgG":
        number = convert(value, NUMBER)
        return _signed(number, _float(number, letter, precision), flags, width, not is_infinite(number))
    if letter in "sq":
        text = "".join(graphemes(convert(value, STRING))[: precision or None])
        text = json_text(text) if letter == "q" else text
    elif letter != "v":
        raise FunctionError("unsupported format verb", 0, verb[0])
    elif "#" in flags or is_null(value) or type_of(value) not in (STRING, NUMBER):
        text = json_text(value)
    else:
        text = value if isinstance(value, str) else "-" * (value < 0) + _float(value, "g", None)
    padding = ("0" if "0" in flags else " ") * (width and width - len(graphemes(text)))
    return text + padding if "-" in flags else padding + text


def _integer(number: Number, letter: str, flags: str, width: int, precision: int | None, index: int) -> str:
    if not isinstance(number, int):
        raise FunctionError("an integer is required", index)
    if precision == 0 and number == 0:
        return ""
    prefix = _BASE_PREFIXES[letter] if "#" in flags else ""
    digits = format(abs(number), letter).zfill(precision or 0)
    return _signed(number, digits, flags, width, precision is None and "-" not in flags, prefix)


def _signed(number: Number, digits: str, flags: str, width: int, zeros: bool, prefix: str = "") -> str:
    positive = "+" if "+" in flags else " " if " " in flags else "+" if is_infinite(number) else ""
    sign = ("-" if number < 0 else positive) + prefix
    if zeros and "0" in flags:
        return sign + digits.zfill(width - len(sign))
    return (sign + digits).ljust(width) if "-" in flags else (sign + digits).rjust(width)


def _float(number: Number, letter: str, precision: int | None) -> str:
    """Without its sign."""
    if is_infinite(number):
        return "Inf"
    if letter in "gG":
        return _general(number, precision).replace("e", "E" if letter == "G" else "e")
    text = format(binary_decimal(number).copy_abs(), f".{6 if precision is None else precision}{letter}")
    if letter == "f":
        return text
    digits, _, exponent = text.partition(letter)
    return f"{digits}{letter}{int(exponent) if number else 0:+03}"


def _general(number: Number, precision: int | None) -> str:
    """The fewest digits that do, with an exponent only where it is large."""
    if not number:
        return "0"
    if precision is None:
        text = format(Decimal(number).copy_abs(), "e")
    else:
        text = _float(number, "e", max(precision - 1, 0))
    digits, _, exponent = text.partition("e")
    digits = digits.rstrip("0").rstrip(".")
    if -4 <= int(exponent) < (6 if precision is None else max(precision, 1)):
        return format(Decimal(f"{digits}e{exponent}"), "f")
    return f"{digits}e{int(exponent):+03}"
