"""The console command."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from trueup.cli import options, status
from trueup.cli.flags import command
from trueup.cli.running import open_project
from trueup.cli.terminal import report, say
from trueup.diagnostics import Error
from trueup.lang.scope import Scope
from trueup.operations.console import answer, entries, open_scope
from trueup.render.console import answer_text

_HELP = 'Type an expression to see its value, or type(EXPRESSION) to see its type. "exit" or Ctrl-D leaves.'


@command(lacking={"-plan": "Expressions are evaluated on the stored state."})
@options.variables
@options.dns
@options.state_path
@click.option("-scope", "module", metavar="MODULE", help="Evaluate inside this instance of a module.")
def console(module: str | None, **flags: Any) -> None:
    """Evaluate expressions on the configuration and the state. Of piped ones, the last result is printed."""
    with open_scope(open_project(**flags), module) as scope:
        if sys.stdin.isatty():
            _converse(scope)
        else:
            with status.paused():  # another program may keep the pipe open, and talk through it
                results = [_reply(text, scope) for text in entries(sys.stdin)]
            say(results[-1] if results else "")


def _converse(scope: Scope) -> None:
    with suppress(ImportError):
        import_module("readline")  # gives `input` its editing and history
    say(_HELP)
    while True:
        try:
            for text in entries(_typed_lines()):
                say(_reply(text, scope))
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
            with status.paused():
                line = input("> ")
            yield line + "\n"
    say()


def _reply(text: str, scope: Scope) -> str:
    return _HELP if text.strip() == "help" else answer_text(answer(text, scope))
