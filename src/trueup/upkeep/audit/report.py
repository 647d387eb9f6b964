"""What an audit says. The names here are those of its JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal[
    "delegation", "address", "load_balancer", "missing_target",  # findings, or not checked
    "lame", "ds", "answer",  # the same, with -query
    "zone", "outside_target",  # not checked
    "drift", "unmanaged",  # information
]  # fmt: skip


class Subject(NamedTuple):
    """A record set, or with no type a zone."""

    zone_id: str | None
    name: str | None
    type: str | None = None
    set_identifier: str | None = None
    address: str | None = None  # of the resource that manages it


class Item(NamedTuple):
    kind: Kind | str  # or the id of a rule
    subject: Subject
    evidence: str
    fix: str | None = None


@dataclass
class Report:
    zones: list[Subject] = field(default_factory=list)  # those that were read
    findings: list[Item] = field(default_factory=list)
    warnings: list[Item] = field(default_factory=list)  # of rules
    not_checked: list[Item] = field(default_factory=list)
    information: list[Item] = field(default_factory=list)
