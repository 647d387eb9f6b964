"""No pointer outlives its target: a delegation goes before its zone, and a DS before its zone's signing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from trueup.aws.route53.dns import names
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.review.cross_zone.layout import Layout, Record, deletes_first, hosts
from trueup.aws.route53.review.cross_zone.switches import registrations
from trueup.aws.route53.types import DELEGATION_SET, DNSSEC, SIGNING_KEY
from trueup.config.addresses import Address
from trueup.providers.changes import Action, Change, Review, delete_of, write_of
from trueup.values.model import Object


def delegations_to(layout: Layout, zone_id: str) -> list[Record]:
    servers = layout.servers(zone_id)
    return [
        record
        for record in layout.old_at(layout.name_of(zone_id), "NS")
        if layout.name_of(record.zone) != record.name and servers & hosts(record.value["records"])
    ]


def keeps_servers(layout: Layout, zone: Change) -> bool:
    """Whether a zone of its name comes back on the same servers, as a delegation set allows."""
    assert zone.before is not None
    name = names.canonical(zone.before["name"])
    return any(layout.name_of(str(new.address)) == name for new in layout.rivals(zone))


def is_signing(value: Object | None) -> bool:
    """For a zone's DNSSEC or for a key. Unknown counts as signing."""
    return value is not None and (value.get("signing_status") or value.get("status")) not in (
        "NOT_SIGNING",
        "INACTIVE",
    )


def stops_signing(change: Change) -> bool:
    return is_signing(change.before) and (change.deletes or (change.writes and not is_signing(change.after)))


def keys_of(layout: Layout, signer: Change) -> list[Record]:
    """The DS records that rely on a zone's DNSSEC, or on a key."""
    assert signer.before is not None
    name = layout.name_of(zone_key(signer.before["hosted_zone_id"]))
    found = layout.old_at(name, "DS")
    if signer.address.type == DNSSEC:
        return found
    digest = str(signer.before["ds_record"]).lower()
    return [
        record
        for record in (found if name else layout.old)
        if record.type == "DS" and digest in map(str.lower, record.value["records"])
    ]


class Pointers:
    def __init__(self, layout: Layout, review: Review, notes: Mapping[Address, RecordNote]) -> None:
        self._layout, self._review, self._notes = layout, review, notes

    def order(self) -> None:
        for id, zone in self._layout.going:
            self._zone_goes(id, zone)
        late = {id: zone for id, zone in self._layout.going if self._is_late(zone)}
        self._keep_sets(late.values())
        for signer in self._layout.of_type(DNSSEC, SIGNING_KEY):
            if signer.before and stops_signing(signer):
                self._signing_stops(signer, zone_key(signer.before["hosted_zone_id"]) in late)
            if signer.writes and is_signing(signer.after):
                self._signing_starts(signer)
        for plan in self._layout.planned.values():
            sets = (found for claim in plan.acting if claim.mine for found in (claim.had, claim.wants))
            for name in dict.fromkeys(found.name for found in sets if found and found.type == "DS"):
                self._key_follows_delegation(plan.key, name)

    def _is_late(self, change: Change) -> bool:
        return change.create_before_destroy or change.address in self._review.delete_last

    def _zone_goes(self, id: str, zone: Change) -> None:
        layout, first = self._layout, id in self._layout.going_first
        if layout.is_mine(zone):
            self._review.after += [(write_of(new), delete_of(zone)) for new in layout.rivals(zone)]
            for change in () if first else registrations(layout, id):
                self._review.after.append((delete_of(zone), write_of(change)))
                self._review.delete_last.add(zone.address)
        for record in delegations_to(layout, id):
            self._let_go(record, zone, first=first, returns=keeps_servers(layout, zone))

    def _keep_sets(self, zones: Iterable[Change]) -> None:
        """A delegation set cannot go before its zone, and nothing that the zone waits for may wait for it."""
        used = {zone_key(zone.before["delegation_set_id"]) for zone in zones if zone.before}
        for change in self._layout.of_type(DELEGATION_SET) if used else ():
            if change.deletes and change.before and zone_key(change.before["id"]) in used:
                self._review.delete_last.add(change.address)

    def _signing_stops(self, signer: Change, zone_is_late: bool) -> None:
        if zone_is_late:  # it signs for as long as it is asked
            self._review.delete_last.add(signer.address)
        first = deletes_first(signer) and not zone_is_late
        for record in keys_of(self._layout, signer):
            self._let_go(record, signer, first=first, returns=first and signer.address.type == DNSSEC)

    def _signing_starts(self, signer: Change) -> None:
        layout, value = self._layout, signer.config or signer.after
        assert value is not None
        name = layout.name_of(zone_key(value["hosted_zone_id"], loosely=True))
        for record in layout.new_at(name, "DS") if name else layout.new:
            if record.type == "DS" and record.claim.mine:
                self._review.after.append((write_of(record.change), write_of(signer)))

    def _key_follows_delegation(self, zone: str, name: str) -> None:
        """Validating resolvers refuse a zone whose parent has a DS for some other zone's key."""
        old, new = (
            {
                type: r.change
                for type in ("NS", "DS")
                for r in at(name, type)
                if r.zone == zone and r.claim.acts
            }
            for at in (self._layout.old_at, self._layout.new_at)
        )
        if len(old) == 2:
            ns, ds = old["NS"], old["DS"]
            if ds.deletes or ds.address in self._review.replace:
                goes = ns.deletes or ns.address in self._review.replace
                self._review.after.append((delete_of(ns) if goes else write_of(ns), delete_of(ds)))
            elif not (ns.deletes or ns.address in self._review.replace):
                self._review.together_if_possible.append([ns.address, ds.address])
        if len(new) == 2:
            self._review.after.append((write_of(new["DS"]), write_of(new["NS"])))

    def _let_go(self, record: Record, target: Change, *, first: bool, returns: bool) -> None:
        """With `first`, the target goes before a successor is made. If it `returns`, the record fits that."""
        change, review = record.change, self._review
        if not record.claim.mine or not (record.claim.acts or returns):
            return
        end = delete_of(target) if target.deletes else write_of(target)
        if first:
            self._withdraw(record)
            review.after += [(end, delete_of(change)), (write_of(change), write_of(target))]
        else:
            review.after.append((end, delete_of(change) if change.deletes else write_of(change)))
            if change.writes:
                review.delete_last.add(target.address)

    def _withdraw(self, record: Record) -> None:
        """Deletes it ahead of whatever takes its place, which may have to wait for the target's successor."""
        change, review = record.change, self._review
        if change.action in (Action.UPDATE, Action.NO_OP):
            review.replace.add(change.address)
        review.apart.add(delete_of(change))
        for heir in self._layout.new_at(record.name):
            if heir.zone == record.zone and heir.type in (record.type, "CNAME"):
                review.after.append((write_of(heir.change), delete_of(change)))
                if heir.type == record.type and (note := self._notes.get(heir.change.address)):
                    note.takes_over = None  # it will find the place empty
