"""Names that stop answering, though their own records stay."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet, RecordChange, vpcs_before
from trueup.dns.pointers import ADDRESSES, pointers
from trueup.dns.queries import affected, shown_name
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Query, Status, Step
from trueup.dns.routing import Client, clients_of
from trueup.dns.rules import targets
from trueup.dns.rules.example import IP, Example, record, routed
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone

_WILDCARD, _WWW = record("*", "A", IP), record("www", "A", IP)
_EUROPE = record("www", "A", IP, **routed("europe", "geolocation", continent="EU"))
_CHILD = 'resource "aws_route53_zone" "sub" {\n  name = "sub.example.com"\n}\n'
_IN_CHILD = {**_WWW, "zone_id": "aws_route53_zone.sub.zone_id"}
_DELEGATION = """
resource "aws_route53_record" "sub" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "sub"
  type    = "NS"
  ttl     = 300
  records = aws_route53_zone.sub.name_servers
}
"""
_PRIVATE_ZONE = """resource "aws_route53_zone" "inner" {
  name = "example.com"

  vpc {
    vpc_id = "vpc-0123456789abcdef0"
  }
}
"""

WILDCARD_HIDDEN = Rule(
    "wildcard-hidden",
    "warning",
    "A wildcard stops answering for a name",
    "A wildcard answers only for names that do not exist, and a name exists once there is a record of any "
    "type at or below it (RFC 4592).",
    Example([_WILDCARD, record("_acme-challenge.shop", "TXT", "token")], applied=[_WILDCARD]),
)
NAME_SHADOWED = Rule(
    "name-shadowed",
    "warning",
    "A private zone hides names from a VPC",
    "A VPC asks only its closest private zone. A name that is missing there gets no answer, whatever the "
    "public zone has.",
    Example([_WWW], applied=[_WWW], blocks=_PRIVATE_ZONE),
)
DELEGATION_CUT = Rule(
    "delegation-cut",
    "warning",
    "A zone's names are cut off",
    "The plan deletes or changes the NS record that leads to a zone. The zone keeps its records, but "
    "resolvers no longer reach them.",
    Example([_IN_CHILD], applied=[_IN_CHILD], blocks=_CHILD, applied_blocks=_CHILD + _DELEGATION),
)
NO_DEFAULT_LOCATION = Rule(
    "no-default-location",
    "warning",
    "Some clients are left with no answer",
    "Under geolocation or CIDR routing, a client that no set is meant for gets the default set. If there is "
    "none, it gets no answer.",
    Example(
        [_EUROPE], applied=[_EUROPE, record("www", "A", IP, **routed("rest", "geolocation", country="*"))]
    ),
)

_BY_LOCATION = ("geolocation", "cidr")
_LISTED = 20


class _Cause(NamedTuple):
    rule_id: str
    zone: Zone  # as it is afterwards
    name: str  # of the wildcard, the private zone, the delegation or the routed sets


def check(changes: ChangeSet) -> Iterator[Finding]:
    """One finding for each cause, with the names that lead to those which it silences."""
    followers = _Followers(changes)
    told = set()
    for finding in targets.check_bystanders(changes):
        if finding.rule is targets.TARGET_REMOVED and finding.key:
            told.add(finding.key[0])
            finding = _with_followers(finding, followers.of(_queries_of(finding)))
        yield finding
    for cause, queries in _losses(changes).items():
        finding = _FINDINGS[cause.rule_id](changes, cause, queries)
        yield _with_followers(finding, followers.of(queries, but=told))


def _losses(changes: ChangeSet) -> dict[_Cause, list[Query]]:
    """Asks the zones before and after."""
    records = [(zone, change) for zone, change in changes.records() if _can_silence(change)]
    losses = defaultdict(list)
    for query in affected(changes, records):
        after = changes.after.step(query)
        if after.status in (Status.NO_NAME, Status.NO_DATA):
            if query.type != "SOA" and (cause := _cause(changes, query, after)):
                losses[cause].append(query)
        elif after.zone and after.sets and after.sets[0].policy in _BY_LOCATION:
            for lost in _lost_clients(changes, query):
                losses[_Cause(NO_DEFAULT_LOCATION.id, after.zone, after.sets[0].name)].append(lost)
    return losses


def _can_silence(change: RecordChange) -> bool:
    old, new = change.before, change.after
    return not (old and new) or new.type == "NS" or (old.policy, old.routing) != (new.policy, new.routing)


def _lost_clients(changes: ChangeSet, query: Query) -> Iterator[Query]:
    for client in (Client(), *clients_of(changes.before.step(query).sets)):
        own = query._replace(client=client)
        if changes.before.step(own).sets and changes.after.step(own).status is Status.NO_DATA:
            yield own


def _cause(changes: ChangeSet, query: Query, after: Step) -> _Cause | None:
    """None if the query had no answer, is meant to lose it, or is for another rule to speak of."""
    before = changes.before.step(query)
    if not (before.zone and after.zone and _stays(changes, before)):
        return None
    if before.zone.id == after.zone.id:
        is_wildcard = before.sets and before.sets[0].name.startswith(names.WILDCARD)
        is_hidden = is_wildcard and not _is_meant_to_differ(query, after.zone)
        return _Cause(WILDCARD_HIDDEN.id, after.zone, before.sets[0].name) if is_hidden else None
    if after.zone.is_private:
        zone = next(zone for zone in changes.zones if zone.before.id == after.zone.id)
        is_joined = query.vpc not in vpcs_before(zone)
        return _Cause(NAME_SHADOWED.id, after.zone, after.zone.name) if is_joined else None
    for parent, cut in before.delegations:
        zone_after = changes.after.zones.get(parent.id)
        if zone_after and zone_after.get(cut.key) != cut and before.sets:
            return _Cause(DELEGATION_CUT.id, zone_after, cut.name)
    return None  # a VPC that leaves a private zone, or what `below-delegation` tells of


def _stays(changes: ChangeSet, step: Step) -> bool:
    """Whether what gave the reply is still in its zone afterwards."""
    zone = changes.after.zones.get(step.zone.id) if step.zone else None
    sets = [cut for _, cut in step.delegations[-1:]] if step.status is Status.ELSEWHERE else step.sets
    return zone is not None and any(of_type(zone.at(rrset.name), rrset.type) for rrset in sets)


def _is_meant_to_differ(query: Query, zone: Zone) -> bool:
    """A name such as `_dmarc` is no host, and a host with an address of its own wants no other's."""
    has_address = query.type in ADDRESSES and of_type(zone.at(query.name), *ADDRESSES)
    return "._" in "." + query.name.removesuffix(zone.name) or bool(has_address)


def _hidden(changes: ChangeSet, cause: _Cause, lost: Sequence[Query]) -> Finding:
    zone, hidden = cause.zone, {query.name for query in lost}
    writes = [c for c in _records(changes, zone) if not hidden.isdisjoint(names.ancestors(c.rrset.name))]
    detail = (
        f"{names.to_text(cause.name)} no longer answers for {_listed(lost)}, as there will be a record at or "
        "below that.\nTo keep the answer, give the name a record of its own."
    )
    # A hidden name is a part of the name that hides it.
    is_sensitive = any("name" in zone.sensitive_records.get(change.key, ()) for change in writes)
    finding = WILDCARD_HIDDEN.finding(detail, "name")
    return finding.about(zone, address=_owner(writes)).sensitive_if(is_sensitive)


def _shadowed(changes: ChangeSet, cause: _Cause, lost: Sequence[Query]) -> Finding:
    detail = (
        f"A VPC that joins the private zone {names.to_text(cause.name)} gets no more answers for "
        f"{_listed(lost)}.\nAdd what the VPC needs to the private zone, or give that zone a narrower name."
    )
    return NAME_SHADOWED.finding(detail).about(cause.zone)


def _cut_off(changes: ChangeSet, cause: _Cause, lost: Sequence[Query]) -> Finding:
    detail = (
        f"{names.to_text(cause.name)} is no longer delegated to the zone that answers for {_listed(lost)}.\n"
        "Keep the NS record, or put those records where resolvers will ask, or delete them too."
    )
    return _at_edit(DELEGATION_CUT.finding(detail), changes, cause, "NS")


def _without_default(changes: ChangeSet, cause: _Cause, lost: Sequence[Query]) -> Finding:
    places = dict.fromkeys("/".join(filter(None, query.client or ())) for query in lost)
    clients = "that no set is meant for" if "" in places else f"in {', '.join(places)}"
    detail = (
        f"Clients {clients} get no more answers for {_listed(lost)}.\n"
        'Give it a default set, whose country or location_name is "*".'
    )
    return _at_edit(NO_DEFAULT_LOCATION.finding(detail), changes, cause, "CNAME", *(q.type for q in lost))


_FINDINGS = {
    WILDCARD_HIDDEN.id: _hidden,
    NAME_SHADOWED.id: _shadowed,
    DELEGATION_CUT.id: _cut_off,
    NO_DEFAULT_LOCATION.id: _without_default,
}


def _at_edit(finding: Finding, changes: ChangeSet, cause: _Cause, *types: str) -> Finding:
    zone = cause.zone
    edits = [c for c in _records(changes, zone) if c.rrset.name == cause.name and c.rrset.type in types]
    is_sensitive = any(change.key in zone.sensitive_records for change in edits)
    return finding.about(zone, address=_owner(edits)).sensitive_if(is_sensitive)


def _records(changes: ChangeSet, zone: Zone) -> Sequence[RecordChange]:
    return next(each.records for each in changes.zones if each.before.id == zone.id)


def _owner(records: Iterable[RecordChange]) -> Address | None:
    return next((change.owner for change in records if change.owner), None)


def _listed(queries: Iterable[Query]) -> str:
    texts = list(dict.fromkeys(f"{shown_name(query)} {query.type}" for query in queries))
    others = len(texts) - _LISTED
    return ", ".join(texts[:_LISTED]) + (f" and {others:,} more" if others > 0 else "")


def _queries_of(finding: Finding) -> list[Query]:
    assert finding.zone and finding.key
    name, type, _ = finding.key
    vpc = min(finding.zone.vpcs or [""])
    return [Query(name, "A" if type == "CNAME" else type, vpc)]


def _with_followers(finding: Finding, followers: Sequence[Query]) -> Finding:
    if not followers:
        return finding
    what, _, way_out = finding.detail.partition("\n")
    shown = _listed(followers)
    return finding._replace(detail=f"{what} What leads there loses that answer too: {shown}.\n{way_out}")


class _Followers:
    """Goes back along CNAMEs and aliases, as they are after the changes."""

    def __init__(self, changes: ChangeSet) -> None:
        self._resolver = changes.after

    @cached_property
    def _pointing_at(self) -> dict[str, list[RecordSet]]:
        pointing = defaultdict(list)
        for zone in self._resolver.zones.values():
            for rrset in zone.records.at_hand():
                if rrset.alias or rrset.type == "CNAME":
                    for pointer in pointers(zone, rrset):
                        pointing[pointer.name].append(rrset)
        return pointing

    def of(self, lost: Sequence[Query], but: Set[str] = frozenset()) -> list[Query]:
        reached, seen = list(lost), set(lost)
        for query in reached:  # which grows meanwhile
            for rrset in self._pointing_at.get(query.name, ()):
                earlier = query._replace(name=rrset.name)
                if earlier in seen or rrset.name in but:
                    continue
                if rrset in self._resolver.step(earlier).sets:
                    seen.add(earlier)
                    reached.append(earlier)
        return reached[len(lost) :]
