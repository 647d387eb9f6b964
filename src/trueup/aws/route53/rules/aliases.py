"""An alias must find its target in the zone that it names: its own, or that of an AWS service."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from weakref import WeakKeyDictionary

from trueup.aws.route53.rules.arguments import block_of
from trueup.aws.route53.spelling import bare_id
from trueup.dns import names
from trueup.dns.recordset import RecordKey, RecordSet, of_type
from trueup.dns.rules.example import IP, Example, alias, record
from trueup.dns.rules.rule import Finding, Problem, Rule
from trueup.dns.zone import Zone
from trueup.values.model import Object

_OTHER_ZONE = 'resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n'

ALIAS_WITHOUT_TARGET = Rule(
    "alias-without-target",
    "error",
    "The alias has no target",
    "An alias within a zone needs a record of its own type in that zone.",
    Example([alias("www", "A", "host.example.com")]),
    'Route 53 answers "that target was not found" (barnybug/cli53#227) or "the alias target name does not '
    'lie within the target zone" (barnybug/cli53#213).',
    needs="zone",
)
ALIAS_LOOP = Rule(
    "alias-loop",
    "error",
    "The alias makes a loop",
    "Following an alias must end at a record with values.",
    Example([alias("www", "A", "www.example.com")], applied=[record("www", "A", IP)]),
    'Route 53 answers "it creates a CNAME or alias loop in the zone" (DNSControl/dnscontrol#2107).',
)
ALIAS_ACROSS_ZONES = Rule(
    "alias-across-zones",
    "warning",
    "The alias crosses zones",
    "AWS documents an alias to a record only within one zone, so Route 53 may refuse another.",
    Example([alias("www", "A", "example.org", "aws_route53_zone.other.zone_id")], blocks=_OTHER_ZONE),
)
WRONG_ALIAS_ZONE = Rule(
    "wrong-alias-zone",
    "error",
    "The alias names the wrong zone",
    "Each AWS service has its own zone id, mostly one for each region. This is the id of another service or "
    "region than the target's.",
    Example([alias("www", "A", "front-0123456789abcdef.elb.us-east-1.amazonaws.com", "Z35SXDOTRQ7X7K")]),
    'Route 53 answers "the alias target name does not lie within the target zone" '
    "(kubernetes-sigs/external-dns#1550, hashicorp/terraform-provider-aws#7988).",
    needs="record",
)
UNLISTED_ALIAS_ZONE = Rule(
    "unlisted-alias-zone",
    "warning",
    "The alias may name the wrong zone",
    "AWS lists another zone id for the target's service and region. Some old load balancers do have an id "
    "that is not listed.",
    Example([alias("www", "A", "front-1.us-west-1.elb.amazonaws.com", "Z1M58G0W56PQJA")]),
    needs="record",
)


class AliasChains:
    """Follows the aliases of one zone. It remembers the chains that end, so that each is followed once."""

    def __init__(self) -> None:
        self._ending: set[tuple[str, str]] = set()  # names and types from which no loop can be reached

    def forget(self, written: Iterable[RecordKey]) -> None:
        """Call it when the zone changes."""
        if any((name, type) in self._ending for name, type, _ in written):
            self._ending.clear()

    def leads_back(self, zone: Zone, rrset: RecordSet, target: str) -> bool:
        targets: dict[str, list[str]] = {}
        waiting = [target]
        while waiting:
            name = waiting.pop()
            if name == rrset.name:
                return True
            if name not in targets and (name, rrset.type) not in self._ending:
                targets[name] = list(filter(None, map(zone.alias_target, of_type(zone.at(name), rrset.type))))
                waiting += targets[name]
        with suppress(CycleError):  # a loop further on is reported at its own records
            TopologicalSorter(targets).prepare()
            self._ending.update((name, rrset.type) for name in targets)
        return False


_CHAINS: WeakKeyDictionary[Zone, AliasChains] = WeakKeyDictionary()


def check(rrset: RecordSet, zone: Zone, chains: AliasChains | None = None) -> Iterator[Problem]:
    """Give `chains` to keep what is known from one state of a zone to the next."""
    target, path = zone.alias_target(rrset), ("alias", 0, "name")
    if not target:
        return
    chains = chains or _CHAINS.setdefault(zone, AliasChains())
    shown = names.to_text(target)
    if not names.within(target, zone.name):
        detail = f"{shown} is not in {names.to_text(zone.name)}. The alias's zone_id must be its target's."
        yield Problem(ALIAS_WITHOUT_TARGET.finding(detail, *path, title="Invalid alias"))
    elif not of_type(zone.at(target), rrset.type):
        detail = (
            f"An alias needs a target of its own type, and {shown} has no {rrset.type}.\n"
            "Create the target, or correct the name or the type."
        )
        yield Problem(ALIAS_WITHOUT_TARGET.finding(detail, *path), lacks=target)
    elif chains.leads_back(zone, rrset, target):
        detail = f"Following its target leads back to {names.to_text(rrset.name)}."
        yield Problem(ALIAS_LOOP.finding(detail, *path))


def check_zones(own_zone_id: str, target_zone_id: str) -> Iterator[Finding]:
    """For an alias whose target is in a hosted zone, and not in a zone of AWS's own."""
    if own_zone_id != target_zone_id:
        detail = "An alias to a record belongs in that record's zone. Use a CNAME to cross zones."
        yield ALIAS_ACROSS_ZONES.finding(detail, "alias", 0, "zone_id")


def check_service_zone(config: Object) -> Iterator[Finding]:
    """For the arguments of a record resource. Unknown values pass."""
    block = block_of(config, "alias")
    if not (block and type(block["name"]) is str and type(block["zone_id"]) is str):
        return
    from trueup.aws.route53 import alias_zones

    right, given = alias_zones.zone_of(block["name"]), bare_id(block["zone_id"])
    if not (right and given) or given == right.id:
        return
    advice = f'The target belongs to {right.serves}, so write zone_id = "{right.id}".'
    if other := alias_zones.BY_ID.get(given):
        yield WRONG_ALIAS_ZONE.finding(f"This is the id for {other.serves}.\n{advice}", "alias", 0, "zone_id")
    else:
        detail = f"This is not the id that AWS lists.\n{advice}"
        yield UNLISTED_ALIAS_ZONE.finding(detail, "alias", 0, "zone_id")
