"""Values as `console` and `output` print them."""

from __future__ import annotations

from trueup.values.model import SENSITIVE, List, Map, Null, Sensitive, Set, Unknown, Value
from trueup.values.numbers import number_text
from trueup.values.ops import elements, type_text
from trueup.values.types import DYNAMIC, CollectionType, Primitive, Type

_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))
_WRAPPERS: dict[type, str] = {List: "tolist", Set: "toset", Map: "tomap"}


def value_text(value: Value, indent: int = 0) -> str:
    match value:
        case None:
            return "null"
        case Null():
            return _null_text(value.type)
        case Unknown():
            return "(known after apply)"
        case Sensitive():
            hidden = "(sensitive value)" if value.marks & SENSITIVE else "(ephemeral value)"
            return value_text(value.value) if isinstance(value.value, Unknown) else hidden
        case bool():
            return "true" if value else "false"
        case str():
            return _heredoc(value, indent) if "\n" in value else go_quote(value)
        case dict():
            pairs = zip(sorted(value), elements(value), strict=True)
            lines = [f"{value_text(k, indent + 2)} = {value_text(v, indent + 2)}" for k, v in pairs]
            text = "{" + _indented(lines, indent) + "}"
        case tuple():
            text = "[" + _indented([value_text(v, indent + 2) + "," for v in elements(value)], indent) + "]"
        case _:
            return number_text(value)
    wrapper = _WRAPPERS.get(type(value))
    return f"{wrapper}({text})" if wrapper else text


def go_quote(text: str) -> str:
    """As Go's `%q` writes it."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + "".join(map(_escape, text)) + '"'


def one_line(text: str) -> str:
    """For text that others wrote: it can neither start a line, nor steer a terminal, nor reorder itself."""
    return text if text.isprintable() else "".join(c if c.isprintable() else _escape(c) for c in text)


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return "\\" + _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _indented(lines: list[str], indent: int) -> str:
    margin = "\n" + " " * indent
    return "".join(f"{margin}  {line}" for line in lines) + margin if lines else ""


def _null_text(type: Type) -> str:
    if isinstance(type, Primitive):
        return "null" if type is DYNAMIC else f"to{type.value}(null)"
    if isinstance(type, CollectionType):
        inside = type_text(type.element).replace("any single type", "dynamic")
        return f"to{type_text(type).partition(' ')[0]}(null) /* of {inside} */"
    return f"null /* {type_text(type)} */"


def _heredoc(text: str, indent: int) -> str:
    lines = text.split("\n")
    delimiter = "EOT"
    while any(line.strip() == delimiter for line in lines):
        delimiter += "_"
    return ("\n" + " " * indent).join([("<<-" if indent else "<<") + delimiter, *lines, delimiter])
