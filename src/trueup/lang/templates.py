"""Building text from templates."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.diagnostics import Error
from trueup.hcl.lexer import normalize
from trueup.hcl.syntax import Expression, Join, Template
from trueup.lang.context import Context, derived, require
from trueup.lang.functions.function import MAX_LENGTH
from trueup.values.absent import built_from
from trueup.values.marks import marks_in, unwrap, wrap
from trueup.values.model import Sensitive, Unknown, Value
from trueup.values.types import STRING


def template(node: Template, context: Context) -> Value:
    result = _joined([part if isinstance(part, str) else _text(part, context) for part in node.parts])
    text, _ = unwrap(result)
    if isinstance(text, str) and len(text) > MAX_LENGTH:
        raise Error("Text too long", f"A template may give at most {MAX_LENGTH:,} characters.", node.range)
    return result


def join(node: Join, context: Context) -> Value:
    texts, marks = unwrap(context.evaluate(node.loop))
    return wrap(_joined([texts] if isinstance(texts, Unknown) else texts), marks)


def _text(node: Expression, context: Context) -> Value:
    value = context.evaluate(node)
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    value, marks = unwrap(value)
    title = "Invalid template interpolation value"
    return wrap(require(value, STRING, title, "A value in a string", node.range), marks)


def _joined(parts: Sequence[Value]) -> Value:
    kinds = set(map(type, parts))
    if kinds <= {str}:
        return normalize("".join(parts))
    if Sensitive in kinds:
        return Sensitive(_joined([unwrap(part)[0] for part in parts]), marks_in(tuple(parts)))
    if Unknown in kinds:
        return derived(STRING, *parts, not_null=True)
    return built_from(normalize("".join(parts)), tuple(parts))
