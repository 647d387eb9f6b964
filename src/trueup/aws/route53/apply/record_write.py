"""One request to write a record, as the sets that it removes and the set that it leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources import absent_values, takeover
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import fill_unset, identity, restored_apex, to_set
from trueup.aws.route53.rules import absences, ownership
from trueup.aws.route53.spelling import spelled_as_present
from trueup.diagnostics import Diagnostic
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa, same, sendable
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.durations import nanoseconds
from trueup.providers.protocol import Applied, Apply, ProviderObject

_TIMEOUT = "30m"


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
            config = request.config
            if request.planned.is_partial:
                config = config.replace({name: request.planned.value[name] for name in ("records", "alias")})
            config, self.absent, _ = absent_values.without_absent(config, on_empty)
            over = note.takes_over
            wanted = to_set(config, zone.name)
            self.new = sendable(spelled_as_present(wanted, own or over))._replace(verbatim=note.verbatim)
            at_apex = note.zone_is_managed and is_apex_ns_or_soa(wanted, zone.name)
            self.overwrites = bool(config["allow_overwrite"] or at_apex)
        elif own and is_apex_ns_or_soa(own, zone.name):
            self.new = restored_apex(own, zone.assigned)
            self.restores = self.new is not None
            own = own if self.restores else None
        self.old = tuple(filter(None, (own, over)))
        self._keeps_key = bool(own and self.new and own.key == self.new.key)
        # As `takeover` has them, the values of the set that it once found in place. None if it found none.
        self.taken_over: set[str] | None = None
        if request.prior and self._keeps_key:
            self.taken_over = takeover.from_private(request.prior.private)

    def finds(self, present: RecordSet, zone_name: str) -> bool:
        """Whether the set in its way is someone else's, which it takes over."""
        own_keys = {*self.note.own_keys, *(other.wants.key for other in self.note.other_claims)}
        is_own = self._keeps_key or present.key in own_keys or is_apex_ns_or_soa(present, zone_name)
        return self.overwrites and not is_own

    @property
    def private(self) -> bytes:
        if self.taken_over is None or self.new is None:
            return b""
        return takeover.to_private(self.taken_over & takeover.digests(self.new))

    @property
    def sets(self) -> tuple[RecordSet, ...]:
        return (*self.old, self.new) if self.new else self.old

    def clash(self, earlier: RecordWrite | None) -> Finding | None:
        """Whether another resource claims the same record, in a way that cannot be shared."""
        new, address = self.new, self.request.address
        assert new is not None
        may_share = earlier and (self.overwrites or earlier.overwrites or (self.old and earlier.old))
        if earlier and not (may_share and same(new, earlier.new)):
            return ownership.claimed_twice(new, earlier.request.address, address)
        for other in self.note.other_claims:
            if other.wants.key == new.key and not same(new, other.wants):
                return ownership.claimed_twice(new, other.address, address)
        return None

    def identity(self, client: Client) -> dict[str, Any] | None:
        if self.value is None:
            return None
        had = self.request.prior and self.request.prior.identity
        return identity(self.value, (had and had.get("account_id")) or client.account_id)

    def done(self, client: Client) -> Applied:
        if self.value is None:
            return Applied(None)
        live = ProviderObject(self.value, self.private, self.identity(client))
        return Applied(live, self.warnings, legacy=True)  # as nulls are filled

    def held(self, why: str, rules: Settings) -> Applied:
        value, prior = self.request.planned.value, self.request.prior
        return Applied(
            prior or (ProviderObject(value) if value else None),
            absent_values.notices(
                [absences.held(why, exists=bool(prior))], rules, self.request.address, applying=True
            ),
            held=why,
        )


def timeout(request: Apply) -> float:
    """In seconds."""
    value = request.planned.value or (request.prior and request.prior.value)
    action = "delete" if not request.planned.value else "update" if request.prior else "create"
    given = value and value["timeouts"] and value["timeouts"][action]
    return (nanoseconds(given or _TIMEOUT) or 0) / 10**9
