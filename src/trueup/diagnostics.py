"""Source ranges, and errors and warnings as data."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from enum import Enum, auto
from itertools import accumulate
from typing import Literal, NamedTuple, Self


class Source:
    """A file's name and decoded text."""

    __slots__ = ("_starts", "name", "text")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._starts: list[int] = []  # of each line, found when the first is asked for

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        starts = self._line_starts()
        line = bisect_right(starts, offset, hi=len(starts) - 1)
        return line, offset - starts[line - 1] + 1

    def line_range(self, number: int) -> Range:
        """Without the white space at its ends."""
        start, end = self._line_starts()[number - 1 : number + 1]
        line = self.text[start:end]
        return Range(self, start + len(line) - len(line.lstrip()), start + len(line.rstrip()))

    def _line_starts(self) -> list[int]:
        if not self._starts:
            self._starts = list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))
        return self._starts


class Range(NamedTuple):
    """Character offsets in a source. Lines are worked out only when one is shown."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        return f"{self.source.name} line {self.line}"


class Code(Enum):
    """Marks the diagnostics that other code must recognize. A title is only for people, and may change."""

    BROKEN_CONFIGURATION = auto()
    INTERRUPTED = auto()
    LEFT_BEHIND = auto()  # an interrupted run made an object that the state does not get
    UNTERMINATED = auto()  # a comment or a heredoc takes in the rest of its file


class Diagnostic(NamedTuple):
    """A short fixed title, then the cause and the way out."""

    title: str
    detail: str = ""
    range: Range | None = None
    severity: Literal["error", "warning"] = "error"
    # Providers know no ranges: they name the argument, and the engine finds it in the source.
    path: tuple[str | int, ...] = ()
    address: str = ""  # the instance, such as aws_route53_record.www["a"]
    context: str = ""  # the enclosing block, such as: resource "aws_route53_record" "www"
    rule: str = ""  # the id of the provider's rule that it comes from, by which users grade it
    is_raised: bool = False  # the rule only warns, but the team's settings make it an error
    code: Code | None = None
    value_range: Range | None = None  # the line of a YAML or CSV file that the argument's value is from

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


def warning(
    title: str,
    detail: str = "",
    range: Range | None = None,
    path: tuple[str | int, ...] = (),
    *,
    code: Code | None = None,
) -> Diagnostic:
    return Diagnostic(title, detail, range, "warning", path, code=code)


def interruption(detail: str = "") -> Diagnostic:
    return Diagnostic("Interrupted", detail, code=Code.INTERRUPTED)


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.is_error for diagnostic in diagnostics)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Without repeats, and in an order that does not depend on which call finished first."""

    def key(d: Diagnostic) -> tuple[bool, str, int, str, str, str]:
        name, start = (d.range.source.name, d.range.start) if d.range else ("", 0)
        return d.is_error, name, start, d.address, d.title, d.detail

    return [d for _, d in sorted({key(d): d for d in diagnostics}.items())]


class Error(Exception):
    """Anything that a user should read instead of a traceback."""

    def __init__(
        self,
        title: str,
        detail: str = "",
        range: Range | None = None,
        path: tuple[str | int, ...] = (),
        *,
        code: Code | None = None,
    ) -> None:
        super().__init__(f"{title}: {detail}" if detail else title)
        self.diagnostics = [Diagnostic(title, detail, range, path=path, code=code)]

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> Self:
        found = list(diagnostics)
        first = next((d for d in found if d.is_error), found[0])
        error = cls(first.title, first.detail)
        error.diagnostics = found
        return error


def interrupted(detail: str = "") -> Error:
    return Error.of([interruption(detail)])


class Bug(Error):
    """Carries an unexpected exception out of a list call, which still has other replies to give."""

    def __init__(self, exception: BaseException) -> None:
        super().__init__("Unexpected failure")
        self.exception = exception


def explain(exception: BaseException, debug: bool) -> list[Diagnostic]:
    """What the user reads in place of a traceback. With `debug`, that is printed too."""
    if isinstance(exception, Error):
        return exception.diagnostics
    if debug:
        import traceback

        traceback.print_exception(exception)
    if isinstance(exception, KeyboardInterrupt):
        return [interruption("\n".join(getattr(exception, "__notes__", ())))]
    if isinstance(exception, RecursionError):  # values can be nested without end by building on each other
        return [Diagnostic("Nested too deeply", "A value has too many levels to work with. Flatten it.")]
    if isinstance(exception, MemoryError):
        return [Diagnostic("Out of memory", "Look for a value or a count that is far larger than meant.")]
    if isinstance(exception, OSError) and exception.strerror:
        place = f": {exception.filename}" if exception.filename else ""
        return [Diagnostic("The operating system refused", f"{exception.strerror}{place}.")]
    # The exception's own text is left out, as it may quote a secret.
    trace = exception.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" in {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    detail = (
        f"This is a bug in trueup: {type(exception).__name__}{where}.\n"
        "Run again with TRUEUP_DEBUG=1 to see the details, and please report it."
    )
    return [Diagnostic("Unexpected failure", detail)]


def redact_urls(text: str) -> str:
    """The text with the passwords and queries taken out of any URLs in it."""
    return re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s']*)?", r"\1\2", text)


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence to append, with its leading space, or nothing."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(name.casefold(), folded, n=1, cutoff=0.7)
    return f' Did you mean "{folded[matches[0]]}"?' if matches else ""
