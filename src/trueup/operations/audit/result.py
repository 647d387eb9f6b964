"""What an audit returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from trueup.config.addresses import Address, ResourceAddress
from trueup.diagnostics import Range
from trueup.dns.recordset import RecordKey
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.secrets import Secrets

# As the JSON has them.
NoteKind: TypeAlias = Literal[
    "zone", "delegation", "address", "load_balancer", "outside_target", "answer",
    "bucket", "distribution", "environment", "mail_identity", "certificate",
]  # fmt: skip


class Note(NamedTuple):
    """Something that could not be checked."""

    kind: NoteKind
    text: str
    zone: Zone | None = None
    key: RecordKey | None = None  # of the record in that zone
    address: Address | ResourceAddress | None = None  # if it is not the record's owner


class Audit(NamedTuple):
    zones: Sequence[Zone]  # those that were read
    report: Report
    not_checked: Sequence[Note]
    information: Sequence[Finding]  # of the rules that are only listed
    secret_names: Secrets  # the names and ids that are sensitive
    secrets: Secrets  # those, and all else that a message may quote
    ranges: Mapping[str, Range]  # of the blocks, by a resource's address or a zone's id

    @property
    def has_errors(self) -> bool:
        return any(finding.is_error for finding in self.report.findings)
