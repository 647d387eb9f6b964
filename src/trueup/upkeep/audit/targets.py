"""Whether what each A, AAAA, CNAME and alias record points at is still there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from ipaddress import ip_address
from typing import NamedTuple

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.diagnostics import Error
from trueup.upkeep.audit import inventory
from trueup.upkeep.audit.ownership import Ownership, origins
from trueup.upkeep.audit.report import Item, Kind
from trueup.upkeep.audit.scope import AuditedZone, AuditScope, cause, lineage
from trueup.upkeep.native import Route53Access

_REGION = r"(?P<region>[a-z]{2,4}(?:-[a-z]+)+-[0-9]+)"
_IP = r"(?P<ip>[0-9]{1,3}(?:-[0-9]{1,3}){3})"
_AWS = r"\.amazonaws\.com(?:\.cn)?\."
_PUBLIC_NAME = re.compile(rf"ec2-{_IP}\.(?:compute-1|{_REGION}\.compute){_AWS}").fullmatch
_PRIVATE_NAME = re.compile(rf"ip-{_IP}\.(?:ec2|{_REGION}\.compute)\.internal\.").fullmatch
_BALANCERS = [
    re.compile(rf".+\.{middle}{_AWS}").fullmatch for middle in (rf"{_REGION}\.elb", rf"elb\.{_REGION}")
]
_REPOINT = "Point the record at what has taken its place, or delete it."
_REAPPLY = 'Start the instance if it is stopped, and run "trueup apply"; or delete the record.'
_RECLAIM = "Until then, its traffic goes to whoever AWS gives the address next."


def address_in_name(name: str) -> tuple[str, str | None] | None:
    """The address that an instance's canonical name spells, and the region if it is a public one."""
    if not (match := _PUBLIC_NAME(name) or _PRIVATE_NAME(name)):
        return None
    return match["ip"].replace("-", "."), (match["region"] or "us-east-1") if name.startswith(
        "ec2-"
    ) else None


class Verdict(NamedTuple):
    """With a fix it is a finding, and without one it was not checked. `{}` stands for the target."""

    kind: Kind
    evidence: str
    fix: str | None = None


class Targets:
    def __init__(self, scope: AuditScope, elsewhere: Sequence[str]) -> None:
        """`elsewhere` has patterns for the targets that the user knows to be in other accounts."""
        self._scope = scope
        self._elsewhere = [pattern.lower().removesuffix(".") for pattern in elsewhere]
        self._inventory = inventory.Inventory()

    def check(self) -> None:
        report = self._scope.report
        for zone in self._scope.zones.values():
            for found in zone.sets:
                values = found.values if found.type in ("A", "AAAA", "CNAME") else ()
                for target in [found.alias.name] if found.alias else values:
                    if verdict := self._judge(zone, found, target):
                        shown = "(sensitive value)" if self._scope.is_sensitive(zone, found) else target
                        evidence = verdict.evidence.replace("{}", shown.removesuffix("."))
                        item = Item(verdict.kind, zone.subject(found), evidence, verdict.fix)
                        (report.findings if verdict.fix else report.not_checked).append(item)

    def _judge(self, zone: AuditedZone, found: RecordSet, target: str) -> Verdict | None:
        if any(fnmatchcase(target.lower().removesuffix("."), pattern) for pattern in self._elsewhere):
            return Verdict("outside_target", "{} matches -elsewhere.")
        if not found.alias and found.type != "CNAME":
            return self._address(target, is_managed=found.key in zone.owners)
        name = names.canonical(target)
        if spelled := address_in_name(name):
            return self._address(*spelled, is_managed=found.key in zone.owners)
        if match := next(filter(None, (matches(name) for matches in _BALANCERS)), None):
            return self._balancer(name, match["region"])
        return self._name(zone, found, name)

    @cached_property
    def _origins(self) -> dict[str, Ownership]:
        return origins(self._scope)

    def _address(self, text: str, region: str | None = None, *, is_managed: bool) -> Verdict | None:
        """`region` is given where the target's name shows that it is an address of EC2's."""
        try:
            ip = str(ip_address(text))
        except ValueError:
            return Verdict("outside_target", "{} holds no address.")
        places: list[tuple[Route53Access | Error, str | None]] = [
            (each, region) for each in self._scope.accounts
        ]
        if origin := self._origins.get(ip):
            attributes = self._scope.state.objects[origin.owner].attributes or {}
            # Older providers store no region, but an instance's ARN has it.
            region = (
                region or attributes.get("region") or "".join((attributes.get("arn") or "").split(":")[3:4])
            )
            places.insert(0, (self._scope.account(self._scope.provider_of(origin.owner)), region))
        answer, regions = self._search(inventory.ADDRESSES, places, ip)
        if answer is True:
            return None
        if isinstance(answer, Error):
            return Verdict("address", f"{{}}: {cause(answer)}")
        absent = f"No instance, Elastic IP or network interface of the account in {regions} has {{}}."
        fix = f"{_REAPPLY if is_managed else _REPOINT} {_RECLAIM}"
        if origin:
            return Verdict("address", f"{absent} {origin.evidence}.", fix)
        if region:
            return Verdict("address", absent, f"{fix} If another account has it, pass -elsewhere.")
        return Verdict("outside_target", f"{{}} is not an EC2 address of the account in {regions}.")

    def _balancer(self, name: str, region: str) -> Verdict | None:
        accounts = self._scope.accounts
        # AWS also answers with dualstack., ipv6. or an availability zone before the name.
        answer, _ = self._search(
            inventory.BALANCERS, [(a, region) for a in accounts], name, name.partition(".")[2]
        )
        if answer is True:
            return None
        first = next(account for account in accounts if isinstance(account, Route53Access))
        answer = answer or inventory.is_in_dns(name, first.client.account, region)
        if isinstance(answer, Error):
            return Verdict("load_balancer", f"{{}}: {cause(answer)}")
        if answer:
            return Verdict("load_balancer", "{} resolves, but is not this account's.")
        return Verdict("load_balancer", f"The account has no load balancer {{}} in {region}.", _REPOINT)

    def _search(
        self,
        listings: tuple[inventory.Listing, ...],
        places: Iterable[tuple[Route53Access | Error, str | None]],
        *sought: str,
    ) -> tuple[bool | Error, str]:
        """Whether any has it, or why that cannot be told; and the regions that were searched."""
        failure, regions = None, set()
        for account, region in places:
            if isinstance(account, Error):
                failure = account
                continue
            regions.add(region := region or account.client.account.region)
            answer = self._inventory.has(listings, account.client.account, region, *sought)
            if answer is True:
                return True, region
            failure = answer or failure
        return failure or False, ", ".join(sorted(regions))

    def _name(self, own: AuditedZone, found: RecordSet, name: str) -> Verdict | None:
        is_alias = bool(found.alias and names.bare_id(found.alias.zone_id) == own.live.id)
        zones = [own] if is_alias else self._answering(own, name)
        if not zones:
            return Verdict("outside_target", "{} is outside the audited zones.")
        for zone in zones:
            live = zone.live
            path = list(lineage(name, live.name))
            if not is_alias and any(live.get((each, "NS", "")) for each in path[:-1]):
                return Verdict("outside_target", "{} is delegated to a zone that is not audited.")
            nearest = next((each for each in path if each in zone.nodes), name)
            sets = live.at(name if nearest == name else names.WILDCARD + nearest)
            if any(not is_alias or each.type == found.type for each in sets):
                return None
        lacks = f"no {found.type} record" if is_alias else "no record"
        evidence = f"It points at {{}}, and zone {zones[0].live.id} has {lacks} of that name."
        return Verdict(
            "missing_target", evidence, "Create that record, or point this one elsewhere, or delete it."
        )

    def _answering(self, own: AuditedZone, name: str) -> list[AuditedZone]:
        """The closest audited zones that hold the name, for those who can see the record."""
        holding = [zone for zone in self._scope.zones.values() if names.within(name, zone.live.name)]
        if own.live.private:
            # Any private zone in the same VPC would come before a public one, audited or not.
            vpcs = own.live.description.get("VPCs", ())
            holding = [z for z in holding if any(vpc in vpcs for vpc in z.live.description.get("VPCs", ()))]
        else:
            holding = [zone for zone in holding if not zone.live.private]
        depth = max((len(zone.live.name) for zone in holding), default=0)
        closest = [zone for zone in holding if len(zone.live.name) == depth]
        if own.live.private and closest and self._is_shadowed(own, name, depth):
            return []
        return [own] if own in closest else closest

    def _is_shadowed(self, own: AuditedZone, name: str, depth: int) -> bool:
        """Whether a closer private zone may answer, which needs no delegation."""
        try:
            listing = own.account.zones.listing()
        except Error:
            return True
        private = (listed["Name"] for listed in listing if listed.get("Config", {}).get("PrivateZone"))
        return any(len(zone) > depth and names.within(name, zone) for zone in private)
