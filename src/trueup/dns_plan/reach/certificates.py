"""Validation records with which ACM still cannot issue a certificate."""

from __future__ import annotations

from collections.abc import Iterator, Set

from trueup.aws.named_types import CERTIFICATE
from trueup.dns import names, rdata
from trueup.dns.recordset import PENDING, RecordSet, of_type
from trueup.dns.resolver import Query, Resolver, Status
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.dns_plan.reach.subjects import Record, Resource, Subjects

_VALIDATION = ("_f31a.shop", "CNAME", "_9c2e.acm-validations.aws")
PRIVATE_VALIDATION = Rule(
    "private-validation",
    "warning",
    "The validation record is in a private zone",
    "ACM looks for its validation record on the internet, so one that is only in a private zone lets it "
    "neither issue nor renew the certificate.",
    Example(
        [record(*_VALIDATION, zone_id="aws_route53_zone.inner.zone_id")],
        blocks='resource "aws_route53_zone" "inner" {\n  name = "example.org"\n'
        '  vpc {\n    vpc_id = "vpc-0123456789abcdef0"\n  }\n}\n',
    ),
    needs="zone",
)
CAA_EXCLUDES_ACM = Rule(
    "caa-excludes-acm",
    "warning",
    "The CAA record shuts out ACM",
    "A name has ACM's validation record, but the closest CAA record at or above it names none of Amazon's "
    "authorities, so ACM can neither issue nor renew the certificate.",
    Example([record(*_VALIDATION), record("", "CAA", '0 issue "ca.example.net"')]),
    needs="zone",
)

_AMAZON = frozenset({"amazon.com", "amazontrust.com", "awstrust.com", "amazonaws.com"})


def check(subjects: Subjects) -> Iterator[Finding]:
    validations = [each for each in subjects.records if _has_acm_value(each.rrset) or _sources(each)]
    if not validations:
        return
    public = [each for each in validations if not each.zone.is_private]
    public_sources = {source for each in public for source in _sources(each)}
    for validation in validations:
        if not (validation.zone.is_private and validation.is_judged):
            continue
        if not (_sources(validation) & public_sources or _may_be_public(subjects.resolver, validation.rrset)):
            detail = (
                f"Zone {validation.zone.id} is private, and ACM asks only public DNS.\n"
                "Put the record in the domain's public zone."
            )
            yield validation.place(PRIVATE_VALIDATION.finding(detail, "zone_id"))
    yield from _check_caa(subjects, public)


def _has_acm_value(rrset: RecordSet) -> bool:
    return rrset.type == "CNAME" and any(
        names.canonical(value).endswith(".acm-validations.aws.") for value in rrset.values
    )


def _sources(validation: Record) -> set[str]:
    """The certificates that are still to be made, and will give it its value."""
    return {each.address for each in validation.origins if each.attribute == "domain_validation_options"}


def _may_be_public(resolver: Resolver, rrset: RecordSet) -> bool:
    zone = _public_zone(resolver, rrset.name)
    if zone is None or PENDING in rrset.name:
        return False
    return bool(of_type(zone.at(rrset.name), "CNAME")) or zone.records.is_partial


def _public_zone(resolver: Resolver, name: str) -> Zone | None:
    holding = [zone for zone in resolver.holding(name) if not zone.is_private]
    return holding[0] if holding and len(resolver.public_zones(holding[0].name)) == 1 else None


def _check_caa(subjects: Subjects, validations: list[Record]) -> Iterator[Finding]:
    written = [each.rrset.key for each in subjects.records if each.is_judged]
    edited = {name for name, type, _ in (*written, *subjects.deleted) if type == "CAA"}
    certificates: dict[str, list[Resource]] = {}  # by address, and by each name without its wildcard
    for certificate in subjects.of_type(CERTIFICATE):
        for key in (str(certificate.address), *map(_base, certificate.names)):
            certificates.setdefault(key, []).append(certificate)
    said: set[str] = set()
    for validation in validations:
        for domain in sorted(_domains(validation, certificates) - said):
            own = certificates.get(domain, [])
            is_edited = any(each.is_judged for each in own) or not edited.isdisjoint(names.ancestors(domain))
            if not (validation.is_judged or is_edited):
                continue
            said.add(domain)
            wanted = {name for each in own for name in each.names if _base(name) == domain}
            if finding := _exclusion(subjects.resolver, validation, domain, wanted, edited):
                yield finding.sensitive_if(any(each.is_sensitive for each in own))


def _base(name: str) -> str:
    return name.removeprefix(names.WILDCARD)


def _domains(validation: Record, certificates: dict[str, list[Resource]]) -> set[str]:
    if PENDING not in validation.rrset.name:
        return {names.parent(validation.rrset.name)}
    sources = (each for source in _sources(validation) for each in certificates.get(source, ()))
    return {_base(n) for each in sources for n in each.names if names.within(n, validation.zone.name)}


def _exclusion(
    resolver: Resolver, validation: Record, domain: str, wanted: Set[str], edited: Set[str]
) -> Finding | None:
    """`wanted` are the names on the certificates. Without any, either kind may be meant."""
    closest = _closest_caa(resolver, domain)
    if closest is None or closest[1].is_pending:
        return None
    zone, caa = closest
    refused = [name for name in (domain, names.WILDCARD + domain) if not _allows_amazon(caa, name)]
    if wanted:
        refused = [name for name in refused if name in wanted]
    if not refused or (not wanted and len(refused) == 1):
        return None
    detail = (
        f"{caa} names none of Amazon's authorities for {names.to_text(refused[0])}, which has a validation "
        f'record of ACM.\nAdd 0 {_tag(caa, refused[0])} "amazon.com" to it.'
    )
    owner = zone.owners.get(caa.key) if caa.name in edited else None
    return CAA_EXCLUDES_ACM.finding(detail, "records").about(zone, caa.key, owner or validation.owner)


def _closest_caa(resolver: Resolver, domain: str) -> tuple[Zone, RecordSet] | None:
    """By RFC 8659, 3. None also where the search leaves the known zones."""
    for name in names.ancestors(domain):
        start = _public_zone(resolver, name)
        if start is None:
            return None
        steps = resolver.resolve(Query(name, "CAA"), start).steps.values()
        for step in steps:
            if step.zone and (sets := [each for each in of_type(step.sets, "CAA") if each.values]):
                return step.zone, sets[0]
        if any(step.status is Status.ELSEWHERE or (step.sets and step.sets[0].is_pending) for step in steps):
            return None
    return None


def _issuers(caa: RecordSet, tag: str) -> set[str]:
    values = (rdata.comparable("CAA", value) for value in caa.values)
    contents = (parts[2] for parts in values if isinstance(parts, tuple) and parts[1] == tag)
    return {content.decode(errors="replace").partition(";")[0].strip().lower() for content in contents}


def _tag(caa: RecordSet, name: str) -> str:
    return "issuewild" if name.startswith(names.WILDCARD) and _issuers(caa, "issuewild") else "issue"


def _allows_amazon(caa: RecordSet, name: str) -> bool:
    issuers = _issuers(caa, _tag(caa, name))
    return not issuers or not issuers.isdisjoint(_AMAZON)
