"""What an expression can see."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Steps
from trueup.values.model import Value


class Reference(NamedTuple):
    steps: Steps
    range: Range


class Host(NamedTuple):
    """What impure functions need to know."""

    directory: str = "."  # relative file names start here
    applying: bool = False  # timestamp, uuid and bcrypt are unknown until then
    plan_time: str | None = None  # for plantimestamp; None makes it unknown
    on_call: Callable[[str, list[Value], Value], None] | None = None  # hears of arguments and result


class Scope(Protocol):
    @property
    def host(self) -> Host: ...

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        """The value that the reference starts with, and how many of its steps that used."""

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        """Calls a function named `provider::NAME::FUNCTION`."""


class StaticScope:
    """For values that must be known before anything else is: functions work, and references do not."""

    def __init__(self, host: Host | None = None) -> None:
        self.host = host or Host()

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        raise Error(
            "Variables not allowed",
            f'This must be a constant, so it cannot refer to "{reference.steps[0]}". Text needs quotes.',
            reference.range,
        )

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        raise Error("Function calls not allowed", f"{name} needs a provider, and none is running yet.", range)
