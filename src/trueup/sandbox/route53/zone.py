"""A hosted zone, which keeps its record sets in listing order."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass, field

from trueup.sandbox.route53 import names
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.wire import Document

Node = dict[tuple[str, str], RecordSet]  # The sets of one name, by type and set identifier.


@dataclass
class DelegationSet:
    name_servers: list[str]
    id: str | None = None  # Only a reusable set has these two.
    caller_reference: str | None = None

    def document(self) -> Document:
        return {
            "Id": self.id and f"/delegationset/{self.id}",
            "CallerReference": self.caller_reference,
            "NameServers": self.name_servers,
        }


@dataclass
class Zone:
    id: str
    name: str
    caller_reference: str
    comment: str | None
    delegation_set: DelegationSet | None  # None in a private zone.
    vpcs: list[Document]
    authorized_vpcs: list[Document] = field(default_factory=list)
    signing: bool = False
    signing_keys: dict[str, Document] = field(default_factory=dict)
    copied: Document = field(default_factory=dict)  # What only a zone from a real account has.
    count: int = 0
    nodes: dict[str, Node] = field(default_factory=dict)
    _order: list[tuple[str, str]] = field(default_factory=list)

    @property
    def is_private(self) -> bool:
        return self.delegation_set is None

    def document(self) -> Document:
        return {
            "Id": f"/hostedzone/{self.id}",
            "Name": self.name,
            "CallerReference": self.caller_reference,
            "Config": {"Comment": self.comment or None, "PrivateZone": self.is_private},
            "ResourceRecordSetCount": self.count,
            **self.copied,
        }

    def store(self, name: str, node: Node) -> None:
        """Replace all the sets of one name."""
        old = self.nodes.pop(name, {})
        self.count += len(node) - len(old)
        if node:
            self.nodes[name] = dict(sorted(node.items()))
        if node and not old:
            insort(self._order, (names.sort_key(name), name))
        elif old and not node:
            del self._order[self._position(name)]

    def records(self, name: str = "", type_: str = "", set_id: str = "") -> Iterator[RecordSet]:
        """The sets in listing order, from a lower bound."""
        for index in range(self._position(name) if name else 0, len(self._order)):
            for key, record in self.nodes[self._order[index][1]].items():
                if record.name != name or key >= (type_, set_id):
                    yield record

    def has_name(self, name: str) -> bool:
        """Whether the name exists in DNS terms: it has records, or a name below it has."""
        following = next(self.records(name), None)
        return following is not None and names.is_within(following.name, name)

    def _position(self, name: str) -> int:
        return bisect_left(self._order, (names.sort_key(name), name))
