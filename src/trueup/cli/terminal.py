"""Writing to the user, and asking."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from trueup.cli import process
from trueup.diagnostics import Diagnostic
from trueup.render.diagnostics import diagnostics_text
from trueup.render.style import bold, plain


def say(text: str = "", *, end: str = "\n", stream: TextIO | None = None) -> None:
    """Writes text, with its colours only where they are wanted."""
    stream = stream or sys.stdout
    if not (stream.isatty() and process.environment().color):
        text = plain(text)
    encoding = stream.encoding or "utf-8"
    try:
        stream.write((text + end).encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        # A reader that went away must not stop an apply halfway, or keep a plan from being saved.
        discard(stream)


def say_progress(text: str = "", *, end: str = "\n") -> None:
    """A full disk or a terminal that hung up must not cost the results of the calls in flight."""
    try:
        say(text, end=end)
    except OSError:
        discard(sys.stdout)


def discard(stream: TextIO) -> None:
    """From now on, what is written to it goes nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_json(document: object, indent: int | None = None) -> None:
    from trueup.values.json import dumps

    say_exactly(dumps(document, indent, escape_html=True) + "\n")


def say_exactly(text: str) -> None:
    """For what programs read: always UTF-8, and nothing taken out."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def report(diagnostics: Iterable[Diagnostic], *, compact: bool = False) -> None:
    """Warnings go to standard output and errors to standard error, as Terraform's do."""
    found = list(diagnostics)
    if warnings := [d for d in found if not d.is_error]:
        say(diagnostics_text(warnings, compact=compact and len(warnings) == len(found)))
    if errors := [d for d in found if d.is_error]:
        say(diagnostics_text(errors), stream=sys.stderr)


def ask(question: str, description: str = "", *, secret: bool = False) -> str | None:
    """The line that the user types, or None if the input has ended."""
    lines = [bold(question), *(f"  {line}" for line in description.splitlines())]
    say("\n".join(lines) + "\n")
    if secret and sys.stdin.isatty():
        from getpass import getpass

        try:
            return getpass("  Enter a value: ")  # shown only once the echo is off
        except EOFError:
            return None
    say(f"  {bold('Enter a value:')} ", end="")
    line = sys.stdin.readline()
    say()
    return line.rstrip("\r\n") if line else None


def confirm(question: str, description: str = "") -> bool:
    answer = ask(question, f"{description}\nOnly 'yes' will be accepted.".strip())
    return answer is not None and answer.strip() == "yes"
