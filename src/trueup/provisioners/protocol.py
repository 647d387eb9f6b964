"""What the engine gives a provisioner, and what it gets back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from trueup.config.schema import Schema
from trueup.environment import Environment
from trueup.values.model import Object


class Request(NamedTuple):
    config: Object  # known, and without marks
    connection: Object | None  # known, and still with its marks
    environment: Environment
    say: Callable[[str], None]
    is_interrupted: Callable[[], bool]


class Failure(Exception):
    """The `summary` holds no value from the configuration. The `cause` may, so it is not always shown."""

    def __init__(self, summary: str, cause: str = "") -> None:
        super().__init__(summary)
        self.summary, self.cause = summary, cause


class Kind(NamedTuple):
    schema: Schema
    run: Callable[[Request], None]  # blocks, and raises Failure
    one_of: tuple[str, ...] = ()  # exactly one of these arguments must be set
