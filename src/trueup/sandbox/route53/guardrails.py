"""What a zone's guardrails and protections refuse. They judge the net result of a batch."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trueup.sandbox.route53 import names
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.route53.zone import Node, Zone

_LOOKS_ASSIGNED = re.compile(r"\bns?-?[0-9]+\.a?w?s?dns-[0-9]|\.awsdns-").search
_ASSIGNED = re.compile(
    r"ns-[0-9]+\.awsdns-([0-9]+\.(com|net|org|co\.uk)|[a-z-]+-[0-9]+\.[a-z]+)\.?"  # or another partition's
).fullmatch
_IN_USE, _LONGEST_USE = 900, 3600  # seconds after a query: that and the TTL, and at most


class Hosts(NamedTuple):
    """What the sandbox knows of Route 53's servers. Any other may hold a zone of another account."""

    zones: Mapping[str, Zone]
    servers: set[str]

    def serving(self, name: str, server: str) -> list[Zone]:
        return [
            zone
            for zone in self.zones.values()
            if zone.name == name and zone.delegation_set and server in zone.delegation_set.name_servers
        ]


def protection_errors(zone: Zone, records: list[RecordSet]) -> list[str]:
    return [
        f"RRSet {record} is protected, and cannot be changed. Comment: {comment}"
        for record in records
        if (comment := zone.protections.get((record.name, record.type))) is not None
    ]


class Guardrails:
    def __init__(self, zone: Zone, changed: Mapping[str, Node], hosts: Hosts) -> None:
        """`changed` has the nodes as the batch leaves them."""
        self._zone, self._changed, self._hosts = zone, changed, hosts
        self._written: list[RecordSet] = []
        self._added: list[RecordSet] = []
        self._deleted: list[RecordSet] = []
        for name, node in changed.items():
            old = zone.nodes.get(name, {})
            self._written += [record for key, record in node.items() if record is not old.get(key)]
            self._added += [record for key, record in node.items() if key not in old]
            self._deleted += [record for key, record in old.items() if key not in node]

    def errors(self) -> list[str]:
        checks = {
            "NS_FORMAT_CHECK": self._malformed_servers,
            "NS_DELEGATION_AUTHORITY_CHECK": self._lame_servers,
            "NS_OCCLUSION_CHECK": self._occlusions,
            "ALIAS_TARGET_CHECK": self._lost_targets,
            "ACTIVE_RECORD_CHECK": self._active_records,
            "ACTIVE_DELEGATION_CHECK": self._active_delegations,
        }
        return [
            f"The guardrail {name} rejected RRSet {record}: {why}"
            for name, check in checks.items()
            if name in self._zone.guardrails
            for record, why in check()
        ]

    def _node(self, name: str) -> Node:
        return self._changed.get(name, self._zone.nodes.get(name, {}))

    def _records(self) -> Iterator[RecordSet]:
        for node in {**self._zone.nodes, **self._changed}.values():
            yield from node.values()

    def _remaining(self, record: RecordSet) -> list[RecordSet]:
        return [other for other in self._node(record.name).values() if other.type == record.type]

    def _is_cut(self, record: RecordSet) -> bool:
        return record.type == "NS" and record.name != self._zone.name

    def _malformed_servers(self) -> Iterator[tuple[RecordSet, str]]:
        for record in self._written:
            for server in _servers(record):
                if _LOOKS_ASSIGNED(server) and not _ASSIGNED(server):
                    yield record, f"{server} is not a Route 53 name server"

    def _lame_servers(self) -> Iterator[tuple[RecordSet, str]]:
        if self._zone.is_private:
            return
        for record in filter(self._is_cut, self._written):
            for server in _servers(record):
                if server in self._hosts.servers and not self._hosts.serving(record.name, server):
                    yield record, f"{server} is not authoritative for it"
                    break

    def _occlusions(self) -> Iterator[tuple[RecordSet, str]]:
        for record in self._added:
            name = record.name
            while name != self._zone.name:
                if (cut := self._node(name).get(("NS", ""))) and _occludes(cut, record):
                    yield record, f"the delegation of {name} occludes it"
                name = names.parent(name)
        for cut in filter(self._is_cut, self._added):
            if hidden := next((record for record in self._records() if _occludes(cut, record)), None):
                yield cut, f"it would occlude {hidden}"

    def _lost_targets(self) -> Iterator[tuple[RecordSet, str]]:
        gone = {(record.name, record.type): record for record in self._deleted if not self._remaining(record)}
        if not gone:
            return
        for record in self._records():
            alias = record.alias
            if alias and alias.zone_id == self._zone.id and (target := gone.get((alias.name, record.type))):
                yield target, f"the alias {record} points to it"

    def _active_records(self) -> Iterator[tuple[RecordSet, str]]:
        for record in self._deleted:
            remaining = self._remaining(record)
            if _is_default(record):  # No other place's record answers its clients.
                remaining = [
                    other for other in remaining if other.policy != record.policy or _is_default(other)
                ]
            last = self._zone.answered.get((record.name, record.type), 0)
            if record.type != "NS" and not remaining and _is_in_use(record, last):
                yield record, "it still receives DNS queries"

    def _active_delegations(self) -> Iterator[tuple[RecordSet, str]]:
        for cut in filter(self._is_cut, self._deleted):
            children = [zone for server in _servers(cut) for zone in self._hosts.serving(cut.name, server)]
            times = [self._zone.answered.get((cut.name, "NS"), 0), *(zone.last_query for zone in children)]
            if _is_in_use(cut, max(times)):
                yield cut, "resolvers still use this delegation"


def _servers(record: RecordSet) -> list[str]:
    return [value.strip().lower().removesuffix(".") for value in record.values if record.type == "NS"]


def _occludes(cut: RecordSet, record: RecordSet) -> bool:
    belongs = record.name == cut.name and record.type in ("NS", "DS")
    is_glue = record.type in ("A", "AAAA") and record.name[:-1] in _servers(cut)
    return names.is_within(record.name, cut.name) and not (belongs or is_glue)


def _is_default(record: RecordSet) -> bool:
    return isinstance(record.routing, dict) and "*" in record.routing.values()


def _is_in_use(record: RecordSet, last_query: float) -> bool:
    return time.time() - last_query < min(_LONGEST_USE, _IN_USE + (record.ttl or 0))
