"""Whether what each A, AAAA, CNAME and alias record points at is still there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from ipaddress import ip_address
from typing import NamedTuple

from trueup.aws.inventory.hosts import AwsHost, aws_host
from trueup.aws.inventory.inventory import Inventory
from trueup.aws.route53.rules.aliases import ALIAS_WITHOUT_TARGET
from trueup.aws.route53.rules.lost_targets import ADDRESS_NOT_HELD, ADDRESS_RELEASED
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.pointers import ADDRESSES, pointers
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.targets import TARGET_MISSING
from trueup.dns.zone import Zone
from trueup.operations.audit.ownership import Ownership, origins
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope, cause
from trueup.operations.audit.services import REPOINT, Services
from trueup.operations.native import Route53Access
from trueup.secrets import HIDDEN

_REAPPLY = 'Start the instance if it is stopped, and run "trueup apply"; or delete the record.'
_RECLAIM = "Until then, its traffic goes to whoever AWS gives the address next."


def is_missing_target(finding: Finding) -> bool:
    """Whether it says that a CNAME or an alias leads nowhere."""
    is_cname = finding.key is not None and finding.key[1] == "CNAME"
    return finding.rule is ALIAS_WITHOUT_TARGET or (finding.rule is TARGET_MISSING and is_cname)


class OpenTarget(NamedTuple):
    """A name outside the audited zones that no account was seen to have."""

    zone: Zone
    rrset: RecordSet
    name: str  # canonical
    needs: tuple[str, ...]  # any of these types; with none, any record will do
    shown: str
    note: Note | None = None  # which says that it was not checked


class Targets:
    """Looks for the objects of AWS. Names in the audited zones are left to the rules of a plan."""

    def __init__(self, scope: AuditScope, elsewhere: Sequence[str]) -> None:
        self._scope = scope
        self._elsewhere = [pattern.lower().removesuffix(".") for pattern in elsewhere]
        self._inventory = Inventory()
        self._services = Services(scope, self._inventory)
        self._skipped: set[tuple[Zone | None, RecordKey | None]] = set()
        self.open: list[OpenTarget] = []  # `check` leaves these, for DNS to be asked

    def check(self) -> Iterator[Finding]:
        for zone in self._scope.zones.values():
            for rrset in zone.records.at_hand():
                for target in _targets(rrset):
                    outcome = self._check_target(zone, rrset, target)
                    if isinstance(outcome, Note):
                        self._skip(zone, rrset, target, outcome._replace(zone=zone, key=rrset.key))
                    elif outcome:
                        yield outcome.about(zone, rrset.key)
                self.open += self._outside_hosts(zone, rrset)

    def is_checked(self, finding: Finding) -> bool:
        """False if `check` has listed the target of the finding's record as not checked."""
        return (finding.zone, finding.key) not in self._skipped

    def is_elsewhere(self, target: str) -> bool:
        return any(fnmatchcase(target.lower().removesuffix("."), pattern) for pattern in self._elsewhere)

    def _skip(self, zone: Zone, rrset: RecordSet, target: str, note: Note) -> None:
        self._scope.not_checked.append(note)
        self._skipped.add((zone, rrset.key))
        is_name = rrset.alias or rrset.type == "CNAME"
        if is_name and note.kind not in ("address", "bucket") and not self.is_elsewhere(target):
            # CloudFront and others keep the name of what is gone, with no address.
            needs = ADDRESSES if note.kind in ("distribution", "load_balancer", "environment") else ()
            shown = _shown(zone, rrset, target)
            self.open.append(OpenTarget(zone, rrset, names.canonical(target), needs, shown, note))

    def _outside_hosts(self, zone: Zone, rrset: RecordSet) -> Iterator[OpenTarget]:
        """Those of mail, of services and of SPF policies. Name servers have checks of their own."""
        if rrset.alias or rrset.type in ("CNAME", "NS"):
            return
        for written, name, needs in pointers(zone, rrset):
            if not (self._is_in_sight(zone, rrset, name) or self.is_elsewhere(written)):
                yield OpenTarget(zone, rrset, name, needs, _shown(zone, rrset, written))

    def _check_target(self, zone: Zone, rrset: RecordSet, target: str) -> Finding | Note | None:
        shown, is_managed = _shown(zone, rrset, target), rrset.key in zone.owners
        if self.is_elsewhere(target):
            return Note("outside_target", f"{shown} matches -elsewhere.")
        if not rrset.alias and rrset.type != "CNAME":
            return self._check_address(shown, target, is_managed=is_managed)
        name = names.canonical(target)
        host = aws_host(name, rrset.name)
        if host and host.kind == "address":
            return self._check_address(shown, host.keys[0], host.region, is_managed=is_managed)
        if host:
            return self._services.check(zone, rrset, name, host, shown)
        if self._is_in_sight(zone, rrset, name):
            return None
        return Note("outside_target", f"{shown} is outside the audited zones, or delegated away from them.")

    def _is_in_sight(self, zone: Zone, rrset: RecordSet, name: str) -> bool:
        if rrset.alias:
            return zone.alias_target(rrset) is not None
        sets = self._scope.resolver.target_sets(zone, name)
        return sets is not None and (bool(sets) or not self._scope.may_be_shadowed(zone, name))

    @cached_property
    def _origins(self) -> dict[str, Ownership]:
        return origins(self._scope)

    def _check_address(
        self, shown: str, text: str, region: str | None = None, *, is_managed: bool
    ) -> Finding | Note | None:
        """`region` is given where the target's name shows that it is an address of EC2's."""
        try:
            ip = str(ip_address(text))
        except ValueError:
            return Note("outside_target", f"{shown} holds no address.")
        places: list[tuple[Route53Access | Error, str | None]] = [
            (account, region) for account in self._scope.accounts
        ]
        if origin := self._origins.get(ip):
            account = self._scope.account(self._scope.provider_of(origin.owner))
            places.insert(0, (account, region or self._region_of(origin)))
        answer, regions = self._search(ip, places)
        if answer is True:
            return None
        if isinstance(answer, Error):
            return Note("address", f"{shown}: {cause(answer)}")
        absent = f"No instance, Elastic IP or network interface of the account in {regions} has {shown}."
        fix = f"{_REAPPLY if is_managed else REPOINT} {_RECLAIM}"
        if origin:
            return ADDRESS_RELEASED.finding(f"{absent} {origin.evidence}.\n{fix}")
        if region:
            return ADDRESS_NOT_HELD.finding(f"{absent}\nIf another account has it, pass -elsewhere. {fix}")
        return Note("outside_target", f"{shown} is not an EC2 address of the account in {regions}.")

    def _region_of(self, origin: Ownership) -> str:
        """Older providers store no region, but an instance's ARN has it."""
        attributes = self._scope.state.objects[origin.owner].attributes or {}
        return attributes.get("region") or "".join((attributes.get("arn") or "").split(":")[3:4])

    def _search(
        self, ip: str, places: Iterable[tuple[Route53Access | Error, str | None]]
    ) -> tuple[bool | Error, str]:
        """Whether any has it, or why that cannot be told; and the regions that were searched."""
        failure, regions = None, set()
        for account, region in places:
            if isinstance(account, Error):
                failure = account
                continue
            regions.add(region := region or account.client.account.region)
            answer = self._inventory.find(AwsHost("address", (ip,), region), account.client.account)
            if isinstance(answer, str):
                return True, region
            failure = answer or failure
        return failure or False, ", ".join(sorted(regions))


def _shown(zone: Zone, rrset: RecordSet, target: str) -> str:
    is_sensitive = not {"values", "alias"}.isdisjoint(zone.sensitive_records.get(rrset.key, ()))
    return HIDDEN if is_sensitive else target.removesuffix(".")


def _targets(rrset: RecordSet) -> Sequence[str]:
    if rrset.alias:
        return [rrset.alias.name]
    return rrset.values if rrset.type in ("A", "AAAA", "CNAME") else ()
