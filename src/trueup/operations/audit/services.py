"""Whether the object behind one of AWS's host names is gone.

That the account lacks it shows nothing, as another may have it. So AWS or its DNS must say so too.
"""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.auth.account import Account
from trueup.aws.inventory.hosts import AwsHost, aws_host
from trueup.aws.inventory.inventory import Inventory, is_prefix_free
from trueup.aws.route53.rules import lost_targets
from trueup.concurrency import attempt
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.lookup import look_up
from trueup.dns.pointers import ADDRESSES
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.operations.audit.public_dns import Unserved
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope, cause

REPOINT = "Point the record at what has taken its place, or delete it."
_OTHER_IDENTITY = "It may be a key of another account's identity for this domain."
_ELSEWHERE = "resolves, but is not this account's."


class Services:
    def __init__(self, scope: AuditScope, inventory: Inventory) -> None:
        self._scope, self._inventory = scope, inventory

    def check(
        self, zone: Zone, rrset: RecordSet, name: str, host: AwsHost, shown: str
    ) -> Finding | Note | None:
        """`name` is the record's target, and `shown` is how a message may give it."""
        if host.kind == "bucket":
            return self._check_bucket(host, shown)
        answer = self._find(host)
        if isinstance(answer, str):
            return None
        if host.kind == "environment" and self._is_free(zone, name, host):
            return lost_targets.ENVIRONMENT_NAME_FREE.finding(
                f"Beanstalk says that the name {shown} is free.\nDelete the record, or make an environment "
                "with that name. Until then, anyone can make one and serve this record's name."
            )
        if answer:
            return Note(host.kind, f"{shown}: {cause(answer)}")
        if host.kind == "mail_identity":
            return self._check_mail_key(zone, rrset, shown)
        resolves = self._resolves(name, ("TXT",) if host.kind == "certificate" else ADDRESSES)
        if resolves:
            why = f"{shown}: {cause(resolves)}" if isinstance(resolves, Error) else f"{shown} {_ELSEWHERE}"
            return Note(host.kind, why)
        if host.kind == "certificate":
            return self._unused_validation(rrset)
        rule, noun = _GONE[host.kind]
        where = f" in {host.region}" if host.region and host.kind != "distribution" else ""
        return rule.finding(
            f"The account has no {noun} {shown}{where}, and the name does not resolve.\n{REPOINT}"
        )

    def _answers(self, host: AwsHost) -> Iterator[str | Error | None]:
        for access in self._scope.accounts:
            yield access if isinstance(access, Error) else self._inventory.find(host, access.client.account)

    def _find(self, host: AwsHost) -> str | Error | None:
        failure = None
        for answer in self._answers(host):
            if isinstance(answer, str):
                return answer
            failure = failure or answer
        return failure

    def _resolves(self, name: str, types: tuple[str, ...]) -> bool | Error:
        """An emulator stands for all of AWS, so what it does not serve does not exist."""
        absence = self._scope.dns.absence(name, types)
        if isinstance(absence, Error) and not isinstance(absence, Unserved):
            return absence
        return absence is None

    def _check_bucket(self, host: AwsHost, shown: str) -> Finding | Note | None:
        """Bucket names are the same for all accounts, so the first that gets an answer settles it."""
        failures = []
        for answer in self._answers(host):
            if isinstance(answer, str):
                return None
            if answer is None:
                return lost_targets.BUCKET_GONE.finding(
                    f"It points at S3, and no account has a bucket named {host.keys[0]}.\nDelete the record, "
                    "or make that bucket. Until then, anyone can make it and serve this name."
                )
            failures.append(answer)
        return Note("bucket", f"{shown}: {cause(failures[0])}")

    def _is_free(self, zone: Zone, name: str, host: AwsHost) -> bool:
        """Nobody can choose a name that Beanstalk made up, or one with no region."""
        prefix, _, rest = name.partition(".")
        region = host.region
        if not region or not rest.startswith(f"{region}.") or prefix.startswith("eba-"):
            return False
        account: Account = self._scope.account_of(zone).client.account
        return attempt(lambda: is_prefix_free(account, region, prefix)) is True

    def _check_mail_key(self, zone: Zone, rrset: RecordSet, shown: str) -> Finding | Note:
        for key in sibling_keys(zone, rrset):
            host = aws_host(key, rrset.name)
            is_known = host and isinstance(self._find(host), str)
            if not is_known and (resolves := self._resolves(key, ("TXT",))):
                why = cause(resolves) if isinstance(resolves, Error) else _OTHER_IDENTITY
                return Note("mail_identity", f"{shown}: {why}")
        return lost_targets.MAIL_IDENTITY_GONE.finding(
            f"No SES identity in any region of the account has {shown}, and SES publishes no key there.\n"
            "Delete the record. If the domain still sends through SES, publish its present DKIM records."
        )

    def _unused_validation(self, rrset: RecordSet) -> Finding | Note:
        """ACM need not publish anything between validations, so nothing shows that no account needs it."""
        domain = names.parent(rrset.name)
        for zone in self._scope.resolver.holding(domain):
            if any(self._is_served_elsewhere(zone, each) for each in _covered(zone, domain)):
                return Note("certificate", "Its name is served from outside the account, which may need it.")
        return lost_targets.VALIDATION_UNUSED.finding(
            "No certificate in any region of the account is validated by it.\n"
            f"Delete the record, unless another account has a certificate for {names.to_text(domain)}."
        )

    def _is_served_elsewhere(self, zone: Zone, rrset: RecordSet) -> bool:
        if rrset.type == "NS":
            return rrset.name != zone.name and not self._scope.resolver.public_zones(rrset.name)
        if not (rrset.alias or rrset.type == "CNAME"):
            return False
        name = rrset.alias.name if rrset.alias else names.canonical(rrset.values[0])
        if not (host := aws_host(name, rrset.name)):
            return not self._scope.resolver.holding(name)
        return not isinstance(self._find(host), str) and bool(self._resolves(name, ADDRESSES))


_GONE = {
    "load_balancer": (lost_targets.LOAD_BALANCER_GONE, "load balancer"),
    "distribution": (lost_targets.DISTRIBUTION_GONE, "distribution"),
    "environment": (lost_targets.ENVIRONMENT_GONE, "Beanstalk environment"),
}


def sibling_keys(zone: Zone, rrset: RecordSet) -> list[str]:
    """A CNAME's target and, for a DKIM key, the domain's other keys at that provider.

    A provider may publish only the key that it signs with, and keep the others for the next rotation.
    """
    own, selectors = names.canonical(rrset.values[0] if rrset.values else ""), names.parent(rrset.name)
    if not selectors.startswith("_domainkey."):
        return [own]
    sets = (each for name in zone.records.names_below(selectors) for each in of_type(zone.at(name), "CNAME"))
    keys = (names.canonical(value) for each in sets for value in each.values)
    return [key for key in keys if key.split(".")[-3:] == own.split(".")[-3:]]


def _covered(zone: Zone, domain: str) -> Iterator[RecordSet]:
    """The sets of the names that a certificate with this domain's validation record is likely to serve.

    A wildcard has the same record, and a certificate for a bare name often has `www` too.
    """
    below = (name for name in zone.records.names_below(domain) if names.parent(name) == domain)
    for name in (domain, domain.removeprefix("www."), *below):
        if names.within(name, zone.name) and not name.startswith("_"):
            yield from look_up(zone, name).sets
