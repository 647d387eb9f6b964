"""What the plan must say when a zone or its signing goes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.lookup import Match, look_up
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import Example
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.ordering.cache_times import REGISTRY_TTL
from trueup.dns_plan.ordering.dnssec import signed_zone, stops_signing
from trueup.dns_plan.ordering.outages import is_still_wanted
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.targets import Use
from trueup.dns_plan.ordering.undrained import span_text
from trueup.providers.changes import Change, Half


def _child(label: str = "child") -> str:
    return f'resource "aws_route53_zone" "{label}" {{\n  name = "sub.example.com"\n}}\n'


def _record(type: str, records: str) -> str:
    return f"""resource "aws_route53_record" "{type.lower()}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "sub"
  type    = "{type}"
  ttl     = 3600
  records = {records}
}}
"""


_DELEGATION = _record("NS", "aws_route53_zone.child.name_servers")
_KEY_ADDRESS = "aws_route53_key_signing_key.child"
_KEY = f"""{_child()}{_DELEGATION}resource "aws_route53_key_signing_key" "child" {{
  name                       = "key"
  hosted_zone_id             = aws_route53_zone.child.zone_id
  key_management_service_arn = "arn:aws:kms:us-east-1:123456789012:key/example"
}}
"""
_SIGNING = f"""resource "aws_route53_hosted_zone_dnssec" "child" {{
  hosted_zone_id = {_KEY_ADDRESS}.hosted_zone_id
}}
"""
_REGISTERED = _KEY.replace(_DELEGATION, "").replace("sub.example.com", "example.org")

CACHED_DELEGATION = Rule(
    "cached-delegation",
    "warning",
    "Caches may still ask the old servers",
    "Names move out of a zone that the same plan deletes. A resolver may keep that zone's name servers for "
    "the TTL of the delegation or of the zone's own NS record, whichever is longer. trueup "
    "waits for that, so it warns only under `-drain=off`, or where the plan does not change the delegation.",
    Example(
        blocks=_child("new") + _DELEGATION.replace(".child.", ".new."),
        applied_blocks=_child() + _DELEGATION,
        flags=["-drain=off"],
    ),
)
CACHED_DS = Rule(
    "cached-ds",
    "warning",
    "Caches may still hold the DS",
    "One plan takes out a DS record and stops the signing that it vouches for. A resolver that still has "
    "the DS refuses the zone's answers until that expires. trueup waits for that, except under "
    "`-drain=off`.",
    Example(
        blocks=_KEY,
        applied_blocks=_KEY + _SIGNING + _record("DS", f"[{_KEY_ADDRESS}.ds_record]"),
        flags=["-drain=off"],
    ),
)
UNSEEN_DS = Rule(
    "unseen-ds",
    "warning",
    "The parent may still have a DS",
    "Signing stops or a key goes, and the zone's parent cannot be seen, as with a registrar. While the "
    "parent or a cache has the DS, resolvers that validate refuse the zone's answers.",
    Example(blocks=_REGISTERED, applied_blocks=_REGISTERED + _SIGNING),
)


def notices(steps: PlanSteps, used: Sequence[Use], drained: Set[Half] = frozenset()) -> Iterator[Finding]:
    """`drained` has the steps that wait for caches."""
    for id, zone in steps.zones.items():
        if not zone.is_deleted or zone.before.is_private or id in steps.going_first:
            continue
        delegations = [use for use in used if use.target.resource is steps.resource_of(zone)]
        is_succeeded = any(
            steps.zones[heir.id].is_new for heir in steps.changes.after.public_zones(zone.before.name)
        )
        is_switched = bool(delegations or steps.registrations(zone))
        is_drained = not drained.isdisjoint(steps.deletes_of(zone))
        is_at_risk = not is_drained if is_switched else is_succeeded and _may_be_asked(steps, zone)
        if is_at_risk and is_still_wanted(steps, zone):
            yield _cached_delegation(steps, zone, delegations, is_drained=is_drained)
    for use in used:
        resource = use.target.resource
        if use.change and resource.before and use.rrset.type == "DS" and use.target.end not in drained:
            signed = signed_zone(steps, resource.before)
            if not (signed and signed.is_deleted):
                yield _cached_key(use)
    yield from _unseen_keys(steps)


def _parents_delegations(steps: PlanSteps, zone: ZoneChange) -> list[RecordSet] | None:
    """The NS records at the zone's name in the zones above it. None if its parent cannot be seen."""
    name = zone.before.name
    parents = [above for above in steps.changes.before.holding(names.parent(name)) if not above.is_private]
    if cuts := [cut for parent in parents if (cut := parent.get((name, "NS", "")))]:
        return cuts
    if not parents or parents[0].records.is_partial or look_up(parents[0], name).match is Match.DELEGATION:
        return None
    return []


def _may_be_asked(steps: PlanSteps, zone: ZoneChange) -> bool:
    """Not once an earlier apply has led its names away, and left it to drain."""
    cuts = _parents_delegations(steps, zone)
    if cuts is None:
        return not (zone.is_deleted and all(half.address.deposed for half in steps.deletes_of(zone)))
    return any(zone.before in steps.changes.before.delegated_to(cut) for cut in cuts)


def _cached_delegation(
    steps: PlanSteps, zone: ZoneChange, delegations: Sequence[Use], *, is_drained: bool
) -> Finding:
    """A resolver keeps the parent's NS records, or the zone's own."""
    apex = zone.before.get((zone.before.name, "NS", ""))
    ttls = [use.rrset.ttl or 0 for use in delegations] or [REGISTRY_TTL]
    span = span_text(max(*ttls, (apex and apex.ttl) or 0))
    holders = [(zone.before, apex), *((use.zone.before, use.rrset) for use in delegations)]
    if any(rrset and "ttl" in holder.sensitive_records.get(rrset.key, ()) for holder, rrset in holders):
        span = "a sensitive TTL"
    if delegations or steps.registrations(zone):
        cause = f"For up to {span} after the delegation changes, resolvers may still ask the old servers"
    else:
        cause = (
            "Nothing in this plan changes the delegation. Until something does, and for up to "
            f"{span} after, resolvers ask the old servers"
        )
    if is_drained:
        outcome = (
            "Their zone is kept for that long, but counted from this apply.\n"
            "Change the delegation at once, and let that time pass before the apply that deletes the zone."
        )
    else:
        outcome = (
            "This plan deletes their zone at once.\n"
            "To avoid that, keep the old zone and its records for that long, and delete them in a later "
            "apply."
        )
    detail = f"{cause} of {names.to_text(zone.before.name)}. {outcome}"
    return CACHED_DELEGATION.finding(detail).about(zone.before)


def _cached_key(use: Use) -> Finding:
    detail = (
        f"Resolvers may keep the old DS of {names.to_text(use.rrset.name)} for up to "
        f"{span_text(use.rrset.ttl or 0)}, and refuse answers that its key has not signed.\n"
        "To avoid that, change the DS first, and stop signing in a later apply."
    )
    return CACHED_DS.finding(detail).about(use.zone.before, use.rrset.key)


def _unseen_keys(steps: PlanSteps) -> Iterator[Finding]:
    """One for each zone. Where signing stops, the end of its keys adds nothing."""
    stopping = {
        signer.before["hosted_zone_id"]: (signer, signed_zone(steps, signer.before))
        for signer in steps.of_type(SIGNING_KEY, DNSSEC)
        if signer.before and stops_signing(signer)
    }
    for signer, zone in stopping.values():
        if zone is None:
            yield UNSEEN_DS.finding(_unseen_key(signer, "its zone")).at(signer.address)
        elif _may_have_unseen_key(steps, zone, signer):
            detail = _unseen_key(signer, names.to_text(zone.before.name))
            yield UNSEEN_DS.finding(detail).about(zone.before, address=signer.address)


def _may_have_unseen_key(steps: PlanSteps, zone: ZoneChange, signer: Change) -> bool:
    if zone.is_deleted and not is_still_wanted(steps, zone):
        return False
    if _parents_delegations(steps, zone) is not None or not _may_be_asked(steps, zone):
        return False
    return signer.address.type == DNSSEC or zone.before.signing().is_on is not False


def _unseen_key(signer: Change, zone: str) -> str:
    ending = "Signing stops for" if signer.address.type == DNSSEC else "A key stops signing"
    return (
        f"{ending} {zone}, whose parent cannot be seen from here. If the parent has its DS, "
        "resolvers that validate will refuse every answer.\n"
        "Remove that DS at the registrar or in the parent first. Wait until the parent no longer serves it, "
        "and then for the DS's TTL, which is 1 day in .com. Apply this after that."
    )
