"""What the rules look at: the zones, records and other resources that a plan leaves, or an audit finds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from trueup.aws.named_types import NAMED_TYPES, changes_names
from trueup.aws.route53.types import RECORD
from trueup.aws.target_types import texts_at
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.resolver import Resolver
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.providers.changes import Action, Change
from trueup.state.model import State
from trueup.values.json import implied
from trueup.values.model import Origin, Path, Value
from trueup.values.ops import is_known, origins


class Resource(NamedTuple):
    """One of a type in `NAMED_TYPES`."""

    address: Address
    value: Mapping[str, Value]
    sensitive: Sequence[Path]
    is_judged: bool  # a plan speaks only of what it changes

    @property
    def names(self) -> set[str]:
        """The domain names that it is for, as far as they are known."""
        return self.hosts(*NAMED_TYPES[self.address.type].names)

    @property
    def are_names_known(self) -> bool:
        return all(is_known(self.value.get(name)) for name in NAMED_TYPES[self.address.type].names)

    @property
    def is_sensitive(self) -> bool:
        read = NAMED_TYPES[self.address.type].arguments
        return any(not path or path[0] in read for path in self.sensitive)

    def hosts(self, *paths: str) -> set[str]:
        return {names.canonical(text) for path in paths for text in texts_at(dict(self.value), path)}


class Record(NamedTuple):
    zone: Zone
    rrset: RecordSet
    owner: Address | None
    is_judged: bool
    origins: Set[Origin] = frozenset()  # of what is unknown in its values or its alias's target

    def place(self, finding: Finding) -> Finding:
        return finding.about(self.zone, self.rrset.key, self.owner)


class Subjects(NamedTuple):
    resolver: Resolver
    judged_zones: Sequence[Zone]
    records: Sequence[Record]  # those at hand, which cost no request
    resources: Sequence[Resource]
    deleted: Sequence[RecordKey] = ()

    def of_type(self, *types: str) -> list[Resource]:
        return [resource for resource in self.resources if resource.address.type in types]


def of_plan(change_set: ChangeSet, changes: Iterable[Change]) -> Subjects:
    staying = {
        change.address: change
        for change in changes
        if change.address.mode == "managed" and change.action not in (Action.DELETE, Action.FORGET)
    }
    zones = [zone for zone in change_set.zones if not zone.is_deleted]
    records: list[Record] = []
    for zone in zones:
        records += (Record(zone.after, s, zone.after.owners.get(s.key), False) for s in zone.untouched)
        for edit in zone.records:
            if edit.after:
                sources = _origins(staying.get(edit.owner) if edit.owner else None)
                records.append(Record(zone.after, edit.after, edit.owner, True, sources))
    resources = [
        Resource(address, change.after, change.sensitive_after, changes_names(change))
        for address, change in staying.items()
        if address.type in NAMED_TYPES and change.after
    ]
    deleted = [edit.key for zone in zones for edit in zone.records if not edit.after]
    return Subjects(change_set.after, [z.after for z in zones if z.is_new], records, resources, deleted)


def of_audit(zones: Sequence[Zone], state: State) -> Subjects:
    records = [
        Record(zone, rrset, zone.owners.get(rrset.key), True)
        for zone in zones
        for rrset in zone.records.at_hand()
    ]
    resources = [
        Resource(
            address,
            {name: implied(item) for name, item in (stored.attributes or {}).items()},
            stored.sensitive_paths,
            True,
        )
        for address, stored in state.objects.items()
        if address.type in NAMED_TYPES and address.mode == "managed" and not address.deposed
    ]
    return Subjects(Resolver(zones), zones, records, resources)


def _origins(change: Change | None) -> Set[Origin]:
    if not (change and change.config and change.address.type == RECORD):
        return frozenset()
    return origins((change.config["records"], change.config["alias"]))
