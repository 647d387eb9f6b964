"""Records that a plan would leave pointing at what it gives up."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from trueup.aws.route53.types import HEALTH_CHECK, RECORD, ZONE
from trueup.aws.target_types import TARGET_TYPES, texts_at
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.changes import ChangeSet, ZoneChange
from trueup.dns.rules.example import Example
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.ordering.targets import Target, Use, server_of, uses_after
from trueup.providers.changes import Action, Change, WholePlan
from trueup.values.absent import has_absent

# Whether a value of an object outlasts it, for a reason that the plan does not show. It may cost a request.
Outlasts: TypeAlias = Callable[[Change, str], bool]

# A module may be called "data" too.
_DATA_SOURCE = re.compile(r"(?:module\.[^.]+\.)*data\.(?P<type>[^.]+)\.[^.]+").fullmatch

_ADDRESS = 'resource "aws_eip" "web" {\n  domain = "vpc"\n}\n\n'
_INTERFACE = """resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.0.0/24"
}

resource "aws_network_interface" "web" {
  subnet_id   = aws_subnet.main.id
  private_ips = ["10.0.0.7"]
}

"""
_CHILD = 'resource "aws_route53_zone" "web" {\n  name = "web.example.com"\n}\n\n'
_FROZEN = "\n\n  lifecycle {\n    ignore_changes = [records]\n  }"
_FORGOTTEN = "removed {\n  from = aws_route53_record.web\n\n  lifecycle {\n    destroy = false\n  }\n}\n"


def _record(type: str, records: str) -> str:
    return f"""resource "aws_route53_record" "web" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "web"
  type    = "{type}"
  ttl     = 300
  records = {records}
}}
"""


_ON_ADDRESS = _ADDRESS + _record("A", "[aws_eip.web.public_ip]")
_EVIDENCE = "The plan deletes or moves the target, and the record has its value afterwards."

DANGLING_RECORD = Rule(
    "dangling-record",
    "error",
    "A record would outlive its target",
    "The plan gives up an address, a load balancer, a bucket or another target, and a record of this state "
    "would go on pointing at it, as its value is typed or under `ignore_changes`.",
    Example(blocks=_record("A", '["192.0.2.1"]' + _FROZEN), applied_blocks=_ON_ADDRESS),
    _EVIDENCE,
    is_refusal=False,
)
DANGLING_DELEGATION = Rule(
    "dangling-delegation",
    "error",
    "A delegation outlives its zone",
    "The plan deletes a zone and leaves an NS record that points at its servers. Whoever is next given one "
    "of those servers for that name can answer for it.",
    Example(
        blocks=_record("NS", '["ns.example.net"]' + _FROZEN),
        applied_blocks=_CHILD + _record("NS", "aws_route53_zone.web.name_servers"),
    ),
    _EVIDENCE,
    is_refusal=False,
)
MAY_DANGLE = Rule(
    "may-dangle",
    "warning",
    "A record may outlive its target",
    "A record would keep a value that the plan gives up, but that may be right: it is a private address, "
    "which need not be unique; or it only moves, and `ignore_changes` leaves the record to another tool; or "
    "it comes from a data source, which is read again; or it is of a type that trueup does not know.",
    Example(blocks=_record("A", '["10.0.0.7"]'), applied_blocks=_INTERFACE + _record("A", '["10.0.0.7"]')),
)
DANGLING_UNTARGETED = Rule(
    "dangling-untargeted",
    "warning",
    "A record is left on its old target",
    "The plan gives up a target, and `-target` leaves out a record that points at it. The apply exits 2.",
    Example(
        blocks=_ON_ADDRESS, applied_blocks=_ON_ADDRESS, flags=["-replace=aws_eip.web", "-target=aws_eip.web"]
    ),
)
DANGLING_UNMANAGED = Rule(
    "dangling-unmanaged",
    "warning",
    "Another owner's record would outlive its target",
    "The plan gives up a target, and a record that this state does not manage points at it. The plan "
    "searches the accounts of its providers for such records. The apply ends by naming the record again.",
    Example(blocks=_FORGOTTEN, applied_blocks=_ON_ADDRESS),
)
DANGLING_CLAIMABLE = Rule(
    "dangling-claimable",
    "error",
    "A stranger could take over another owner's record",
    "The plan deletes a bucket or a zone with no successor of its name, and a record that this state does "
    "not manage points at it. Anyone can then make one of that name, and answer for the record.",
    Example(blocks=_FORGOTTEN, applied_blocks=_CHILD + _record("NS", "aws_route53_zone.web.name_servers")),
    _EVIDENCE,
    is_refusal=False,
)


def dangling(
    changes: ChangeSet, plan: WholePlan, targets: Sequence[Target], outlasts: Outlasts = lambda *_: False
) -> Iterator[Finding]:
    """`targets` are objects and zones."""
    planned = {change.address: change for change in plan.changes}
    for use in uses_after(changes, targets):
        owner = use.owner
        resource = planned.get(owner) if owner else None
        is_held = resource and (resource.held or has_absent(resource.config))
        if not use.is_given_up or is_held or (owner and owner.resource in plan.deferred):
            continue  # a held record has its own warning, and a deferred one is judged in its round
        if _is_outlasted(use, outlasts):
            continue
        if owner is None or (resource and resource.action is Action.FORGET):
            yield _others_record(changes, use)
        elif resource is None and plan.is_left_out(owner):
            rule = MAY_DANGLE if _is_uncertain(use) else DANGLING_UNTARGETED
            yield _finding(rule, use, f"-target leaves out {owner}. Target it too, or apply without -target.")
        else:
            yield _own_record(use, owner, plan)


def dangling_beyond(
    changes: ChangeSet, zones: Iterable[ZoneChange], targets: Sequence[Target], outlasts: Outlasts
) -> Iterator[Finding]:
    """`zones` hold only records that are not in this state."""
    for use in uses_after(ChangeSet(list(zones)), targets):
        if use.is_given_up and not _is_outlasted(use, outlasts):
            yield _others_record(changes, use)


def _is_outlasted(use: Use, outlasts: Outlasts) -> bool:
    return all(outlasts(use.target.resource, value) for value in use.values - use.target.kept)


def left_out(findings: Sequence[Finding]) -> list[Address]:
    """The records that -target leaves on what the plan gives up."""
    untargeted = (finding.address for finding in findings if finding.rule is DANGLING_UNTARGETED)
    return list(dict.fromkeys(filter(None, untargeted)))


def stranded(findings: Sequence[Finding]) -> list[str]:
    """What the plan says of other owners' records, without the way out."""
    others = (finding for finding in findings if finding.rule in (DANGLING_UNMANAGED, DANGLING_CLAIMABLE))
    return [finding.detail.partition("\n")[0] for finding in others]


def _others_record(changes: ChangeSet, use: Use) -> Finding:
    """Short of a takeover it only warns, as a pipeline's next stage may be about to move the record."""
    rule, way_out = DANGLING_UNMANAGED, "Have its owner repoint or delete it first."
    if _is_claimable(changes, use):
        rule = DANGLING_CLAIMABLE
        way_out += f" To go on regardless, pass -rule={rule.id}=warning."
    # The record may have the bucket's name.
    return _finding(rule, use, way_out).sensitive_if(("bucket",) in use.target.resource.sensitive_before)


def _is_claimable(changes: ChangeSet, use: Use) -> bool:
    resource, name = use.target.resource, use.rrset.name
    if resource.address.type != ZONE:
        return resource.address.type == "aws_s3_bucket"
    # Other servers that the zone's NS record names may be those of a host that it has moved to.
    assigned = {server_of(name, names.canonical(host)) for host in texts_at(resource.before, "name_servers")}
    return not (assigned.isdisjoint(use.values) or changes.after.public_zones(name))


def _own_record(use: Use, owner: Address, plan: WholePlan) -> Finding:
    target = use.target
    is_ignored = owner.type == RECORD and any(plan.ignores(owner, name) for name in _arguments(use))
    way_out = "Repoint or delete the record in the same apply."
    if is_ignored:
        way_out = f"ignore_changes keeps the value of {owner}. Take that out, or delete the record."
    elif target.mover or target.resource.action is Action.REPLACE:
        way_out = f"Give {owner} a reference in place of the typed value, so that it follows."
    may_follow = target.mover if is_ignored else _is_looked_up(owner, plan)
    if may_follow and not is_ignored:
        way_out = "It is read from a data source, so it follows if that finds a new target after the apply."
    if _is_uncertain(use) or may_follow:
        return _finding(MAY_DANGLE, use, way_out)
    rule = DANGLING_DELEGATION if target.resource.address.type == ZONE else DANGLING_RECORD
    return _finding(rule, use, f"{way_out} To go on regardless, pass -rule={rule.id}=warning.")


def _is_looked_up(owner: Address, plan: WholePlan) -> bool:
    """An apply ends by reading such data sources again."""
    types = (source["type"] for source in map(_DATA_SOURCE, plan.dependencies(owner)) if source)
    return any(type in TARGET_TYPES or type.removesuffix("s") in TARGET_TYPES for type in types)


def _arguments(use: Use) -> tuple[str, ...]:
    return ("health_check_id",) if use.target.resource.address.type == HEALTH_CHECK else ("records", "alias")


def _is_uncertain(use: Use) -> bool:
    type = use.target.resource.address.type
    is_private = use.values - use.target.kept <= use.target.private
    return is_private or not (type in TARGET_TYPES or type == ZONE)


def _finding(rule: Rule, use: Use, way_out: str) -> Finding:
    """It quotes no value, as the target's may be sensitive."""
    target, row = use.target, TARGET_TYPES.get(use.target.resource.address.type)
    if target.resource.address.type == ZONE:
        assert target.resource.before is not None
        cause = (
            f"{use.owner or use.rrset} would go on delegating {names.to_text(use.rrset.name)} to the servers "
            f"of the deleted zone {target.resource.before['zone_id']}."
        )
    else:
        cause = f"{use.rrset} would go on pointing at {_fate(target.resource, target.mover)}."
        if row and row.is_claimable and not _is_uncertain(use):
            cause += " Someone else can then get it, and answer for that name."
    address = None if rule in (DANGLING_UNMANAGED, DANGLING_CLAIMABLE) else use.owner
    return rule.finding(f"{cause}\n{way_out}").about(
        use.zone.before, use.rrset.key, address or target.resource.address
    )


def _fate(resource: Change, mover: Change | None) -> str:
    row = TARGET_TYPES.get(resource.address.type)
    if mover:
        by = "its update" if mover is resource else mover.address
        return f"the present address of {resource.address}, which {by} moves"
    verb = "replaces" if resource.action is Action.REPLACE else "deletes"
    return f"the {row.noun if row else 'object'} {resource.address}, which this plan {verb}"
