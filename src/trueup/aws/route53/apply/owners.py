"""Whose credentials may send a batch, where one step has records of several provider configurations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.apply.preflight import CheckedUnit
from trueup.aws.route53.apply.record_write import RecordWrite
from trueup.aws.route53.journal_entries import Journal
from trueup.config.addresses import Address
from trueup.dns.recordset import RecordKey


@dataclass(frozen=True)
class Writer:
    """A provider configuration. What it sends is journalled as its own, so an undo uses it too."""

    client: Client
    journal: Journal = field(compare=False)


@dataclass(frozen=True)
class Owners:
    caller: Writer  # the configuration that was given the requests
    shared: Mapping[Address, Writer]  # for the records of steps that span configurations

    def of(self, write: RecordWrite) -> Writer:
        return self.shared.get(write.request.address, self.caller)

    def is_shared(self, unit: CheckedUnit) -> bool:
        return any(write.request.address in self.shared for write in unit.writes)

    def may_send(self, batch: Iterable[CheckedUnit]) -> list[Writer]:
        """In the order to try them. No record outside a shared step gets another's permissions."""
        writers: dict[Writer, None] = {}
        for unit in batch:
            if not self.is_shared(unit):
                return [self.caller]
            writers |= dict.fromkeys(map(self.of, unit.writes))
        return sorted(writers, key=lambda writer: writer != self.caller)

    def parts(self, unit: CheckedUnit) -> dict[Writer, CheckedUnit]:
        """Each owner's share, with those that only delete last. A set that changes hands is its heir's."""
        heirs = {write.new.key: self.of(write) for write in unit.writes if write.new}
        writes: dict[Writer, list[RecordWrite]] = defaultdict(list)
        senders: dict[RecordKey, Writer] = {}
        for write in unit.writes:
            writer = (write.sets and heirs.get(write.sets[-1].key)) or self.of(write)
            writes[writer].append(write)
            senders |= {old.key: writer for old in write.old}
        senders |= heirs
        parts = {
            writer: CheckedUnit(own, [edit for edit in unit.edits if senders[edit.owner] == writer])
            for writer, own in writes.items()
        }
        return dict(sorted(parts.items(), key=lambda item: not any(edit.new for edit in item[1].edits)))
