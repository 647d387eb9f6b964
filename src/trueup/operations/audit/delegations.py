"""Whether parents delegate to the servers that their child zones name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from trueup.diagnostics import Error
from trueup.dns import lookup, names
from trueup.dns.recordset import RecordKey, RecordSet, of_type
from trueup.dns.rules.name_servers import DELEGATION_MISMATCH, hosts, listed, mismatch
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope, cause, is_denied
from trueup.operations.native import Route53Access


class Delegations:
    def __init__(self, scope: AuditScope) -> None:
        self._scope = scope
        self._unseen = ""  # why there may be zones that were not listed

    def check(self) -> Iterator[Finding]:
        public = [zone for zone in self._scope.zones.values() if not zone.is_private]
        for zone in public:
            for rrset in of_type(zone.records.at_hand(), "NS"):
                with self._unless_denied(zone, rrset.key):
                    if rrset.name == zone.name:
                        yield from self._check_parent_of(zone, rrset)
                    else:
                        yield from self._check_child_of(zone, rrset)
        for name in self._deleted:
            with self._unless_denied(None, _key(name)):
                for parent in self._parents(name):
                    if parent.id not in self._scope.zones and (delegation := parent.get(_key(name))):
                        yield from self._check_child_of(parent, delegation)

    @contextmanager
    def _unless_denied(self, zone: Zone | None, key: RecordKey) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if not is_denied(error):
                raise
            self._scope.not_checked.append(Note("delegation", cause(error), zone, key))

    def _check_child_of(self, parent: Zone, delegation: RecordSet) -> Iterator[Finding]:
        deleted = self._deleted.get(delegation.name)
        if children := self._named(delegation.name):
            yield from _compare([(parent, delegation, child) for child in children])
        elif deleted and hosts(delegation.values) & set(deleted.servers()) and not self._unseen:
            finding = DELEGATION_MISMATCH.finding(
                f"It delegates to the servers of {deleted.address}, and that zone no longer exists.\n"
                "Delete the record, or make the zone again and apply. Until then, others can claim the name."
            )
            yield finding._replace(is_claimable=True).about(parent, delegation.key)
        else:
            self._skip(parent, delegation, "The child zone is not in this account.")

    def _check_parent_of(self, child: Zone, apex: RecordSet) -> Iterator[Finding]:
        parents = self._parents(child.name)
        links = [(parent, rrset, child) for parent in parents if (rrset := parent.get(apex.key))]
        if links:
            # An audited parent has its own turn.
            if not any(parent.id in self._scope.zones for parent, _, _ in links):
                yield from _compare(links)
        elif not parents or self._unseen or any(lookup.delegation(zone, child.name) for zone in parents):
            self._skip(child, apex, "The parent zone is not in this account.")
        else:
            parent_name = names.to_text(parents[0].name)
            yield DELEGATION_MISMATCH.finding(
                f"{parent_name} does not delegate it, so zone {child.id} gets no queries.\n"
                f"Add an NS record to {parent_name}, with {listed(apex.values)}."
            ).about(parents[0], apex.key)

    def _skip(self, zone: Zone, rrset: RecordSet, why: str) -> None:
        self._scope.not_checked.append(Note("delegation", self._unseen or why, zone, rrset.key))

    def _parents(self, name: str) -> list[Zone]:
        return next(filter(None, map(self._named, names.ancestors(names.parent(name)))), [])

    def _named(self, name: str) -> list[Zone]:
        """The public zones of that name: the audited ones, or else any in sight."""
        audited = self._scope.resolver.public_zones(name)
        if audited and all(zone.name != name or zone.is_private for zone in self._scope.denied):
            return audited
        return [account.zones.need(id).as_zone() for id, account in self._listed.get(name, {}).items()]

    @cached_property
    def _listed(self) -> dict[str, dict[str, Route53Access]]:
        """By name and id, the account of each public zone."""
        zones: dict[str, dict[str, Route53Access]] = {}
        for account in self._scope.accounts:
            try:
                if isinstance(account, Error):
                    raise account
                for hosted in account.zones.listing():
                    if not hosted.get("Config", {}).get("PrivateZone"):
                        zones.setdefault(names.canonical(hosted["Name"]), {})[hosted["Id"]] = account
            except Error as error:
                self._unseen = cause(error)
        return zones

    @cached_property
    def _deleted(self) -> dict[str, Zone]:
        """By name, the managed zones that only the state still has."""
        gone = (zone for id, zone in self._scope.unread.items() if id in self._scope.gone)
        return {zone.name: zone for zone in gone if zone.address and zone.address.mode == "managed"}


def _compare(links: Sequence[tuple[Zone, RecordSet, Zone]]) -> Iterator[Finding]:
    """Each is a parent, its NS record and a child. Any may be the one in use, so one that fits will do."""
    findings = [mismatch(delegation, child) for _, delegation, child in links]
    if findings[0] and all(findings):
        parent, delegation, _ = links[0]
        yield findings[0].about(parent, delegation.key)


def _key(name: str) -> RecordKey:
    return name, "NS", ""
