"""Whether parents delegate to the servers that their child zones name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.types import ZONE
from trueup.diagnostics import Error
from trueup.upkeep.audit.report import Item, Subject
from trueup.upkeep.audit.scope import AuditedZone, AuditScope, cause, is_denied, lineage
from trueup.upkeep.native import Route53Access, stored_of


class Delegations:
    def __init__(self, scope: AuditScope) -> None:
        self._scope, self._report = scope, scope.report
        self._unseen = ""  # why there may be zones that were not listed

    def check(self) -> None:
        for zone in self._scope.zones.values():
            for found in () if zone.live.private else zone.sets:
                if found.type == "NS":
                    with self._unless_denied(zone.subject(found)):
                        (self._as_child if found.name == zone.live.name else self._as_parent)(zone, found)
        for name in self._deleted:
            with self._unless_denied(Subject(None, name[:-1], "NS")):
                for parent in self._parents(name):
                    if parent.id not in self._scope.zones and (left := parent.get((name, "NS", ""))):
                        self._follow(Subject(parent.id, name[:-1], "NS"), left)

    @contextmanager
    def _unless_denied(self, subject: Subject) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if not is_denied(error):
                raise
            self._skip(subject, cause(error))

    def _as_parent(self, parent: AuditedZone, delegation: RecordSet) -> None:
        self._follow(parent.subject(delegation), delegation)

    def _follow(self, subject: Subject, delegation: RecordSet) -> None:
        address, servers = self._deleted.get(delegation.name, ("", set()))
        if children := self._named(delegation.name):
            self._compare(subject, delegation, children)
        elif servers & _servers(delegation.values) and not self._unseen:
            evidence = f"It delegates to the servers of {address}, and that zone no longer exists."
            fix = (
                "Delete the record, or make the zone again and apply. Until then, others can claim the name."
            )
            self._report.findings.append(Item("delegation", subject, evidence, fix))
        else:
            self._skip(subject, self._unseen or "The child zone is not in this account.")

    def _as_child(self, child: AuditedZone, apex: RecordSet) -> None:
        name = apex.name
        parents = self._parents(name)
        delegations = {parent: parent.get((name, "NS", "")) for parent in parents}
        if not parents:
            self._skip(child.subject(apex), self._unseen or "The parent zone is not in this account.")
        elif found := {parent: each for parent, each in delegations.items() if each}:
            # An audited parent has its own turn. Of several parents with one name, only one is in use.
            if not any(parent.id in self._scope.zones for parent in found):
                parent = min(found, key=lambda each: bool(_fault(found[each], child.live)))
                self._compare(Subject(parent.id, name[:-1], "NS"), found[parent], [child.live])
        elif self._unseen or any(_is_cut(parent, name) for parent in parents):
            self._skip(child.subject(apex), self._unseen or "The parent zone is not in this account.")
        else:
            evidence = (
                f"{parents[0].name[:-1]} does not delegate it, so zone {child.live.id} gets no queries."
            )
            fix = f"Add an NS record to {parents[0].name[:-1]}, with {_listed(apex.values)}."
            self._report.findings.append(
                Item("delegation", Subject(parents[0].id, name[:-1], "NS"), evidence, fix)
            )

    def _compare(self, subject: Subject, delegation: RecordSet, children: Sequence[LiveZone]) -> None:
        faults = [_fault(delegation, child) for child in children]
        if all(faults):
            evidence, fix = faults[0]
            self._report.findings.append(Item("delegation", subject, evidence, fix))

    def _skip(self, subject: Subject, why: str) -> None:
        self._report.not_checked.append(Item("delegation", subject, why))

    def _parents(self, name: str) -> list[LiveZone]:
        return next(filter(None, map(self._named, _ancestors(name))), [])

    def _named(self, name: str) -> list[LiveZone]:
        """The public zones of that name: the audited ones, or else any in sight."""
        audited = [z.live for z in self._scope.zones.values() if z.live.name == name and not z.live.private]
        return audited or [account.zones.need(id) for id, account in self._listed.get(name, {}).items()]

    @cached_property
    def _listed(self) -> dict[str, dict[str, Route53Access]]:
        found: dict[str, dict[str, Route53Access]] = {}
        for account in self._scope.accounts:
            try:
                if isinstance(account, Error):
                    raise account
                for listed in account.zones.listing():
                    if not listed.get("Config", {}).get("PrivateZone"):
                        found.setdefault(names.canonical(listed["Name"]), {})[listed["Id"]] = account
            except Error as error:
                self._unseen = cause(error)
        return found

    @cached_property
    def _deleted(self) -> dict[str, tuple[str, set[str]]]:
        """By name, the address and the servers of each zone that only the state still has."""
        state, found = self._scope.state, {}
        for address in stored_of(state, ZONE):
            zone = state.objects[address].attributes or {}
            if zone.get("id") in self._scope.gone:
                found[names.canonical(zone["name"])] = str(address), _servers(zone["name_servers"] or ())
        return found


def _fault(delegation: RecordSet, child: LiveZone) -> tuple[str, ...]:
    """The evidence and the fix, or nothing."""
    apex = child.get((child.name, "NS", ""))
    given, own = _servers(delegation.values), _servers(apex.values if apex else child.assigned)
    if given != own:
        return (
            f"The parent gives {_listed(given)}, but zone {child.id} names {_listed(own)}.",
            f"Set the parent's NS record to {_listed(own)}, or mend the child's.",
        )
    # Other names than AWS's own may be white-label ones, or another provider's.
    if foreign := {server for server in given if ".awsdns-" in server} - _servers(child.assigned):
        return (
            f"Both name {_listed(foreign)}, which AWS did not assign to zone {child.id}.",
            f"Set both NS records to {_listed(child.assigned)}.",
        )
    return ()


def _ancestors(name: str) -> list[str]:
    labels = name.split(".")
    return [".".join(labels[start:]) for start in range(1, len(labels) - 1)]


def _is_cut(parent: LiveZone, name: str) -> bool:
    """Whether a name in between is delegated."""
    return any(parent.get((each, "NS", "")) for each in lineage(name, parent.name) if each != parent.name)


def _servers(values: Iterable[str]) -> set[str]:
    return set(map(names.canonical, values))


def _listed(servers: Iterable[str]) -> str:
    return ", ".join(sorted(server.removesuffix(".") for server in servers))
