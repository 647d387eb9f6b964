"""Version numbers and constraints, by Terraform's rules (which are not Python's)."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

from trueup.diagnostics import Error, Range
from trueup.patterns import lazy_pattern

_VERSION = r"v?([0-9]{1,18}(?:\.[0-9]{1,18}){0,2})(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"
_CONSTRAINT = lazy_pattern(rf"\s*+(~>|[<>!]=|[<>=]|)\s*+{_VERSION}\s*")
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_LOCK_FILE_ORDER = (">", ">=", "=", "~>", "<=", "<", "!=")


class _Version(NamedTuple):
    numbers: tuple[int, ...]  # always three
    prerelease: str

    @property
    def order(self) -> tuple[object, ...]:
        parts = [(0, len(p), p) if p.isdigit() else (1, 0, p) for p in self.prerelease.split(".")]
        return self.numbers, not self.prerelease, parts


class _Constraint(NamedTuple):
    operator: str
    version: _Version
    fixed: int  # how many leading numbers `~>` holds still

    def allows(self, version: _Version) -> bool:
        if self.operator != "~>":
            return bool(_COMPARISONS[self.operator](version.order, self.version.order))
        same = version.numbers[: self.fixed] == self.version.numbers[: self.fixed]
        return same and version.order >= self.version.order

    def __str__(self) -> str:
        numbers = self.version.numbers[: self.fixed + 1 if self.operator == "~>" else 3]
        text = ".".join(map(str, numbers)) + (
            f"-{self.version.prerelease}" if self.version.prerelease else ""
        )
        return text if self.operator == "=" else f"{self.operator} {text}"


def is_version(text: str) -> bool:
    return re.fullmatch(_VERSION, text) is not None


def canonical(version: str) -> str:
    """With three numbers and no "v", as Terraform writes a module's version."""
    numbers, *rest = re.split(r"([-+])", version.removeprefix("v"), maxsplit=1)
    return ".".join(map(str, _version(numbers, "").numbers)) + "".join(rest)


def check_constraints(constraints: str, range: Range | None = None) -> str:
    """Returns the constraints, or raises if they cannot be read."""
    _constraints(constraints, range)
    return constraints


def allows(constraints: str, version: str) -> bool:
    """A prerelease is allowed only where a constraint names it exactly."""
    parsed, rules = _parse(version), _constraints(constraints)
    if parsed is None or (parsed.prerelease and not any(rule.operator == "=" for rule in rules)):
        return False
    return all(rule.allows(parsed) for rule in rules)


def newest(versions: Iterable[str], constraints: str) -> str | None:
    allowed = {text: v.order for text in versions if (v := _parse(text)) and allows(constraints, text)}
    return max(allowed, key=allowed.__getitem__, default=None)


def ceiling(constraints: str) -> tuple[float, ...]:
    """Numbers that no allowed version's are above. They compare as tuples."""

    def bound(rule: _Constraint) -> tuple[float, ...]:
        major, minor, patch = numbers = rule.version.numbers
        bounds: dict[str, tuple[float, ...]] = {
            "=": numbers,
            "<=": numbers,
            "<": (major, minor, patch - 1),
            "~>": (*numbers[: rule.fixed], math.inf),
        }
        return bounds.get(rule.operator, (math.inf,))

    return min(map(bound, _constraints(constraints)), default=(math.inf,))


def for_modules(constraints: str) -> str:
    """For a module and for `required_version`, Terraform reads `~> 5` as having no upper bound."""
    return re.sub(r"~>(?=\s*v?[0-9]+\s*(?:,|$))", ">=", constraints)


def normal_form(constraints: str) -> str:
    """The only spelling that Terraform accepts in a lock file."""
    rules = {str(rule): rule for rule in _constraints(constraints)}.values()
    ordered = sorted(rules, key=lambda r: (r.version.order, _LOCK_FILE_ORDER.index(r.operator), -r.fixed))
    return ", ".join(map(str, ordered))


def _parse(text: str) -> _Version | None:
    match = re.fullmatch(_VERSION, text)
    return _version(*match.groups("")) if match else None


def _version(numbers: str, prerelease: str) -> _Version:
    return _Version((*map(int, numbers.split(".")), 0, 0)[:3], prerelease)


def _constraints(text: str, range: Range | None = None) -> list[_Constraint]:
    rules = []
    for part in text.split(",") if text.strip() else ():
        match = _CONSTRAINT.fullmatch(part)
        if not match:
            raise Error(
                "Invalid version constraint",
                f'Cannot read {text!r}. A constraint looks like "1.2.3", "~> 1.2" or ">= 1.2, < 2.0".',
                range,
            )
        sign, numbers, prerelease = match.groups("")
        rules.append(_Constraint(sign or "=", _version(numbers, prerelease), max(numbers.count("."), 1)))
    return rules
