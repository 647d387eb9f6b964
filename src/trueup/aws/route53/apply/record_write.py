"""One request to write a record, as the sets that it removes and the set that it leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns.recordset import RecordSet, is_apex_ns_or_soa, same, sendable, spelled_as_present
from trueup.aws.route53.resources import absent_values
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import fill_unset, identity, to_set
from trueup.aws.route53.rules import conflicts
from trueup.diagnostics import Diagnostic
from trueup.providers.protocol import Applied, Apply, ProviderObject
from trueup.values.durations import nanoseconds

_TIMEOUT = "30m"
_APEX_TTL = 172800


class RecordWrite:
    def __init__(self, index: int, request: Apply, zone: LiveZone, on_empty: absent_values.OnEmpty) -> None:
        self.index, self.request = index, request
        self.note = note = RecordNote.of(request.note)
        self.warnings: Sequence[Diagnostic] = ()
        self.absent = ""  # why it has nothing to publish
        self.overwrites = False
        self.restores = False  # it deletes the apex NS, so `new` has the assigned servers
        self.new: RecordSet | None = None
        self.value = request.planned.value  # what the state gets
        if self.value and not request.prior:
            self.value = self.value.replace({})
            fill_unset(self.value, None)
        own = None
        if request.prior:
            own = note.gives_up if note.old_set_reviewed else to_set(request.prior.value, zone.name)
        over = None
        if request.planned.value:
            assert request.config is not None
            config, self.absent, _ = absent_values.without_absent(request.config, on_empty)
            over = note.takes_over
            wanted = to_set(config, zone.name)
            self.new = sendable(spelled_as_present(wanted, own or over))
            at_apex = note.zone_is_managed and is_apex_ns_or_soa(wanted, zone.name)
            self.overwrites = bool(config["allow_overwrite"] or at_apex)
        elif own and is_apex_ns_or_soa(own, zone.name):
            self.new = _restored(own, zone)
            self.restores = self.new is not None
            own = own if self.restores else None
        self.old = tuple(filter(None, (own, over)))

    @property
    def sets(self) -> tuple[RecordSet, ...]:
        return (*self.old, self.new) if self.new else self.old

    def clash(self, earlier: RecordWrite | None) -> Diagnostic | None:
        """Whether another resource claims the same record, in a way that cannot be shared."""
        new, address = self.new, self.request.address
        assert new is not None
        may_share = earlier and (self.overwrites or earlier.overwrites or (self.old and earlier.old))
        if earlier and not (may_share and same(new, earlier.new)):
            return conflicts.claimed_twice(new, earlier.request.address, address)
        for other in self.note.other_claims:
            if other.wants.key == new.key and not same(new, other.wants):
                return conflicts.claimed_twice(new, other.address, address)
        return None

    def identity(self, client: Client) -> dict[str, Any] | None:
        if self.value is None:
            return None
        had = self.request.prior and self.request.prior.identity
        return identity(self.value, (had and had.get("account_id")) or client.account_id)

    def done(self, client: Client) -> Applied:
        if self.value is None:
            return Applied(None)
        live = ProviderObject(self.value, identity=self.identity(client))
        return Applied(live, self.warnings, legacy=True)  # as nulls are filled

    def held(self, why: str) -> Applied:
        value, prior = self.request.planned.value, self.request.prior
        return Applied(
            prior or (ProviderObject(value) if value else None),
            [absent_values.notice(why, bool(prior))],
            held=why,
        )


def _restored(apex: RecordSet, zone: LiveZone) -> RecordSet | None:
    """The apex NS as AWS made it, if it names other servers now."""
    values = tuple(f"{server}." for server in zone.assigned)
    if apex.type != "NS" or not values or same(apex, apex._replace(values=values)):
        return None
    return RecordSet(zone.name, "NS", ttl=_APEX_TTL, values=values)


def timeout(request: Apply) -> float:
    """In seconds."""
    value = request.planned.value or (request.prior and request.prior.value)
    action = "delete" if not request.planned.value else "update" if request.prior else "create"
    given = value and value["timeouts"] and value["timeouts"][action]
    return (nanoseconds(given or _TIMEOUT) or 0) / 10**9
