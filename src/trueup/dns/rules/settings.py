"""What a team has chosen for the rules. `project.rule_settings` reads it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from trueup.config.addresses import ResourceAddress

if TYPE_CHECKING:
    from trueup.dns.rules.rule import Grade


class Thresholds(NamedTuple):
    """The names are those of `.trueup.toml`."""

    mass_change_percent: int = 30
    mass_change_records: int = 10
    search_requests: int = 60  # that a plan which gives up a target may spend beyond its state


class Settings(NamedTuple):
    grades: Mapping[str, Grade] = MappingProxyType({})  # by rule id, in place of the default
    strict: bool = False
    thresholds: Thresholds = Thresholds()
    ignored: Mapping[ResourceAddress, frozenset[str]] = MappingProxyType({})  # rule ids, from comments
