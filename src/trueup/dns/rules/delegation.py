"""Whether a parent's NS and DS records fit the child zone."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names, rdata
from trueup.dns.changes import ChangeSet
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Signing, Zone

_DS = "12345 13 2 " + "AB" * 32
_CHILD = 'resource "aws_route53_zone" "sub" {\n  name = "sub.example.com"\n}\n'
_DELEGATION = record("sub", "NS", "ns.example.net")

LAME_DELEGATION = Rule(
    "lame-delegation",
    "warning",
    "The servers do not host the zone",
    "An NS record names Route 53 servers other than those of the known zone. Whoever is given them can "
    "claim the name.",
    Example([record("sub", "NS", "ns-0.awsdns-00.com")], blocks=_CHILD, applied_blocks=_CHILD),
    needs="zone",
)
DS_WITHOUT_DELEGATION = Rule(
    "ds-without-delegation",
    "warning",
    "The DS has no delegation",
    "A DS means something only beside an NS record.",
    Example([record("sub", "DS", _DS)]),
    needs="zone",
)
DS_WITHOUT_SIGNING = Rule(
    "ds-without-signing",
    "warning",
    "The DS has no signing behind it",
    "While the parent has a DS, resolvers that validate reject every answer from a child that is not signed.",
    Example([_DELEGATION, record("sub", "DS", _DS)], blocks=_CHILD),
    needs="zone",
)
DS_WITHOUT_KEY = Rule(
    "ds-without-key",
    "warning",
    "The DS has no key behind it",
    "Resolvers that validate reject a signed child unless the parent has the DS of one of its active keys.",
    Example(
        [_DELEGATION, record("sub", "DS", _DS)],
        blocks=_CHILD + '\nresource "aws_route53_hosted_zone_dnssec" "sub" {\n'
        "  hosted_zone_id = aws_route53_zone.sub.zone_id\n}\n",
    ),
    needs="zone",
)


def check_servers(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    """Other names than AWS's own may be white-label ones, or another provider's."""
    children = [zone] if rrset.name == zone.name else resolver.public_zones(rrset.name)
    given = {server for server in map(names.canonical, rrset.values) if ".awsdns-" in server}
    if zone.is_private or not (given and children and all(child.servers() for child in children)):
        return
    if foreign := given.difference(*(child.servers() for child in children)):
        detail = (
            f"AWS did not assign {', '.join(sorted(map(names.to_text, foreign)))} to "
            f"{names.to_text(rrset.name)}.\nTake the servers from that zone's name_servers."
        )
        yield LAME_DELEGATION.finding(detail, "records")


def check_keys(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    if rrset.name == zone.name:
        return
    name, outcome = names.to_text(rrset.name), "Resolvers that validate will find no name in it."
    signings = [child.signing() for child in resolver.public_zones(rrset.name)]
    if not (zone.records.is_partial or of_type(zone.at(rrset.name), "NS")):
        detail = f"{name} has a DS but no NS in {names.to_text(zone.name)}. Delegate it, or delete the DS."
        yield DS_WITHOUT_DELEGATION.finding(detail, "name")
    elif signings and all(signing.is_on is False for signing in signings):
        detail = (
            f"{names.to_text(zone.name)} has a DS for {name}, which is not to be signed. {outcome}\n"
            "Sign the zone first, or delete the DS and wait for its TTL before signing stops."
        )
        yield DS_WITHOUT_SIGNING.finding(detail)
    elif signings and not rrset.is_pending and all(lacks_key(signing, rrset) for signing in signings):
        detail = (
            f"No value of {rrset} belongs to an active key of that zone. {outcome}\n"
            "Take it from the key's ds_record, and keep an old key until its DS is gone."
        )
        yield DS_WITHOUT_KEY.finding(detail)


def check_kept_keys(changes: ChangeSet) -> Iterator[Finding]:
    """A DS that stays, while its delegation goes or its child's signing changes."""
    causes = [
        (zone, change.rrset.name, change.owner)
        for zone, change in changes.records()
        if change.rrset.type == "NS" and not change.after and not zone.is_deleted
    ]
    public = {zone.before.id: zone for zone in changes.zones if not zone.before.is_private}
    for child in changes.zones:
        if child.signer and not child.is_deleted:
            above = changes.after.holding(names.parent(child.before.name))
            causes += [
                (public[zone.id], child.before.name, child.signer) for zone in above if zone.id in public
            ]
    for zone, name, cause in causes:
        for rrset in of_type(zone.after.at(name), "DS"):
            if rrset in zone.before.at(name):
                for finding in check_keys(changes.after, zone.after, rrset):
                    yield finding.about(zone.after, rrset.key, cause)


def lacks_key(signing: Signing, rrset: RecordSet) -> bool:
    """A DS of another digest type than Route 53 gives can be matched only by its key tag."""
    if signing.keys is None:
        return False
    keys, given = ([rdata.comparable("DS", v) for v in values] for values in (signing.keys, rrset.values))
    return not any(
        not (isinstance(key, tuple) and isinstance(ds, tuple))
        or key == ds
        or (key[:2] == ds[:2] and key[2] != ds[2])
        for key in keys
        for ds in given
    )
