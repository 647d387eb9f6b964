"""A change batch: checked in order against the zone, then applied wholly or not at all."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.sandbox.route53 import names, records
from trueup.sandbox.route53.guardrails import Guardrails, Hosts, protection_errors
from trueup.sandbox.route53.records import Alias, RecordSet
from trueup.sandbox.route53.zone import Node, Zone
from trueup.sandbox.wire import AwsError, Document, sized

_ONE_SET_PER_VALUE = ("Region", "Failover")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


class Change(NamedTuple):
    action: str
    record: RecordSet

    @property
    def cost(self) -> int:
        return 2 if self.action == "UPSERT" else 1


@dataclass
class Batch:
    zone_id: str
    changes: list[Change] = field(default_factory=list)
    errors: tuple[str, ...] = ()


def changes_from_document(fields: Document) -> list[Change]:
    sized(fields.get("Comment", ""), "Comment", 0, 256)
    changes = [Change(c["Action"], records.from_document(c["ResourceRecordSet"])) for c in fields["Changes"]]
    if not changes or any(change.action not in ("CREATE", "DELETE", "UPSERT") for change in changes):
        raise AwsError("InvalidInput", "A batch needs at least one change, each a CREATE, DELETE or UPSERT")
    return changes


class Draft:
    """A zone as a batch leaves it, kept apart from the zone until every change has passed."""

    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._nodes: dict[str, Node] = {}
        self._actions: dict[tuple[str, str, str], str] = {}

    def apply(self, changes: list[Change], quota: int, hosts: Hosts) -> list[Change]:
        """Returns the changes in their stored spelling."""
        _check_size(changes)
        stored, errors = [], []
        for action, record in changes:
            try:
                stored.append(Change(action, records.checked(record)))
                self._change(*stored[-1])
            except ValueError as error:
                errors.append(str(error))
        errors = protection_errors(self._zone, [change.record for change in stored]) or errors
        if (
            errors := errors
            or self._final_errors(quota)
            or Guardrails(self._zone, self._nodes, hosts).errors()
        ):
            raise AwsError("InvalidChangeBatch", *errors)
        for name, node in self._nodes.items():
            self._zone.store(name, _without_respellings(self._zone.nodes.get(name, {}), node))
        return stored

    def _node(self, name: str) -> Node:
        if name not in self._nodes:
            self._nodes[name] = dict(self._zone.nodes.get(name, {}))
        return self._nodes[name]

    def _change(self, action: str, record: RecordSet) -> None:
        if not names.is_within(record.name, self._zone.name):
            raise ValueError(f"RRSet with DNS name {record.name} is not permitted in zone {self._zone.name}")
        earlier = self._actions.get((record.name, *record.key))
        if earlier and (earlier, action) != ("DELETE", "CREATE"):
            raise ValueError(
                f"The request contains an invalid set of changes for a resource record set {record}"
            )
        self._actions[record.name, *record.key] = action
        node = self._node(record.name)
        if action == "DELETE":
            _delete(node, record)
            return
        if action == "CREATE" and record.key in node:
            raise ValueError(f"Tried to create resource record set {record} but it already exists")
        self._check_place(record)
        _check_neighbours(record, node, self._zone.name)
        if record.alias:
            self._check_alias(record, record.alias)
        # An id of the right form may be that of another account's health check.
        if record.health_check_id is not None and not _UUID(record.health_check_id):
            raise AwsError("NoSuchHealthCheck", f"No health check exists with id {record.health_check_id}")
        node[record.key] = record

    def _check_place(self, record: RecordSet) -> None:
        if record.name == self._zone.name and record.type in ("CNAME", "DS"):
            raise ValueError(
                f"RRSet of type {record.type} with DNS name {record.name} is not permitted"
                f" at apex in zone {self._zone.name}"
            )

    def _check_alias(self, record: RecordSet, alias: Alias) -> None:
        problem = None
        if alias.zone_id == self._zone.id:
            if not names.is_within(alias.name, self._zone.name):
                problem = "the alias target name does not lie within the target zone"
            elif not any(type_ == record.type for type_, _ in self._node(alias.name)):
                problem = "that target was not found"
            elif self._leads_to(alias.name, record):
                problem = "that would make a loop"
        if problem:
            raise ValueError(
                f"Tried to create an alias that targets {alias.name}, type {record.type}"
                f" in zone {alias.zone_id}, but {problem}"
            )

    def _leads_to(self, name: str, record: RecordSet) -> bool:
        reached = {name}
        while reached and record.name not in reached:
            reached = {
                other.alias.name
                for each in reached
                for other in self._node(each).values()
                if other.type == record.type and other.alias and other.alias.zone_id == self._zone.id
            }
        return bool(reached)

    def _final_errors(self, quota: int) -> list[str]:
        """The rules that a batch may break midway, so long as they hold at its end."""
        apex = self._node(self._zone.name)
        errors = []
        if ("SOA", "") not in apex:
            errors.append("A HostedZone must contain exactly one SOA record.")
        if ("NS", "") not in apex:
            errors.append("A HostedZone must contain at least one NS record for the zone itself.")
        growth = 0
        for name, node in self._nodes.items():
            growth += len(node) - len(self._zone.nodes.get(name, ()))
            for type_ in sorted({type_ for type_, set_id in node if set_id}):
                errors += _group_errors([record for record in node.values() if record.type == type_])
        if growth > 0 and self._zone.count + growth > quota:
            errors.append(f"Number of records limit of {quota} exceeded for the hosted zone.")
        return errors


def _check_size(changes: list[Change]) -> None:
    if sum(change.cost * (len(change.record.values) or 1) for change in changes) > 1000:
        raise AwsError("InvalidChangeBatch", "Number of records limit of 1000 exceeded.")
    if sum(change.cost * sum(map(len, change.record.values)) for change in changes) > 32000:
        raise AwsError("InvalidChangeBatch", "RDATA character limit of 32000 exceeded.")


def _delete(node: Node, record: RecordSet) -> None:
    if record.key not in node:
        raise ValueError(f"Tried to delete resource record set {record} but it was not found")
    if not node[record.key].matches(record):
        raise ValueError(
            f"Tried to delete resource record set {record}"
            " but the values provided do not match the current values"
        )
    del node[record.key]


def _check_neighbours(record: RecordSet, node: Node, zone_name: str) -> None:
    for other in node.values():
        if other.type != record.type and "CNAME" in (other.type, record.type):
            raise ValueError(
                f"RRSet of type {record.type} with DNS name {record.name} is not permitted as it conflicts"
                f" with other records with the same DNS name in zone {zone_name}"
            )
        if other.type == record.type and other.key != record.key and other.policy != record.policy:
            raise ValueError(
                f"RRSet {record} cannot be created as a set with the same name and type"
                " has another routing policy"
            )


def _group_errors(group: list[RecordSet]) -> list[str]:
    first = group[0]
    subject = f"RRSets with DNS name {first.name} and type {first.type}"
    errors = []
    if first.policy == "Weight" and len(group) > 100:
        errors.append(f"{subject} exceed the limit of 100")
    if first.policy == "Weight" and len({record.ttl for record in group if not record.alias}) > 1:
        errors.append(f"{subject} are weighted, and must all have the same TTL")
    routings = [record.routing for record in group]
    if first.policy in _ONE_SET_PER_VALUE and any(routings.count(routing) > 1 for routing in routings):
        errors.append(f"{subject} must each have a different {first.policy}")
    return errors


def _without_respellings(old: Node, new: Node) -> Node:
    # Route 53 accepts a change that only adds a final dot, then drops it.
    return {
        key: old[key] if key in old and old[key].matches(record) else record for key, record in new.items()
    }
