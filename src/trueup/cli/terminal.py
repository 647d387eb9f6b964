"""Writing to the user, and asking."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TextIO

from trueup.cli import process, status, streams
from trueup.diagnostics import Diagnostic
from trueup.render.diagnostics import diagnostics_text
from trueup.render.style import bold, plain


def say(text: str = "", *, end: str = "\n", stream: TextIO | None = None) -> None:
    """Writes text, with its colours only where they are wanted."""
    stream = stream or sys.stdout
    if not (stream.isatty() and process.environment().color):
        text = plain(text)
    encoding = stream.encoding or "utf-8"
    stream.write((text + end).encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def stop_if_unwritable() -> None:
    """For where a command can stop without harm. A reader that merely went away stops nothing."""
    if streams.fault():
        raise streams.OutputLost


def say_json(document: object, indent: int | None = None) -> None:
    from trueup.values.json import dumps

    say_exactly(dumps(document, indent, escape_html=True) + "\n")


def say_exactly(text: str) -> None:
    """For what programs read: always UTF-8, and nothing taken out."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()


def report(diagnostics: Sequence[Diagnostic], compact: bool = False) -> None:
    """Warnings go to standard output and errors to standard error, as Terraform's do."""
    if warnings := [d for d in diagnostics if not d.is_error]:
        say(diagnostics_text(warnings, compact=compact and len(warnings) == len(diagnostics)))
    if errors := [d for d in diagnostics if d.is_error]:
        say(diagnostics_text(errors), stream=sys.stderr)


def read_input() -> bytes:
    with status.reading_input():
        return sys.stdin.buffer.read()


def ask(question: str, description: str = "", *, secret: bool = False) -> str | None:
    """The line that the user types, or None if the input has ended."""
    with status.paused():
        return _ask(question, description, secret)


def _ask(question: str, description: str, secret: bool) -> str | None:
    lines = [bold(question), *(f"  {line}" for line in description.splitlines())]
    say("\n".join(lines) + "\n")
    if not streams.are_whole():  # nobody can answer a question that they have not seen
        raise streams.OutputLost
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
