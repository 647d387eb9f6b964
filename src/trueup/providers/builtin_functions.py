"""The functions named provider::terraform::*."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from trueup.diagnostics import Error, Source, did_you_mean
from trueup.hcl.body import content
from trueup.hcl.parser import parse_file
from trueup.hcl.writer import quote
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import StaticScope
from trueup.values.convert import ConversionError, convert
from trueup.values.model import Unknown, Value
from trueup.values.numbers import number_text
from trueup.values.ops import is_known, is_null
from trueup.values.types import DYNAMIC, STRING

IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
INVALID = "Invalid function argument"


def call(name: str, arguments: Sequence[Value]) -> Value:
    if name not in FUNCTIONS:
        hint = did_you_mean(name, FUNCTIONS)
        raise Error("Unknown provider function", f'The provider has no function named "{name}".{hint}')
    if len(arguments) != 1:
        raise Error("Wrong number of function arguments", f"{name} takes exactly one argument.")
    if not is_known(arguments[0]):
        return Unknown(DYNAMIC if name == "decode_tfvars" else STRING)
    return FUNCTIONS[name](arguments[0])


def _decode_tfvars(source: Value) -> Value:
    try:
        text = convert(source, STRING)
    except ConversionError:
        text = None
    if not isinstance(text, str):
        raise Error(INVALID, "decode_tfvars takes a string.")
    try:
        attributes, blocks = content(parse_file(Source("<decode_tfvars argument>", text)), {})
        values = {name: evaluate(attributes[name].expression, StaticScope()) for name in sorted(attributes)}
    except Error as error:
        # The range is dropped: it would print the text, which may hold secrets.
        title = error.diagnostics[0].title
        raise Error(INVALID, f"The text is not a valid variables file: {title}.") from None
    if blocks:
        raise Error(INVALID, "The text is not a valid variables file: it holds a block.")
    return values


def _encode_tfvars(value: Value) -> str:
    if not isinstance(value, dict):
        raise Error(INVALID, "encode_tfvars takes an object or a map.")
    if not all(map(IDENTIFIER.fullmatch, value)):
        raise Error(INVALID, "Each key must be a valid variable name.")
    return _assignments(value, "")


def _expression(value: Value, indent: str = "") -> str:
    if is_null(value):
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, tuple):
        return "[" + ", ".join(_expression(item, indent) for item in value) + "]"
    if isinstance(value, dict):
        return "{\n" + _assignments(value, indent + "  ") + indent + "}" if value else "{}"
    return number_text(value)


def _assignments(values: Mapping[str, Value], indent: str) -> str:
    pairs = [
        (key if IDENTIFIER.fullmatch(key) else quote(key), _expression(values[key], indent))
        for key in sorted(values)
    ]
    lines = []
    # Equals signs line up within each run of one-line values.
    for multiline, group in groupby(pairs, key=lambda pair: "\n" in pair[1]):
        run = list(group)
        width = 0 if multiline else max(len(key) for key, _ in run)
        lines += [f"{indent}{key:{width or 1}} = {text}\n" for key, text in run]
    return "".join(lines)


FUNCTIONS: dict[str, Callable[[Value], Value]] = {
    "decode_tfvars": _decode_tfvars,
    "encode_expr": _expression,
    "encode_tfvars": _encode_tfvars,
}
