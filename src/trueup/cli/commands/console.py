"""The console command."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from trueup.cli import options
from trueup.cli.flags import command
from trueup.cli.running import new_run
from trueup.cli.terminal import report, say
from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression
from trueup.hcl.syntax import Call
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.render.style import printable
from trueup.values.ops import type_of, type_text
from trueup.values.text import value_text
from trueup.values.types import ObjectType, Primitive, TupleType, Type

_HELP = 'Type an expression to see its value, or type(EXPRESSION) to see its type. "exit" or Ctrl-D leaves.'
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(?:#|//).*')


@command(lacking={"-plan": "Expressions are evaluated on the stored state."})
@options.variables
@options.dns
@options.state_path
def console(**flags: Any) -> None:
    """Evaluate expressions on the configuration and the state. Of piped ones, the last result is printed."""
    run = new_run(**flags)
    with run.engine(run.unknown_if_unset()) as engine:
        scope = engine.scope(run.backend.read())
        if sys.stdin.isatty():
            _converse(scope)
        else:
            results = [_answer(text, scope) for text in _entries(iter(sys.stdin))]
            say(results[-1] if results else "")


def _converse(scope: Scope) -> None:
    with suppress(ImportError):
        import_module("readline")  # gives `input` its editing and history
    say(_HELP)
    while True:
        try:
            for text in _entries(_typed_lines()):
                say(_answer(text, scope))
            return
        except Error as error:
            report(error.diagnostics)
            say()
        except KeyboardInterrupt:
            say()
            return


def _typed_lines() -> Iterator[str]:
    with suppress(EOFError):
        while True:
            yield input("> ") + "\n"
    say()


def _entries(lines: Iterator[str]) -> Iterator[str]:
    """An expression goes on over further lines while a bracket is open."""
    text = ""
    for line in lines:
        text += line
        code = _STRING_OR_COMMENT.sub('""', text)
        if sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) and line.strip():
            continue
        if text.strip() == "exit":
            return
        if text.strip():
            yield text
        text = ""
    if text:
        yield text


def _answer(text: str, scope: Scope) -> str:
    if text.strip() == "help":
        return _HELP
    expression = parse_expression(Source("<console-input>", text))
    if isinstance(expression, Call) and expression.name == "type" and len(expression.arguments) == 1:
        return printable(_type_lines(type_of(evaluate(expression.arguments[0], scope))))
    return printable(value_text(evaluate(expression, scope)))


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
