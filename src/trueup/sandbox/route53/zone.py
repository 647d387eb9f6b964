"""A hosted zone, which keeps its record sets in listing order."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from trueup.sandbox.route53 import names
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.wire import Document

Node = dict[tuple[str, str], RecordSet]  # The sets of one name, by type and set identifier.

ALWAYS_ON = frozenset({"NS_FORMAT_CHECK", "NS_DELEGATION_AUTHORITY_CHECK"})
ADVANCED_GUARDRAILS = frozenset({"ALIAS_TARGET_CHECK", "ACTIVE_RECORD_CHECK", "ACTIVE_DELEGATION_CHECK"})
GUARDRAILS = ALWAYS_ON | {"NS_OCCLUSION_CHECK"} | ADVANCED_GUARDRAILS
_SWITCHES = {
    "EnableAcceleratedRecovery": "AcceleratedRecoveryStatus",
    "EnablePublicDNSFallback": "PublicDNSFallbackStatus",
}


class PastBatch(NamedTuple):
    origin: Document  # Its id and operation, and when and by whom it was sent.
    comment: str
    changes: list[tuple[str, RecordSet]]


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
    tier: str = "STANDARD"
    guardrails: set[str] = field(default_factory=lambda: set(ALWAYS_ON))  # Those that are on.
    protections: dict[tuple[str, str], str] = field(default_factory=dict)  # Comments, by name and type.
    history: list[PastBatch] = field(default_factory=list)
    history_start: str | None = None
    # When each name and type last gave an answer or a referral, and when the zone was last asked.
    answered: dict[tuple[str, str], float] = field(default_factory=dict)
    last_query: float = 0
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
            "Config": {
                "Comment": self.comment or None,
                "PrivateZone": self.is_private,
                "HostedZoneTier": self.tier,
            },
            "ResourceRecordSetCount": self.count,
            **self.copied,
        }

    def document_with_features(self) -> Document:
        """A listing is not known to have the guardrails, so no client may count on that."""
        has_history = self.tier == "ADVANCED"
        features = {
            "ChangeHistory": {
                "Status": _status(has_history),
                "RetentionStartsAt": self.history_start if has_history else None,
            },
            "ChangeGuardrails": [
                {"Name": name, "Status": _status(name in self.guardrails)} for name in sorted(GUARDRAILS)
            ],
        }
        return self.document() | {"Features": self.copied.get("Features", {}) | features}

    def switch_features(self, request: Document) -> None:
        for switch, status in _SWITCHES.items():
            if switch in request:
                self.copied.setdefault("Features", {})[status] = _status(request[switch] == "true")

    def remember(
        self,
        change: Document,
        operation: str,
        caller: str,
        comment: str,
        changes: list[tuple[str, RecordSet]],
    ) -> None:
        if self.tier == "ADVANCED":
            origin = {"ChangeId": change["Id"], "Operation": operation, "SubmittedAt": change["SubmittedAt"]}
            self.history.append(PastBatch(origin | {"SubmittedBy": caller}, comment, changes))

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


def _status(is_on: bool) -> str:
    return "ENABLED" if is_on else "DISABLED"
