"""What a team has chosen for the rules. `workdir.rule_settings` reads it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Diagnostic

if TYPE_CHECKING:
    from trueup.aws.route53.rules.rule import Grade


class Thresholds(NamedTuple):
    """The names are those of `.trueup.toml`."""

    mass_change_percent: int = 30
    mass_change_records: int = 10


class Settings(NamedTuple):
    grades: Mapping[str, Grade] = MappingProxyType({})  # by rule id, in place of the default
    strict: bool = False
    thresholds: Thresholds = Thresholds()
    ignored: Mapping[ResourceAddress, frozenset[str]] = MappingProxyType({})  # rule ids, from comments

    def graded(self, diagnostics: Iterable[Diagnostic], address: Address | None = None) -> list[Diagnostic]:
        """With the chosen grades, and without those that are off. What comes from no rule is unchanged."""
        found = []
        for diagnostic in diagnostics:
            if not diagnostic.rule:
                found.append(diagnostic)
            elif not (address and diagnostic.rule in self.ignored.get(address.resource, ())):
                grade = self.grades.get(diagnostic.rule, diagnostic.severity)
                if grade != "off":
                    found.append(diagnostic._replace(severity="error" if self.strict else grade))
        return found
