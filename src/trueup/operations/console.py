"""Evaluates expressions on the configuration and the stored state."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from trueup.config.parse_address import parse_target
from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression
from trueup.hcl.syntax import Call
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Scope
from trueup.project.project import Project
from trueup.values.model import Value

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(?:#|//).*')


class Answer(NamedTuple):
    value: Value
    is_type_asked: bool = False  # with type(EXPRESSION), which only the console has


@contextmanager
def open_scope(project: Project, module: str | None = None) -> Iterator[Scope]:
    """The providers run for as long as it is open, as an expression may call their functions."""
    target = parse_target(module) if module else None
    if target and target.resource:
        raise Error("Invalid -scope address", f"{target} is a resource. Name a module, such as module.dns.")
    with project.engine(project.unknown_if_unset()) as engine:
        yield engine.scope(project.backend.read(), target.module if target else ())


def entries(lines: Iterable[str]) -> Iterator[str]:
    """Up to "exit". An expression goes on over further lines while a bracket is open."""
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


def answer(text: str, scope: Scope) -> Answer:
    expression = parse_expression(Source("<console-input>", text))
    if isinstance(expression, Call) and expression.name == "type" and len(expression.arguments) == 1:
        return Answer(evaluate(expression.arguments[0], scope), is_type_asked=True)
    return Answer(evaluate(expression, scope))
