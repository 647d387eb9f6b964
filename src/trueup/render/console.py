"""The console's answers."""

from __future__ import annotations

from trueup.operations.console import Answer
from trueup.render.style import printable
from trueup.values.ops import type_of, type_text
from trueup.values.text import value_text
from trueup.values.types import ObjectType, Primitive, TupleType, Type


def answer_text(answer: Answer) -> str:
    return printable(_type_lines(type_of(answer.value)) if answer.is_type_asked else value_text(answer.value))


def _type_lines(type: Type, indent: str = "") -> str:
    inner = indent + "    "
    if isinstance(type, Primitive):
        return type.value
    if isinstance(type, ObjectType):
        rows = [f"\n{inner}{name}: {_type_lines(t, inner)}," for name, t in sorted(type.attributes.items())]
        return f"object({{{''.join(rows)}\n{indent}}})" if rows else "object({})"
    if isinstance(type, TupleType):
        rows = [f"\n{inner}{_type_lines(t, inner)}," for t in type.elements]
        return f"tuple([{''.join(rows)}\n{indent}])" if rows else "tuple([])"
    return f"{type_text(type).partition(' ')[0]}({_type_lines(type.element, indent)})"
